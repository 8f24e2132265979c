//! What the threads of a block do together. Every thread calls each function.
//!
//! Operators must be associative. They are given their operands in thread order, so they need
//! not be commutative, and they need no identity: a thread with nothing to add passes `None`.
//!
//! Where each thread holds `N` items, they are *blocked* if thread `t` has items `t * N` to
//! `t * N + N - 1`, and *striped* if it has items `t`, `t + threads`, `t + 2 * threads` and so on.
//! Serial work wants them blocked, and memory wants them striped. Keep `N` to 16 or less, or the
//! compiler moves the items from registers to the stack.

mod discontinuity;
mod exchange;
mod histogram;
mod load;
mod merge_sort;
pub(crate) mod patch;
mod radix_rank;
mod radix_sort;
mod reduce;
mod run_length;
mod scan;
mod store;
mod sums;
mod team;

pub use discontinuity::BlockDiscontinuity;
pub use exchange::BlockExchange;
pub use histogram::BlockHistogram;
pub use load::BlockLoad;
pub use merge_sort::BlockMergeSort;
pub(crate) use patch::Patch;
pub use radix_rank::{BlockRadixRank, Bucket, DIGITS};
pub use radix_sort::BlockRadixSort;
pub use reduce::BlockReduce;
pub use run_length::BlockRunLengthDecode;
pub use scan::BlockScan;
pub use store::BlockStore;
pub(crate) use sums::BlockSums;
pub(crate) use team::Team;
