//! Matrices in host memory, which go through the device in pieces.

mod compress;
mod count;
mod csr;
mod dense;
mod spmv;
mod tiles;

pub use csr::HostCsr;
pub use dense::HostDense;
use warpfold::Index;

/// The device memory that does not grow with a piece: the least scratch, and the copying streams.
const FIXED_BYTES: u64 = 2048;
/// The most items or rows in a piece, whose own offsets and indices are `u32`.
const MAX_PIECE: usize = 1 << 30;

/// An offset or an index, or for a negative one `usize::MAX`, which nothing reaches.
fn position<I: Index>(index: I) -> usize {
    index.try_into().ok().and_then(|index: u64| index.try_into().ok()).unwrap_or(usize::MAX)
}
