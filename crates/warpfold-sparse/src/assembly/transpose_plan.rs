//! Products across a matrix's lines, through a transposed copy of it.

use std::fmt;
use std::marker::PhantomData;

use warpfold::{DeviceTransform, Index, Operand, Result, Slice, SliceMut, Stream};
use warpfold_device::grid::Length;
use warpfold_device::sources::{Load, Map, Store};
use warpfold_sparse_kernels::assembly::Conjugate;

use crate::{CscView, Csr, CsrView, Owned, SpmvPlan, Value};

/// The transpose of a CSR matrix, or a CSC matrix, copied into the form whose products are fast
/// and have the same bits on every run.
///
/// It takes [`bytes`](Self::bytes): as much as the matrix again, and what a [`SpmvPlan`] keeps.
/// It does not see later changes to the matrix.
///
/// ```
/// # use warpfold_sparse::{Csr, TransposePlan};
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let a = Csr::<f64>::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 2, 0], &[1.0, 2.0, 3.0])?;
/// let (x, mut y) = (stream.upload(&[1.0, 10.0])?, stream.allocate(3)?);
/// TransposePlan::new(&stream, a.view())?.spmv(&stream, &x, &mut y)?;
/// assert_eq!(stream.download(&y)?, [31.0, 0.0, 2.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub struct TransposePlan<T: Value, O: Index = u64, I: Index = u32>(SpmvPlan<Owned, T, O, I>);

impl<T: Value, O: Index, I: Index> TransposePlan<T, O, I> {
    /// A plan for products with the transpose of `matrix`. Waits until it is made.
    pub fn new(stream: &Stream, matrix: CsrView<T, O, I>) -> Result<Self> {
        SpmvPlan::new(stream, matrix.transpose(stream)?).map(Self)
    }

    /// A plan for products with the conjugate transpose of `matrix`.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (one, i) = (Complex64::new(1.0, 0.0), Complex64::new(0.0, 1.0));
    /// let a = Csr::<Complex64>::from_host(&stream, (1, 2), &[0, 2], &[0, 1], &[one, i])?;
    /// let (x, mut y) = (stream.upload(&[one])?, stream.allocate(2)?);
    /// TransposePlan::adjoint(&stream, a.view())?.spmv(&stream, &x, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [one, -i]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn adjoint(stream: &Stream, matrix: CsrView<T, O, I>) -> Result<Self> {
        let mut transpose = matrix.transpose(stream)?;
        transpose.values_mut().map_or(Ok(()), |values| conjugate(stream, values))?;
        SpmvPlan::new(stream, transpose).map(Self)
    }

    /// A plan for products with `matrix` itself.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csc::<f64>::from_host(&stream, (1, 2), &[0, 1, 2], &[0, 0], &[2.0, 3.0])?;
    /// let (x, mut y) = (stream.upload(&[1.0, 10.0])?, stream.upload(&[0.5])?);
    /// TransposePlan::of_csc(&stream, a.view())?.spmv_scaled(&stream, 2.0, &x, 1.0, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [64.5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn of_csc(stream: &Stream, matrix: CscView<T, O, I>) -> Result<Self> {
        Self::new(stream, matrix.into_transpose())
    }

    /// `y = B x`, for the matrix `B` that the plan stands for.
    pub fn spmv<'a>(
        &self,
        stream: &Stream,
        x: impl Into<Slice<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.0.spmv(stream, x, y)
    }

    /// `y = alpha B x + beta y`. If `beta` is zero, `y` is not read.
    pub fn spmv_scaled<'a>(
        &self,
        stream: &Stream,
        alpha: impl Into<Operand<'a, T>>,
        x: impl Into<Slice<'a, T>>,
        beta: impl Into<Operand<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.0.spmv_scaled(stream, alpha, x, beta, y)
    }

    /// The matrix that the plan stands for.
    pub fn matrix(&self) -> &Csr<T, O, I> {
        self.0.matrix()
    }

    /// The device memory that the plan takes.
    pub fn bytes(&self) -> u64 {
        self.matrix().bytes() + self.0.bytes()
    }
}

impl<T: Value, O: Index, I: Index> fmt::Debug for TransposePlan<T, O, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TransposePlan({:?}, {} bytes)", self.matrix(), self.bytes())
    }
}

pub(crate) fn conjugate<T: Value>(stream: &Stream, values: SliceMut<T>) -> Result<()> {
    let length = Length::exact(values.len() as u64);
    // SAFETY: a thread reads each of its items before it writes it.
    unsafe {
        stream.enqueue(|call| {
            let values = call.write("values", values)?;
            let source = Map(Load(values), Conjugate(PhantomData));
            DeviceTransform::enqueue(call, T::Table::default(), length, source, Store(values))
        })
    }
}
