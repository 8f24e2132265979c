//! Reductions and scans of a few segments, with the commonest folds.

use warpfold_device::folds::{ArgExtreme, Extreme, Sum};
use warpfold_device::instantiate;
use warpfold_device::internal::few_segments::{ReduceFew, ScanFew, SurveyFew};

use super::for_numbers;
use crate::Primitives;

instantiate!(Primitives, "few_survey", SurveyFew);
for_numbers!("few_reduce_sum_", ReduceFew<Sum<T>>);
for_numbers!("few_reduce_extreme_", ReduceFew<Extreme<T>>);
for_numbers!("few_reduce_arg_extreme_", ReduceFew<ArgExtreme<T>>);
for_numbers!("few_scan_sum_", ScanFew<Sum<T>>);
for_numbers!("few_scan_extreme_", ScanFew<Extreme<T>>);
