//! Matrices made from their arrays.

use warpfold::{Buffer, Index, Result, Slice, Stream};

use crate::checks::expect_len;
use crate::kinds::oriented;
use crate::matrix::Facts;
use crate::{Axis, Borrowed, Compressed, IndexBase, Owned, Storage, Value};

impl<A: Axis, T: Value, O: Index, I: Index> Compressed<A, Owned, T, O, I> {
    /// Takes over the arrays of a matrix of `shape`, checks them on the device, and waits for that.
    ///
    /// ```
    /// # use warpfold_sparse::{Csr, IndexBase};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (offsets, columns) = (stream.upload(&[0_i32, 2, 3])?, stream.upload(&[0_i32, 2, 7])?);
    /// let values = stream.upload(&[1.0, 2.0, 3.0])?;
    /// let refused = Csr::from_parts(&stream, (2, 3), offsets, columns, values, IndexBase::Zero);
    /// assert_eq!(refused.unwrap_err().to_string(), "indices[2] is 7, but the matrix has 3 columns");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_parts(
        stream: &Stream,
        shape: (usize, usize),
        offsets: Buffer<O>,
        indices: Buffer<I>,
        values: Buffer<T>,
        base: IndexBase,
    ) -> Result<Self> {
        Self::unchecked(shape, offsets, indices, Some(values), base).validated(stream)
    }

    /// As [`from_parts`](Self::from_parts), for a matrix whose entries are all one.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (offsets, columns) = (stream.upload(&[0, 2])?, stream.upload(&[0, 2])?);
    /// let a = Csr::<f32>::from_pattern(&stream, (1, 3), offsets, columns, IndexBase::Zero)?;
    /// assert!(a.nnz() == 2 && a.values().is_none());
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_pattern(
        stream: &Stream,
        shape: (usize, usize),
        offsets: Buffer<O>,
        indices: Buffer<I>,
        base: IndexBase,
    ) -> Result<Self> {
        Self::unchecked(shape, offsets, indices, None, base).validated(stream)
    }

    /// Uploads arrays that count from zero, and checks them.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 2, 0], &[1.0, 2.0, 3.0])?;
    /// assert_eq!((a.shape(), a.nnz(), a.is_canonical()), ((2, 3), 3, true));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_host(
        stream: &Stream,
        shape: (usize, usize),
        offsets: &[O],
        indices: &[I],
        values: &[T],
    ) -> Result<Self> {
        let (offsets, indices) = (stream.upload(offsets)?, stream.upload(indices)?);
        Self::from_parts(stream, shape, offsets, indices, stream.upload(values)?, IndexBase::Zero)
    }
}

impl<'a, A: Axis, T: Value, O: Index, I: Index> Compressed<A, Borrowed<'a>, T, O, I> {
    /// Borrows the arrays of a matrix of `shape`, checks them on the device, and waits for that.
    ///
    /// ```
    /// # use warpfold_sparse::{CsrView, IndexBase};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (offsets, columns) = (stream.upload(&[1_i64, 3, 4])?, stream.upload(&[3_i32, 1, 2])?);
    /// let values = stream.upload(&[1.0, 2.0, 3.0])?;
    /// let a = CsrView::from_parts(&stream, (2, 3), &offsets, &columns, &values, IndexBase::One)?;
    /// assert_eq!((a.nnz(), a.is_canonical()), (3, false));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_parts(
        stream: &Stream,
        shape: (usize, usize),
        offsets: impl Into<Slice<'a, O>>,
        indices: impl Into<Slice<'a, I>>,
        values: impl Into<Slice<'a, T>>,
        base: IndexBase,
    ) -> Result<Self> {
        Self::unchecked(shape, offsets.into(), indices.into(), Some(values.into()), base)
            .validated(stream)
    }

    /// As [`from_parts`](Self::from_parts), for a matrix whose entries are all one.
    pub fn from_pattern(
        stream: &Stream,
        shape: (usize, usize),
        offsets: impl Into<Slice<'a, O>>,
        indices: impl Into<Slice<'a, I>>,
        base: IndexBase,
    ) -> Result<Self> {
        Self::unchecked(shape, offsets.into(), indices.into(), None, base).validated(stream)
    }
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// A matrix from arrays that are known to be valid, with no check and no wait.
    ///
    /// It knows nothing of its lines' lengths or order, so its products take three launches where
    /// a checked matrix may need one.
    ///
    /// # Safety
    /// Whenever a call on the matrix runs, the arrays are ones that `from_parts` accepts. The offsets and
    /// indices do not change while a [`TriangularPlan`](crate::TriangularPlan) has the matrix.
    pub unsafe fn from_parts_unchecked(
        shape: (usize, usize),
        offsets: S::Array<O>,
        indices: S::Array<I>,
        values: Option<S::Array<T>>,
        base: IndexBase,
    ) -> Self {
        Self::unchecked(shape, offsets, indices, values, base)
    }

    /// The same entries with other values, of any type. Nothing is checked again.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::from_host(&stream, (1, 2), &[0, 2], &[0, 1], &[1.0_f64, 2.0])?;
    /// let single = stream.upload(&[5.0_f32, 6.0])?;
    /// let b = a.view().with_values(single.as_slice())?;
    /// assert_eq!(stream.download(b.values().unwrap())?, [5.0, 6.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn with_values<U: Value>(self, values: S::Array<U>) -> Result<Compressed<A, S, U, O, I>> {
        expect_len("values", S::slice(&values), "indices", self.nnz())?;
        Ok(Compressed::new(self.offsets, self.indices, Some(values), self.facts))
    }

    pub(crate) fn unchecked(
        shape: (usize, usize),
        offsets: S::Array<O>,
        indices: S::Array<I>,
        values: Option<S::Array<T>>,
        base: IndexBase,
    ) -> Self {
        let ((lines, width), longest) = (oriented::<A, _>(shape), S::slice(&indices).len() as u64);
        Self::new(
            offsets,
            indices,
            values,
            Facts { lines, width, base, longest, canonical: false, scatter: 0.0 },
        )
    }
}
