//! Device memory: what owns it, and views of it.

mod allocation;
mod buffer;
mod foreign;
mod scalar;
mod slice;

pub(crate) use allocation::{Access, Allocation};
pub use buffer::Buffer;
pub(crate) use foreign::CudarcOrder;
pub use scalar::{Operand, Scalar};
pub use slice::{Extent, Slice, SliceMut};
pub(crate) use slice::{Owner, Place};
