//! The product of two sparse matrices.
//!
//! One pass counts each row's entries, and a second writes them. Most rows are [`merged`] in
//! registers. Those with many or long terms are [`sorted`] in scratch, a piece at a time.

mod merged;
mod pieces;
mod sorted;

use merged::Merged;
use sorted::{Distinct, Sorted};
use warpfold::{Index, Result, SliceMut, Stream};

use super::results::{Pattern, Tally, tallied_totals};
use crate::checks::{expect_shape, product_shape};
use crate::{Compressed, Csr, CsrView, Rows, Storage, Value};

/// Up to about this many terms, one sort of them all is sooner done than a ragged matrix's longest merges.
const FEW_TERMS: u64 = 1 << 22;
/// A matrix is ragged if a row has more entries than this.
const SHORT_ROW: u64 = 32;

/// The work of one product, where `B` is canonical.
struct Product<'a, T: Value, O: Index, I: Index> {
    merged: Option<Merged<'a, T, O, I>>,
    sorted: Option<Sorted<'a, T, O, I>>,
}

impl<'a, T: Value, O: Index, I: Index> Product<'a, T, O, I> {
    fn new(
        stream: &Stream,
        a: CsrView<'a, T, O, I>,
        b: CsrView<'a, T, O, I>,
        budget: Option<u64>,
    ) -> Result<Self> {
        if Self::seems_small_and_ragged(a, b, budget) {
            let sorted = Sorted::new(stream, [a, b], None, budget)?;
            // The rows of `B` that are named may be far longer than its mean.
            if sorted.terms() <= 2 * FEW_TERMS {
                return Ok(Self { merged: None, sorted: Some(sorted) });
            }
        }
        let merged = Merged::new(stream, a, b)?;
        let rest = Some(merged.other_rows()?).filter(|rows| !rows.is_empty());
        let sorted =
            rest.map(|rows| Sorted::new(stream, [a, b], Some(rows), budget)).transpose()?;
        Ok(Self { merged: Some(merged), sorted })
    }

    /// Never if a row could pass the budget, since merging it would take none.
    fn seems_small_and_ragged(
        a: CsrView<T, O, I>,
        b: CsrView<T, O, I>,
        budget: Option<u64>,
    ) -> bool {
        let likely = (a.nnz() as u64).saturating_mul(b.nnz().div_ceil(b.rows().max(1)) as u64);
        let in_a_row = a.facts.longest.saturating_mul(b.facts.longest);
        let bytes =
            likely.max(in_a_row).saturating_mul(pieces::term_bytes(8, size_of::<T>() as u64));
        a.facts.longest.max(b.facts.longest) > SHORT_ROW
            && (1..=FEW_TERMS).contains(&likely.max(a.rows() as u64))
            && budget.is_none_or(|budget| bytes <= budget)
    }

    fn count(&self, stream: &Stream, mut counts: SliceMut<u64>) -> Result<Option<Distinct<T>>> {
        self.merged.as_ref().map_or(Ok(()), |merged| merged.count(stream, counts.reborrow()))?;
        self.sorted.as_ref().map_or(Ok(None), |sorted| sorted.count(stream, counts))
    }

    fn fill(
        &self,
        stream: &Stream,
        counted: Option<Distinct<T>>,
        result: &mut Csr<T, O, I>,
        pattern: Pattern,
    ) -> Result<()> {
        self.merged.as_ref().map_or(Ok(()), |merged| merged.fill(stream, result, pattern))?;
        self.sorted.as_ref().map_or(Ok(()), |sorted| sorted.fill(stream, counted, result, pattern))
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
        let (product, mut counted) = (Product::new(stream, a.view(), b.view(), budget)?, None);
        let totals = tallied_totals(stream, shape.0, |counts| {
            product.count(stream, counts).map(|distinct| counted = distinct)
        })?;
        let tally = Tally::at_end_of(stream, &totals)?;
        // The columns are those of `B`, so only in its base are they sure to fit their type.
        let offsets = (totals.slice(..=shape.0)?, tally.nnz);
        let mut result = Csr::with_offsets(stream, shape, b.base(), offsets)?;
        product.fill(stream, counted, &mut result, Pattern::New)?;
        result.finished(stream, tally)
    })
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// `A B`, which is canonical, has the index base of `b`, and keeps sums that are zero. Waits to
    /// learn its number of entries. The same input gives the same bits on every run.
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
            Product::new(stream, a.view(), b.view(), None)?.fill(stream, None, self, Pattern::Given)
        })
    }
}
