//! What the calls that make a matrix share.

use warpfold::launch::{Call, Check};
use warpfold::{
    Buffer, DeviceScan, DeviceTransform, FaultKind, Index, Result, ScanOptions, SliceMut, Stream,
    Sum,
};
use warpfold_sparse_kernels::algebra::Target;

use crate::checks::Limit;
use crate::{Axis, Borrowed, Compressed, IndexBase, Owned, Storage, Value};

const fn differs(sentence: &'static str) -> Check {
    Check::new(FaultKind::Mismatch, "the pattern", sentence)
}

/// For a CSC and a CSR.
static DIFFERS: [Check; 2] = [
    differs(
        "column {position} of the result has another pattern than the matrix that is to take it",
    ),
    differs("row {position} of the result has another pattern than the matrix that is to take it"),
];

/// Whether a result's offsets and indices are to be written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pattern {
    New,
    Given,
}

/// The sums of the counts before each of `len`, and then of all. `count` writes the counts.
pub(super) fn running_totals(
    stream: &Stream,
    len: usize,
    count: impl FnOnce(SliceMut<u64>) -> Result<()>,
) -> Result<Buffer<u64>> {
    let mut totals = stream.scratch::<u64>(len + 1)?;
    stream.zero(totals.slice_mut(len..)?)?;
    count(totals.slice_mut(..len)?)?;
    DeviceScan::scan_in_place(stream, &mut totals, Sum, ScanOptions::exclusive())?;
    Ok(totals)
}

impl<A: Axis, T: Value, O: Index, I: Index> Compressed<A, Owned, T, O, I> {
    /// A matrix of unwritten arrays, with room for the last of `totals` entries. Waits for that.
    pub(super) fn blank(
        stream: &Stream,
        shape: (usize, usize),
        base: IndexBase,
        totals: &Buffer<u64>,
    ) -> Result<Self> {
        let nnz = stream.read(totals, totals.len() - 1)?;
        Limit::of::<O>().check("offsets", nnz.saturating_add(base as u64))?;
        let offsets = stream.allocate(if A::IS_ROWS { shape.0 } else { shape.1 } + 1)?;
        let (indices, values) = (stream.allocate(nnz as usize)?, stream.allocate(nnz as usize)?);
        Ok(Self::unchecked(shape, offsets, indices, Some(values), base))
    }

    /// As [`blank`](Self::blank), with the `totals` as its offsets.
    pub(super) fn with_offsets(
        stream: &Stream,
        shape: (usize, usize),
        base: IndexBase,
        totals: &Buffer<u64>,
    ) -> Result<Self> {
        let mut matrix = Self::blank(stream, shape, base, totals)?;
        match base {
            IndexBase::Zero => DeviceTransform::convert(stream, totals, &mut matrix.offsets),
            IndexBase::One => {
                totals.items().map(|total| total + 1).cast::<O>().write(stream, &mut matrix.offsets)
            }
        }?;
        Ok(matrix)
    }

    /// Names the arrays as the outputs of `call`.
    pub(super) fn target(&mut self, call: &Call, pattern: Pattern) -> Result<Target<T>> {
        let (offsets, columns) = match pattern {
            Pattern::New => (
                call.write("the result's offsets", &mut self.offsets)?,
                call.write("the result's indices", &mut self.indices)?,
            ),
            Pattern::Given => (
                call.read("the result's offsets", &self.offsets)?,
                call.read("the result's indices", &self.indices)?,
            ),
        };
        Ok(Target {
            offsets: O::indices(offsets),
            columns: I::indices(columns),
            values: call
                .write("the result's values", self.values.as_mut().expect("a result has values"))?,
            base: self.base() as u64,
            nnz: self.nnz() as u64,
            is_given: pattern == Pattern::Given,
            differs: call.faults(&DIFFERS[usize::from(A::IS_ROWS)]),
        })
    }

    /// A result whose kernels wrote valid and canonical arrays. Waits for its other facts.
    pub(super) fn finished(mut self, stream: &Stream) -> Result<Self> {
        self.facts.canonical = true;
        self.validated(stream)
    }
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// Calls `work` with this matrix if it is canonical, and else with a copy that is.
    pub(crate) fn in_canonical_form<R>(
        &self,
        stream: &Stream,
        work: impl FnOnce(Compressed<A, Borrowed<'_>, T, O, I>) -> Result<R>,
    ) -> Result<R> {
        let copy = (!self.is_canonical()).then(|| self.to_canonical(stream)).transpose()?;
        work(copy.as_ref().map_or(self.view(), Compressed::view))
    }
}
