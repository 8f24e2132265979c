//! Chains of closures against plain loops.

mod aggregates;
mod axes;
mod compiling;
mod errors;
mod expressions;
mod folds;
mod large;
mod sources;
mod writes;
