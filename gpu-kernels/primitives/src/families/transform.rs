//! Kernels that work on items one by one.

use warpfold_device::algorithms::Transform;
use warpfold_device::grid::Indices;
use warpfold_device::instantiate;
use warpfold_device::internal::{Bounds, Converted, Elementwise, Packed, Permute, Progression};
use warpfold_device::sources::{Constant, Counting, Gather, Load, Map, Scatter, Store, Zip};

use super::{for_numbers, for_sizes, lines};
use crate::Primitives;

/// Writes one value everywhere.
pub type Fill<T> = Transform<Constant<T>, Store<T>>;
/// Reads through indices.
pub type GatherOf<T> = Transform<Gather<Load<T>>, Store<T>>;
/// Writes through indices.
pub type ScatterOf<T> = Transform<Load<T>, Scatter<Store<T>>>;
/// Writes an arithmetic progression.
pub type SequenceOf<T> = Transform<Map<Counting, Progression<T>>, Store<T>>;
/// Searches a sorted array for each item.
pub type BoundsOf<T> = Transform<Map<Load<T>, Bounds<T>>, Indices>;
/// Converts from any shipped type.
pub type ConvertTo<T> = Packed<Converted<T>, T>;
/// Applies a formula to two arrays.
pub type ElementwiseOf<T> = Packed<Map<Zip<Load<T>, Load<T>>, Elementwise<T>>, T>;

/// A line for each number, where the sign matters.
macro_rules! for_signed_too {
    ($prefix:literal, $kernel:ty) => {
        for_numbers!($prefix, $kernel);
        lines!($prefix, $kernel; "i8" => i8, "i16" => i16, "i32" => i32, "i64" => i64);
    };
}

for_sizes!("fill_", Fill<T>);
for_sizes!("gather_", GatherOf<T>);
for_sizes!("scatter_", ScatterOf<T>);
instantiate!(Primitives, "permute", Permute);
for_numbers!("sequence_", SequenceOf<T>);
for_numbers!("bounds_", BoundsOf<T>);
for_signed_too!("convert_", ConvertTo<T>);
for_signed_too!("elementwise_", ElementwiseOf<T>);

warpfold_device::instantiate!(crate::Primitives, "shorter", warpfold_device::internal::Shorter);
