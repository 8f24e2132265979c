//! Reading and writing through an array of indices.

use super::{Sink, Source, map_quad};
use crate::grid::{Faults, Indices, Length};

/// Item `i` is `items[indices[i]]`. An index out of range is reported, and gives `fallback`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gather<S: Source> {
    /// What is read.
    pub items: S,
    /// The length of `items`.
    pub len: Length,
    /// Where it is read.
    pub indices: Indices,
    /// Stands in for an item that is not there.
    pub fallback: S::Item,
    /// Takes the position, the index and the length.
    pub out_of_range: Faults,
}

// SAFETY: reads `items` only below its length.
unsafe impl<S: Source> Source for Gather<S> {
    type Item = S::Item;

    #[inline(always)]
    fn get(&self, position: u64) -> S::Item {
        let (index, len) = (self.indices.load(position), self.len.get());
        if index < len {
            self.items.get(index)
        } else {
            self.out_of_range.report(position, index, len);
            self.fallback
        }
    }

    #[inline(always)]
    fn get_four(&self, positions: [u64; 4]) -> [S::Item; 4] {
        let indices @ [a, b, c, d] = self.indices.load_four(positions);
        if a.max(b).max(c.max(d)) < self.len.get() {
            return self.items.get_four(indices);
        }
        map_quad(positions, |position| self.get(position))
    }
}

/// Item `i` goes to `items[indices[i]]`. An index out of range is reported and skipped. Of items
/// with the same index, any one may be the one that stays.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Scatter<S> {
    /// What is written.
    pub items: S,
    /// The length of `items`.
    pub len: Length,
    /// Where it is written.
    pub indices: Indices,
    /// Takes the position, the index and the length.
    pub out_of_range: Faults,
}

// SAFETY: writes `items` only below its length. Whoever launches it accepts that items with one
// index race: an item that takes several stores may then be a mix of them.
unsafe impl<S: Sink> Sink for Scatter<S> {
    type Item = S::Item;

    #[inline(always)]
    fn put(&self, position: u64, item: S::Item) {
        let (index, len) = (self.indices.load(position), self.len.get());
        if index < len {
            self.items.put(index, item);
        } else {
            self.out_of_range.report(position, index, len);
        }
    }
}

// SAFETY: reads only the indices asked for.
unsafe impl Source for Indices {
    type Item = u64;

    #[inline(always)]
    fn get(&self, at: u64) -> u64 {
        self.load(at)
    }
}

// SAFETY: writes only the indices asked for.
unsafe impl Sink for Indices {
    type Item = u64;

    #[inline(always)]
    fn put(&self, at: u64, index: u64) {
        self.store(at, index);
    }
}
