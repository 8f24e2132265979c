//! The sparse crate: its matrices, their conversions and their products.

mod dense;
mod errors;
mod graphs;
pub mod host;
mod large;
mod passes;
mod plans;
mod shapes;
mod small;
mod spmv;
mod streaming;
