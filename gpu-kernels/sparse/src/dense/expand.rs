//! From CSR to dense.

use core::ops::Range;
use warpfold_device::grid::{Indices, tasks};
use warpfold_device::thread::{div_rem, each, unrolled};

use warpfold_device::simt::{LANES, opaque};
use warpfold_device::{Block, Global, Kernel, Warp};

use super::Strided;
use crate::structure::values_at;
use crate::walks::{Bands, for_each_entry, for_each_ranks};
use crate::{Field, Matrix, Offsets, Structure};

/// One of the two steps of writing a matrix out in full.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Expand<T> {
    /// The matrix.
    pub matrix: Matrix<T>,
    /// Where it goes.
    pub dense: Strided<T>,
    /// Which step.
    pub step: Step,
}

/// What an [`Expand`] does.
#[repr(C, u32)]
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Zeroes the dense matrix, but not the gaps between its rows. A thread an item.
    Clear,
    /// Writes entries that all have places of their own. This many warps share a row.
    Store(u64),
    /// As `Store`, for rows that would leave most of those warps idle. A thread an entry.
    Scatter,
    /// Adds entries in their order, since they may share places.
    Add(Bands),
}

impl<T: Field> Kernel for Expand<T> {
    #[inline]
    fn run(&self, block: &Block) {
        match self.step {
            Step::Clear => self.clear(block),
            Step::Store(warps) => self.store(block, warps),
            Step::Scatter => {
                for_each_entry(block, &self.matrix.structure, |entry, row| self.put(row, entry))
            }
            Step::Add(bands) => bands.for_each_row(
                block,
                &self.matrix.structure,
                |row, entries| {
                    entries.for_each(|entry| {
                        self.add(row, self.matrix.structure.column(entry), self.matrix.value(entry))
                    })
                },
                |row, entries| self.add_together(block.warp(), row, entries),
            ),
        }
    }
}

impl<T: Field> Expand<T> {
    #[inline(always)]
    fn clear(&self, block: &Block) {
        for item in tasks::of_thread(block, self.dense.rows * self.dense.cols) {
            let (row, col) = div_rem(item, self.dense.cols);
            self.dense.at(row, col).store(0, T::ZERO);
        }
    }

    #[inline(always)]
    fn store(&self, block: &Block, warps: u64) {
        let structure = &self.matrix.structure;
        for task in tasks::of_warp(block, structure.rows * warps) {
            // Neighbouring warps take neighbouring rows, which share sectors in column-major order.
            let (part, row) = div_rem(task, structure.rows);
            let entries = structure.offsets.entries(row);
            let mut entry =
                entries.start + part * u64::from(LANES) + u64::from(block.warp().lane());
            while entry < entries.end {
                self.put(row, entry);
                entry += warps * u64::from(LANES);
            }
        }
    }

    #[inline(always)]
    fn put(&self, row: u64, entry: u64) {
        let value = self.matrix.value(entry);
        self.dense.at(row, self.matrix.structure.column(entry)).store(0, T::ZERO + value);
    }

    #[inline(always)]
    fn add(&self, row: u64, column: u64, value: T) {
        let place = self.dense.at(row, column);
        place.store(0, place.load(0).plus(value));
    }

    /// The lanes take 32 entries at a time. Those whose columns may be equal take turns.
    #[inline(always)]
    fn add_together(&self, warp: Warp, row: u64, Range { mut start, end }: Range<u64>) {
        while start < end {
            let entry = start + u64::from(warp.lane());
            let column = self.matrix.structure.column(entry.min(end - 1));
            let value = self.matrix.value(entry.min(end - 1));
            let hash = (column as u32).wrapping_mul(0x9e37_79b9) >> 24;
            let turn = (warp.peers(hash as u8) & warp.lanes_before()).count_ones();
            let (turn, mut now) = (if entry < end { turn + 1 } else { 0 }, 1);
            while warp.ballot(opaque(turn) >= now) != 0 {
                if opaque(turn) == now {
                    self.add(row, column, value);
                }
                warp.sync();
                now += 1;
            }
            start += u64::from(LANES);
        }
    }
}

/// Gives each entry a *key*: its row, and below that its column. A warp takes a
/// [`BATCH`](crate::walks::BATCH) of them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence")]
pub struct KeyEntries {
    pub structure: Structure,
    pub column_bits: u32,
    pub keys: Indices,
}

impl Kernel for KeyEntries {
    #[inline]
    fn run(&self, block: &Block) {
        let Self { structure, column_bits, keys } = self;
        let ends_by = |row, entry| structure.offsets.start(row + 1) <= entry;
        for_each_ranks::<4>(block, structure.nnz, structure.rows, ends_by, |entries, rows| {
            each(&structure.columns(&entries), |nth, column| {
                keys.store(entries[nth as usize], rows[nth as usize] << column_bits | column);
            });
        });
    }
}

/// Writes entries of which those with one key are neighbours, adding them in their order. A thread takes
/// [`ExpandGroups::ENTRIES`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are the entries, and where they go")]
pub struct ExpandGroups<T> {
    pub keys: Offsets,
    pub column_bits: u32,
    /// Null for a pattern.
    pub values: Global<T>,
    pub nnz: u64,
    pub dense: Strided<T>,
}

impl<T> ExpandGroups<T> {
    /// The entries of a thread, whose loads are in flight together.
    pub const ENTRIES: u64 = 4;
}

impl<T: Field> Kernel for ExpandGroups<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let (apart, last) = (self.nnz.div_ceil(Self::ENTRIES), self.nnz - 1);
        for first in tasks::of_thread(block, apart) {
            let entry = |nth: u32| first + u64::from(nth) * apart;
            let own: [u64; 4] = unrolled(|nth| entry(nth).min(last));
            let (keys, values) = (self.keys.starts(&own), values_at(self.values, &own));
            let before: [u64; 4] =
                self.keys.starts(&unrolled(|nth| own[nth as usize].saturating_sub(1)));
            let after: [u64; 4] = self.keys.starts(&unrolled(|nth| (entry(nth) + 1).min(last)));
            each(&keys, |nth, key| {
                let (entry, nth) = (entry(nth), nth as usize);
                if entry <= last && (entry == 0 || before[nth] != key) {
                    let (mut sum, mut next) = (T::ZERO + values[nth], entry + 1);
                    while after[nth] == key && next <= last && self.keys.start(next) == key {
                        let [value] = values_at(self.values, &[next]);
                        (sum, next) = (sum.plus(value), opaque(next + 1));
                    }
                    let column = key & ((1 << self.column_bits) - 1);
                    self.dense.at(key >> self.column_bits, column).store(0, sum);
                }
            });
        }
    }
}
