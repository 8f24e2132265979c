//! The values that closures compute with.

mod complex;
mod items;
mod methods;
mod operators;
mod symbolic;

pub use items::{Bitwise, Float, Integer, Item, Number, Parts};
pub use symbolic::{IntoSymbolic, Symbolic, Value};
pub(super) use symbolic::{apply, each_tuple, from_terms, terms_of, types_of};
