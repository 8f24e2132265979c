//! Matrices as lists of entries.

use std::fmt;

use warpfold::launch::Check;
use warpfold::{Buffer, FaultKind, Index, Result, Slice, SliceMut, Stream};

use super::entries::{Entries, fill_ones};
use crate::checks::{check_shape, expect_len};
use crate::kinds::oriented;
use crate::validate::{blank_summary, check_indices};
use crate::{Axis, Borrowed, Compressed, Csc, Csr, IndexBase, Outputs, Owned, Storage, Value};

const fn out_of_range(argument: &'static str, sentence: &'static str) -> Check {
    Check::new(FaultKind::OutOfRange, argument, sentence)
}

/// For each index base.
static ROW_OUT_OF_RANGE: [Check; 2] = [
    out_of_range("rows", "rows[{position}] is {found}, but the matrix has {expected} rows"),
    out_of_range("rows", "rows[{position}] is {found}, but the rows are 1 to {expected}"),
];
static COLUMN_OUT_OF_RANGE: [Check; 2] = [
    out_of_range("cols", "cols[{position}] is {found}, but the matrix has {expected} columns"),
    out_of_range("cols", "cols[{position}] is {found}, but the columns are 1 to {expected}"),
];

/// A valid sparse matrix on a device in coordinate form: a row, a column and a value for each
/// entry. Entries come in any order, and those in the same place add up.
///
/// ```
/// # use warpfold_sparse::Coo;
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let coo = Coo::from_host(&stream, (2, 3), &[1_u32, 0, 1], &[2, 1, 2], &[1.0, 5.0, 3.0])?;
/// let a = coo.to_csr(&stream)?;
/// assert_eq!(stream.download(a.indices())?, [1, 2]);
/// assert_eq!(stream.download(a.values().unwrap())?, [5.0, 4.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub struct Coo<T: Value, I: Index = u32> {
    rows: Buffer<I>,
    cols: Buffer<I>,
    values: Buffer<T>,
    shape: (usize, usize),
    base: IndexBase,
}

impl<T: Value, I: Index> Coo<T, I> {
    /// Takes over the arrays of a matrix of `shape`, checks them on the device, and waits for that.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (rows, cols, values) = (stream.upload(&[1_u32, 2])?, stream.upload(&[2, 1])?, stream.upload(&[5.0, 6.0])?);
    /// let coo = Coo::from_parts(&stream, (2, 2), rows, cols, values, IndexBase::One)?;
    /// assert_eq!(stream.download(coo.to_csc(&stream)?.values().unwrap())?, [6.0, 5.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_parts(
        stream: &Stream,
        shape: (usize, usize),
        rows: Buffer<I>,
        cols: Buffer<I>,
        values: Buffer<T>,
        base: IndexBase,
    ) -> Result<Self> {
        check_shape(shape)?;
        expect_len("cols", cols.as_slice(), "rows", rows.len())?;
        expect_len("values", values.as_slice(), "rows", rows.len())?;
        let unused = &mut blank_summary(stream, 0)?;
        check_indices(
            stream,
            ("rows", rows.as_slice()),
            (base, shape.0),
            &ROW_OUT_OF_RANGE,
            unused,
        )?;
        check_indices(
            stream,
            ("cols", cols.as_slice()),
            (base, shape.1),
            &COLUMN_OUT_OF_RANGE,
            unused,
        )?;
        stream.synchronize().map(|()| Self { rows, cols, values, shape, base })
    }

    /// Uploads arrays that count from zero, and checks them.
    pub fn from_host(
        stream: &Stream,
        shape: (usize, usize),
        rows: &[I],
        cols: &[I],
        values: &[T],
    ) -> Result<Self> {
        let (rows, cols) = (stream.upload(rows)?, stream.upload(cols)?);
        Self::from_parts(stream, shape, rows, cols, stream.upload(values)?, IndexBase::Zero)
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The number of entries, duplicates and stored zeros included.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// What the rows and columns count from.
    pub fn base(&self) -> IndexBase {
        self.base
    }

    /// Each entry's row.
    pub fn row_indices(&self) -> Slice<'_, I> {
        self.rows.as_slice()
    }

    /// Each entry's column.
    pub fn col_indices(&self) -> Slice<'_, I> {
        self.cols.as_slice()
    }

    /// Each entry's value.
    pub fn values(&self) -> Slice<'_, T> {
        self.values.as_slice()
    }

    /// Each entry's value, to be changed.
    pub fn values_mut(&mut self) -> SliceMut<'_, T> {
        self.values.as_mut_slice()
    }

    /// The rows, columns and values. Nothing is copied.
    pub fn into_parts(self) -> (Buffer<I>, Buffer<I>, Buffer<T>) {
        (self.rows, self.cols, self.values)
    }

    /// The same matrix with each row sorted and duplicates added up. Waits for the result.
    ///
    /// The same entries in the same order give the same bits. Sums that are zero are kept.
    pub fn to_csr(&self, stream: &Stream) -> Result<Csr<T, u64, I>> {
        Compressed::from_coo(stream, self)
    }

    /// As [`to_csr`](Self::to_csr), by columns.
    pub fn to_csc(&self, stream: &Stream) -> Result<Csc<T, u64, I>> {
        Compressed::from_coo(stream, self)
    }

    fn entries<A: Axis>(&self) -> Entries<'_, T, I> {
        let (lines, places) = oriented::<A, _>((self.row_indices(), self.col_indices()));
        let (values, shape) = (Some(self.values()), oriented::<A, _>(self.shape));
        Entries { lines, places, values, shape, base: self.base }
    }
}

impl<A: Axis, T: Value, O: Index, I: Index> Compressed<A, Owned, T, O, I> {
    /// As [`Coo::to_csr`] or [`Coo::to_csc`], with any type of offsets.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let coo = Coo::from_host(&stream, (2, 3), &[1_u32, 0, 1], &[2, 1, 2], &[1.0, 5.0, 3.0])?;
    /// let a = Csr::<f64, i32, u32>::from_coo(&stream, &coo)?;
    /// assert_eq!(stream.download(a.offsets())?, [0, 1, 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_coo(stream: &Stream, coo: &Coo<T, I>) -> Result<Self> {
        coo.entries::<A>().assemble(stream)
    }
}

impl<'a, A: Axis, T: Value, O: Index, I: Index> Compressed<A, Borrowed<'a>, T, O, I> {
    /// As [`from_coo`](Compressed::from_coo), in the caller's arrays. They need room for every
    /// entry of `coo`, duplicates too.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let coo = Coo::from_host(&stream, (2, 3), &[1_u32, 0, 1], &[2, 1, 2], &[1.0, 5.0, 3.0])?;
    /// let (mut offsets, mut indices) = (stream.allocate::<u64>(3)?, stream.allocate::<u32>(3)?);
    /// let mut values = stream.allocate(3)?;
    /// let outputs = Outputs::new(&mut offsets, &mut indices, &mut values);
    /// let a = CsrView::from_coo_into(&stream, &coo, outputs)?;
    /// assert_eq!(stream.download(a.values().unwrap())?, [5.0, 4.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_coo_into(
        stream: &Stream,
        coo: &Coo<T, I>,
        outputs: Outputs<'a, T, O, I>,
    ) -> Result<Self> {
        coo.entries::<A>().assemble_into(stream, outputs)
    }
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// The same entries in the same order, in coordinate form. A pattern's values become ones.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f32>::from_host(&stream, (3, 2), &[0, 2, 2, 3], &[0, 1, 1], &[1.0; 3])?;
    /// assert_eq!(stream.download(a.to_coo(&stream)?.row_indices())?, [0, 0, 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn to_coo(&self, stream: &Stream) -> Result<Coo<T, I>> {
        self.check_lines_fit()?;
        let (mut lines, mut places) = (stream.allocate(self.nnz())?, stream.allocate(self.nnz())?);
        let mut values = stream.allocate(self.nnz())?;
        self.expand_lines(stream, lines.as_mut_slice())?;
        stream.copy(self.indices(), &mut places)?;
        match self.values() {
            Some(own) => stream.copy(own, &mut values),
            None => fill_ones(stream, values.as_mut_slice()),
        }?;
        let (rows, cols) = oriented::<A, _>((lines, places));
        Ok(Coo { rows, cols, values, shape: self.shape(), base: self.base() })
    }
}

impl<T: Value, I: Index> fmt::Debug for Coo<T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, (rows, cols)) = (std::any::type_name::<T>(), self.shape);
        write!(f, "Coo<{value}, {}>({rows} x {cols}, {} entries)", I::DTYPE, self.nnz())
    }
}
