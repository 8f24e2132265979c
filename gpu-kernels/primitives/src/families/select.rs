//! Kernels that keep some of the items.

use warpfold_device::algorithms::{Select, SelectFlaggedOf, SelectOf};
use warpfold_device::grid::Indices;
use warpfold_device::internal::Unique;
use warpfold_device::sources::{Compare, Counting, Load, Map, Store, Zip};

use super::{for_numbers, for_sizes};

/// Keeps the first of each run of equal items.
pub type UniqueOf<T> = Select<Unique<T>, Store<T>>;
/// Writes the indices of the items that pass a comparison.
pub type SelectIndicesOf<T> = Select<Zip<Map<Load<T>, Compare<T>>, Counting>, Indices>;

for_numbers!("select_", SelectOf<Compare<T>>);
for_numbers!("select_indices_", SelectIndicesOf<T>);
for_sizes!("select_flagged_", SelectFlaggedOf<T>);
for_sizes!("unique_", UniqueOf<T>);
