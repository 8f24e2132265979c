//! Sharing numbered tasks among the threads or warps of a grid of any size.
//!
//! ```
//! # use warpfold_device::{Block, Global, grid::tasks};
//! fn clear(block: &Block, items: Global<u32>, len: u64) {
//!     tasks::of_thread(block, len).for_each(|index| items.store(index, 0));
//! }
//! ```

use crate::Block;

/// The tasks below `count` that fall to this thread.
#[inline(always)]
pub fn of_thread(block: &Block, count: u64) -> impl Iterator<Item = u64> {
    share(block, block.thread(), block.threads(), count)
}

/// The tasks below `count` that fall to this warp.
#[inline(always)]
pub fn of_warp(block: &Block, count: u64) -> impl Iterator<Item = u64> {
    share(block, block.warp().index(), block.warps(), count)
}

/// The tasks below `count` that fall to this block.
#[inline(always)]
pub fn of_block(block: &Block, count: u64) -> impl Iterator<Item = u64> {
    share(block, 0, 1, count)
}

#[inline(always)]
fn share(block: &Block, worker: u32, workers: u32, count: u64) -> impl Iterator<Item = u64> {
    let mut next = u64::from(block.index()) * u64::from(workers) + u64::from(worker);
    let step = u64::from(block.count()) * u64::from(workers);
    core::iter::from_fn(move || {
        let task = next;
        next += step;
        (task < count).then_some(task)
    })
}
