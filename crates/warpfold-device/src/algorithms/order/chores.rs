//! A block's way through tasks that have a few places for work each.
//!
//! Finding the work takes hundreds of instructions, so one warp does that for all. The compiler lifts out
//! of a loop all that it can, and what it lifts holds registers throughout: here more than a thread has.
//! So the search and the work each start from an [`opaque`] copy of the kernel.

use crate::simt::{keep_rolled, opaque};
use crate::{Block, Shared};

/// What a lane sees at its place in a task.
pub(super) struct Seen<W> {
    /// An `Option`'s unwritten payload would hold registers too, so this is there even if none `exists`.
    pub work: W,
    pub exists: bool,
    /// Whether there is no such task, nor any later one. The same in all lanes.
    pub is_past: bool,
}

/// Where a block stands.
pub(super) struct Turn {
    pub task: u64,
    /// A bit for each lane whose work in this task is done.
    done: u32,
}

impl Turn {
    #[inline(always)]
    pub fn is_new(&self) -> bool {
        self.done == 0
    }
}

/// The shared memory that [`each_chore`] takes.
pub(super) const fn chore_bytes<W: Copy>() -> u32 {
    Shared::<W>::bytes(1) + Shared::<u32>::bytes(1)
}

/// Has the block `work` on all that the lanes of its first warp see when they `look` at its tasks.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn each_chore<K: Copy, W: Copy>(
    block: &Block,
    kernel: &K,
    mut look: impl FnMut(&K, &mut Turn) -> Seen<W>,
    work: impl Fn(&K, W),
) {
    let (next, has_next) = (block.shared::<W>(1), block.shared::<u32>(1));
    let (warp, mut turn) = (block.warp(), Turn { task: block.index().into(), done: 0 });
    loop {
        keep_rolled();
        let mut looks = opaque(warp.index()) == 0;
        while looks {
            keep_rolled();
            let Seen { work, exists, is_past } = look(&opaque(*kernel), &mut turn);
            let left = warp.ballot(opaque(exists & !is_past)) & !turn.done;
            let later = left & left.wrapping_sub(1);
            turn.done = if later == 0 { 0 } else { turn.done | left ^ later };
            turn.task += if later == 0 { block.count().into() } else { 0 };
            looks = left == 0 && !is_past;
            if !looks && warp.lane() == left.trailing_zeros() % u32::BITS {
                next.store(0, work);
                has_next.store(0, left);
            }
        }
        block.sync();
        if has_next.load(0) == 0 {
            return;
        }
        work(&opaque(*kernel), next.load(0));
        block.sync();
    }
}
