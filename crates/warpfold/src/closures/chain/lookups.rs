//! Steps that read other items than the one at hand.

use warpfold_device::grid::Length;

use super::cursor::{Cursor, INPUTS, Row, length_term};
use super::items::{Items, Sequence};
use super::segments::Located;
use super::sources::IntoItems;
use crate::closures::ir::{self, Term, Type, in_closure};
use crate::closures::value::{Integer, IntoSymbolic, Symbolic, Value, terms_of};
use crate::error::expect_len;
use crate::families::segments::Overlap;
use crate::launch::{Check, Extent};
use crate::{FaultKind, Result, Segments};

static NOT_IN_TABLE: Check = Check::new(
    FaultKind::OutOfRange,
    "indices",
    "indices[{position}] is {found}, outside the table's {expected} items",
);
static IN_NO_SEGMENT: Check = Check::new(
    FaultKind::OutOfRange,
    "segments",
    "item {position} is in none of the {expected} segments, so it has no value to be zipped with",
);

impl<'a, T: Integer, K> Items<'a, Value<T>, K> {
    /// The item of `table` at each of these indices. One that is not within the table is a
    /// [`Fault`](crate::Fault), unless a filter has dropped it by then.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (product, prices) = (stream.upload(&[2_u32, 0, 2])?, stream.upload(&[1.5, 9.0, 4.0])?);
    /// assert_eq!(product.items().gather(&prices).sum(&stream)?, 9.5);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn gather<O: IntoItems<'a>>(self, table: O) -> Items<'a, O::Item, K> {
        let table = table.into_items().sequence;
        Items::of(self.sequence.then(move |cursor, Row { terms, is_kept }| {
            let length =
                cursor.recording.call.length(&Vec::from_iter(INPUTS.of(table.extents.clone())))?;
            let (index, len) = (terms[0].cast(Type::U64), cursor.checked_length(length));
            let is_within = index.lt(len);
            cursor.report(&NOT_IN_TABLE, is_kept & !is_within, [terms[0], len]);
            let entry =
                Cursor { length, name: Err("table"), ..cursor.other(index, is_kept & is_within) };
            Ok(Row { is_kept, ..(table.source)(entry)? })
        }))
    }
}

impl<'a, S: Symbolic> Items<'a, S> {
    /// `len` times the one item that this chain has.
    pub(in crate::closures) fn repeat_only_item(self, len: usize) -> Self {
        assert!(self.sequence.extents.iter().all(|extent| extent.is_exact() && extent.len == 1));
        Items::of(Sequence::new(Extent::exact(len), move |cursor| {
            let only = cursor.other(cursor.index.zero(), Term::truth(true));
            (self.sequence.source)(Cursor { length: Length::exact(1), ..only })
        }))
    }

    /// Pairs of the item before each, and that item. `before_first` stands in for the one that the
    /// first lacks.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let offsets = stream.upload(&[3, 3, 7])?;
    /// let lengths = offsets.items().with_previous(0).map(|(start, end)| end - start).collect(&stream)?;
    /// assert_eq!(stream.download(&lengths)?, [3, 0, 4]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn with_previous(
        self,
        before_first: impl IntoSymbolic<S> + Copy + 'a,
    ) -> Items<'a, (S, S)> {
        let source = self.sequence.source.clone();
        Items::of(self.sequence.then(move |cursor, row| {
            let place = (cursor.index - cursor.index.integer(1), cursor.index.is_not_zero());
            Ok(Row {
                terms: [neighbour(&*source, cursor, place, before_first)?, row.terms].concat(),
                ..row
            })
        }))
    }

    /// Pairs of each item and the one after it. `after_last` stands in for the one that the last lacks.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[1, 4, 2])?;
    /// assert_eq!(x.items().with_next(i32::MAX).position(&stream, |(x, next)| x.gt(next))?, Some(1));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn with_next(self, after_last: impl IntoSymbolic<S> + Copy + 'a) -> Items<'a, (S, S)> {
        let source = self.sequence.source.clone();
        Items::of(self.sequence.then(move |cursor, row| {
            let next = cursor.index.offset(1);
            let place = (next, next.lt(length_term(cursor.length)));
            Ok(Row {
                terms: [row.terms, neighbour(&*source, cursor, place, after_last)?].concat(),
                ..row
            })
        }))
    }

    /// Pairs of each item and the value of its segment: item `k` of `values` for segment `k`. This
    /// broadcasts along rows.
    ///
    /// Separate ranges ascend and are disjoint. An item in no segment is a [`Fault`](crate::Fault).
    ///
    /// ```
    /// # use warpfold::{Segments, Sum};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (x, rows) = (stream.upload(&[1.0, 3.0, 5.0, 5.0])?, Segments::fixed(2));
    /// let sums = x.items().segments(rows).aggregate(Sum).collect(&stream)?;
    /// let shares = x.items().zip_segments(rows, &sums).map(|(x, sum)| x / sum).collect(&stream)?;
    /// assert_eq!(stream.download(&shares)?, [0.25, 0.75, 0.5, 0.5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn zip_segments<O: IntoItems<'a>>(
        self,
        segments: Segments<'a>,
        values: O,
    ) -> Items<'a, (S, O::Item)> {
        let values = values.into_items().sequence;
        Items::of(self.sequence.then(move |cursor, mut row| {
            row.terms.extend(value_of_segment(cursor, segments, &values)?);
            Ok(row)
        }))
    }
}

/// The item at `index` if that `exists`, and else `absent`.
fn neighbour<S: Symbolic>(
    source: &dyn Fn(Cursor) -> Result<Row>,
    cursor: Cursor,
    (index, exists): (Term, Term),
    absent: impl IntoSymbolic<S>,
) -> Result<Vec<Term>> {
    // Each such step doubles the work of recording, so that has to stop at the limit.
    ir::check()?;
    cursor.recording.is_scattered.set(true);
    let pairs =
        source(cursor.other(index, exists))?.terms.into_iter().zip(in_closure(|| terms_of(absent)));
    Ok(pairs.map(|(item, absent)| exists.select(item, absent)).collect())
}

fn value_of_segment(cursor: Cursor, segments: Segments, values: &Sequence) -> Result<Vec<Term>> {
    const NAME: &str = "values";
    let call = cursor.recording.call;
    let length = call.length(&Vec::from_iter(INPUTS.of(values.extents.clone())))?;
    let count = segments.count(cursor.length.capacity() as usize)?;
    expect_len(NAME, values.capacity(), "the number of segments", count)?;
    let segments = Located::new(segments.resolve(call, cursor.length, Overlap::Refused)?.segments);
    segments.check(call)?;
    let (segment, mut is_within) = segments.segment_of(cursor.index);
    if values.extents.iter().any(|extent| !extent.is_exact()) || !segments.is_fixed() {
        let len = cursor.checked_length(length);
        is_within = is_within & segment.lt(len);
        cursor.report(&IN_NO_SEGMENT, !is_within, [cursor.index, len.min(segments.count())]);
    }
    Ok((values.source)(Cursor { length, name: Err(NAME), ..cursor.other(segment, is_within) })?
        .terms)
}
