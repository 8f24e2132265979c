//! A search in which the lanes of a warp probe 32 places at once.

use core::ops::Range;

use crate::simt::{LANES, Warp};

/// The first index in `range` that is not `before`, or the range's end.
///
/// If the indices that are `before` do not all come first, the result is still in the range, and
/// still never decreases when `before` is replaced by a test that holds more widely.
///
/// ```
/// # use warpfold_device::warp;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, 0, |Example { block, input, output, len }| {
/// let below_five = warp::partition_point(block.warp(), 0..len.into(), |index| input.load(index) < 5);
/// if block.thread() == 0 {
///     output.store(0, below_five as u32);
/// }
/// # }).maps(&[1, 3, 5, 8], &[2]);
/// ```
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn partition_point(warp: Warp, range: Range<u64>, before: impl Fn(u64) -> bool) -> u64 {
    let Range { mut start, mut end } = range;
    while start < end {
        let step = (end - start).div_ceil(u64::from(LANES));
        let probe = start + u64::from(warp.lane() + 1) * step - 1;
        let passed = warp.ballot(probe < end && before(probe)).trailing_ones();
        start += u64::from(passed) * step;
        end = end.min(start + step - 1);
    }
    start
}
