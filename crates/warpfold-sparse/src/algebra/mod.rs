//! Arithmetic on sparse matrices, and their parts.

mod chains;
mod parts;
mod product;
mod results;
mod semiring;
mod sum;
mod values;

pub use semiring::Semiring;
