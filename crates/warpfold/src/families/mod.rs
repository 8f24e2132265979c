//! The `Device*` families: each checks its arguments and launches its kernels.

mod arithmetic;
mod compaction;
mod indexed;
mod keys;
mod outputs;
mod partition;
mod reduce;
mod reduce_by_key;
mod scan;
mod scan_by_key;
mod scan_options;
mod segmented_reduce;
mod segmented_scan;
mod segments;
mod select;
mod sort;
mod transform;
mod tunings;

pub use partition::DevicePartition;
pub use reduce::DeviceReduce;
pub use reduce_by_key::DeviceRunLengthEncode;
pub use scan::DeviceScan;
pub use scan_options::ScanOptions;
pub use segmented_reduce::DeviceSegmentedReduce;
pub use segmented_scan::DeviceSegmentedScan;
pub use segments::Segments;
pub use select::DeviceSelect;
pub use sort::{DeviceRadixSort, SortOptions};
pub use transform::DeviceTransform;

fn no_identity() -> crate::Error {
    crate::Error::invalid("operator", "has no identity, so this call needs an initial value")
}
