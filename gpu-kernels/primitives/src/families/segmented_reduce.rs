//! Reductions of segments.

use warpfold_device::algorithms::{SegmentedReduce, SegmentedReduceOf};
use warpfold_device::folds::{ArgExtreme, CountNonZero, Dot, MinMax};
use warpfold_device::sources::{Ragged, Store, Zip};

use super::{for_numbers, for_scanned_folds};

/// The dot product of two arrays in each segment.
pub type SegmentedDotOf<T> = SegmentedReduce<Zip<Ragged<T>, Ragged<T>>, Store<T>, Dot<T>>;

for_scanned_folds!("segmented_reduce_", SegmentedReduceOf<T>);
for_numbers!("segmented_reduce_min_max_", SegmentedReduceOf<MinMax<T>>);
for_numbers!("segmented_reduce_arg_extreme_", SegmentedReduceOf<ArgExtreme<T>>);
for_numbers!("segmented_reduce_count_", SegmentedReduceOf<CountNonZero<T>>);
for_numbers!("segmented_reduce_dot_", SegmentedDotOf<T>);
