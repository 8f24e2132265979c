//! Device memory: what owns it, and views of it.

mod allocation;
mod buffer;
mod cast;
mod counts;
mod foreign;
mod padding;
mod place;
mod prefix;
mod release;
mod scalar;
mod slice;

pub(crate) use allocation::{Access, Allocation, Captured, bytes_of};
pub use buffer::Buffer;
pub use cast::CastError;
pub(crate) use padding::frozen_bytes;
pub(crate) use place::{CudarcOrder, Owner, Place};
pub use scalar::{Operand, Scalar};
pub use slice::{Extent, Slice, SliceMut};
