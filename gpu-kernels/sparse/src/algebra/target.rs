//! The matrix that a sum or a product is written to.

use core::ops::Range;

use warpfold_device::Global;
use warpfold_device::grid::{Faults, Indices};

/// A result's arrays. Its values are written, and its pattern is either written or compared.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the other fields are those of `Matrix`")]
pub struct Target<T> {
    pub offsets: Indices,
    pub columns: Indices,
    pub values: Global<T>,
    pub base: u64,
    pub nnz: u64,
    /// Whether the pattern is there already, and is only compared with the result's.
    pub is_given: bool,
    /// Told of each row in which they differ, if the pattern is given.
    pub differs: Faults,
}

impl<T: Copy> Target<T> {
    /// The positions of the entries of `row`, whose offsets are there already.
    #[inline(always)]
    pub(super) fn entries(&self, row: u64) -> Range<u64> {
        self.offsets.load(row) - self.base..self.offsets.load(row + 1) - self.base
    }

    /// Puts an entry at `position`, which is to be below `end`. Returns whether that fits.
    #[inline(always)]
    pub(super) fn put(&self, position: u64, end: u64, column: u64, value: T) -> bool {
        let fits = position < end && self.settle(self.columns, position, column);
        if fits {
            self.values.store(position, value);
        }
        fits
    }

    /// Has `row` start at `position`. Returns whether that fits.
    #[inline(always)]
    pub(super) fn start_row(&self, row: u64, position: u64) -> bool {
        self.settle(self.offsets, row, position)
    }

    /// Reports `row` unless it `fits`.
    #[inline(always)]
    pub(super) fn judge(&self, row: u64, fits: bool) {
        if !fits && self.is_given {
            self.differs.report(row, 0, 0);
        }
    }

    #[inline(always)]
    fn settle(&self, array: Indices, at: u64, item: u64) -> bool {
        if self.is_given {
            return array.load(at) == item + self.base;
        }
        array.store(at, item + self.base);
        true
    }
}
