//! Whole kernels. The `Device*` types of the `warpfold` crate launch them.
//!
//! A line of a [`kernels!`](crate::kernels) table names one of the `...Of` aliases for plain
//! arrays, or the kernel itself for other sources and sinks.

pub(crate) mod axis;
mod bin_cache;
pub(crate) mod bins;
pub(crate) mod few_segments;
mod flags;
pub(crate) mod histogram;
mod lane;
pub(crate) mod merge_sort;
mod merge_tiles;
pub(crate) mod order;
pub(crate) mod packed;
mod part;
pub(crate) mod permute;
pub(crate) mod radix_sort;
mod reduce;
mod reduce_by_key;
pub(crate) mod run_decode;
pub(crate) mod run_lengths;
pub(crate) mod sampling;
mod scan;
pub(crate) mod segmented_reduce;
pub(crate) mod segmented_scan;
mod select;
pub(crate) mod shorter;
mod transform;

pub use axis::{AxisReduceOf, AxisScanOf};
pub use flags::MAX_FLAGGED_ITEMS;
pub use merge_sort::MergeSortOf;
pub use part::Part;
pub use reduce::{Reduce, ReduceOf};
pub use reduce_by_key::{ReduceByKey, ReduceByKeyOf};
pub use scan::{Scan, ScanKind, ScanOf};
pub use segmented_reduce::{SegmentedReduce, SegmentedReduceOf};
pub use segmented_scan::SegmentedScanOf;
pub use select::{Compacted, Select, SelectFlaggedOf, SelectOf};
pub use transform::{MapOf, MapZippedOf, Transform};
