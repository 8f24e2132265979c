//! Random draws from rows of weights.

use warpfold_device::internal::order::SampleRows;
use warpfold_device::number::{Bf16, F16};

use super::lines;

lines!("sample_", SampleRows<T>; "f16" => F16, "bf16" => Bf16, "f32" => f32, "f64" => f64);
