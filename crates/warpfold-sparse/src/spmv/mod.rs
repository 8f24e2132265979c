//! The product of a CSR matrix and a vector.

mod options;
mod pages;
mod panels;
mod passes;
mod plan;
mod product;
mod schedule;

pub use options::{PlanFormat, PlanOptions};
pub(crate) use passes::is_always_cached;
pub use plan::SpmvPlan;
use product::{Entries, Vectors};
use schedule::Schedule;
use warpfold::{Index, Operand, Result, Slice, SliceMut, Stream};

use crate::launch::null;
use crate::{Compressed, Rows, Storage, Value};

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// `y = A x`. The same input gives the same bits on every run.
    ///
    /// For many products with one matrix, a [`SpmvPlan`] is faster.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 2, 1], &[1.0, 2.0, 3.0])?;
    /// let (x, mut y) = (stream.upload(&[1.0, 10.0, 100.0])?, stream.allocate(2)?);
    /// a.spmv(&stream, &x, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [201.0, 30.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn spmv<'a>(
        &self,
        stream: &Stream,
        x: impl Into<Slice<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.spmv_scaled(stream, T::ONE, x, T::ZERO, y)
    }

    /// `y = alpha A x + beta y`. If `beta` is zero, `y` is not read.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::from_host(&stream, (1, 2), &[0, 2], &[0, 1], &[1.0, 2.0])?;
    /// let (x, mut y) = (stream.upload(&[1.0, 10.0])?, stream.upload(&[100.0])?);
    /// let alpha = stream.scalar(-1.0)?;
    /// a.spmv_scaled(&stream, &alpha, &x, 0.5, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [29.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn spmv_scaled<'a>(
        &self,
        stream: &Stream,
        alpha: impl Into<Operand<'a, T>>,
        x: impl Into<Slice<'a, T>>,
        beta: impl Into<Operand<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let vectors = Vectors { alpha: alpha.into(), x: x.into(), beta: beta.into(), y: y.into() };
        let (options, card) = (PlanOptions::default(), stream.device().info());
        // The costs of passes were fitted to one kind of card, and on others they may only lose.
        let panel_bytes =
            options.panel_bytes_on(card).filter(|_| card.compute_capability == (9, 0));
        let passes = panel_bytes.map_or(1, |bytes| passes::count(self.view(), bytes));
        let sizes = options.sizes::<T>(PlanFormat::uncopied(passes));
        let schedule = Schedule::new(self.rows(), self.nnz(), self.facts.longest, sizes);
        let mut cuts = schedule.cut_words().map(|words| stream.scratch(words)).transpose()?;
        // SAFETY: the matrix is valid, the schedule is its own, and `bind` checks the vectors.
        unsafe {
            stream.enqueue(|call| {
                let mut product = vectors.bind(call, self.shape(), schedule.carries())?;
                let entries = Entries::of(self.bind(call)?);
                let cuts = cuts.as_mut().map_or(Ok(null()), |cuts| call.write("cuts", cuts))?;
                schedule.cut(call, entries.offsets, cuts)?;
                product.add(call, (&schedule, cuts), entries, passes)
            })
        }
    }
}
