//! Matrices whose offset and index types are chosen at run time.

use warpfold::{Operand, Result, Slice, SliceMut, Stream};

use crate::dense::Survey;
use crate::{Axis, Columns, Compressed, Dense, IndexBase, Owned, Rows, Value};

/// A [`Csr`](crate::Csr) with the narrowest types that fit.
pub type AnyCsr<T> = AnyCompressed<Rows, T>;
/// A [`Csc`](crate::Csc) with the narrowest types that fit.
pub type AnyCsc<T> = AnyCompressed<Columns, T>;

/// A matrix with unsigned offsets and indices of either width. Name it as [`AnyCsr`] or [`AnyCsc`].
#[derive(Debug)]
pub enum AnyCompressed<A: Axis, T: Value> {
    /// 32-bit offsets and indices.
    Narrow(Compressed<A, Owned, T, u32, u32>),
    /// 64-bit offsets: there are 2^32 entries or more.
    WideOffsets(Compressed<A, Owned, T, u64, u32>),
    /// 64-bit indices: a line has more than 2^32 places.
    WideIndices(Compressed<A, Owned, T, u32, u64>),
    /// 64-bit offsets and indices.
    Wide(Compressed<A, Owned, T, u64, u64>),
}

/// Whether offsets and indices that count from zero need 64 bits.
pub(crate) fn needs_64_bits(nnz: u64, width: u64) -> (bool, bool) {
    (nnz > u32::MAX.into(), width > 1 << 32)
}

macro_rules! with_matrix {
    ($any:expr, $matrix:ident => $body:expr) => {
        match $any {
            AnyCompressed::Narrow($matrix) => $body,
            AnyCompressed::WideOffsets($matrix) => $body,
            AnyCompressed::WideIndices($matrix) => $body,
            AnyCompressed::Wide($matrix) => $body,
        }
    };
}

impl<A: Axis, T: Value> AnyCompressed<A, T> {
    /// The non-zeros of `dense`, counted from zero. Waits for their count.
    ///
    /// ```
    /// # use warpfold_sparse::{AnyCsr, AsDense};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let dense = stream.upload(&[1.0_f32, 0.0, 0.0, 2.0])?;
    /// let a = AnyCsr::from_dense(&stream, dense.row_major(2, 2)?)?;
    /// assert!(matches!(a, AnyCsr::Narrow(_)) && a.nnz() == 2);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_dense(stream: &Stream, dense: Dense<T>) -> Result<Self> {
        let mut survey = Survey::marking(stream, dense.oriented::<A>())?;
        let (totals, base) = (survey.totals(stream)?, IndexBase::Zero);
        match needs_64_bits(totals.nnz, survey.width() as u64) {
            (false, false) => survey.into_matrix(stream, totals, base).map(Self::Narrow),
            (true, false) => survey.into_matrix(stream, totals, base).map(Self::WideOffsets),
            (false, true) => survey.into_matrix(stream, totals, base).map(Self::WideIndices),
            (true, true) => survey.into_matrix(stream, totals, base).map(Self::Wide),
        }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        with_matrix!(self, matrix => matrix.shape())
    }

    /// The number of entries.
    pub fn nnz(&self) -> usize {
        with_matrix!(self, matrix => matrix.nnz())
    }

    /// The bytes of the three arrays.
    pub fn bytes(&self) -> u64 {
        with_matrix!(self, matrix => matrix.bytes())
    }
}

impl<T: Value> AnyCsr<T> {
    /// As [`Compressed::spmv`].
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = AnyCsr::from_dense(&stream, stream.upload(&[1.0, 0.0, 0.0, 2.0])?.row_major(2, 2)?)?;
    /// let (x, mut y) = (stream.upload(&[3.0, 4.0])?, stream.allocate(2)?);
    /// a.spmv(&stream, &x, &mut y)?;
    /// a.spmv_scaled(&stream, 10.0, &x, 1.0, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [33.0, 88.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn spmv<'a>(
        &self,
        stream: &Stream,
        x: impl Into<Slice<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        with_matrix!(self, matrix => matrix.spmv(stream, x, y))
    }

    /// As [`Compressed::spmv_scaled`].
    pub fn spmv_scaled<'a>(
        &self,
        stream: &Stream,
        alpha: impl Into<Operand<'a, T>>,
        x: impl Into<Slice<'a, T>>,
        beta: impl Into<Operand<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        with_matrix!(self, matrix => matrix.spmv_scaled(stream, alpha, x, beta, y))
    }
}
