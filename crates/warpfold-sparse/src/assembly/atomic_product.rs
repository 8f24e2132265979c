//! Products across a matrix's lines that need no plan, and add their terms atomically.

use warpfold::{Index, Operand, Result, Slice, SliceMut, Stream};
use warpfold_sparse_kernels::atomic::{AddCopies, Scale, ScatterProduct};
use warpfold_sparse_kernels::walks::BATCH;

use super::entries::THREADS;
use crate::checks::expect_len;
use crate::launch::{thread_grid, warp_grid};
use crate::{Columns, Compressed, Rows, Storage, Value};

/// Additions to one item wait for each other, so a short `y` is added to in copies that have up to
/// this many items in all.
const SPREAD: usize = 1 << 13;

/// How a product takes the matrix's values.
#[derive(Clone, Copy, PartialEq)]
enum Taken {
    AsStored,
    Conjugated,
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Columns, S, T, O, I> {
    /// `y = alpha A x + beta y`, with no plan and at most 128 KiB of scratch. If `beta` is zero, `y` is not
    /// read. For the transpose of a CSR, call this on [`as_transpose`](Self::as_transpose).
    ///
    /// Terms are added atomically as they arrive, so the last bits vary from run to run. In `f32`,
    /// subnormal terms and sums count as zero.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 2, 0], &[1.0, 2.0, 3.0])?;
    /// let (x, mut y) = (stream.upload(&[1.0, 10.0])?, stream.allocate(3)?);
    /// a.as_transpose().spmv_atomic(&stream, 1.0, &x, 0.0, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [31.0, 0.0, 2.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn spmv_atomic<'a>(
        &self,
        stream: &Stream,
        alpha: impl Into<Operand<'a, T>>,
        x: impl Into<Slice<'a, T>>,
        beta: impl Into<Operand<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.scatter(stream, Taken::AsStored, [alpha.into(), beta.into()], x.into(), y.into())
    }

    fn scatter(
        &self,
        stream: &Stream,
        values: Taken,
        [alpha, beta]: [Operand<T>; 2],
        x: Slice<T>,
        y: SliceMut<T>,
    ) -> Result<()> {
        expect_len("x", x, "the matrix's columns", self.cols())?;
        expect_len("y", y.as_slice(), "the matrix's rows", self.rows())?;
        let (table, len) = (T::Table::default(), self.rows() as u64);
        let is_crowded =
            (1..=SPREAD / 4).contains(&self.rows()) && self.nnz() / self.rows() > SPREAD;
        let count = if is_crowded { 1 << (SPREAD / self.rows()).ilog2() } else { 1 };
        let mut copies =
            is_crowded.then(|| stream.scratch::<T>(count * self.rows())).transpose()?;
        copies.as_mut().map_or(Ok(()), |copies| stream.zero(copies))?;
        // SAFETY: the matrix is valid, the vectors fit it, and `y` and its copies are added to atomically.
        unsafe {
            stream.enqueue(|call| {
                let (x, y) = (call.read("x", x)?, call.write("y", y)?);
                let copies =
                    copies.as_mut().map(|copies| call.write("scratch", copies)).transpose()?;
                let product = ScatterProduct {
                    matrix: self.bind(call)?.matrix,
                    conjugate: values == Taken::Conjugated,
                    alpha: call.operand("alpha", Some(alpha))?,
                    x,
                    y: copies.unwrap_or(y),
                    copy_mask: count as u32 - 1,
                    len: len as u32,
                };
                let scale = Scale { beta: call.operand("beta", Some(beta))?, y, len };
                call.launch(table, &scale, thread_grid(len))?;
                call.launch(
                    table,
                    &product,
                    warp_grid((self.nnz() as u64).div_ceil(BATCH), THREADS),
                )?;
                copies.map_or(Ok(()), |copies| {
                    let count = count as u64;
                    call.launch(
                        table,
                        &AddCopies { copies, count, y, len },
                        thread_grid(count * len),
                    )
                })
            })
        }
    }
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// As [`spmv_atomic`](Compressed::spmv_atomic), with the conjugate transpose of this matrix.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (one, i) = (Complex64::new(1.0, 0.0), Complex64::new(0.0, 1.0));
    /// let a = Csr::<Complex64>::from_host(&stream, (1, 2), &[0, 2], &[0, 1], &[one, i])?;
    /// let (x, mut y) = (stream.upload(&[one])?, stream.allocate(2)?);
    /// a.spmv_adjoint_atomic(&stream, one, &x, Complex64::default(), &mut y)?;
    /// assert_eq!(stream.download(&y)?, [one, -i]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn spmv_adjoint_atomic<'a>(
        &self,
        stream: &Stream,
        alpha: impl Into<Operand<'a, T>>,
        x: impl Into<Slice<'a, T>>,
        beta: impl Into<Operand<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let factors = [alpha.into(), beta.into()];
        self.as_transpose().scatter(stream, Taken::Conjugated, factors, x.into(), y.into())
    }
}
