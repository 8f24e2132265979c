//! The sparse crate: its matrices, their conversions and their products.

mod dense;
mod errors;
pub mod host;
mod large;
mod plans;
mod small;
mod spmv;
mod streaming;
