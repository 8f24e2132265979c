//! Dense matrices: their views, their non-zeros, and conversions to and from them.

mod compress;
mod count;
mod expand;
mod survey;
mod view;

pub use count::Estimate;
pub(crate) use survey::Survey;
pub use view::{AsDense, Dense, DenseMut, Layout};
pub(crate) use view::{check_packed, check_tolerance};
