//! What the calls that make a matrix share.

use warpfold::launch::{Call, Check};
use warpfold::{
    Buffer, DeviceReduce, DeviceScan, DeviceTransform, FaultKind, Index, Max, Result, ScanOptions,
    Slice, SliceMut, Stream, Sum,
};
use warpfold_device::internal::faults;
use warpfold_sparse_kernels::algebra::Target;

use crate::checks::Limit;
use crate::launch::null;
use crate::spmv::is_always_cached;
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
    totals_with_room(stream, (len, 0), |counts, _| count(counts))
}

/// The same with `more` words after them, which `count` is given too.
fn totals_with_room(
    stream: &Stream,
    (len, more): (usize, usize),
    count: impl FnOnce(SliceMut<u64>, SliceMut<u64>) -> Result<()>,
) -> Result<Buffer<u64>> {
    let mut totals = stream.scratch::<u64>(len + 1 + more)?;
    let (mut counts, rest) = totals.as_mut_slice().split_at(len)?;
    let (all, room) = rest.split_at(1)?;
    count(counts.reborrow(), room)?;
    DeviceScan::scan_in_place(stream, counts, Sum, ScanOptions::exclusive().total(all))?;
    Ok(totals)
}

/// What the host must learn of a sum or a product before it is written.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub nnz: u64,
    longest: u64,
}

impl Tally {
    pub const WORDS: usize = 2;

    /// Waits for the last words of `totals`.
    pub fn at_end_of(stream: &Stream, totals: &Buffer<u64>) -> Result<Self> {
        let mut words = [0; Self::WORDS];
        stream.copy_to_host(totals.slice(totals.len() - Self::WORDS..)?, &mut words)?;
        Ok(Self { nnz: words[0], longest: words[1] })
    }
}

/// As [`running_totals`], with the greatest count after them. So they end with a [`Tally`].
pub(super) fn tallied_totals(
    stream: &Stream,
    len: usize,
    count: impl FnOnce(SliceMut<u64>) -> Result<()>,
) -> Result<Buffer<u64>> {
    totals_with_room(stream, (len, 1), |mut counts, longest| {
        count(counts.reborrow())?;
        DeviceReduce::reduce_into(stream, &counts, longest, Max, Some(0.into()))
    })
}

impl<A: Axis, T: Value, O: Index, I: Index> Compressed<A, Owned, T, O, I> {
    /// A matrix of unwritten arrays.
    pub(super) fn blank(
        stream: &Stream,
        shape: (usize, usize),
        base: IndexBase,
        nnz: u64,
    ) -> Result<Self> {
        Limit::of::<O>().check("offsets", nnz.saturating_add(base as u64))?;
        let offsets = stream.allocate(if A::IS_ROWS { shape.0 } else { shape.1 } + 1)?;
        let (indices, values) = (stream.allocate(nnz as usize)?, stream.allocate(nnz as usize)?);
        Ok(Self::unchecked(shape, offsets, indices, Some(values), base))
    }

    /// As [`blank`](Self::blank), with the `totals` as its offsets. The last of them is `nnz`.
    pub(super) fn with_offsets(
        stream: &Stream,
        shape: (usize, usize),
        base: IndexBase,
        (totals, nnz): (Slice<u64>, u64),
    ) -> Result<Self> {
        let mut matrix = Self::blank(stream, shape, base, nnz)?;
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
        // A call that may fault makes the next wait longer.
        let (offsets, columns, differs) = match pattern {
            Pattern::New => (
                call.write("the result's offsets", &mut self.offsets)?,
                call.write("the result's indices", &mut self.indices)?,
                faults(null(), 0, 0),
            ),
            Pattern::Given => (
                call.read("the result's offsets", &self.offsets)?,
                call.read("the result's indices", &self.indices)?,
                call.faults(&DIFFERS[usize::from(A::IS_ROWS)]),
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
            differs,
        })
    }

    /// A result whose kernels wrote valid and canonical arrays. Only a large one is waited for.
    pub(super) fn finished(mut self, stream: &Stream, tally: Tally) -> Result<Self> {
        (self.facts.canonical, self.facts.longest) = (true, tally.longest);
        if is_always_cached(stream.device().info(), self.facts.width, self.nnz()) {
            return Ok(self);
        }
        self.sampled(stream)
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

#[cfg(test)]
mod tests {
    use warpfold::Device;
    use warpfold::launch::Tuning;

    use super::*;
    use crate::Csr;

    /// Each row has so many of the columns `first`, `first + 2`, and so on.
    fn of_lengths(stream: &Stream, lengths: &[i32], first: i32) -> Result<Csr<i32, i32, i32>> {
        let columns = lengths.iter().flat_map(|&len| (0..len).map(move |nth| first + 2 * nth));
        let (columns, mut offsets) = (Vec::from_iter(columns), vec![0]);
        lengths.iter().for_each(|len| offsets.push(offsets[offsets.len() - 1] + len));
        Csr::from_host(stream, (lengths.len(), 6000), &offsets, &columns, &columns)
    }

    #[test]
    fn a_sum_knows_its_longest_row_wherever_that_lies() -> Result<()> {
        let stream = &Device::emulator()?.stream()?;
        // A tile of the tally is then 128 spans.
        stream.set_tuning(Some(Tuning::new(32, 1 << 14)));
        for (before, longest, after) in [
            (0, 0, 0),
            (0, 3, 0),
            (5, 2, 9),
            (7, 20, 0),
            (300, 400, 3),
            (1, 2500, 1),
            (87_000, 900, 9),
        ] {
            let lengths = [vec![1; before], vec![longest], vec![1; after]].concat();
            let [a, b] = [0, 1].map(|first| of_lengths(stream, &lengths, first));
            let sum = a?.add(stream, &b?)?;
            let entries = 2 * (before + longest as usize + after);
            assert_eq!((sum.facts.longest, sum.nnz()), (2 * longest as u64, entries));
            assert_eq!(stream.read(sum.offsets(), lengths.len())? as usize, entries);
        }
        Ok(())
    }

    #[test]
    fn a_product_knows_its_longest_row_whether_merged_or_sorted() -> Result<()> {
        let stream = &Device::emulator()?.stream()?;
        for longest in [5, 700] {
            let a = Csr::from_host(stream, (3, 2), &[0, 1, 3, 3], &[0, 0, 1], &[1, 1, 1])?;
            let product = a.matmul(stream, &of_lengths(stream, &[2, longest], 0)?)?;
            assert_eq!(product.facts.longest, longest as u64);
        }
        Ok(())
    }
}
