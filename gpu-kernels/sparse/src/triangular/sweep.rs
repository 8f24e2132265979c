//! A recurrence over a triangle: each row's result follows from those of the rows that it names.

use core::ops::Range;

use warpfold_device::grid::{Faults, Indices};
use warpfold_device::simt::{opaque, pause};
use warpfold_device::thread::{each, unrolled};
use warpfold_device::{Block, Global, Kernel, Warp};

use super::message::Message;
use super::{FloatField, draw_ticket};
use crate::structure::values_at;
use crate::{Offsets, Structure, Teams};

/// The entries that a lane takes at a time.
pub const BATCH: u32 = 4;
/// A row with more batches than this for each lane of a team gets the whole warp.
const MOST_BATCHES: u32 = 4;

type Batch<T> = [T; BATCH as usize];

/// What a [`Sweep`] computes.
pub trait Recurrence: Copy + 'static {
    /// A row's result, an entry's weight, and a sum of terms.
    type Item: Message;
    /// The sum of no terms.
    const EMPTY: Self::Item;

    /// The weights of some entries.
    fn weights(&self, entries: &Batch<u64>) -> Batch<Self::Item>;
    /// What an entry gives, with the result of the row that it names.
    fn term(weight: Self::Item, result: Self::Item) -> Self::Item;
    /// The sum of two sums. It is commutative.
    fn join(left: Self::Item, right: Self::Item) -> Self::Item;
    /// What `row` is given, which is loaded before it waits.
    fn given(&self, row: u64) -> Self::Item;
    /// A row's result, from the sums of its terms and of its weights on the diagonal.
    fn result(&self, given: Self::Item, terms: Self::Item, diagonal: Self::Item) -> Self::Item;
    /// Does what no other row waits for.
    fn finish(&self, row: u64, result: Self::Item, diagonal: Self::Item);
}

/// A row's *level*: the rows in the longest chain that ends with it. It stays on the board.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Levels;

impl Recurrence for Levels {
    type Item = u64;
    const EMPTY: u64 = 0;

    #[inline(always)]
    fn weights(&self, _: &Batch<u64>) -> Batch<u64> {
        [0; BATCH as usize]
    }

    #[inline(always)]
    fn term(_: u64, level: u64) -> u64 {
        level
    }

    #[inline(always)]
    fn join(left: u64, right: u64) -> u64 {
        left.max(right)
    }

    #[inline(always)]
    fn given(&self, _: u64) -> u64 {
        1
    }

    #[inline(always)]
    fn result(&self, given: u64, greatest: u64, _: u64) -> u64 {
        given + greatest
    }

    #[inline(always)]
    fn finish(&self, _: u64, _: u64, _: u64) {}
}

/// The solution of `A x = b`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Substitution<T> {
    /// The values of `A`, or null for ones.
    pub values: Global<T>,
    /// Whether the diagonal is taken as ones, whatever `A` has there.
    pub has_unit_diagonal: bool,
    /// The right-hand side.
    pub b: Global<T>,
    /// The solution, which may be where `b` is.
    pub x: Global<T>,
    /// Told of each row whose diagonal is zero.
    pub zero_pivot: Faults,
}

impl<T: FloatField> Recurrence for Substitution<T> {
    type Item = T;
    const EMPTY: T = T::ZERO;

    #[inline(always)]
    fn weights(&self, entries: &Batch<u64>) -> Batch<T> {
        values_at(self.values, entries)
    }

    #[inline(always)]
    fn term(weight: T, result: T) -> T {
        weight * result
    }

    #[inline(always)]
    fn join(left: T, right: T) -> T {
        left + right
    }

    #[inline(always)]
    fn given(&self, row: u64) -> T {
        self.b.load(row)
    }

    #[inline(always)]
    fn result(&self, given: T, terms: T, diagonal: T) -> T {
        if self.has_unit_diagonal { given - terms } else { (given - terms).over(diagonal) }
    }

    #[inline(always)]
    fn finish(&self, row: u64, result: T, diagonal: T) {
        self.x.store(row, result);
        if !self.has_unit_diagonal && diagonal == T::ZERO {
            self.zero_pivot.report(row, 0, 0);
        }
    }
}

/// The side of the diagonal whose entries count.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are the two triangles")]
pub enum Side {
    Lower,
    Upper,
}

/// Runs a recurrence over a square matrix, whose rows need not be sorted. Any grid will do.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Sweep<R> {
    /// Where the entries are.
    pub structure: Structure,
    /// Which of them count.
    pub side: Side,
    /// The row at each *place* of the order. Left out, the rows follow the diagonal.
    pub order: Indices,
    /// The place of each row, which is its *slot* on the board. With no order, a row's index is.
    pub places: Offsets,
    /// The teams that take a row each. A ticket is for as many rows as there are teams.
    pub teams: Teams,
    /// Zero at first.
    pub tickets: Global<u64>,
    /// An item for each row, all zero at first.
    pub board: Global<u8>,
    /// What is computed.
    pub recurrence: R,
}

/// One lane's entries of a row, and where the results that they need will be.
#[derive(Clone, Copy)]
struct Pending<T> {
    weights: Batch<T>,
    /// The row's own slot stands in where no result is needed.
    slots: Batch<u64>,
    /// A bit for each entry that is on the diagonal.
    on_diagonal: u32,
}

/// One team's row.
#[derive(Clone, Copy)]
struct Row {
    index: u64,
    /// Where its result goes on the board.
    slot: u64,
    start: u64,
    end: u64,
}

impl<R: Recurrence> Kernel for Sweep<R> {
    #[inline]
    fn run(&self, block: &Block) {
        let (warp, height) = (block.warp(), u64::from(self.teams.count()));
        loop {
            let first = draw_ticket(warp, self.tickets) * height;
            if first >= self.structure.rows {
                return;
            }
            let rows = height.min(self.structure.rows - first) as u32;
            let own = self.row_at(first + u64::from(warp.lane().min(rows - 1)));
            let most = self.teams.lanes() * BATCH * MOST_BATCHES;
            let (long, mut done) = (warp.ballot(own.end - own.start > most.into()), 0);
            // A long row alone, or all the short ones up to the next.
            while done < rows {
                let (teams, count) = match (long >> done).trailing_zeros() {
                    0 => (Teams::ONE, 1),
                    short => (self.teams, short.min(rows - done)),
                };
                let (teams, count) = opaque((teams, count));
                let row = warp.shuffle(own, done + teams.team(warp).min(count - 1));
                let own_slots =
                    (warp.shuffle(own.slot, done), warp.shuffle(own.slot, done + count - 1));
                let own_slots = own_slots.0.min(own_slots.1)..own_slots.0.max(own_slots.1) + 1;
                self.complete(warp, teams, row, teams.team(warp) < count, own_slots);
                done += count;
            }
        }
    }
}

impl<R: Recurrence> Sweep<R> {
    #[inline(always)]
    fn row_at(&self, place: u64) -> Row {
        let (index, slot) = match self.side {
            _ if !self.order.is_none() => (self.order.load(place), place),
            Side::Lower => (place, place),
            Side::Upper => (self.structure.rows - 1 - place, self.structure.rows - 1 - place),
        };
        let Range { start, end } = self.structure.offsets.entries(index);
        Row { index, slot, start, end }
    }

    #[inline(always)]
    fn slot(&self, slot: u64) -> Global<R::Item> {
        self.board.cast().skip(slot)
    }

    /// Posts the result of each team's `row`, if it `is_open`. The rows may need each other, so the
    /// warp stops only for a result that is not in one of its `own_slots`.
    #[inline(always)]
    fn complete(
        &self,
        warp: Warp,
        teams: Teams,
        row: Row,
        mut is_open: bool,
        own_slots: Range<u64>,
    ) {
        let (given, mut sums) = (self.recurrence.given(row.index), (R::EMPTY, R::EMPTY));
        let mut next = if is_open { row.start + u64::from(teams.member(warp)) } else { row.end };
        let mut pending = None;
        loop {
            if pending.is_none() && next < row.end {
                pending = Some(self.load(row, next, teams.lanes()));
                next += u64::from(BATCH * teams.lanes());
            }
            let awaited = opaque(pending.and_then(|batch| self.take(row, &batch, &mut sums)));
            pending = pending.filter(|_| awaited.is_some());

            let busy = warp.ballot(awaited.is_some() || next < row.end);
            let is_complete = opaque(is_open && !teams.any(warp, busy));
            if warp.ballot(is_complete) != 0 {
                let join = |left: (_, _), right: (_, _)| {
                    (R::join(left.0, right.0), R::join(left.1, right.1))
                };
                let (terms, diagonal) = teams.reduce(warp, sums, join);
                if opaque(is_complete) && teams.member(warp) == 0 {
                    let result = self.recurrence.result(given, terms, diagonal);
                    result.post(self.slot(row.slot));
                    self.recurrence.finish(row.index, result, diagonal);
                }
                is_open &= !is_complete;
            }
            if busy == 0 {
                return;
            }
            // The whole warp watches one slot, which keeps the traffic of waiting warps low.
            let waiting = warp.ballot(opaque(awaited).is_some());
            let slot = warp.shuffle(awaited.unwrap_or(own_slots.start), waiting.trailing_zeros());
            while !own_slots.contains(&slot) && !R::Item::fetch(self.slot(slot)).has_arrived() {
                pause();
            }
        }
    }

    /// Every `step`th entry of `row` from `first`.
    #[inline(always)]
    fn load(&self, row: Row, first: u64, step: u32) -> Pending<R::Item> {
        let entry = |k: u32| first + u64::from(k * step);
        let entries = unrolled(|k| entry(k).min(row.end - 1));
        let (columns, weights) =
            (self.structure.columns(&entries), self.recurrence.weights(&entries));
        let mut on_diagonal = 0;
        let needed: Batch<u64> = unrolled(|k| {
            let (column, exists) = (columns[k as usize], entry(k) < row.end);
            on_diagonal |= u32::from(exists && column == row.index) << k;
            let counts = exists && (column < row.index) == (self.side == Side::Lower);
            if counts { column } else { row.index }
        });
        let slots = if self.order.is_none() { needed } else { self.places.starts(&needed) };
        Pending { weights, slots, on_diagonal }
    }

    /// Adds a batch to the `sums` of terms and of the diagonal, or names a slot that it waits for.
    #[inline(always)]
    fn take(
        &self,
        row: Row,
        batch: &Pending<R::Item>,
        sums: &mut (R::Item, R::Item),
    ) -> Option<u64> {
        let results: Batch<_> = unrolled(|k| R::Item::fetch(self.slot(batch.slots[k as usize])));
        let (mut awaited, (mut terms, mut diagonal)) = (None, *sums);
        each(&results, |k, result| {
            let (slot, weight) = (batch.slots[k as usize], batch.weights[k as usize]);
            if slot != row.slot {
                terms = R::join(terms, R::term(weight, result));
                awaited = if result.has_arrived() { awaited } else { Some(slot) };
            } else if batch.on_diagonal >> k & 1 != 0 {
                diagonal = R::join(diagonal, weight);
            }
        });
        if awaited.is_none() {
            *sums = (terms, diagonal);
        }
        awaited
    }
}
