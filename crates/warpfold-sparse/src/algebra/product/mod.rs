//! The product of two sparse matrices.
//!
//! One pass counts each row's entries, and a second writes them. Most rows are [`merged`] in
//! registers. Those with many or long terms are [`sorted`] in scratch, a piece at a time.

mod merged;
mod sorted;

use merged::Merged;
use sorted::Sorted;
use warpfold::{Index, Result, Stream};

use super::results::{Pattern, running_totals};
use crate::checks::{expect_shape, product_shape};
use crate::{Compressed, Csr, CsrView, Rows, Storage, Value};

/// The work of one product, where `B` is canonical.
struct Product<'a, T: Value, O: Index, I: Index> {
    merged: Merged<'a, T, O, I>,
    sorted: Option<Sorted<'a, T, O, I>>,
}

impl<'a, T: Value, O: Index, I: Index> Product<'a, T, O, I> {
    fn new(
        stream: &Stream,
        a: CsrView<'a, T, O, I>,
        b: CsrView<'a, T, O, I>,
        budget: Option<u64>,
    ) -> Result<Self> {
        let merged = Merged::new(stream, a, b)?;
        let rest = Some(merged.other_rows()?).filter(|rows| !rows.is_empty());
        let sorted = rest.map(|rows| Sorted::new(stream, a, rows, b, budget)).transpose()?;
        Ok(Self { merged, sorted })
    }

    fn fill(&self, stream: &Stream, result: &mut Csr<T, O, I>, pattern: Pattern) -> Result<()> {
        self.merged.fill(stream, result, pattern)?;
        let rows = self.merged.other_rows()?;
        self.sorted.as_ref().map_or(Ok(()), |sorted| sorted.fill(stream, rows, result, pattern))
    }
}

fn multiply<T: Value, O: Index, I: Index>(
    stream: &Stream,
    a: CsrView<T, O, I>,
    b: CsrView<T, O, I>,
    budget: Option<u64>,
) -> Result<Csr<T, O, I>> {
    let shape = product_shape(a.shape(), b.shape())?;
    b.in_canonical_form(stream, |b| {
        let product = Product::new(stream, a.view(), b.view(), budget)?;
        let totals = running_totals(stream, shape.0, |mut counts| {
            product.merged.count(stream, counts.reborrow())?;
            let rows = product.merged.other_rows()?;
            product.sorted.as_ref().map_or(Ok(()), |sorted| sorted.count(stream, rows, counts))
        })?;
        // The columns are those of `B`, so only in its base are they sure to fit their type.
        let mut result = Csr::with_offsets(stream, shape, b.base(), &totals)?;
        product.fill(stream, &mut result, Pattern::New)?;
        result.finished(stream)
    })
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// `A B`, which is canonical, has the index base of `b`, and keeps sums that are zero. Waits for
    /// the result. The same input gives the same bits on every run.
    ///
    /// Its entries are counted first, in 64 bits. More than `O` holds are an
    /// [`Error::TooNarrow`](warpfold::Error::TooNarrow) with their number.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 2, 3], &[0, 1, 1], &[1.0, 2.0, 3.0])?;
    /// let square = a.matmul(&stream, &a)?;
    /// assert_eq!(stream.download(square.values().unwrap())?, [1.0, 8.0, 9.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn matmul(
        &self,
        stream: &Stream,
        b: &Compressed<Rows, impl Storage, T, O, I>,
    ) -> Result<Csr<T, O, I>> {
        multiply(stream, self.view(), b.view(), None)
    }

    /// As [`matmul`](Self::matmul), where the terms of long rows take at most `memory_budget` bytes
    /// at a time, in place of 256 MiB. A budget too small for one row is an error.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<i32>::from_host(&stream, (1, 1), &[0, 1], &[0], &[3])?;
    /// assert_eq!(a.matmul_within(&stream, &a, 1 << 20)?.nnz(), 1);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn matmul_within(
        &self,
        stream: &Stream,
        b: &Compressed<Rows, impl Storage, T, O, I>,
        memory_budget: u64,
    ) -> Result<Csr<T, O, I>> {
        multiply(stream, self.view(), b.view(), Some(memory_budget))
    }
}

impl<T: Value, O: Index, I: Index> Csr<T, O, I> {
    /// Gives this matrix the values of `A B`, with no pass to count them. Unless it has that
    /// product's pattern, a row that differs is a [`Fault`](warpfold::Fault). It waits, to share out the rows.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let mut a = Csr::<i32>::from_host(&stream, (2, 2), &[0, 2, 3], &[0, 1, 1], &[1, 2, 3])?;
    /// let mut square = a.matmul(&stream, &a)?;
    /// stream.copy_from_host(&[2, 1, 0], a.values_mut().unwrap())?;
    /// square.update_product(&stream, &a, &a)?;
    /// assert_eq!(stream.download(square.values().unwrap())?, [4, 2, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn update_product(
        &mut self,
        stream: &Stream,
        a: &Compressed<Rows, impl Storage, T, O, I>,
        b: &Compressed<Rows, impl Storage, T, O, I>,
    ) -> Result<()> {
        let shape = product_shape(a.shape(), b.shape())?;
        expect_shape("the product", shape, "the matrix that is to take it", self.shape())?;
        self.pattern_and_values(stream)?;
        b.in_canonical_form(stream, |b| {
            Product::new(stream, a.view(), b.view(), None)?.fill(stream, self, Pattern::Given)
        })
    }
}
