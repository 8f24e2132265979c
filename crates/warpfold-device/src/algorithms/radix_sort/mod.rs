//! Onesweep (Adinets and Merrill, 2022): a radix sort, least significant digit first, that reads
//! the keys once to count every digit, and then moves them once for each digit.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

mod column;
mod digits;
mod histogram;
mod pass;
mod ranked;
mod ticketed;
mod tile;

pub use column::Column;
pub use digits::{Digit, Digits, RadixKey};
pub use histogram::DigitHistogram;
pub use pass::SortPass;
pub use ticketed::TicketedPass;
pub use tile::{Fallback, SortTile};
