//! Scans along an axis.

use warpfold_device::algorithms::AxisScanOf;

use super::for_scanned_folds;

for_scanned_folds!("axis_scan_", AxisScanOf<T>);
