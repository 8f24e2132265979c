//! What follows for each row from the starts of the strips. A thread a row.

use warpfold_device::grid::{Faults, Indices, tasks};
use warpfold_device::{Block, Global, Kernel};

use super::flat::count_before;
use crate::validate::raise;

/// The non-zeros before each strip, row by row, and then their total.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Starts {
    /// One more position than there are strips.
    pub positions: Global<u64>,
    /// The number of rows.
    pub rows: u64,
    /// The strips in a row, or its items if the rows are [`Flat`](super::Flat).
    pub stride: u64,
    /// The marks of flat rows, and otherwise null.
    pub flat_marks: Global<u32>,
}

impl Starts {
    #[inline(always)]
    fn of(&self, row: u64) -> u64 {
        if self.flat_marks.is_null() {
            self.positions.load(row * self.stride)
        } else {
            count_before(row * self.stride, self.flat_marks, self.positions)
        }
    }

    #[inline(always)]
    fn count(&self, row: u64) -> u64 {
        self.of(row + 1) - self.of(row)
    }
}

/// Finds the most non-zeros in a row.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LongestRow {
    /// The starts.
    pub starts: Starts,
    /// Zero at first.
    pub output: Global<u64>,
}

impl Kernel for LongestRow {
    #[inline]
    fn run(&self, block: &Block) {
        let counts = tasks::of_thread(block, self.starts.rows).map(|row| self.starts.count(row));
        raise(block, self.output, counts.fold(0, u64::max));
    }
}

/// Writes a CSR's offsets.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WriteOffsets {
    /// The starts.
    pub starts: Starts,
    /// Zero or one.
    pub base: u64,
    /// Takes `rows + 1` offsets.
    pub output: Indices,
}

impl Kernel for WriteOffsets {
    #[inline]
    fn run(&self, block: &Block) {
        for row in tasks::of_thread(block, self.starts.rows + 1) {
            self.output.store(row, self.base + self.starts.of(row));
        }
    }
}

/// Writes each row's count of non-zeros.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WriteCounts {
    /// The starts.
    pub starts: Starts,
    /// Takes `rows` counts.
    pub output: Indices,
    /// The greatest count that the output's type holds.
    pub most: u64,
    /// Takes a row, its count and `most`.
    pub too_many: Faults,
}

impl Kernel for WriteCounts {
    #[inline]
    fn run(&self, block: &Block) {
        for row in tasks::of_thread(block, self.starts.rows) {
            let count = self.starts.count(row);
            if count > self.most {
                self.too_many.report(row, count, self.most);
            } else {
                self.output.store(row, count);
            }
        }
    }
}

/// Holds a caller's counts against the true ones.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct CompareCounts {
    /// The starts.
    pub starts: Starts,
    /// The caller's counts.
    pub counts: Indices,
    /// Takes a row, the caller's count and the true one.
    pub mismatch: Faults,
}

impl Kernel for CompareCounts {
    #[inline]
    fn run(&self, block: &Block) {
        for row in tasks::of_thread(block, self.starts.rows) {
            let (given, count) = (self.counts.load(row), self.starts.count(row));
            if given != count {
                self.mismatch.report(row, given, count);
            }
        }
    }
}
