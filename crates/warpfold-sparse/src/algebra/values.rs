//! Calls that keep a matrix's pattern, and read or change its values. None of them waits.

use warpfold::{Buffer, Index, Result, Slice, SliceMut, Stream, Sum, closures};

use super::chains::{Entry, Place};
use crate::assembly::fill_ones;
use crate::checks::expect_len;
use crate::{Axis, Borrowed, Compressed, Owned, Rows, Storage, Value};

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// The same entries in new arrays, with the values that `map` gives. That
    /// [closure](warpfold::closures) takes a row and a column, both counted from zero, and a value.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<i32>::from_host(&stream, (2, 2), &[0, 2, 3], &[0, 1, 1], &[1, 2, 3])?;
    /// let b = a.map(&stream, |row, column, value| row.eq(column).select(value, -value).cast::<f32>())?;
    /// assert_eq!(stream.download(b.values().unwrap())?, [1.0, -2.0, 3.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn map<U: Value>(
        &self,
        stream: &Stream,
        map: impl Fn(
            closures::Value<u64>,
            closures::Value<u64>,
            closures::Value<T>,
        ) -> closures::Value<U>,
    ) -> Result<Compressed<A, Owned, U, O, I>> {
        let (lines, mut values) = (self.lines(stream)?, stream.allocate::<U>(self.nnz())?);
        self.entries(&lines)
            .map(|(row, column, value)| map(row, column, value))
            .write(stream, &mut values)?;
        let (offsets, indices) = (copied(stream, self.offsets())?, copied(stream, self.indices())?);
        Ok(Compressed::new(offsets, indices, Some(values), self.facts))
    }
}

fn copied<I: Index>(stream: &Stream, array: Slice<I>) -> Result<Buffer<I>> {
    let mut copy = stream.allocate(array.len())?;
    stream.copy(array, &mut copy).map(|()| copy)
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// Writes the sum of each row to `output`.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 3), &[0, 2, 2], &[0, 2], &[1.0, 2.0])?;
    /// let mut sums = stream.allocate(2)?;
    /// a.row_sums(&stream, &mut sums)?;
    /// assert_eq!(stream.download(&sums)?, [3.0, 0.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn row_sums<'a>(&self, stream: &Stream, output: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let output = output.into();
        expect_len("output", output.as_slice(), "the matrix's rows", self.rows())?;
        let rows = self.lines(stream)?;
        self.value_items().segments(rows.segments()).aggregate(Sum).write(stream, output)
    }
}

impl<A: Axis, T: Value, O: Index, I: Index> Compressed<A, Owned, T, O, I> {
    /// Multiplies each row by its item of `factors`. A pattern gains values.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let mut a = Csr::<i32>::from_host(&stream, (2, 2), &[0, 2, 3], &[0, 1, 1], &[1, 2, 3])?;
    /// a.scale_rows(&stream, &stream.upload(&[10, -1])?)?;
    /// a.scale_columns(&stream, &stream.upload(&[1, 2])?)?;
    /// assert_eq!(stream.download(a.values().unwrap())?, [10, 40, -6]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scale_rows<'a>(
        &mut self,
        stream: &Stream,
        factors: impl Into<Slice<'a, T>>,
    ) -> Result<()> {
        let factors = factors.into();
        expect_len("factors", factors, "the matrix's rows", self.rows())?;
        self.scale(stream, factors, |(row, _, _)| row)
    }

    /// As [`scale_rows`](Self::scale_rows), for each column.
    pub fn scale_columns<'a>(
        &mut self,
        stream: &Stream,
        factors: impl Into<Slice<'a, T>>,
    ) -> Result<()> {
        let factors = factors.into();
        expect_len("factors", factors, "the matrix's columns", self.cols())?;
        self.scale(stream, factors, |(_, column, _)| column)
    }

    fn scale(
        &mut self,
        stream: &Stream,
        factors: Slice<T>,
        choose: fn(Entry<T>) -> Place,
    ) -> Result<()> {
        let (pattern, values) = self.pattern_and_values(stream)?;
        let (lines, values) = (pattern.lines(stream)?, values.in_place());
        let pairs = pattern.entries(&lines).map(choose).gather(factors).zip(values);
        pairs.map(|(factor, value)| factor * value).write(stream, values)
    }

    /// The pattern, and apart from it the values, which a pattern now gains.
    #[allow(clippy::type_complexity, reason = "it is a view and an array")]
    pub(crate) fn pattern_and_values(
        &mut self,
        stream: &Stream,
    ) -> Result<(Compressed<A, Borrowed<'_>, T, O, I>, SliceMut<'_, T>)> {
        let values = match &mut self.values {
            Some(values) => values,
            absent => {
                let mut ones = stream.allocate(self.indices.len())?;
                fill_ones(stream, ones.as_mut_slice())?;
                absent.insert(ones)
            }
        };
        let pattern =
            Compressed::new(self.offsets.as_slice(), self.indices.as_slice(), None, self.facts);
        Ok((pattern, values.as_mut_slice()))
    }
}
