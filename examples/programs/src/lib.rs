//! Programs with kernels, items and operators of their own. Each checks its results against a plain
//! loop, and `size` is the length of its input.

pub mod block_sums;
pub mod debugging;
pub mod line_ends;
pub mod lookup;
#[cfg(doctest)]
mod misuse;
pub mod own_sum;
pub mod recurrence;
mod timing;
pub mod with_cudarc;
