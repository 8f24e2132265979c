//! The lines of the table. Each module is a family, whose PTX is made and stored apart.

mod axis_reduce;
mod axis_scan;
mod few_segments;
mod histogram;
mod order;
mod reduce;
mod reduce_by_key;
mod sampling;
mod scan;
mod segmented_reduce;
mod segmented_scan;
mod select;
mod softmax;
mod transform;

pub use axis_reduce::*;
pub use reduce::*;
pub use segmented_reduce::*;
pub use select::*;
pub use transform::*;

/// A line for each suffix, in whose kernel `T` stands for the type after that suffix.
macro_rules! lines {
    ($prefix:literal, $kernel:ty; $($suffix:literal => $type:ty),* $(,)?) => {$(
        const _: () = {
            type T = $type;
            warpfold_device::instantiate!(crate::Primitives, concat!($prefix, $suffix), $kernel);
        };
    )*};
}

/// A line for each size of item.
macro_rules! for_sizes {
    ($prefix:literal, $kernel:ty) => {
        crate::families::lines!($prefix, $kernel; "b8" => u8, "b16" => u16, "b32" => u32, "b64" => u64);
    };
}

/// A line for each type that has kernels of its own. Signed integers share the unsigned ones'.
macro_rules! for_numbers {
    ($prefix:literal, $kernel:ty) => {
        crate::families::lines! {
            $prefix, $kernel;
            "u8" => u8,
            "u16" => u16,
            "u32" => u32,
            "u64" => u64,
            "f16" => warpfold_device::number::F16,
            "bf16" => warpfold_device::number::Bf16,
            "f32" => f32,
            "f64" => f64,
        }
    };
}

/// A line for each fold that can be scanned, which `T` stands for.
macro_rules! for_scanned_folds {
    ($prefix:literal, $kernel:ty) => {
        const _: () = {
            use warpfold_device::folds::{Extreme, Sum};
            use warpfold_device::number::{Bf16, F16};

            crate::families::lines! {
                $prefix, $kernel;
                "sum_u8" => Sum<u8>,
                "sum_u8_u32" => Sum<u8, u32>,
                "sum_u8_u64" => Sum<u8, u64>,
                "sum_u16" => Sum<u16>,
                "sum_u16_u32" => Sum<u16, u32>,
                "sum_u16_u64" => Sum<u16, u64>,
                "sum_u32" => Sum<u32>,
                "sum_u32_u64" => Sum<u32, u64>,
                "sum_u64" => Sum<u64>,
                "sum_i8_i32" => Sum<i8, i32>,
                "sum_i8_i64" => Sum<i8, i64>,
                "sum_i16_i32" => Sum<i16, i32>,
                "sum_i16_i64" => Sum<i16, i64>,
                "sum_i32_i64" => Sum<i32, i64>,
                "sum_f16" => Sum<F16>,
                "sum_f16_f32" => Sum<F16, f32>,
                "sum_bf16" => Sum<Bf16>,
                "sum_bf16_f32" => Sum<Bf16, f32>,
                "sum_f32" => Sum<f32>,
                "sum_f32_f64" => Sum<f32, f64>,
                "sum_f64" => Sum<f64>,
                "extreme_u8" => Extreme<u8>,
                "extreme_u16" => Extreme<u16>,
                "extreme_u32" => Extreme<u32>,
                "extreme_u64" => Extreme<u64>,
                "extreme_f16" => Extreme<F16>,
                "extreme_bf16" => Extreme<Bf16>,
                "extreme_f32" => Extreme<f32>,
                "extreme_f64" => Extreme<f64>,
            }
        };
    };
}

use {for_numbers, for_scanned_folds, for_sizes, lines};
