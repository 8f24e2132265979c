//! A merge sort of a block's items.

use crate::simt::{Block, LANES, Shared, opaque};
use crate::warp::{Comparator, MergeRuns, RunPair};

/// A stable sort of up to `N` items a thread, in shared memory. `N` is 1 to 16, and is best odd.
///
/// ```
/// # use warpfold_device::block::BlockMergeSort;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(64, BlockMergeSort::<u32, 3>::shared_bytes(64), |Example { block, input, output, len }| {
/// let sort = BlockMergeSort::<u32, 3>::new(block);
/// let own = || (block.thread()..len).step_by(block.threads() as usize);
/// own().for_each(|position| sort.set(position, input.load(position.into())));
/// sort.sort(block, len, |a, b| a > b);
/// own().for_each(|position| output.store(position.into(), sort.get(position)));
/// # }).maps(&[3, 9, 4, 1, 7], &[9, 7, 4, 3, 1]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BlockMergeSort<T, const N: usize> {
    runs: MergeRuns<T, N>,
    /// For each warp, the lanes whose merges did not meet their neighbours'.
    misfits: Shared<u32>,
}

impl<T: Copy, const N: usize> BlockMergeSort<T, N> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        MergeRuns::<T, N>::shared_bytes(threads) + Shared::<u32>::bytes(threads / LANES)
    }

    /// Takes room for the items from the block's shared memory.
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { runs: MergeRuns::new(block), misfits: block.shared(block.warps()) }
    }

    /// Puts an item at `position`. Any thread may.
    #[inline(always)]
    pub fn set(&self, position: u32, item: T) {
        self.runs.set(position, item);
    }

    /// The item at `position`. Call [`Block::sync`] between this and a later [`set`](Self::set).
    #[inline(always)]
    pub fn get(&self, position: u32) -> T {
        self.runs.get(position)
    }

    #[inline(always)]
    pub(crate) fn at(&self, position: u32) -> Shared<T> {
        self.runs.at(position)
    }

    /// Sorts the first `len` items, and returns whether they are still the same items. Only a `less`
    /// that is no order can make that false: some then stand twice, in place of others.
    #[inline(always)]
    pub fn sort(&self, block: &Block, len: u32, less: impl Fn(T, T) -> bool) -> bool {
        self.sort_by(block, len, Comparator::Any, &less)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn sort_by(
        &self,
        block: &Block,
        len: u32,
        comparator: Comparator,
        less: &impl Fn(T, T) -> bool,
    ) -> bool {
        block.sync();
        let sync = |threads| if threads <= LANES { block.warp().sync() } else { block.sync() };
        let is_consistent = self.runs.sort((opaque(block.thread()), len), comparator, less, sync);
        self.agree(block, comparator, is_consistent)
    }

    /// As [`sort`](Self::sort), for items that are in order before `middle` and from there on.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn merge(
        &self,
        block: &Block,
        (middle, end): (u32, u32),
        comparator: Comparator,
        less: &impl Fn(T, T) -> bool,
    ) -> bool {
        block.sync();
        let moves = block.thread() * (N as u32) < end && 0 < middle && middle < end;
        let own = (block.thread(), opaque(moves));
        let pair = RunPair { start: 0, middle, end };
        let is_consistent = self.runs.merge(own, pair, comparator, less, || block.sync());
        self.agree(block, comparator, is_consistent)
    }

    /// Waits for the block, and tells whether all of it is consistent.
    #[inline(always)]
    fn agree(&self, block: &Block, comparator: Comparator, is_consistent: bool) -> bool {
        if comparator == Comparator::Strict {
            block.sync();
            return true;
        }
        let warp = block.warp();
        let misfits = warp.ballot(!is_consistent);
        if warp.lane() == 0 {
            self.misfits.store(warp.index(), misfits);
        }
        block.sync();
        warp.ballot(self.misfits.load(warp.lane().min(block.warps() - 1)) != 0) == 0
    }
}
