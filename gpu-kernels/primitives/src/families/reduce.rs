//! Reductions.

use warpfold_device::algorithms::{Reduce, ReduceOf};
use warpfold_device::folds::{ArgExtreme, CountNonZero, Dot, MinMax};
use warpfold_device::sources::{Load, Zip};

use super::{for_numbers, for_scanned_folds};

/// The dot product of two arrays.
pub type DotOf<T> = Reduce<Zip<Load<T>, Load<T>>, Dot<T>>;

for_scanned_folds!("reduce_", ReduceOf<T>);
for_numbers!("reduce_min_max_", ReduceOf<MinMax<T>>);
for_numbers!("reduce_arg_extreme_", ReduceOf<ArgExtreme<T>>);
for_numbers!("reduce_count_", ReduceOf<CountNonZero<T>>);
for_numbers!("reduce_dot_", DotOf<T>);
