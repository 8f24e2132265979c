//! What the launches of this crate share.

use warpfold::launch::Grid;
use warpfold_device::Global;

const THREADS: u32 = 256;

/// A grid for a kernel whose threads take tasks in turn. Few enough that each may end with an
/// atomic operation on one word.
pub(crate) fn thread_grid(tasks: u64) -> Grid {
    Grid::new(tasks.div_ceil(THREADS.into()).min(1 << 12) as u32, THREADS)
}

/// A grid with a warp for each task, as far as grids go.
pub(crate) fn warp_grid(tasks: u64, threads: u32) -> Grid {
    Grid::new(tasks.div_ceil((threads / 32).into()).min(i32::MAX as u64) as u32, threads)
}

/// Stands for an array left out.
pub(crate) fn null<T: Copy>() -> Global<T> {
    // SAFETY: kernels do not access a null address.
    unsafe { Global::from_address(0) }
}

/// The bits that the numbers below `count` have.
pub(crate) fn bits_below(count: u64) -> u32 {
    u64::BITS - count.saturating_sub(1).leading_zeros()
}
