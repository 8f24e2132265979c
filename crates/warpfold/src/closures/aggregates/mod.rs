//! The shipped operators of chains, written as expressions so that they need no kernels of their own.

mod arithmetic;
mod extremes;
mod fold;
mod pieces;
mod statistics;

pub use arithmetic::{Count, Product};
pub use fold::{Aggregate, Fold};
pub use pieces::{Resumed, StateOf};
pub use statistics::{LogSumExp, Mean, MeanAndVariance, Norm, Variance};
