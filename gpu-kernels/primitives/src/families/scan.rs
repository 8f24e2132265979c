//! Scans.

use warpfold_device::algorithms::{Scan, ScanOf};
use warpfold_device::folds::Sum;
use warpfold_device::instantiate;
use warpfold_device::internal::RangeLengths;
use warpfold_device::sources::Store;

use super::for_scanned_folds;
use crate::Primitives;

for_scanned_folds!("scan_", ScanOf<T>);
instantiate!(Primitives, "pack_ranges", Scan<RangeLengths, Store<u64>, Sum<u64>>);
