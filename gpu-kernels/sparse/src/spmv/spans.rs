//! The division of a matrix among warps, by rows plus entries (Merrill and Garland's merge path,
//! 2016), and the mending of the rows that it splits.

use warpfold_device::grid::{Operand, tasks};
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{div_rem, each, unrolled};
use warpfold_device::warp::WarpReduce;
use warpfold_device::{Block, Global, Kernel, Warp};

use crate::field::scale;
use crate::{Field, Offsets};

/// A place in a walk over the matrix: the rows and the entries that lie behind it.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub row: u64,
    pub entry: u64,
}

/// One warp's work. It has fewer than 2^30 rows and 2^30 entries.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub index: u64,
    pub start: Cursor,
    pub end: Cursor,
}

/// Consecutive rows, divided into spans. Their entries need not start at position zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Spans {
    /// One more than there are rows.
    pub offsets: Offsets,
    /// The number of rows.
    pub rows: u64,
    /// The number of spans.
    pub count: u64,
    /// The rows plus entries of a span; without cuts, its rows.
    pub size: u64,
    /// What [`Cut`] writes: two words where each span starts, and where the last ends. Null if
    /// the rows are even enough to be dealt out in equal numbers.
    pub cuts: Global<u64>,
}

impl Spans {
    #[inline(always)]
    pub(super) fn of_warp(&self, block: &Block) -> Option<Span> {
        tasks::of_warp(block, self.count).next().map(|index| self.get(index))
    }

    #[inline(always)]
    fn get(&self, index: u64) -> Span {
        let [start, end] = if self.cuts.is_null() {
            let rows = [index * self.size, self.rows.min((index + 1) * self.size)];
            let entries = self.offsets.starts(&rows);
            unrolled(|side| Cursor { row: rows[side as usize], entry: entries[side as usize] })
        } else {
            self.cuts.skip(2 * index).cast().load(0)
        };
        Span { index, start, end }
    }

    /// The rows plus entries before `row`.
    #[inline(always)]
    fn work_before(&self, row: u64) -> u64 {
        row + self.offsets.start(row) - self.offsets.start(0)
    }
}

/// Finds where each span starts. A thread a cut.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Cut(pub Spans);

impl Kernel for Cut {
    #[inline]
    fn run(&self, block: &Block) {
        let Spans { offsets, rows, count, size, cuts } = self.0;
        let first = offsets.start(0);
        for cut in tasks::of_thread(block, count + 1) {
            let goal = first + cut * size;
            let (mut row, mut beyond) = (0, rows + 1);
            // Seven probes at once: the time goes in waiting for each round of loads.
            while beyond - row > 1 {
                let step = (beyond - row).div_ceil(8);
                let probes: [u64; 7] =
                    unrolled(|k| (beyond - 1).min(row + u64::from(k + 1) * step));
                let starts = offsets.starts(&probes);
                each(&probes, |k, probe| {
                    if probe + starts[k as usize] <= goal {
                        row = probe;
                    } else {
                        beyond = beyond.min(probe);
                    }
                });
            }
            let [start, end] = offsets.starts(&[row, rows.min(row + 1)]);
            let is_long = end - start > size;
            cuts.cast().store(cut, Cursor { row, entry: if is_long { goal - row } else { start } });
        }
    }
}

/// Most spans finish no split row, so a warp looks at several at once.
pub const MENDED_SPANS: u64 = 4;

/// Adds to each split row what earlier spans left of it. A warp takes [`MENDED_SPANS`] spans.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of `Spmv`")]
pub struct AddCarries<T: Copy> {
    pub spans: Spans,
    pub carries: Global<T>,
    pub y: Global<T>,
    pub alpha: Operand<T>,
}

impl<T: Field> Kernel for AddCarries<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let (warp, spans) = (block.warp(), &self.spans);
        for task in tasks::of_warp(block, spans.count.div_ceil(MENDED_SPANS)) {
            let index = task * MENDED_SPANS + u64::from(warp.lane()) % MENDED_SPANS;
            let Span { start, end, .. } = spans.get(index.min(spans.count - 1));
            let is_split = start.row != end.row && start.entry != spans.offsets.start(start.row);
            let mut split = warp.ballot(is_split && index < spans.count) % (1 << MENDED_SPANS);
            while split != 0 {
                let (index, row) = warp.shuffle((index, start.row), split.trailing_zeros());
                self.mend(warp, index, row);
                split &= split - 1;
            }
        }
    }
}

impl<T: Field> AddCarries<T> {
    /// Completes `row`, which span `index` has ended.
    #[inline(always)]
    fn mend(&self, warp: Warp, index: u64, row: u64) {
        let (first_span, _) = div_rem(self.spans.work_before(row), self.spans.size);
        let (mut next, mut sum) = (first_span + u64::from(warp.lane()), T::ZERO);
        while next < index {
            let [a, b, c, d] = unrolled(|step| {
                let span = next + u64::from(step * LANES);
                if span < index { self.carries.load(span) } else { T::ZERO }
            });
            sum = sum.plus(a.plus(b).plus(c.plus(d)));
            next += u64::from(4 * LANES);
        }
        let sum = WarpReduce::reduce(warp, opaque(sum), T::plus);
        if warp.lane() == 0 {
            let alpha = self.alpha.get().unwrap_or(T::ONE);
            self.y.store(row, self.y.load(row).plus(scale(alpha, sum)));
        }
    }
}
