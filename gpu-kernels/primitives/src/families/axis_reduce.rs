//! Reductions along an axis.

use warpfold_device::algorithms::AxisReduceOf;
use warpfold_device::folds::{ArgExtreme, CountNonZero, Dot, MinMax};
use warpfold_device::internal::AxisReduce;
use warpfold_device::sources::{Load, Store, Zip};

use super::{for_numbers, for_scanned_folds};

/// The dot product of two arrays in each line.
pub type AxisDotOf<T> = AxisReduce<Zip<Load<T>, Load<T>>, Store<T>, Dot<T>>;

for_scanned_folds!("axis_reduce_", AxisReduceOf<T>);
for_numbers!("axis_reduce_min_max_", AxisReduceOf<MinMax<T>>);
for_numbers!("axis_reduce_arg_extreme_", AxisReduceOf<ArgExtreme<T>>);
for_numbers!("axis_reduce_count_", AxisReduceOf<CountNonZero<T>>);
for_numbers!("axis_reduce_dot_", AxisDotOf<T>);
