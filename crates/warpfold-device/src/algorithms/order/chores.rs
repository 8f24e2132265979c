//! A block's way through tasks that have a few places for work each.
//!
//! The compiler lifts out of a loop all that it can, and what it lifts holds registers throughout: here
//! more than a thread has. So each turn of such a loop starts from an [`opaque`] copy of the kernel, and
//! keeps nothing but its [`Chores`].

use crate::Block;
use crate::simt::opaque;

pub(super) struct Chores {
    pub task: u64,
    /// A bit for each lane whose work in this task is done.
    done: u32,
}

impl Chores {
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { task: block.index().into(), done: 0 }
    }

    #[inline(always)]
    pub fn is_new_task(&self) -> bool {
        self.done == 0
    }

    /// Each lane of every warp has looked at one place of the task, and has its `own` work if that `exists`.
    /// Returns the next that is not done, and whether there is any. After the last, the task moves on.
    #[inline(always)]
    pub fn take<W: Copy>(&mut self, block: &Block, own: W, exists: bool) -> (W, bool) {
        let left = block.warp().ballot(opaque(exists)) & !self.done;
        let later = left & left.wrapping_sub(1);
        self.done = if later == 0 { 0 } else { self.done | left ^ later };
        self.task += if later == 0 { block.count().into() } else { 0 };
        (block.warp().shuffle(own, left.trailing_zeros()), left != 0)
    }
}
