//! `C = alpha A B + beta C` for a CSR matrix `A` and dense `B` and `C`.
//!
//! A lane holds a *pack* of 16 bytes of neighbouring columns, and a team of lanes a *tile* of
//! packs. A short row of `A` goes to one team, and a longer one to all teams of a warp. So that many
//! warps share a very long row, an earlier launch sums each *span* of entries that lies within it.

use core::ops::Range;

use warpfold_device::grid::{Operand, tasks};
use warpfold_device::simt::opaque;
use warpfold_device::thread::{div_rem, each, unrolled};
use warpfold_device::{Block, Global, Kernel, Warp, warp};

use crate::dense::Strided;
use crate::field::scale;
use crate::{Field, Matrix, Teams};

/// The most entries that a team takes on its own.
const SHORT: u32 = 32;
/// The rows of `B` that a team loads at once.
const BATCH: usize = 4;

/// The items in a pack.
#[inline(always)]
pub const fn pack_items<T>() -> u32 {
    16 / size_of::<T>() as u32
}

/// Only the first [`pack_items`] are used, and the compiler drops the others.
type Pack<T> = [T; 4];

#[repr(C, align(16))]
#[derive(Clone, Copy)]
struct Aligned<T>(T);

/// Whether each pack of `matrix` is whole, and can be one aligned access.
pub fn has_vectors<T: Copy>(matrix: &Strided<T>) -> bool {
    let is_whole = |items: u64| items.is_multiple_of(pack_items::<T>().into());
    matrix.col_stride == 1
        && is_whole(matrix.cols)
        && is_whole(matrix.row_stride)
        && matrix.items.address().is_multiple_of(16)
}

/// One lane's pack in each row of a dense matrix.
#[derive(Clone, Copy)]
struct Packs<T, const VECTORS: bool> {
    first: Global<T>,
    row_stride: u64,
    col_stride: u64,
    /// The last item of a pack that is within the matrix. It stands in for those beyond.
    last: u32,
}

impl<T: Field, const VECTORS: bool> Packs<T, VECTORS> {
    #[inline(always)]
    fn new(matrix: &Strided<T>, column: u64) -> Self {
        let Strided { items, cols, row_stride, col_stride, .. } = *matrix;
        let first = if VECTORS { items.skip(column) } else { matrix.at(0, column) };
        Self {
            first: opaque(first),
            row_stride,
            col_stride,
            last: (cols - 1 - column).min(3) as u32,
        }
    }

    #[inline(always)]
    fn load(&self, row: u64) -> Pack<T> {
        let place = self.first.skip(row * self.row_stride);
        match pack_items::<T>() {
            4 if VECTORS => place.cast().load_vector(0),
            2 if VECTORS => {
                let [first, second]: [T; 2] = place.cast().load_vector(0);
                [first, second, T::ZERO, T::ZERO]
            }
            1 if VECTORS => [place.load_vector(0), T::ZERO, T::ZERO, T::ZERO],
            _ => pack(|item| place.load(u64::from(item.min(self.last)) * self.col_stride)),
        }
    }

    #[inline(always)]
    fn store(&self, row: u64, items: Pack<T>) {
        let place = self.first.skip(row * self.row_stride);
        match pack_items::<T>() {
            4 if VECTORS => place.cast().store_once(0, Aligned(items)),
            2 if VECTORS => place.cast().store_once(0, Aligned([items[0], items[1]])),
            1 if VECTORS => place.cast().store_once(0, Aligned(items[0])),
            count => each(&items, |item, value| {
                if item < count && item <= self.last {
                    place.store(u64::from(item) * self.col_stride, value);
                }
            }),
        }
    }
}

#[inline(always)]
fn pack<T: Field>(item: impl Fn(u32) -> T) -> Pack<T> {
    unrolled(|k| if k < pack_items::<T>() { item(k) } else { T::ZERO })
}

#[inline(always)]
fn add<T: Field>(left: Pack<T>, right: Pack<T>) -> Pack<T> {
    pack(|k| left[k as usize].plus(right[k as usize]))
}

/// Every `step`th number from `first` that is below `end`.
#[derive(Clone, Copy)]
struct Stride {
    first: u32,
    step: u32,
    end: u32,
}

impl Stride {
    /// Adds to `sum` what `terms` gives for these numbers, a batch at a time. The last number stands
    /// in for those beyond it, so that no load is in a branch of its own.
    #[inline(always)]
    fn add_to<T: Field>(
        self,
        mut sum: Pack<T>,
        terms: impl Fn(&[u64; BATCH]) -> [Pack<T>; BATCH],
    ) -> Pack<T> {
        let Self { mut first, step, end } = self;
        while first < end {
            let numbers = unrolled(|k| (first + k * step).min(end - 1).into());
            each(&terms(&numbers), |k, term| {
                if first + k * step < end {
                    sum = add(sum, term);
                }
            });
            first = opaque(first + BATCH as u32 * step);
        }
        opaque(sum)
    }
}

/// What a [`Spmm`] does.
#[repr(u32)]
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Sums each span that lies within one row. A task is a span in a tile.
    SumSpans,
    /// Sums each row from its spans and the entries beside them. A task is a band in a tile.
    SumRows,
}

/// The operands of one step of the product, and how it is shared out.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the other fields are those of the formula")]
pub struct Work<T: Copy> {
    pub step: Step,
    pub alpha: Operand<T>,
    pub a: Matrix<T>,
    pub b: Strided<T>,
    pub beta: Operand<T>,
    pub c: Strided<T>,
    pub teams: Teams,
    /// The rows in a band: 1 to 32.
    pub height: u32,
    /// The logarithm of the entries in a span, which is below 30.
    pub span_shift: u32,
    /// A row of vectors for each whole span of entries, or none if no row of `a` has room for one.
    pub spans: Strided<T>,
    pub tasks_per_tile: u64,
    pub tasks: u64,
}

/// One step of the product, with a warp for each task. With `VECTORS`, `B` and `C` [have them](has_vectors).
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Spmm<T: Copy, const VECTORS: bool>(pub Work<T>);

impl<T: Field, const VECTORS: bool> Kernel for Spmm<T, VECTORS> {
    #[inline]
    fn run(&self, block: &Block) {
        let (work, warp) = (&self.0, block.warp());
        let Some(task) = tasks::of_warp(block, work.tasks).next() else { return };
        let (tile, task) = div_rem(task, work.tasks_per_tile);
        let packs = tile * u64::from(work.teams.lanes()) + u64::from(work.teams.member(warp));
        let column = packs * u64::from(pack_items::<T>());
        let is_used = column < work.c.cols;
        let column = opaque(if is_used { column } else { 0 });
        let lane =
            Lane::<T, VECTORS> { work, warp, column, is_used, b: Packs::new(&work.b, column) };
        match work.step {
            Step::SumSpans => lane.sum_span(task),
            Step::SumRows => lane.sum_band(task * u64::from(work.height)),
        }
    }
}

/// One lane's part in a task.
struct Lane<'a, T: Copy, const VECTORS: bool> {
    work: &'a Work<T>,
    warp: Warp,
    /// Its pack's first. Zero for a lane beyond the last column, whose results are dropped.
    column: u64,
    is_used: bool,
    b: Packs<T, VECTORS>,
}

impl<T: Field, const VECTORS: bool> Lane<'_, T, VECTORS> {
    #[inline(always)]
    fn sum_span(&self, span: u64) {
        let (warp, Work { a, teams, span_shift, .. }) = (self.warp, self.work);
        let Range { start, end } = span << span_shift..(span + 1) << span_shift;
        let ends_before = |row| a.structure.offsets.start(row + 1) <= start;
        let row = warp::partition_point(warp, 0..a.structure.rows, ends_before);
        if end <= a.structure.offsets.start(row + 1) {
            let part = self.add_entries([T::ZERO; 4], start, self.share_of(end - start));
            let sum = teams.reduce_across(warp, part, add);
            if teams.team(warp) == 0 && self.is_used {
                self.spans().store(span, sum);
            }
        }
    }

    #[inline(always)]
    fn sum_band(&self, first_row: u64) {
        let (warp, Work { a, teams, height, .. }) = (self.warp, self.work);
        let rows = (a.structure.rows - first_row).min((*height).into()) as u32;
        let own = a.structure.offsets.entries(first_row + u64::from(warp.lane().min(rows - 1)));
        let len = (own.end - own.start).min((SHORT + 1).into()) as u32;
        let mut long = warp.ballot(warp.lane() < rows && len > SHORT);
        let mut first = 0;
        while first < rows {
            let row = first + teams.team(warp);
            let (start, len) = warp.shuffle((own.start, len), row);
            if opaque(row < rows && len <= SHORT) {
                let sum =
                    self.add_entries([T::ZERO; 4], start, Stride { first: 0, step: 1, end: len });
                self.write(first_row + u64::from(row), sum);
            }
            first += teams.count();
        }
        while long != 0 {
            let row = opaque(first_row + u64::from(long.trailing_zeros()));
            let part = self.part_of_long_row(a.structure.offsets.entries(row));
            let sum = teams.reduce_across(warp, part, add);
            if teams.team(warp) == 0 {
                self.write(row, sum);
            }
            long &= long - 1;
        }
    }

    /// This team's part of a row that all teams share.
    #[inline(always)]
    fn part_of_long_row(&self, Range { start, end }: Range<u64>) -> Pack<T> {
        let shift = self.work.span_shift;
        let (first, last) = ((start + (1 << shift) - 1) >> shift, end >> shift);
        let head_end = if first < last { first << shift } else { end };
        let sum = self.add_entries([T::ZERO; 4], start, self.share_of(head_end - start));
        if first >= last {
            return sum;
        }
        let spans = self.spans();
        let sum = self
            .share_of(last - first)
            .add_to(sum, |nth| unrolled(|k| spans.load(first + nth[k as usize])));
        self.add_entries(sum, last << shift, self.share_of(end - (last << shift)))
    }

    /// This team's share of `count` things.
    #[inline(always)]
    fn share_of(&self, count: u64) -> Stride {
        let teams = self.work.teams;
        Stride { first: teams.team(self.warp), step: teams.count(), end: count as u32 }
    }

    #[inline(always)]
    fn spans(&self) -> Packs<T, true> {
        Packs::new(&self.work.spans, opaque(self.column))
    }

    /// Adds the terms of some entries, which count from `start`.
    #[inline(always)]
    fn add_entries(&self, sum: Pack<T>, start: u64, entries: Stride) -> Pack<T> {
        let a = &self.work.a;
        let (columns, values) = (a.structure.columns.skip(start), opaque(a.values.skip(start)));
        entries.add_to(sum, |entries| {
            let rows = columns.starts(entries);
            let values = if a.values.is_null() {
                [T::ONE; BATCH]
            } else {
                unrolled(|k| values.load(entries[k as usize]))
            };
            let packs: [_; BATCH] = unrolled(|k| self.b.load(rows[k as usize]));
            unrolled(|k| pack(|item| values[k as usize].times(packs[k as usize][item as usize])))
        })
    }

    #[inline(always)]
    fn write(&self, row: u64, sum: Pack<T>) {
        if !self.is_used {
            return;
        }
        let Work { alpha, beta, c, .. } = self.work;
        let (alpha, beta) = (alpha.get().unwrap_or(T::ONE), beta.get().unwrap_or(T::ZERO));
        let (c, mut result) = (
            Packs::<T, VECTORS>::new(c, self.column),
            pack(|item| scale(alpha, sum[item as usize])),
        );
        if beta != T::ZERO {
            let old = c.load(row);
            result = add(result, pack(|item| scale(beta, old[item as usize])));
        }
        c.store(row, result);
    }
}
