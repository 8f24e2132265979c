//! The softmax along an axis.

use warpfold_device::internal::Softmax;
use warpfold_device::number::{Bf16, F16};

use super::lines;

lines!("softmax_", Softmax<T>; "f16" => F16, "bf16" => Bf16, "f32" => f32, "f64" => f64);
