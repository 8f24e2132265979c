//! `C = alpha A B + beta C` for a CSR matrix `A` and dense `B` and `C`.
//!
//! A lane holds a *pack* of 16 bytes of a row, and a team of lanes a *tile* of
//! packs. The teams of a warp take equal shares of the entries of a few rows of `A`. So that many
//! warps share a very long row, an earlier launch sums each *span* of entries that lies within it.

mod entries;
mod packs;

use core::ops::Range;

use entries::{Entries, HELD};
use packs::{Pack, Packs, Parked, Pieces, add, pack};
pub use packs::{has_runs, pack_items};
use warpfold_device::grid::{Operand, tasks};
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{div_rem, each, unrolled};
use warpfold_device::{Block, Kernel, Warp, warp};

use crate::dense::Strided;
use crate::field::scale;
use crate::{Field, Matrix, Teams};

/// The rows of `B` that a team loads at once.
const BATCH: usize = 4;

/// Every `step`th number from `first` that is below `end`.
#[derive(Clone, Copy)]
struct Stride {
    first: u32,
    step: u32,
    end: u32,
}

impl Stride {
    /// Calls `visit` with each number and what `terms` gives for it, a batch at a time. The last number
    /// stands in for those beyond it, so that no load is in a branch of its own.
    #[inline(always)]
    fn for_each<T: Field>(
        self,
        terms: impl Fn(&[u32; BATCH]) -> [Pack<T>; BATCH],
        mut visit: impl FnMut(u32, Pack<T>),
    ) {
        let Self { mut first, step, end } = self;
        while first < end {
            let numbers = unrolled(|k| (first + k * step).min(end - 1));
            each(&terms(&numbers), |k, term| {
                if first + k * step < end {
                    visit(first + k * step, term);
                }
            });
            first = opaque(first + BATCH as u32 * step);
        }
    }

    #[inline(always)]
    fn add_to<T: Field>(
        self,
        mut sum: Pack<T>,
        terms: impl Fn(&[u32; BATCH]) -> [Pack<T>; BATCH],
    ) -> Pack<T> {
        self.for_each(terms, |_, term| sum = add(sum, term));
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
    /// Whether items have four bytes, and `b` and `c` [have runs](has_runs) of two.
    pub has_pairs: bool,
    /// The rows in a band: 1 to 32.
    pub height: u32,
    /// The logarithm of the entries in a span, which is below 30.
    pub span_shift: u32,
    /// A row of vectors for each whole span of entries, or none if no row of `a` has room for one.
    pub spans: Strided<T>,
    pub tasks_per_tile: u64,
    pub tasks: u64,
}

impl<T: Copy> Work<T> {
    #[inline(always)]
    fn pieces(&self) -> Pieces {
        Pieces { are_pairs: pack_items::<T>() == 4 && self.has_pairs, lanes: self.teams.lanes() }
    }
}

/// One step of the product, with a warp for each task. With `VECTORS`, `B` and `C` [have runs](has_runs) of a pack.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Spmm<T: Copy, const VECTORS: bool>(pub Work<T>);

impl<T: Field, const VECTORS: bool> Kernel for Spmm<T, VECTORS> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        Entries::<T>::shared_bytes(threads) + Parked::<T>::shared_bytes(threads)
    }

    #[inline]
    fn run(&self, block: &Block) {
        let (work, warp) = (&self.0, block.warp());
        let Some(task) = tasks::of_warp(block, work.tasks).next() else { return };
        let (tile, task) = div_rem(task, work.tasks_per_tile);
        let (lanes, pieces) = (work.teams.lanes(), work.pieces());
        let own =
            work.teams.member(warp) * if VECTORS { pack_items::<T>() } else { pieces.items() };
        let column = tile * u64::from(lanes * pack_items::<T>()) + u64::from(own);
        let is_used = column < work.c.cols;
        let column = opaque(if is_used { column } else { 0 });
        let (b, entries) = (Packs::new(&work.b, column, pieces), Entries::new(block));
        let head = Parked::new(block);
        let factors = (work.alpha.get().unwrap_or(T::ONE), work.beta.get().unwrap_or(T::ZERO));
        let lane = Lane::<T, VECTORS> { work, warp, column, is_used, b, entries, head, factors };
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
    entries: Entries<T>,
    head: Parked<T>,
    factors: (T, T),
}

impl<T: Field, const VECTORS: bool> Lane<'_, T, VECTORS> {
    #[inline(always)]
    fn sum_span(&self, span: u64) {
        let (warp, Work { a, teams, span_shift, .. }) = (self.warp, self.work);
        let Range { start, end } = span << span_shift..(span + 1) << span_shift;
        let ends_before = |row| a.structure.offsets.start(row + 1) <= start;
        let row = warp::partition_point(warp, 0..a.structure.rows, ends_before);
        if end <= a.structure.offsets.start(row + 1) {
            let part = self.add_shared([T::ZERO; 4], start..end);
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
        let len = (own.end - own.start).min((HELD + 1).into()) as u32;
        // A row that keeps all teams busy is quicker alone, with no looking for its end.
        let longest = (16 * teams.count()).clamp(64, HELD);
        let mut long = warp.ballot(warp.lane() < rows && len > longest);
        let empty = warp.ballot(warp.lane() < rows && len == 0);
        let mut short = warp.ballot(warp.lane() < rows) & !long & !empty;
        while short != 0 {
            let first = short.trailing_zeros();
            let start = warp.shuffle(own.start, first);
            let later_long = long >> first << first;
            let before_long = (later_long & later_long.wrapping_neg()).wrapping_sub(1);
            let held =
                short & before_long & warp.ballot(own.end.wrapping_sub(start) <= HELD.into());
            let end = own.end.wrapping_sub(start) as u32;
            let count = warp.shuffle(end, (held | 1).ilog2());
            self.entries.hold(a, (start, count), self.work.b.row_stride);
            self.entries.mark_ends((held >> warp.lane() & 1 != 0).then_some(end));
            self.sum_held_rows(first_row, count);
            short &= !held;
        }
        let mut row = teams.team(warp);
        while row < LANES && empty >> row != 0 {
            if empty >> row & 1 != 0 {
                self.write(first_row + u64::from(row), [T::ZERO; 4]);
            }
            row = opaque(row + teams.count());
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

    /// Writes the rows whose `count` entries are held. All lanes call this.
    #[inline(always)]
    fn sum_held_rows(&self, first_row: u64, count: u32) {
        let (warp, teams) = (self.warp, self.work.teams);
        let share = (count * teams.lanes()).div_ceil(LANES);
        let first = teams.team(warp) * share;
        // The first row that ends in a team's share may have begun in those of others.
        let (mut sum, mut head_row) = ([T::ZERO; 4], LANES);
        let own = Stride { first, step: 1, end: count.min(first + share) };
        own.for_each(
            |batch| self.terms(batch),
            |position, term| {
                let (total, row) = (add(sum, term), self.entries.row_ending_at(position));
                if row < LANES && head_row == LANES {
                    self.head.set(total);
                } else if row < LANES {
                    self.write(first_row + u64::from(row), total);
                }
                sum = if opaque(row) < LANES { [T::ZERO; 4] } else { total };
                head_row = head_row.min(row);
            },
        );
        let before = teams.carry(warp, (opaque(sum), head_row != LANES), [T::ZERO; 4], add);
        if head_row != LANES {
            self.write(first_row + u64::from(head_row), add(before, self.head.get()));
        }
    }

    /// This team's part of a row that all teams share.
    #[inline(always)]
    fn part_of_long_row(&self, Range { start, end }: Range<u64>) -> Pack<T> {
        let shift = self.work.span_shift;
        let (first, last) = ((start + (1 << shift) - 1) >> shift, end >> shift);
        let head_end = if first < last { first << shift } else { end };
        let sum = self.add_shared([T::ZERO; 4], start..head_end);
        if first >= last {
            return sum;
        }
        let spans = self.spans();
        let sum = self
            .share_of(last - first)
            .add_to(sum, |nth| spans.load(unrolled(|k| first + u64::from(nth[k as usize]))));
        self.add_shared(sum, last << shift..end)
    }

    /// This team's share of `count` things.
    #[inline(always)]
    fn share_of(&self, count: u64) -> Stride {
        let teams = self.work.teams;
        Stride { first: teams.team(self.warp), step: teams.count(), end: count as u32 }
    }

    /// Its packs there are vectors, however they lie in `B`.
    #[inline(always)]
    fn spans(&self) -> Packs<T, true> {
        let (column, pieces) = (opaque(self.column), self.work.pieces());
        let in_tile = column as u32 & (pieces.lanes * pack_items::<T>() - 1);
        let further = if VECTORS { 0 } else { in_tile * (pack_items::<T>() / pieces.items() - 1) };
        Packs::new(&self.work.spans, column + u64::from(further), pieces)
    }

    /// Adds the terms of this team's share of some entries. All lanes call this.
    #[inline(always)]
    fn add_shared(&self, mut sum: Pack<T>, Range { mut start, end }: Range<u64>) -> Pack<T> {
        while start < end {
            let len = (end - start).min(HELD.into());
            self.entries.hold(&self.work.a, (start, len as u32), self.work.b.row_stride);
            (sum, start) =
                (self.share_of(len).add_to(sum, |batch| self.terms(batch)), opaque(start + len));
        }
        sum
    }

    #[inline(always)]
    fn terms(&self, positions: &[u32; BATCH]) -> [Pack<T>; BATCH] {
        let packs: [_; BATCH] =
            self.b.load_at(unrolled(|k| self.entries.offset(positions[k as usize])));
        unrolled(|k| {
            let value = self.entries.value(positions[k as usize]);
            pack(|item| value.times(packs[k as usize][item as usize]))
        })
    }

    #[inline(always)]
    fn write(&self, row: u64, sum: Pack<T>) {
        if !self.is_used {
            return;
        }
        let (c, (alpha, beta)) = (&self.work.c, self.factors);
        let (c, mut result) = (
            Packs::<T, VECTORS>::new(c, self.column, self.work.pieces()),
            pack(|item| scale(alpha, sum[item as usize])),
        );
        if beta != T::ZERO {
            let [old] = c.load([row]);
            result = add(result, pack(|item| scale(beta, old[item as usize])));
        }
        c.store(row, result);
    }
}
