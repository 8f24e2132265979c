//! The checks that a matrix passes when it is made.

use warpfold::launch::Check;
use warpfold::{Buffer, FaultKind, Index, Result, Slice, Stream};
use warpfold_csr::Rule;
use warpfold_sparse_kernels::{CheckIndices, CheckOffsets, SampleColumns, Sparse, Summary};

use crate::checks::{Limit, check_shape, expect_len, lines_and_one};
use crate::launch::thread_grid;
use crate::{Axis, Compressed, IndexBase, Storage, Value};

const fn offsets(kind: FaultKind, rule: Rule) -> Check {
    Check::new(kind, "offsets", rule.sentence())
}

const fn indices(rule: Rule) -> Check {
    Check::new(FaultKind::OutOfRange, "indices", rule.sentence())
}

static WRONG_FIRST: Check = offsets(FaultKind::Mismatch, Rule::First);
static WRONG_LAST: Check = offsets(FaultKind::Mismatch, Rule::Last);
static TOO_LARGE: Check = offsets(FaultKind::OutOfRange, Rule::Bounded);
static DECREASING: Check = offsets(FaultKind::Decreasing, Rule::Rising);
/// For a CSC and a CSR, and for each index base.
static OUT_OF_RANGE: [[Check; 2]; 2] = [
    [indices(Rule::Row), indices(Rule::RowFromOne)],
    [indices(Rule::Column), indices(Rule::ColumnFromOne)],
];

/// Up to 16 windows of entries, evenly spaced, and a bitmap of at most 1 MiB for their columns.
#[derive(Clone, Copy)]
struct Sample {
    samples: u64,
    stride: u64,
    words: u64,
}

impl Sample {
    fn of(cols: u64, nnz: u64) -> Self {
        let windows = (nnz / SampleColumns::WINDOW).clamp(1, 16);
        let samples = nnz.min(windows * SampleColumns::WINDOW);
        // With eight bits a sample, few groups share one.
        let bits = cols.div_ceil(SampleColumns::GROUP).min(8 * samples);
        Self { samples, stride: nnz / windows, words: bits.div_ceil(64).next_power_of_two() }
    }
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// Checks the arrays, and learns the facts that they hold.
    pub(crate) fn validated(mut self, stream: &Stream) -> Result<Self> {
        check_shape(self.shape())?;
        expect_len("offsets", self.offsets(), lines_and_one::<A>(), self.facts.lines + 1)?;
        let nnz = self.indices().exact_len("indices")?;
        self.values().map_or(Ok(()), |values| expect_len("values", values, "indices", nnz))?;
        let (rows, nnz, base) = (self.facts.lines as u64, nnz as u64, self.facts.base as u64);
        Limit::of::<O>().check("offsets", base + nnz)?;

        let sample = Sample::of(self.facts.width as u64, nnz);
        let mut scratch = blank_summary(stream, sample.words as usize)?;
        // Two calls, so that a fault in the offsets comes before any in the indices.
        // SAFETY: the lengths are checked, and an offset is followed only once it is in range.
        unsafe {
            stream.enqueue(|call| {
                let check = CheckOffsets {
                    offsets: call.indices("offsets", self.offsets())?,
                    indices: self.bind(call)?.matrix.structure.indices,
                    base,
                    rows,
                    nnz,
                    summary: call.write("summary", &mut scratch)?,
                    wrong_first: call.faults(&WRONG_FIRST),
                    wrong_last: call.faults(&WRONG_LAST),
                    too_large: call.faults(&TOO_LARGE),
                    decreasing: call.faults(&DECREASING),
                };
                call.launch(Sparse, &check, thread_grid(rows + 1))
            })?;
        }
        // Only a conversion knows that already, and the indices that it wrote need no check.
        if !self.facts.canonical {
            let out_of_range = &OUT_OF_RANGE[usize::from(A::IS_ROWS)];
            let range = (self.facts.base, self.facts.width);
            check_indices(stream, ("indices", self.indices()), range, out_of_range, &mut scratch)?;
        }
        let summary = self.learn_scatter(stream, sample, scratch)?;
        self.facts.longest = summary[Summary::LONGEST_ROW];
        self.facts.canonical |= summary[Summary::DESCENTS] == summary[Summary::DESCENTS_AT_STARTS];
        Ok(self)
    }

    /// For a matrix that needs no checks, and whose other facts are known.
    pub(crate) fn sampled(mut self, stream: &Stream) -> Result<Self> {
        let sample = Sample::of(self.facts.width as u64, self.nnz() as u64);
        self.learn_scatter(stream, sample, blank_summary(stream, sample.words as usize)?)?;
        Ok(self)
    }

    /// Takes the sample, and waits for the summary in `scratch`.
    fn learn_scatter(
        &mut self,
        stream: &Stream,
        Sample { samples, stride, words }: Sample,
        mut scratch: Buffer<u64>,
    ) -> Result<Vec<u64>> {
        // SAFETY: the sample lies within the indices, and its bitmap follows the summary.
        unsafe {
            stream.enqueue(|call| {
                let indices = call.indices("indices", self.indices())?;
                let summary = call.write("summary", &mut scratch)?;
                let (seen, count) =
                    (summary.skip(Summary::WORDS as u64), summary.skip(Summary::GROUPS as u64));
                let kernel = SampleColumns { indices, samples, stride, seen, words, count };
                call.launch(Sparse, &kernel, thread_grid(samples.div_ceil(16)))
            })?;
        }
        let summary = stream.download(scratch.slice(..Summary::WORDS)?)?;
        self.facts.scatter = summary[Summary::GROUPS] as f32 / samples.max(1) as f32;
        Ok(summary)
    }
}

/// Scratch for what the checks learn, and `more` words after it.
pub(crate) fn blank_summary(stream: &Stream, more: usize) -> Result<Buffer<u64>> {
    let mut summary = stream.scratch(Summary::WORDS + more)?;
    stream.zero(&mut summary).map(|()| summary)
}

/// Faults unless each index names one of `count` places from `base`. `out_of_range` has a check
/// for each base, and `summary` is from [`blank_summary`].
pub(crate) fn check_indices<I: Index>(
    stream: &Stream,
    (name, indices): (&'static str, Slice<I>),
    (base, count): (IndexBase, usize),
    out_of_range: &'static [Check; 2],
    summary: &mut Buffer<u64>,
) -> Result<()> {
    // SAFETY: the kernel reads each index, and adds to the summary atomically.
    unsafe {
        stream.enqueue(|call| {
            let check = CheckIndices {
                indices: call.indices(name, indices)?,
                base: base as u64,
                cols: count as u64,
                nnz: indices.len() as u64,
                summary: call.write("summary", summary)?,
                out_of_range: call.faults(&out_of_range[base as usize]),
            };
            call.launch(Sparse, &check, thread_grid(check.nnz))
        })
    }
}
