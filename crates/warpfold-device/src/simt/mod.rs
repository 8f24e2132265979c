//! Threads, memory and the instructions that connect them.
//!
//! This is the only layer with two implementations: inline PTX on a GPU, and calls into the
//! emulator on the host.

mod atomic;
pub(crate) mod mailbox;
mod memory;
mod threads;
mod unroll;
mod update;
mod words;

#[cfg(not(target_arch = "nvptx64"))]
pub(crate) mod host;
#[cfg(target_arch = "nvptx64")]
pub(crate) mod ptx;

#[cfg(not(target_arch = "nvptx64"))]
use host as backend;
#[cfg(target_arch = "nvptx64")]
use ptx as backend;

pub use atomic::{Addend, Word, fence, pause};
pub(crate) use backend::{f16_to_f32, f32_to_f16, float, has_async_copy, keep_rolled, opaque_sum};
pub(crate) use backend::{hole, hole_registers, limit_registers, set_hole_registers};
pub use memory::{Global, Shared};
pub use threads::{Block, Warp};
pub(crate) use unroll::{rolled, unroll};
pub(crate) use words::{Words, word_count};

/// Threads in a warp.
pub const LANES: u32 = 32;

/// Returns `value`, hiding it from the optimiser.
///
/// The compiler does not know that shuffles, votes and barriers want the whole warp, and copies
/// them into both arms of a branch when it can predict a later test from an earlier one. Passing a
/// per-lane value through this function before testing it near one of them prevents that.
#[inline(always)]
pub fn opaque<T: Copy>(value: T) -> T {
    backend::opaque(value)
}

/// Notes `value` under `name` for the emulator, whose `Device::probe` gives the greatest seen. A
/// test can so tell that a rare path was taken. Free on a GPU.
#[inline(always)]
#[doc(hidden)]
pub fn probe(name: &'static str, value: u64) {
    backend::probe(name, value);
}
