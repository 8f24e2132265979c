//! Reductions across the lanes of a warp.

use core::mem::MaybeUninit;

use crate::simt::{Warp, opaque};

/// Reductions of one value a lane. Every lane gets the result.
///
/// ```
/// # use warpfold_device::warp::WarpReduce;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, 0, |Example { block, input, output, len }| {
/// let (warp, lane) = (block.warp(), block.warp().lane());
/// let greatest = WarpReduce::reduce_some(warp, (lane < len).then(|| input.load(lane.into())), u32::max);
/// if lane == 0 {
///     output.store(0, greatest.unwrap_or(0));
/// }
/// # }).maps(&[3, 9, 4], &[9]);
/// ```
#[derive(Debug)]
pub enum WarpReduce {}

impl WarpReduce {
    /// The fold of all 32 values.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn reduce<T: Copy>(warp: Warp, mut value: T, op: impl Fn(T, T) -> T) -> T {
        for step in 0..5 {
            let right = warp.shuffle_down(value, 1 << step);
            if warp.lane() & ((2 << step) - 1) == 0 {
                value = op(value, right);
            }
        }
        warp.shuffle(value, 0)
    }

    /// The fold of the values that are present, in the tree of [`reduce`](Self::reduce).
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn reduce_some<T: Copy>(warp: Warp, value: Option<T>, op: impl Fn(T, T) -> T) -> Option<T> {
        // Which partial folds exist follows from the vote, so the shuffles move bare values. This
        // lies on the critical path of every look-back.
        let present = warp.ballot(value.is_some());
        let ahead = present >> warp.lane();
        let mut fold = value.map_or(MaybeUninit::uninit(), MaybeUninit::new);
        for step in 0..5 {
            let (distance, lanes) = (1 << step, (1 << (1 << step)) - 1);
            let right = warp.shuffle_down(fold, distance);
            if opaque(ahead >> distance & lanes) != 0 {
                // SAFETY: each is the fold of `distance` lanes, of which one was just found present.
                fold = unsafe {
                    match ahead & lanes {
                        0 => right,
                        _ => MaybeUninit::new(op(fold.assume_init(), right.assume_init())),
                    }
                };
            }
        }
        let total = warp.shuffle(fold, 0);
        // SAFETY: lane 0 has the fold of all lanes.
        (present != 0).then(|| unsafe { total.assume_init() })
    }
}
