//! The plain numbers in kernel arguments, for fillings that take them as parameters.

use crate::grid::{Faults, Indices, Length};

/// The capacity, and the address of the count or zero.
pub fn length_parts(length: Length) -> (u64, u64) {
    (length.capacity(), length.count().address())
}

/// The address, and the bytes an index.
pub fn indices_parts(indices: Indices) -> (u64, usize) {
    (indices.address.address(), if indices.wide { 8 } else { 4 })
}

/// What [`Routine::Report`](super::Routine::Report) takes first.
pub fn fault_words(faults: Faults) -> [u64; 3] {
    [faults.record.address(), faults.call, faults.check]
}
