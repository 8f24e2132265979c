//! What the blocks of a launch share: tiles, look-back, arguments on the device, and faults.

mod arguments;
mod digit_chain;
pub(crate) mod faults;
mod gather;
mod leading;
mod look_back;
pub(crate) mod segments;
mod states;
pub mod tasks;
mod tiles;
pub(crate) mod tree;

pub(crate) use arguments::RawIndex;
pub use arguments::{Indices, Length, Operand};
pub(crate) use digit_chain::DigitChain;
pub use faults::Faults;
pub(crate) use leading::Leading;
pub(crate) use look_back::join_by_ticket;
pub use look_back::{Chain, LookBack};
pub(crate) use segments::{Offsets, Segments};
pub(crate) use tiles::tile_of_ticket;
pub use tiles::{Offset, Tile, Tiles};
pub(crate) use tree::{Leaf, Trees};
