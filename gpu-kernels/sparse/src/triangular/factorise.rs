//! Incomplete factorisations with no fill, in place.

use core::ops::Range;

use warpfold_device::grid::{Faults, Indices};
use warpfold_device::simt::{LANES, fence, opaque, pause};
use warpfold_device::thread::partition_point;
use warpfold_device::warp::WarpReduce;
use warpfold_device::{Block, Global, Kernel, Warp};

use super::{FloatField, draw_ticket};
use crate::Structure;

/// On the board, a row that has no pivot. Any other is its pivot's entry plus [`FIRST_PIVOT`].
const FAILED: u64 = 1;
const FIRST_PIVOT: u64 = 2;

/// Which factors are made.
#[repr(u32)]
#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// `L` below the diagonal, with ones on it that are not stored, and `U` from it on.
    Lu,
    /// `L` up to the diagonal, where the other factor is its conjugate transpose.
    Cholesky,
}

/// Replaces the values of a canonical square matrix by its factors. A warp takes a row at a time,
/// and any grid will do.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the other fields are those of the sentence")]
pub struct Factorise<T> {
    pub structure: Structure,
    pub values: Global<T>,
    pub method: Method,
    /// An order of the rows for the lower triangle.
    pub order: Indices,
    /// Zero at first.
    pub tickets: Global<u64>,
    /// A word for each row, zero at first.
    pub board: Global<u64>,
    /// Told of each row whose pivot is missing or unfit.
    pub bad_pivot: Faults,
}

impl<T: FloatField> Kernel for Factorise<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let warp = block.warp();
        loop {
            let place = draw_ticket(warp, self.tickets);
            if place >= self.structure.rows {
                return;
            }
            let row = self.order.load(place);
            let pivot = opaque(self.factorise(warp, row));
            fence();
            warp.sync();
            if warp.lane() == 0 {
                fence();
                self.board.store_relaxed(row, pivot.map_or(FAILED, |entry| entry + FIRST_PIVOT));
                if pivot.is_none() {
                    self.bad_pivot.report(row, 0, 0);
                }
            }
        }
    }
}

impl<T: FloatField> Factorise<T> {
    /// Completes `row`, and gives lane 0 the entry of its pivot if it has a fit one.
    #[inline(always)]
    fn factorise(&self, warp: Warp, row: u64) -> Option<u64> {
        let (structure, values) = (&self.structure, self.values);
        let Range { start, end } = structure.offsets.entries(row);
        let own = partition_point(start..end, |entry| structure.column(entry) < row);
        for entry in start..own {
            let other = structure.column(entry);
            let theirs = structure.offsets.entries(other);
            let Some(pivot) = self.pivot_of(other) else { continue };
            let (mut value, divisor) = (values.load(entry), values.load(pivot));
            if let Method::Cholesky = self.method {
                value = value - self.inner_product(warp, start..entry, theirs.start..pivot);
            }
            let factor = value.over(divisor);
            if let Method::Lu = self.method {
                self.for_each_match(warp, entry + 1..end, pivot + 1..theirs.end, |own, theirs| {
                    values.store(own, values.load(own) - factor * values.load(theirs));
                });
            }
            warp.sync();
            if warp.lane() == 0 {
                values.store(entry, factor);
            }
            warp.sync();
        }
        if own == end || structure.column(own) != row {
            return None;
        }
        if let Method::Lu = self.method {
            return (values.load(own) != T::ZERO).then_some(own);
        }
        let squares = self.inner_product(warp, start..own, start..own);
        let root =
            if warp.lane() == 0 { (values.load(own) - squares).positive_root() } else { None };
        root.map(|root| values.store(own, root)).map(|()| own)
    }

    /// Waits until `row` is complete.
    #[inline(always)]
    fn pivot_of(&self, row: u64) -> Option<u64> {
        loop {
            let word = self.board.load_relaxed(row);
            if word != 0 {
                fence();
                return opaque(word).checked_sub(FIRST_PIVOT);
            }
            pause();
        }
    }

    /// The sum of the products of the values in `own` and the conjugates in the same columns of `theirs`.
    #[inline(always)]
    fn inner_product(&self, warp: Warp, own: Range<u64>, theirs: Range<u64>) -> T {
        let mut sum = T::ZERO;
        self.for_each_match(warp, own, theirs, |own, theirs| {
            sum = sum + self.values.load(own) * self.values.load(theirs).conjugate();
        });
        WarpReduce::reduce(warp, opaque(sum), T::plus)
    }

    /// Shares out the pairs of entries, one from each range, that are in the same column. The lanes
    /// go through the shorter range, and search the longer.
    #[inline(always)]
    fn for_each_match(
        &self,
        warp: Warp,
        own: Range<u64>,
        theirs: Range<u64>,
        mut visit: impl FnMut(u64, u64),
    ) {
        let is_own_shorter = own.end - own.start <= theirs.end - theirs.start;
        let (short, long) = if is_own_shorter { (own, theirs) } else { (theirs, own) };
        let mut entry = short.start + u64::from(warp.lane());
        while entry < short.end {
            let column = self.structure.column(entry);
            let found =
                partition_point(long.clone(), |other| self.structure.column(other) < column);
            if found < long.end && self.structure.column(found) == column {
                let (own, theirs) = if is_own_shorter { (entry, found) } else { (found, entry) };
                visit(own, theirs);
            }
            entry += u64::from(LANES);
        }
    }
}
