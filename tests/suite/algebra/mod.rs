//! Sparse algebra: semirings, parts, products with dense and sparse matrices, sums and solves.

mod dense;
mod errors;
mod factors;
mod integers;
mod large;
mod parts;
mod products;
mod semirings;
mod small;
mod solves;
mod sums;
mod support;
