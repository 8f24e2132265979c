//! From dense to CSR and CSC.

use warpfold::launch::Check;
use warpfold::{FaultKind, Index, Result, Slice, Stream};
use warpfold_sparse_kernels::Sparse;
use warpfold_sparse_kernels::dense::CompareCounts;

use super::survey::{Survey, Totals};
use crate::checks::{Limit, expect_len, lines, lines_and_one};
use crate::kinds::oriented;
use crate::launch::thread_grid;
use crate::matrix::Facts;
use crate::{Axis, Borrowed, Compressed, Dense, IndexBase, Outputs, Owned, Value};

/// For columns and for rows.
static WRONG_COUNT: [Check; 2] = [
    wrong_count("counts[{position}] is {found}, but column {position} holds {expected} non-zeros"),
    wrong_count("counts[{position}] is {found}, but row {position} holds {expected} non-zeros"),
];

const fn wrong_count(sentence: &'static str) -> Check {
    Check::new(FaultKind::Mismatch, "counts", sentence)
}

impl<A: Axis, T: Value> Compressed<A, Owned, T, u64, u32> {
    /// The non-zeros of `dense`, sorted and counted from zero. Waits for their count.
    ///
    /// The offsets are `u64` and the indices `u32`. For other types there are
    /// [`from_dense_as`](Self::from_dense_as) and [`AnyCsr`](crate::AnyCsr).
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let dense = stream.upload(&[1.0, 0.0, 2.0, 3.0])?;
    /// let a = Csr::from_dense(&stream, dense.row_major(2, 2)?)?;
    /// assert_eq!(stream.download(a.offsets())?, [0, 1, 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_dense(stream: &Stream, dense: Dense<T>) -> Result<Self> {
        Self::from_dense_as(stream, dense, IndexBase::Zero)
    }
}

impl<A: Axis, T: Value, O: Index, I: Index> Compressed<A, Owned, T, O, I> {
    /// The non-zeros of `dense`, sorted, in any types and index base. Waits for their count.
    ///
    /// A type that is too narrow gives [`TooNarrow`](warpfold::Error::TooNarrow) before the result
    /// is allocated.
    ///
    /// ```
    /// # use warpfold_sparse::{AsDense, Csc, IndexBase};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let dense = stream.upload(&[1.0, 0.0, 2.0, 3.0])?;
    /// let a = Csc::<f64, i32, i32>::from_dense_as(&stream, dense.row_major(2, 2)?, IndexBase::One)?;
    /// assert_eq!(stream.download(a.offsets())?, [1, 3, 4]);
    /// assert_eq!(stream.download(a.indices())?, [1, 2, 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_dense_as(stream: &Stream, dense: Dense<T>, base: IndexBase) -> Result<Self> {
        let (survey, totals) =
            survey::<A, T, I>(stream, dense, base, Limit::of::<O>(), |_| Ok(()))?;
        survey.into_matrix(stream, totals, base)
    }
}

impl<'a, A: Axis, T: Value, O: Index, I: Index> Compressed<A, Borrowed<'a>, T, O, I> {
    /// As [`from_dense_as`](Self::from_dense_as), into the caller's arrays. An error leaves them
    /// as they were.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let dense = stream.upload(&[1.0, 0.0, 0.0, 3.0])?;
    /// let (mut offsets, mut indices) = (stream.allocate::<u64>(3)?, stream.allocate::<u32>(3)?);
    /// let mut values = stream.allocate(3)?;
    /// let outputs = Outputs::new(&mut offsets, &mut indices, &mut values);
    /// let a = CsrView::from_dense_into(&stream, dense.row_major(2, 2)?, outputs, IndexBase::Zero)?;
    /// assert_eq!(stream.download(a.indices())?, [0, 1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_dense_into(
        stream: &Stream,
        dense: Dense<T>,
        outputs: Outputs<'a, T, O, I>,
        base: IndexBase,
    ) -> Result<Self> {
        let (survey, totals) =
            survey::<A, T, I>(stream, dense, base, Limit::of::<O>(), |_| Ok(()))?;
        survey.into_view(stream, totals, outputs, base)
    }

    /// As [`from_dense_into`](Self::from_dense_into), for a caller who has counted each line's
    /// non-zeros. Counts that are too low or too high are an error.
    ///
    /// ```
    /// # use warpfold_sparse::{AsDense, CsrView, IndexBase, Outputs};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let items = stream.upload(&[1.0, 0.0, 2.0, 3.0])?;
    /// let (dense, mut counts) = (items.row_major(2, 2)?, stream.allocate::<i32>(2)?);
    /// let nnz = dense.count_per_row(&stream, &mut counts)? as usize;
    ///
    /// let (mut offsets, mut columns) = (stream.allocate::<i32>(3)?, stream.allocate::<i32>(nnz)?);
    /// let mut values = stream.allocate(nnz)?;
    /// let outputs = Outputs::new(&mut offsets, &mut columns, &mut values);
    /// CsrView::from_counts(&stream, dense, &counts, outputs, IndexBase::Zero)?;
    /// assert_eq!(stream.download(&values)?, [1.0, 2.0, 3.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn from_counts<'c, C: Index>(
        stream: &Stream,
        dense: Dense<T>,
        counts: impl Into<Slice<'c, C>>,
        outputs: Outputs<'a, T, O, I>,
        base: IndexBase,
    ) -> Result<Self> {
        let counts = counts.into();
        expect_len("counts", counts, lines::<A>(), oriented::<A, _>(dense.shape()).0)?;
        // SAFETY: there is a count for each line, and nothing is written.
        let compare = |survey: &Survey<T>| unsafe {
            stream.enqueue(|call| {
                let kernel = CompareCounts {
                    starts: survey.starts(call)?,
                    counts: call.indices("counts", counts)?,
                    mismatch: call.faults(&WRONG_COUNT[usize::from(A::IS_ROWS)]),
                };
                call.launch(Sparse, &kernel, thread_grid(kernel.starts.rows))
            })
        };
        let (survey, totals) = survey::<A, T, I>(stream, dense, base, Limit::of::<O>(), compare)?;
        survey.into_view(stream, totals, outputs, base)
    }
}

/// Marks the non-zeros, lets `check` enqueue its work, and makes sure that the types will do.
fn survey<'a, A: Axis, T: Value, I: Index>(
    stream: &Stream,
    dense: Dense<'a, T>,
    base: IndexBase,
    offsets: Limit,
    check: impl FnOnce(&Survey<T>) -> Result<()>,
) -> Result<(Survey<'a, T>, Totals)> {
    let dense = dense.oriented::<A>();
    Limit::of::<I>().check("indices", (dense.shape().1 as u64 + base as u64).saturating_sub(1))?;
    let mut survey = Survey::marking(stream, dense)?;
    check(&survey)?;
    let totals = survey.totals(stream)?;
    offsets.check("offsets", totals.nnz + base as u64)?;
    Ok((survey, totals))
}

/// In both, `totals` are the survey's own, and `O` and `I` hold them.
impl<T: Value> Survey<'_, T> {
    pub(crate) fn into_matrix<A: Axis, O: Index, I: Index>(
        self,
        stream: &Stream,
        totals: Totals,
        base: IndexBase,
    ) -> Result<Compressed<A, Owned, T, O, I>> {
        let mut offsets = stream.allocate(self.rows() + 1)?;
        let mut indices = stream.allocate(totals.nnz as usize)?;
        let mut values = stream.allocate(totals.nnz as usize)?;
        let outputs = Outputs::new(&mut offsets, &mut indices, &mut values);
        let facts = self.into_view::<A, O, I>(stream, totals, outputs, base)?.facts;
        Ok(Compressed::new(offsets, indices, Some(values), facts))
    }

    fn into_view<'a, A: Axis, O: Index, I: Index>(
        self,
        stream: &Stream,
        Totals { nnz, longest }: Totals,
        outputs: Outputs<'a, T, O, I>,
        base: IndexBase,
    ) -> Result<Compressed<A, Borrowed<'a>, T, O, I>> {
        expect_len("offsets", outputs.offsets.as_slice(), lines_and_one::<A>(), self.rows() + 1)?;
        let Outputs { mut offsets, mut indices, mut values } = outputs.cut(nnz as usize)?;
        // SAFETY: the arrays have room for the marks that were counted, and only those are copied.
        unsafe {
            stream.enqueue(|call| {
                let offsets = O::indices(call.write("offsets", &mut offsets)?);
                let indices = I::indices(call.write("indices", &mut indices)?);
                self.fill(call, (offsets, indices, call.write("values", &mut values)?), base)
            })?;
        }
        let facts = Facts {
            lines: self.rows(),
            width: self.width(),
            base,
            longest,
            canonical: true,
            scatter: 0.0,
        };
        Ok(Compressed::new(offsets.into(), indices.into(), Some(values.into()), facts))
    }
}

#[cfg(test)]
mod tests {
    use warpfold::{DType, Device, Error};

    use super::*;
    use crate::{AsDense, Rows};

    /// A matrix of 2.9 or 4.4 billion non-zeros against 32 bits, scaled down to 16.
    #[test]
    fn offsets_too_narrow_are_refused_with_the_count() -> Result<()> {
        let stream = Device::emulator()?.stream()?;
        let signed = Limit { dtype: DType::I16, most: 32_767 };
        let unsigned = Limit { dtype: DType::U16, most: 65_535 };
        let convert = |rows, cols, base, limit| {
            let items = stream.filled(rows * cols, 1.0_f32)?;
            let dense = items.col_major(rows, cols)?;
            survey::<Rows, _, u32>(&stream, dense, base, limit, |_| Ok(())).map(|(_, all)| all.nnz)
        };
        let refused = convert(1025, 43, IndexBase::Zero, signed).unwrap_err();
        assert_eq!(refused.to_string(), "offsets must hold 44075, but i16 holds at most 32767");
        assert_eq!(convert(1025, 43, IndexBase::Zero, unsigned), Ok(44_075));
        let refused = convert(1537, 43, IndexBase::Zero, unsigned);
        assert!(matches!(refused, Err(Error::TooNarrow { needed: 66_091, .. })));
        assert_eq!(convert(255, 257, IndexBase::Zero, unsigned), Ok(65_535));
        let refused = convert(255, 257, IndexBase::One, unsigned);
        assert!(matches!(refused, Err(Error::TooNarrow { needed: 65_536, .. })));
        Ok(())
    }
}
