//! Scans across the threads of a block.

use crate::simt::{Block, LANES, Shared, opaque};
use crate::warp::{WarpScan, merge};

/// Scans of one value a thread. Call [`Block::sync`] between two uses.
///
/// ```
/// # use warpfold_device::block::BlockScan;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(64, BlockScan::<u32>::shared_bytes(64), |Example { block, input, output, len }| {
/// let thread = block.thread();
/// let item = if thread < len { input.load(thread.into()) } else { 0 };
/// let sum = BlockScan::new(block).inclusive(block, item, |left, right| left + right);
/// if thread < len {
///     output.store(thread.into(), sum);
/// }
/// # }).maps(&[3, 1, 4], &[3, 4, 8]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BlockScan<T> {
    /// Each warp's total, and later its prefix.
    warps: Shared<Option<T>>,
}

impl<T: Copy> BlockScan<T> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        Shared::<Option<T>>::bytes(threads / LANES)
    }

    /// Takes its scratch from the block's shared memory.
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { warps: block.shared(block.warps()) }
    }

    /// The fold of the values up to and including this thread's.
    #[inline(always)]
    pub fn inclusive(&self, block: &Block, value: T, op: impl Fn(T, T) -> T) -> T {
        self.exclusive(block, Some(value), &op, |_| None).map_or(value, |before| op(before, value))
    }

    /// The fold of the block's prefix and the values before this thread's, if there are any.
    ///
    /// All lanes of warp 0 call `prefix` with the block's total, and return what comes before the
    /// block: the place for a look-back.
    ///
    /// ```
    /// # use warpfold_device::block::BlockScan;
    /// # use warpfold_emulator::example::{self, Example};
    /// # example::run(64, BlockScan::<u32>::shared_bytes(64), |Example { block, input, output, len }| {
    /// let thread = block.thread();
    /// let item = (thread < len).then(|| input.load(thread.into()));
    /// let before = BlockScan::new(block).exclusive(block, item, |left, right| left + right, |_total| Some(100));
    /// if let Some(before) = before.filter(|_| thread < len) {
    ///     output.store(thread.into(), before);
    /// }
    /// # }).maps(&[3, 1, 4], &[100, 103, 104]);
    /// ```
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn exclusive(
        &self,
        block: &Block,
        value: Option<T>,
        op: impl Fn(T, T) -> T,
        prefix: impl FnOnce(Option<T>) -> Option<T>,
    ) -> Option<T> {
        let lanes = WarpScan::exclusive(block.warp(), value, &op);
        merge(self.before_warp(block, lanes.total, &op, prefix), lanes.before, &op)
    }

    /// As [`exclusive`](Self::exclusive), for one value a warp, which lane 0 gives.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn before_warp(
        &self,
        block: &Block,
        value: Option<T>,
        op: impl Fn(T, T) -> T,
        prefix: impl FnOnce(Option<T>) -> Option<T>,
    ) -> Option<T> {
        let warp = block.warp();
        if warp.lane() == 0 {
            self.warps.store(warp.index(), value);
        }
        block.sync();
        if opaque(warp.index()) == 0 {
            let total =
                if warp.lane() < block.warps() { self.warps.load(warp.lane()) } else { None };
            let warps = WarpScan::exclusive(warp, opaque(total), &op);
            let before = merge(prefix(warps.total), warps.before, &op);
            if warp.lane() < block.warps() {
                self.warps.store(warp.lane(), before);
            }
        }
        block.sync();
        self.warps.load(warp.index())
    }
}
