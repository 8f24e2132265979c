//! What the blocks of a launch share: tiles, look-back, arguments on the device, and faults.

mod arguments;
mod digit_chain;
mod faults;
mod gather;
mod look_back;
mod segments;
mod states;
mod tiles;

pub use arguments::{Indices, Length, Operand};
pub(crate) use digit_chain::DigitChain;
pub use faults::{FaultRecord, Faults};
pub use look_back::{Chain, LookBack};
pub(crate) use segments::Offsets;
#[doc(hidden)]
pub use segments::{RangeLengths, Segments};
pub use tiles::{Offset, Tile, Tiles};
