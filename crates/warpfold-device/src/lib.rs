//! Warp, block and grid primitives for GPU kernels written in Rust.
//!
//! The same source compiles to PTX and, for the host, runs on `warpfold-emulator`. Each layer
//! uses only those listed before it: [`simt`], [`math`], [`thread`], [`warp`], [`block`], [`grid`],
//! then [`sources`] and [`folds`], then [`algorithms`].
//!
//! # Safety model
//!
//! Accesses through [`Global`] and [`Shared`] are unchecked on a GPU, yet are safe functions: the
//! only ways to come by either are inside a launch, and launching is `unsafe`. Whoever launches a
//! kernel vouches that it stays in bounds and is free of races. The emulator checks both claims.
//!
//! Long functions are forced inline only for the GPU, where a call costs a stack frame. On the host
//! they are shared between kernels, which compiles several times faster.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch))]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod algorithms;
pub mod block;
pub mod folds;
pub mod grid;
#[doc(hidden)]
pub mod internal;
mod kernel;
pub mod math;
pub mod number;
pub mod simt;
pub mod sources;
mod templates;
pub mod thread;
pub mod warp;

pub use folds::{Fold, Operator};
pub use kernel::{Compiled, Kernel};
pub use simt::{Block, Global, Shared, Warp};
pub use sources::{Sink, Source};

mod sealed {
    /// Keeps a trait to the number types of this crate, so that it can grow.
    pub trait Sealed {}

    macro_rules! sealed {
        ($($type:ty),*) => {$(impl Sealed for $type {})*};
    }

    sealed!(
        u8,
        u16,
        u32,
        u64,
        i8,
        i16,
        i32,
        i64,
        f32,
        f64,
        crate::number::F16,
        crate::number::Bf16
    );
}
