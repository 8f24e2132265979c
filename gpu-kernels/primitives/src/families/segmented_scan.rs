//! Scans of segments.

use warpfold_device::algorithms::SegmentedScanOf;
use warpfold_device::instantiate;
use warpfold_device::internal::MarkHeads;

use super::for_scanned_folds;
use crate::Primitives;

for_scanned_folds!("segmented_scan_", SegmentedScanOf<T>);
instantiate!(Primitives, "mark_heads", MarkHeads);
