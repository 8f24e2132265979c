//! What the suite's tests share.
//!
//! The suite runs on the device that `WARPFOLD_DEVICE` and `WARPFOLD_TIER` name. Tests with `small`
//! in their path also run under `compute-sanitizer`. Those that need a GPU are ignored unless asked
//! for, and have `large` or `stress` in their path if they need it to themselves.

mod bits;
mod data;
mod guarded;
mod heap;
mod large;
mod setup;

pub use bits::{expect_bits_of_every_schedule, expect_bits_of_the_gpu};
pub use data::{Sample, assert_same, random, random_affine_maps};
pub use guarded::Guarded;
pub use heap::{heap_bytes, resident_bytes};
pub use large::{expect_every_item, large_stream};
pub use setup::{Setup, check, device, emulator, lengths, require_gpu, skip, stream, tiny_tuning};

/// Declares a module of tests, one for each shipped type, that call `$test::<Type>()`.
#[macro_export]
macro_rules! for_each_type {
    ($test:ident) => {
        $crate::for_each_type!($test: u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64);
    };
    ($test:ident: $($type:ident),*) => {
        mod $test {
            #[allow(unused_imports)]
            use warpfold::{bf16, f16};
            $(#[test]
            fn $type() {
                super::$test::<$type>();
            })*
        }
    };
}
