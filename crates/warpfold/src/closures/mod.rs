//! Map, zip, filter, reduce and scan with closures, fused into one pass, in safe and stable Rust.
//!
//! ```
//! # let stream = warpfold::Device::emulator()?.stream()?;
//! let (price, amount) = (stream.upload(&[9.0_f32, 10.0, 12.5])?, stream.upload(&[1_u32, 3, 2])?);
//! let dear = price.items().zip(&amount).filter(|(price, _)| price.gt(9.5));
//! assert_eq!(dear.map(|(price, amount)| price * amount.cast::<f32>()).sum(&stream)?, 55.0);
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! A chain of [`Items`] is lazy. Its end runs each closure on the host, over symbolic [`Value`]s, which
//! leaves an expression. That fills the holes of a shipped kernel, and the driver compiles the result.
//! Captured numbers are the kernel's parameters, so only a new *shape* of expression compiles anything.

mod aggregates;
mod chain;
mod compile;
mod expression;
mod ir;
mod linear;
mod unique;
mod value;

pub use aggregates::{Aggregate, Count, LogSumExp, Mean, MeanAndVariance, Norm, Product, Variance};
pub(crate) use aggregates::{Resumed, StateOf};
pub use chain::{
    All, ByKey, BySegment, Collect, Grouped, InPlace, IntoItems, Items, Kept, Outputs, Random,
    Reduced, Scanned, Whole,
};
pub use compile::{MAX_CACHED, MAX_STATE_BYTES};
pub use expression::Expression;
pub use ir::{MAX_CAPTURES, MAX_OPERATIONS};
pub use value::{Bitwise, Float, Integer, IntoSymbolic, Item, Number, Symbolic, Value};
