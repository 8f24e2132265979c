//! Triangular solves, and the incomplete factorisations that are made for them.

mod factors;
mod order;
mod plan;

pub use factors::IncompleteFactors;
pub use plan::{Diagonal, TriangularPlan};
