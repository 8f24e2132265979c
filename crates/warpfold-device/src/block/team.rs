//! Many scans at once, each among a few of a block's threads.

use crate::simt::{Block, Shared, keep_rolled, opaque};

/// A thread's place in a team. A team's members are `spacing` threads apart, so that teams may lie
/// side by side or be interleaved.
#[derive(Clone, Copy, Debug)]
pub struct Team<T> {
    /// This thread's cell, among one for each thread.
    own: Shared<T>,
    /// This thread's rank in its team.
    pub member: u32,
    spacing: u32,
}

impl<T: Copy> Team<T> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        Shared::<T>::bytes(threads)
    }

    /// Takes its scratch from the block's shared memory.
    #[inline(always)]
    pub fn new(block: &Block, member: u32, spacing: u32) -> Self {
        Self { own: block.shared(block.threads()).skip(block.thread()), member, spacing }
    }

    /// Scans the values of each team's first `count` members, for [`up_to`](Self::up_to) to read.
    /// All threads of the block call it with the same `count`. A team may have no values at all.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn scan(&self, block: &Block, mut value: Option<T>, count: u32, op: impl Fn(T, T) -> T) {
        let mut distance = 1;
        loop {
            keep_rolled();
            block.sync();
            if let Some(value) = opaque(value) {
                self.own.store(0, value);
            }
            block.sync();
            if distance >= count {
                return;
            }
            if let Some(own) = opaque(value)
                && self.member >= distance
            {
                value = Some(op(self.up_to(self.member - distance), own));
            }
            distance *= 2;
        }
    }

    /// The fold of this team's values up to and including that of `member`.
    #[inline(always)]
    pub fn up_to(&self, member: u32) -> T {
        self.own.skip(member.wrapping_sub(self.member).wrapping_mul(self.spacing)).load(0)
    }
}
