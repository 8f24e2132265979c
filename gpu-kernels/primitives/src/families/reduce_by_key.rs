//! Reductions of runs of equal keys.

use warpfold_device::algorithms::ReduceByKeyOf;
use warpfold_device::internal::RunLengths;

use super::{for_scanned_folds, for_sizes};

for_scanned_folds!("reduce_by_key_", ReduceByKeyOf<T>);
for_sizes!("run_lengths_", RunLengths<T>);
