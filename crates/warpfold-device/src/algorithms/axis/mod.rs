//! Scans and reductions along one axis of an array. They need no search and no head flags.
//!
//! The array is `[outer, len, inner]`, and a *line* is the `len` items that share the other two
//! coordinates. A block stages a box of it. The part of a line in the box is shared by a team of
//! threads, each of which walks its items in order. Lines that outgrow a box are cut, and joined by
//! a look-back.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

mod reduce;
mod scan;
mod share;
mod softmax;
mod tiles;

pub use reduce::{AxisReduce, AxisReduceOf};
pub use scan::{AxisScan, AxisScanOf};
pub use softmax::{Softmax, SoftmaxKind, SoftmaxPass};
pub use tiles::{AxisTiles, Lines};
