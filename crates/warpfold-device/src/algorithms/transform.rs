//! The item-by-item copy from a source to a sink.

use core::ops::Range;

use crate::grid::Length;
use crate::sources::{Function, Load, Map, Store, Zip, map_quad};
use crate::{Block, Kernel, Sink, Source};

/// Writes each item of source `S` to the same index of sink `D`. Any grid will do.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Transform<S, D> {
    /// How many items there are.
    #[doc(hidden)]
    pub length: Length,
    /// What is read.
    #[doc(hidden)]
    pub source: S,
    /// What is written.
    #[doc(hidden)]
    pub sink: D,
}

/// The table line that applies the function `F` to an array, into another or in place.
pub type MapOf<F> = Transform<Map<Load<<F as Function>::Input>, F>, Store<<F as Function>::Output>>;

/// The table line that applies the function `F`, whose input is a pair, to two arrays.
pub type MapZippedOf<F> =
    Transform<Map<<<F as Function>::Input as Pair>::Arrays, F>, Store<<F as Function>::Output>>;

/// A tuple of two. Public in name only.
pub trait Pair {
    /// The source that reads an array of each.
    type Arrays;
}

impl<A, B> Pair for (A, B) {
    type Arrays = Zip<Load<A>, Load<B>>;
}

impl<S: Source, D: Sink<Item = S::Item>> Kernel for Transform<S, D> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        self.write(block, 0..self.length.get());
    }
}

impl<S: Source, D: Sink<Item = S::Item>> Transform<S, D> {
    /// Writes this block's share of the items in a range.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn write(&self, block: &Block, Range { start, end: len }: Range<u64>) {
        let threads = u64::from(block.threads());
        let mut next = start + u64::from(block.index()) * 4 * threads + u64::from(block.thread());
        // Four at a time, so that their loads are in flight together.
        while next + 3 * threads < len {
            let rows = [next, next + threads, next + 2 * threads, next + 3 * threads];
            let items = self.source.get_four(rows);
            map_quad([0, 1, 2, 3], |row| self.sink.put(rows[row], items[row]));
            next += u64::from(block.count()) * 4 * threads;
        }
        while next < len {
            self.sink.put(next, self.source.get(next));
            next += threads;
        }
    }
}
