//! The source whose scan lays separate ranges end to end.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use super::Source;
use crate::grid::{Faults, Indices, Length};
use crate::simt::{Global, opaque};

/// The lengths of separate ranges. One that is wrong is reported, and counts as empty.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RangeLengths {
    pub begins: Indices,
    pub ends: Indices,
    pub items: Length,
    /// Null if ranges may overlap. Otherwise they must ascend, and this is set to 1 if any is wrong.
    pub any_wrong: Global<u64>,
    pub past_the_end: Faults,
    pub reversed: Faults,
    pub overlapping: Faults,
}

// SAFETY: reads the two arrays at or before the index, and sets `any_wrong` atomically.
unsafe impl Source for RangeLengths {
    type Item = u64;

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn get(&self, k: u64) -> u64 {
        let (begin, end, len) = (self.begins.load(k), self.ends.load(k), self.items.get());
        let ascending = !self.any_wrong.is_null();
        let earliest = if ascending && k > 0 { self.ends.load(k - 1) } else { 0 };
        // Hidden, or the handle would be picked by its address, and all parameters put on the stack.
        let (faults, found, expected) = if end > len {
            (opaque(self.past_the_end), end, len)
        } else if begin > end {
            (opaque(self.reversed), begin, end)
        } else if begin < earliest {
            (self.overlapping, begin, earliest)
        } else {
            return end - begin;
        };
        faults.report(k, found, expected);
        if ascending {
            self.any_wrong.store_relaxed(0, 1);
        }
        0
    }
}
