//! Dense matrices: their views, their non-zeros, conversions to and from them, and products with them.

mod compress;
mod count;
mod expand;
mod product;
mod survey;
mod view;

pub use count::Estimate;
pub(crate) use survey::Survey;
pub use view::{AsDense, Dense, DenseMut, Layout};
pub(crate) use view::{check_packed, check_tolerance};
