//! A kernel for rust-cuda's back end that calls one of warpfold's block primitives.
#![no_std]

use warpfold_device::{Block, block::BlockScan};

/// Replaces each block's items, one a thread, with their running sum.
///
/// # Safety
/// There is an item for each thread, and the launch has the shared memory of a `BlockScan<u32>`.
#[cuda_std::kernel]
pub unsafe fn block_sums(items: *mut u32) {
    // SAFETY: this is the one call in this thread, and nothing else uses dynamic shared memory.
    let block = unsafe { Block::current() };
    let index = cuda_std::thread::index_1d() as usize;
    // SAFETY: there is an item for each thread.
    let item = unsafe { &mut *items.add(index) };
    *item = BlockScan::new(&block).inclusive(&block, *item, u32::wrapping_add);
}
