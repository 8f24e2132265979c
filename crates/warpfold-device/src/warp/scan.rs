//! Scans across the lanes of a warp.

use core::mem::MaybeUninit;

use crate::simt::{LANES, Warp, opaque};

/// One thread's view of an exclusive scan.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prefix<T> {
    /// The fold of the values before this thread's, if there are any.
    pub before: Option<T>,
    /// The fold of all values, if there are any.
    pub total: Option<T>,
}

/// Scans of one value a lane.
///
/// ```
/// # use warpfold_device::warp::WarpScan;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, 0, |Example { block, input, output, len }| {
/// let (warp, lane) = (block.warp(), block.warp().lane());
/// let item = (lane < len).then(|| input.load(lane.into()));
/// let sums = WarpScan::exclusive(warp, item, |left, right| left + right);
/// if lane <= len {
///     output.store(lane.into(), sums.before.unwrap_or(0));
/// }
/// # }).maps(&[3, 1, 4], &[0, 3, 4, 8]);
/// ```
#[derive(Debug)]
pub enum WarpScan {}

impl WarpScan {
    /// The fold of the values of lanes 0 up to and including this one.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn inclusive<T: Copy>(warp: Warp, mut value: T, op: impl Fn(T, T) -> T) -> T {
        for step in 0..5 {
            let left = warp.shuffle_up(value, 1 << step);
            if warp.lane() >= 1 << step {
                value = op(left, value);
            }
        }
        value
    }

    /// The fold of the values before this lane's, and of all.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn exclusive<T: Copy>(warp: Warp, value: Option<T>, op: impl Fn(T, T) -> T) -> Prefix<T> {
        let present = warp.ballot(value.is_some());
        let last = (present | 1).ilog2();
        let inclusive = inclusive_of_present(warp, value, present, op);
        let lane = warp.lane();
        let before = warp.shuffle(inclusive, lane.wrapping_sub(1).min(last));
        let total = warp.shuffle(inclusive, last);
        // SAFETY: a lane up to `last` has a value if any lane up to it was given one.
        unsafe {
            Prefix {
                before: opaque((present & ((1 << lane) - 1) != 0).then(|| before.assume_init())),
                total: (present != 0).then(|| total.assume_init()),
            }
        }
    }
}

/// In each lane up to the last that is `present`, the fold of the values so far, if there are any.
///
/// Which partial folds exist follows from `present`, so the shuffles move bare values, and they
/// stop at the last value. This lies on the critical path of every look-back.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn inclusive_of_present<T: Copy>(
    warp: Warp,
    value: Option<T>,
    present: u32,
    op: impl Fn(T, T) -> T,
) -> MaybeUninit<T> {
    let mut fold = value.map_or(MaybeUninit::uninit(), MaybeUninit::new);
    // The lanes up to this one, with this one in the top bit.
    let behind = present << (LANES - 1 - warp.lane());
    let mut distance = 1;
    while distance < LANES - present.leading_zeros() {
        let left = warp.shuffle_up(fold, distance);
        if opaque(behind << distance >> (LANES - distance)) != 0 {
            let has_own = behind >> (LANES - distance) != 0;
            // SAFETY: each is the fold of `distance` lanes, of which one was just found present.
            fold = unsafe {
                if has_own {
                    MaybeUninit::new(op(left.assume_init(), fold.assume_init()))
                } else {
                    left
                }
            };
        }
        distance *= 2;
    }
    fold
}
