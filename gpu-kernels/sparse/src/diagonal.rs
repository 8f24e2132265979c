//! The main diagonal.

use core::ops::Range;

use warpfold_device::grid::tasks;
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{each, partition_point, unrolled};
use warpfold_device::warp::{self, WarpReduce};
use warpfold_device::{Block, Global, Kernel, Warp};

use crate::walks::Bands;
use crate::{Field, Matrix};

/// One step of writing the sum of the entries at each place of the diagonal.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Diagonal<T> {
    /// The matrix.
    pub matrix: Matrix<T>,
    /// Which step.
    pub step: DiagonalStep,
    /// The length of the diagonal.
    pub len: u64,
    /// Where it goes.
    pub output: Global<T>,
    /// An item for each whole span of entries, or null if no row has room for one.
    pub spans: Global<T>,
}

/// What a [`Diagonal`] does.
#[repr(C, u32)]
#[derive(Clone, Copy, Debug)]
pub enum DiagonalStep {
    /// Searches by halves rows whose columns rise. A thread a row.
    Search,
    /// Sums each span that lies within one row, so that many warps share a long row. A warp a span.
    SumSpans,
    /// Sums each row from its spans and the entries beside them.
    SumRows(Bands),
}

impl DiagonalStep {
    /// The entries in a span.
    pub const SPAN: u64 = 4096;
}

const SPAN: u64 = DiagonalStep::SPAN;

impl<T: Field> Kernel for Diagonal<T> {
    #[inline]
    fn run(&self, block: &Block) {
        match self.step {
            DiagonalStep::Search => self.search(block),
            DiagonalStep::SumSpans => self.sum_spans(block),
            DiagonalStep::SumRows(bands) => bands.for_each_row(
                block,
                &self.matrix.structure,
                |row, entries| self.output.store(row, self.sum_alone(row, entries)),
                |row, entries| self.sum_long_row(block.warp(), row, entries),
            ),
        }
    }
}

impl<T: Field> Diagonal<T> {
    #[inline(always)]
    fn search(&self, block: &Block) {
        let structure = &self.matrix.structure;
        for row in tasks::of_thread(block, self.len) {
            let entries = structure.offsets.entries(row);
            let first = partition_point(entries.clone(), |entry| structure.column(entry) < row);
            self.output.store(row, self.sum_alone(row, first..entries.end.min(first + 1)));
        }
    }

    #[inline(always)]
    fn sum_alone(&self, row: u64, entries: Range<u64>) -> T {
        let found = entries.filter(|&entry| self.matrix.structure.column(entry) == row);
        found.fold(T::ZERO, |sum, entry| sum.plus(self.matrix.value(entry)))
    }

    #[inline(always)]
    fn sum_spans(&self, block: &Block) {
        let (warp, structure) = (block.warp(), &self.matrix.structure);
        for span in tasks::of_warp(block, structure.nnz / SPAN) {
            let Range { start, end } = span * SPAN..(span + 1) * SPAN;
            let row = warp::partition_point(warp, 0..self.len, |row| {
                structure.offsets.start(row + 1) <= start
            });
            if row < self.len && end <= structure.offsets.start(row + 1) {
                put_total(warp, self.spans.skip(span), self.sum_lane(warp, row, start..end));
            }
        }
    }

    #[inline(always)]
    fn sum_long_row(&self, warp: Warp, row: u64, Range { start, end }: Range<u64>) {
        let (first, last) = (start.div_ceil(SPAN), end / SPAN);
        let mut sum =
            self.sum_lane(warp, row, start..if first < last { first * SPAN } else { end });
        if first < last {
            in_batches(
                warp,
                first..last,
                |spans| unrolled(|step| self.spans.load(spans[step as usize])),
                |_, part| sum = sum.plus(part),
            );
            sum = sum.plus(self.sum_lane(warp, row, last * SPAN..end));
        }
        put_total(warp, self.output.skip(row), sum);
    }

    /// This lane's part of the sum of the `entries` that are in column `row`.
    #[inline(always)]
    fn sum_lane(&self, warp: Warp, row: u64, entries: Range<u64>) -> T {
        let mut sum = T::ZERO;
        in_batches(
            warp,
            entries,
            |entries| self.matrix.structure.columns(entries),
            |entry, column| {
                if column == row {
                    sum = sum.plus(self.matrix.value(entry));
                }
            },
        );
        sum
    }
}

/// Visits every 32nd index of a range with what `load` gives for it, 8 loads in flight.
/// With more, the registers leave room for too few warps.
#[inline(always)]
fn in_batches<U: Copy>(
    warp: Warp,
    range: Range<u64>,
    load: impl Fn(&[u64; 8]) -> [U; 8],
    mut visit: impl FnMut(u64, U),
) {
    let mut first = range.start + u64::from(warp.lane());
    while opaque(first) < range.end {
        let last = opaque((range.end - 1 - first).min((8 * LANES).into()) as u32);
        let items = load(&unrolled(|step| first + u64::from((step * LANES).min(last))));
        each(&items, |step, item| {
            if step * LANES <= last {
                visit(first + u64::from(step * LANES), item);
            }
        });
        first += u64::from(8 * LANES);
    }
}

#[inline(always)]
fn put_total<T: Field>(warp: Warp, place: Global<T>, part: T) {
    let total = WarpReduce::reduce(warp, opaque(part), T::plus);
    if warp.lane() == 0 {
        place.store(0, total);
    }
}
