//! Histograms.

use warpfold_device::internal::order::CountBins;

use super::{for_numbers, lines};

for_numbers!("histogram_", CountBins<T>);
lines!("histogram_", CountBins<T>; "i8" => i8, "i16" => i16, "i32" => i32, "i64" => i64);
