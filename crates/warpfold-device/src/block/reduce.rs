//! Reductions across the threads of a block.

use crate::simt::{Block, LANES, Shared};
use crate::warp::WarpReduce;

/// Reductions of one value a thread. Call [`Block::sync`] between two uses.
///
/// ```
/// # use warpfold_device::block::BlockReduce;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(64, BlockReduce::<u32>::shared_bytes(64), |Example { block, input, output, len }| {
/// let item = (block.thread() < len).then(|| input.load(block.thread().into()));
/// let least = BlockReduce::new(block).reduce(block, item, u32::min);
/// if block.thread() == 0 {
///     output.store(0, least.unwrap_or(u32::MAX));
/// }
/// # }).maps(&[3, 1, 4], &[1]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BlockReduce<T> {
    warp_totals: Shared<Option<T>>,
}

impl<T: Copy> BlockReduce<T> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        Shared::<Option<T>>::bytes(threads / LANES)
    }

    /// Takes its scratch from the block's shared memory.
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { warp_totals: block.shared(block.warps()) }
    }

    /// The fold of the values that are present, in every thread of warp 0. Other warps get `None`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn reduce(&self, block: &Block, value: Option<T>, op: impl Fn(T, T) -> T) -> Option<T> {
        let warp = block.warp();
        let total = WarpReduce::reduce_some(warp, value, &op);
        if warp.lane() == 0 {
            self.warp_totals.store(warp.index(), total);
        }
        block.sync();
        if warp.index() != 0 {
            return None;
        }
        let lane = warp.lane();
        let total = if lane < block.warps() { self.warp_totals.load(lane) } else { None };
        WarpReduce::reduce_some(warp, total, &op)
    }
}
