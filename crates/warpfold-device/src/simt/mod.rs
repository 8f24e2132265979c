//! Threads, memory and the instructions that connect them.
//!
//! This is the only layer with two implementations: inline PTX on a GPU, and calls into the
//! emulator on the host.

mod atomic;
#[doc(hidden)]
pub mod mailbox;
mod memory;
mod threads;
mod unroll;

#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub mod host;
#[cfg(target_arch = "nvptx64")]
mod ptx;

#[cfg(not(target_arch = "nvptx64"))]
use host as backend;
#[cfg(target_arch = "nvptx64")]
use ptx as backend;

#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub use ptx::{report_panic, trap};

pub use atomic::{Addend, Word, fence, pause};
#[doc(hidden)]
pub use backend::print_line;
pub(crate) use backend::{f16_to_f32, f32_to_f16, has_async_copy, keep_rolled, opaque_sum};
pub use memory::{Global, Shared};
pub(crate) use memory::{Words, word_count};
pub use threads::{Block, LANES, Warp};
pub(crate) use unroll::{rolled, unroll};

/// Returns `value`, hiding it from the optimiser.
///
/// The compiler does not know that shuffles, votes and barriers want the whole warp, and copies
/// them into both arms of a branch when it can predict a later test from an earlier one. Passing a
/// per-lane value through this function before testing it near one of them prevents that.
#[inline(always)]
pub fn opaque<T: Copy>(value: T) -> T {
    backend::opaque(value)
}

/// Notes `value` under `name` for the emulator, which reports the greatest seen. Free on a GPU.
#[doc(hidden)]
#[inline(always)]
pub fn probe(name: &'static str, value: u64) {
    backend::probe(name, value);
}
