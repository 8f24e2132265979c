//! Expressions without Rust's types: how they are recorded, interpreted, and written as PTX.

mod arithmetic;
pub mod complex;
mod emit;
mod interpret;
mod node;
mod replay;
mod term;
mod trace;

pub use emit::{Target, emit};
pub use interpret::interpret;
pub use node::{Binary, Id, Node, Op, Space, Type, Unary};
pub use replay::{Replay, ids_where, needed, uniform_ids};
pub use term::{Term, ids};
pub use trace::{MAX_CAPTURES, MAX_OPERATIONS, check, escaped, in_closure, record, scope};
