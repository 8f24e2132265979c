//! Searches, counts and loops that one thread makes on its own.

use core::ops::Range;

/// The first index in `range` that is not `before`, or the range's end: a binary search.
///
/// If the indices that are `before` do not all come first, the result is still in the range.
///
/// ```
/// let squares_below_50 = warpfold_device::thread::partition_point(0..100, |i| i * i < 50);
/// assert_eq!(squares_below_50, 8);
/// ```
#[inline(always)]
pub fn partition_point(range: Range<u64>, before: impl Fn(u64) -> bool) -> u64 {
    let Range { mut start, mut end } = range;
    while start < end {
        let middle = start + (end - start) / 2;
        if before(middle) {
            start = middle + 1;
        } else {
            end = middle;
        }
    }
    start
}

/// How many of the first `count` items of a merge come from each of two sorted sequences, whose
/// lengths are `lens` (the merge path of Odeh, Green, Mwassi, Shmueli and Birk, 2012).
///
/// `left_first(i, j)` says whether item `i` of the first goes before item `j` of the second: `<=`
/// gives a stable merge. It is asked only about items that exist. A `count` beyond both sequences
/// gives their lengths.
///
/// ```
/// use warpfold_device::thread::merge_path;
///
/// let (left, right) = ([1, 3, 3, 8], [2, 3, 9]);
/// let split = merge_path(4, (4, 3), |i, j| left[i as usize] <= right[j as usize]);
/// assert_eq!(split, (3, 1));
/// ```
#[inline(always)]
pub fn merge_path(
    count: u64,
    (left_len, right_len): (u64, u64),
    left_first: impl Fn(u64, u64) -> bool,
) -> (u64, u64) {
    let count = count.min(left_len.saturating_add(right_len));
    let candidates = count.saturating_sub(right_len)..count.min(left_len);
    let left = partition_point(candidates, |i| left_first(i, count - 1 - i));
    (left, count - left)
}

/// [`u64::count_ones`], which rust-cuda's back end miscompiles, by halves.
///
/// ```
/// assert_eq!(warpfold_device::thread::count_ones(1 << 63 | 0b101), 3);
/// ```
#[inline(always)]
pub fn count_ones(bits: u64) -> u32 {
    (bits as u32).count_ones() + ((bits >> 32) as u32).count_ones()
}

/// [`u64::trailing_zeros`], which rust-cuda's back end miscompiles, by halves.
///
/// ```
/// assert_eq!([0b100, 1 << 40, 0].map(warpfold_device::thread::trailing_zeros), [2, 40, 64]);
/// ```
#[inline(always)]
pub fn trailing_zeros(bits: u64) -> u32 {
    let (half, skipped) = if bits as u32 == 0 { (bits >> 32, 32) } else { (bits, 0) };
    (half as u32).trailing_zeros() + skipped
}

/// The position of set bit number `nth`, if there are that many.
#[inline(always)]
pub(crate) fn nth_set_bit(bits: u32, mut nth: u32) -> u32 {
    let mut position = 0;
    for step in 0..5 {
        let half = 16 >> step;
        let below = (bits >> position & ((1 << half) - 1)).count_ones();
        if below <= nth {
            (nth, position) = (nth - below, position + half);
        }
    }
    position
}

/// The quotient and the remainder, for a `divisor` that is not zero. Has no branch that panics.
///
/// ```
/// assert_eq!(warpfold_device::thread::div_rem(17, 5), (3, 2));
/// ```
#[inline(always)]
pub fn div_rem(dividend: u64, divisor: u64) -> (u64, u64) {
    let quotient = dividend / divisor.max(1);
    (quotient, dividend - quotient * divisor)
}

/// `[item(0), item(1), ..]`, unrolled so that the items stay in registers and their loads overlap.
/// `N` is 1 to 16.
///
/// ```
/// assert_eq!(warpfold_device::thread::unrolled(|step| step * step), [0, 1, 4]);
/// ```
#[inline(always)]
pub fn unrolled<T: Copy, const N: usize>(mut item: impl FnMut(u32) -> T) -> [T; N] {
    const { assert!(N >= 1 && N <= 16) };
    let mut items = [item(0); N];
    // Written out, because the compiler gives up on unrolling a loop with a long body.
    macro_rules! steps {
        ($($step:literal)*) => {$(
            if let Some(slot) = items.get_mut($step) {
                *slot = item($step);
            }
        )*};
    }
    steps!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    items
}

/// Calls `visit` with each index and item. A loop over an array by value would put it on the stack.
///
/// ```
/// let mut sum = 0;
/// warpfold_device::thread::each(&[5, 7], |step, item| sum += step * item);
/// assert_eq!(sum, 7);
/// ```
#[inline(always)]
pub fn each<T: Copy, const N: usize>(items: &[T; N], mut visit: impl FnMut(u32, T)) {
    unrolled::<(), N>(|step| visit(step, items[step as usize]));
}
