//! A matrix's entries as the items of a chain of closures.

use warpfold::closures::{self, Items};
use warpfold::{Buffer, Index, Result, Segments, Slice, Stream};

use crate::kinds::oriented;
use crate::{Axis, Compressed, IndexBase, Storage, Value};

/// A row or a column, counted from zero.
pub(super) type Place = closures::Value<u64>;

/// An entry's row, column and value.
pub(super) type Entry<T> = (Place, Place, closures::Value<T>);

/// A matrix's offsets, counted from zero.
pub(super) enum Lines<'a, O> {
    Own(Slice<'a, O>),
    Shifted(Buffer<u64>),
}

impl<O: Index> Lines<'_, O> {
    pub fn segments(&self) -> Segments<'_> {
        match self {
            Self::Own(offsets) => Segments::offsets(*offsets),
            Self::Shifted(offsets) => Segments::offsets(offsets),
        }
    }
}

/// Offsets or indices, counted from zero.
pub(super) fn from_zero<I: Index>(array: Slice<'_, I>, base: IndexBase) -> Items<'_, Place> {
    array.items().cast::<u64>().map(move |position: Place| position - base as u64)
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    pub(super) fn lines(&self, stream: &Stream) -> Result<Lines<'_, O>> {
        if self.base() == IndexBase::Zero {
            return Ok(Lines::Own(self.offsets()));
        }
        let mut offsets = stream.scratch::<u64>(self.offsets().len())?;
        from_zero(self.offsets(), self.base()).write(stream, &mut offsets)?;
        Ok(Lines::Shifted(offsets))
    }

    /// Where each line starts and ends.
    pub(super) fn line_ranges(&self) -> Result<Items<'_, (Place, Place)>> {
        let starts = from_zero(self.offsets().slice(..self.facts.lines)?, self.base());
        Ok(starts.zip(from_zero(self.offsets().slice(1..)?, self.base())))
    }

    /// Each entry's place in its line.
    pub(super) fn places(&self) -> Items<'_, Place> {
        from_zero(self.indices(), self.base())
    }

    /// Each entry's value, which in a pattern is one.
    pub(super) fn value_items(&self) -> Items<'_, closures::Value<T>> {
        self.values().map_or_else(|| Items::constant(self.nnz(), T::ONE), Slice::items)
    }

    pub(super) fn entries<'a>(&'a self, lines: &'a Lines<O>) -> Items<'a, Entry<T>> {
        let entries = self.places().zip(self.value_items());
        entries.zip_segments(lines.segments(), Items::indices(self.facts.lines)).map(
            |((place, value), line)| -> Entry<T> {
                let (row, column) = oriented::<A, _>((line, place));
                (row, column, value)
            },
        )
    }
}
