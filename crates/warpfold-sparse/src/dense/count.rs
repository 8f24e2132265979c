//! The non-zeros of a dense matrix, and what they would take as a sparse one.

use warpfold::launch::Check;
use warpfold::{FaultKind, Index, Result, SliceMut, Stream};
use warpfold_sparse_kernels::Sparse;
use warpfold_sparse_kernels::dense::WriteCounts;

use super::Survey;
use crate::any::needs_64_bits;
use crate::checks::{Limit, expect_len, lines};
use crate::launch::thread_grid;
use crate::{Axis, Columns, Dense, Rows, Value};

/// For columns and for rows.
static TOO_MANY: [Check; 2] = [
    too_many("column {position} holds {found} non-zeros, but a count is at most {expected}"),
    too_many("row {position} holds {found} non-zeros, but a count is at most {expected}"),
];

const fn too_many(sentence: &'static str) -> Check {
    Check::new(FaultKind::OutOfRange, "counts", sentence)
}

/// The bytes that a matrix takes in each form, with the narrowest offsets and indices that fit.
/// Each stops at `u64::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Estimate {
    /// The number of non-zeros.
    pub nnz: u64,
    /// As a dense matrix with no gaps.
    pub dense_bytes: u64,
    /// As an [`AnyCsr`](crate::AnyCsr).
    pub csr_bytes: u64,
    /// As an [`AnyCsc`](crate::AnyCsc).
    pub csc_bytes: u64,
}

impl Estimate {
    /// For a matrix of `shape` with `nnz` non-zeros of type `T`. Needs no device.
    ///
    /// ```
    /// let full = warpfold_sparse::Estimate::new::<f32>((1000, 1000), 1_000_000);
    /// assert_eq!((full.dense_bytes, full.csr_bytes), (4_000_000, 8_004_004));
    /// ```
    pub fn new<T: Value>((rows, cols): (usize, usize), nnz: u64) -> Self {
        let (rows, cols, value) = (rows as u64, cols as u64, size_of::<T>() as u64);
        let sparse = |lines: u64, width| {
            let (wide_offsets, wide_indices) = needs_64_bits(nnz, width);
            let offsets = lines.saturating_add(1).saturating_mul(4 << u8::from(wide_offsets));
            offsets.saturating_add(nnz.saturating_mul(value + (4 << u8::from(wide_indices))))
        };
        let dense_bytes = rows.saturating_mul(cols).saturating_mul(value);
        Self { nnz, dense_bytes, csr_bytes: sparse(rows, cols), csc_bytes: sparse(cols, rows) }
    }
}

impl<T: Value> Dense<'_, T> {
    /// The number of non-zeros. NaN is one; negative zero is not. Waits for the result.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let dense = stream.upload(&[1.0, -0.0, f64::NAN, 0.0])?;
    /// assert_eq!(dense.row_major(2, 2)?.count(&stream)?, 2);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn count(&self, stream: &Stream) -> Result<u64> {
        let by_runs = Dense { geometry: self.geometry.row_major(), ..*self };
        Survey::counting(stream, by_runs)?.nnz(stream)
    }

    /// Counts the non-zeros, and says what each form would take. Allocates nothing large.
    ///
    /// ```
    /// # use warpfold_sparse::AsDense;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let dense = stream.filled(100 * 100, 1.0_f32)?;
    /// let estimate = dense.col_major(100, 100)?.estimate(&stream)?;
    /// assert!(estimate.csr_bytes > estimate.dense_bytes);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn estimate(&self, stream: &Stream) -> Result<Estimate> {
        Ok(Estimate::new::<T>(self.shape(), self.count(stream)?))
    }

    /// Writes the number of non-zeros in each row to `counts`, and waits for their total.
    ///
    /// ```
    /// # use warpfold_sparse::AsDense;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let dense = stream.upload(&[1.0, 0.001, 2.0, 0.0, 0.0, 3.0])?;
    /// let mut counts = stream.allocate::<u32>(2)?;
    /// let total = dense.row_major(2, 3)?.drop_tolerance(0.01)?.count_per_row(&stream, &mut counts)?;
    /// assert_eq!((stream.download(&counts)?, total), (vec![2, 1], 3));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn count_per_row<'a, C: Index>(
        &self,
        stream: &Stream,
        counts: impl Into<SliceMut<'a, C>>,
    ) -> Result<u64> {
        self.count_per_line::<Rows, C>(stream, counts.into(), Limit::of::<C>())
    }

    /// As [`count_per_row`](Self::count_per_row), for each column.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (dense, mut counts) = (stream.upload(&[1.0, 0.0, 2.0, 0.0])?, stream.allocate::<u32>(2)?);
    /// dense.row_major(2, 2)?.count_per_column(&stream, &mut counts)?;
    /// assert_eq!(stream.download(&counts)?, [2, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn count_per_column<'a, C: Index>(
        &self,
        stream: &Stream,
        counts: impl Into<SliceMut<'a, C>>,
    ) -> Result<u64> {
        self.count_per_line::<Columns, C>(stream, counts.into(), Limit::of::<C>())
    }

    fn count_per_line<A: Axis, C: Index>(
        &self,
        stream: &Stream,
        counts: SliceMut<C>,
        limit: Limit,
    ) -> Result<u64> {
        let dense = self.oriented::<A>();
        expect_len("counts", counts.as_slice(), lines::<A>(), dense.shape().0)?;
        let survey = Survey::counting(stream, dense)?;
        // SAFETY: there is a count for each row.
        unsafe {
            stream.enqueue(|call| {
                let kernel = WriteCounts {
                    starts: survey.starts(call)?,
                    output: C::indices(call.write("counts", counts)?),
                    most: limit.most,
                    too_many: call.faults(&TOO_MANY[usize::from(A::IS_ROWS)]),
                };
                call.launch(Sparse, &kernel, thread_grid(kernel.starts.rows))
            })?;
        }
        survey.nnz(stream)
    }
}

#[cfg(test)]
mod tests {
    use warpfold::{DType, Device};

    use super::*;
    use crate::AsDense;

    #[test]
    fn a_count_too_large_for_its_type_names_its_row() -> Result<()> {
        let stream = Device::emulator()?.stream()?;
        let mut items = vec![1.0_f32; 2 * 300];
        items[..100].fill(0.0);
        let (items, mut counts) = (stream.upload(&items)?, stream.allocate::<u32>(2)?);
        let limit = Limit { dtype: DType::U8, most: 255 };
        let counted = items.row_major(2, 300)?.count_per_line::<Rows, _>(
            &stream,
            (&mut counts).into(),
            limit,
        );
        let message = "row 1 holds 300 non-zeros, but a count is at most 255";
        assert_eq!(counted.unwrap_err().to_string(), message);
        Ok(())
    }
}
