//! From entries in any order to compressed matrices, and from one format to another.
//!
//! Each step is a stable radix sort of the entries, on as many bits as the shape needs. Nothing
//! is counted per column, so memory does not depend on the width of a line.

mod atomic_product;
mod builder;
mod coo;
mod entries;
mod merge;
mod reorder;
mod transpose;
mod transpose_plan;

pub use builder::CooBuilder;
pub use coo::Coo;
pub(crate) use entries::fill_ones;
pub use transpose_plan::TransposePlan;
pub(crate) use transpose_plan::conjugate;
