//! Assembly, transposes and transposed products against plain loops.

mod builder;
mod conversions;
mod entries;
mod large;
mod other_crates;
mod products;
