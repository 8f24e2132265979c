//! Matrices made of some of another's entries. Each of these waits for its result.

use warpfold::closures::{self, Count, Items};
use warpfold::launch::Check;
use warpfold::{FaultKind, Index, Result, Segments, Slice, Stream};

use super::chains::{Place, from_zero};
use super::results::running_totals;
use crate::validate::{blank_summary, check_indices};
use crate::{Axis, Compressed, Csr, IndexBase, Owned, Rows, Storage, Triangle, Value};

const NO_SUCH_ROW: Check = Check::new(
    FaultKind::OutOfRange,
    "rows",
    "rows[{position}] is {found}, but the matrix has {expected} rows",
);

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// The entries for which `keep` holds, in their order. That [closure](warpfold::closures) takes
    /// a row and a column, both counted from zero, and a value.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 2, 3], &[0, 1, 1], &[0.1, 0.2, 3.0])?;
    /// let pruned = a.filter(&stream, |row, column, value| row.eq(column) | value.abs().gt(1.0))?;
    /// assert_eq!(stream.download(pruned.values().unwrap())?, [0.1, 3.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn filter(
        &self,
        stream: &Stream,
        keep: impl Fn(
            closures::Value<u64>,
            closures::Value<u64>,
            closures::Value<T>,
        ) -> closures::Value<bool>,
    ) -> Result<Compressed<A, Owned, T, O, I>> {
        self.view().kept(stream, &keep)
    }

    /// The entries in a triangle, with those on the diagonal.
    ///
    /// ```
    /// # use warpfold_sparse::{Csr, Triangle};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 2, 4], &[0, 1, 0, 1], &[1.0, 2.0, 3.0, 4.0])?;
    /// let lower = a.triangle(&stream, Triangle::Lower)?;
    /// assert_eq!(stream.download(lower.values().unwrap())?, [1.0, 3.0, 4.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn triangle(
        &self,
        stream: &Stream,
        triangle: Triangle,
    ) -> Result<Compressed<A, Owned, T, O, I>> {
        self.filter(stream, |row, column, _| match triangle {
            Triangle::Lower => column.le(row),
            Triangle::Upper => column.ge(row),
        })
    }

    fn kept(
        &self,
        stream: &Stream,
        keep: &dyn Fn(Place, Place, closures::Value<T>) -> closures::Value<bool>,
    ) -> Result<Compressed<A, Owned, T, O, I>> {
        let lines = self.lines(stream)?;
        let entries = self.entries(&lines).zip(self.indices());
        let kept = entries.filter(|((row, column, value), _)| keep(row, column, value));
        let counts = kept.clone().segments(lines.segments()).aggregate(Count);
        let totals = running_totals(stream, self.facts.lines, |room| counts.write(stream, room))?;
        let offsets = (totals.as_slice(), stream.read(&totals, self.facts.lines)?);
        let mut part = Compressed::with_offsets(stream, self.shape(), self.base(), offsets)?;
        let (arrays, mut count) = (
            part.values.as_mut().map(|values| (&mut part.indices, values)),
            stream.scratch_scalar::<u64>()?,
        );
        let arrays = arrays.expect("a result has values");
        kept.map(|((_, _, value), index)| (index, value))
            .write_counted(stream, arrays, &mut count)?;
        self.checked_part(stream, part)
    }

    /// The part of a pattern is one too. Its indices are checked, since a closure that is run twice
    /// need not say the same.
    fn checked_part(
        &self,
        stream: &Stream,
        mut part: Compressed<A, Owned, T, O, I>,
    ) -> Result<Compressed<A, Owned, T, O, I>> {
        part.values.take_if(|_| self.values().is_none());
        part.validated(stream)
    }
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// The matrix whose row `k` is row `rows[k]` of this one. They count from zero, and may repeat.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 2, 1], &[1.0, 2.0, 3.0])?;
    /// let chosen = a.select_rows(&stream, &stream.upload(&[1_u32, 1, 0])?)?;
    /// assert_eq!(stream.download(chosen.values().unwrap())?, [3.0, 3.0, 1.0, 2.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn select_rows<'a, R: Index>(
        &self,
        stream: &Stream,
        rows: impl Into<Slice<'a, R>>,
    ) -> Result<Csr<T, O, I>> {
        static NO_SUCH_ROWS: [Check; 2] = [NO_SUCH_ROW, NO_SUCH_ROW];
        let rows = rows.into();
        let (len, range) = (rows.exact_len("rows")?, (IndexBase::Zero, self.rows()));
        check_indices(
            stream,
            ("rows", rows),
            range,
            &NO_SUCH_ROWS,
            &mut blank_summary(stream, 0)?,
        )?;
        let ranges = from_zero(rows, IndexBase::Zero).gather(self.line_ranges()?);
        let lengths = ranges.clone().map(|(start, end)| end - start);
        let totals = running_totals(stream, len, |room| lengths.write(stream, room))?;
        let offsets = (totals.as_slice(), stream.read(&totals, len)?);
        let mut part = Csr::with_offsets(stream, (len, self.cols()), self.base(), offsets)?;

        let shifts = ranges.zip(totals.slice(..len)?).map(|((old, _), new)| old - new);
        let entries = Items::indices(part.nnz()).zip_segments(Segments::offsets(&totals), shifts);
        let entries = entries
            .map(|(entry, shift)| entry + shift)
            .gather((self.indices(), self.value_items()));
        entries.write(
            stream,
            (&mut part.indices, part.values.as_mut().expect("a result has values")),
        )?;
        self.checked_part(stream, part)
    }
}
