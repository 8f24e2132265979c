//! What the 32 lanes of a warp do together. Every lane calls each function.
//!
//! Operators must be associative. They are given their operands in lane order, so they need not
//! be commutative, and they need no identity: a lane with nothing to add passes `None`.

mod copy;
mod merge_sort;
mod reduce;
mod scan;
mod search;
mod stage;

pub use copy::WarpCopy;
pub use merge_sort::WarpMergeSort;
pub(crate) use merge_sort::{Comparator, MergeRuns, RunPair};
pub use reduce::WarpReduce;
pub use scan::{Prefix, WarpScan};
pub use search::partition_point;
pub use stage::Stage;

/// Combines two values, either of which may be missing.
#[inline(always)]
pub fn merge<T>(left: Option<T>, right: Option<T>, op: impl Fn(T, T) -> T) -> Option<T> {
    match (left, right) {
        (Some(left), Some(right)) => Some(op(left, right)),
        (left, None) => left,
        (None, right) => right,
    }
}
