//! Running sums of integers, with their total.

use core::ops::{Add, Sub};

use crate::simt::{Block, LANES, Shared};
use crate::warp::WarpScan;

/// Scans of one integer a thread. They may follow each other with no barrier between.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockSums<T> {
    warp_totals: Shared<T>,
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Default> BlockSums<T> {
    pub const SHARED_BYTES: u32 = Shared::<T>::bytes(LANES);

    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { warp_totals: block.shared(LANES) }
    }

    /// The sum of the values before this thread's, and of all. It is a barrier too.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn scan(&self, block: &Block, value: T) -> (T, T) {
        let warp = block.warp();
        let in_warp = WarpScan::inclusive(warp, value, T::add);
        if warp.lane() == LANES - 1 {
            self.warp_totals.store(warp.index(), in_warp);
        }
        block.sync();
        let is_warp = warp.lane() < block.warps();
        let total = if is_warp { self.warp_totals.load(warp.lane()) } else { T::default() };
        block.sync();
        let end = WarpScan::inclusive(warp, total, T::add);
        (warp.shuffle(end - total, warp.index()) + in_warp - value, warp.shuffle(end, LANES - 1))
    }
}
