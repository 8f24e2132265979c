//! From a recorded chain to the fillings of a template's holes.

mod cache;
mod compiled;
mod direct;
mod layout;
mod ordered;
mod print;
mod program;
mod shape;
mod splice;
mod staged;
mod words;

pub use cache::{MAX_CACHED, compile};
pub use compiled::Compiled;
pub use shape::{Input, Kind, Operand, Output, Placement, Shape};
pub use words::{MAX_STATE_BYTES, from_words, words_of};
