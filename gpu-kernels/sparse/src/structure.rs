//! A compressed matrix as kernels see it. They speak of CSR: a CSC is the CSR of the transpose.

use core::ops::Range;

use warpfold_device::grid::Indices;
use warpfold_device::thread::unrolled;
use warpfold_device::warp::WarpCopy;
use warpfold_device::{Global, Warp};

use crate::Field;

/// Validated offsets of 32 or 64 bits. None is negative, so their sign does not matter.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Offsets {
    words: Global<u32>,
    /// One for 64-bit offsets, else zero.
    shift: u32,
    base: u32,
}

impl Offsets {
    /// An array of 4- or 8-byte offsets that count from `base`.
    pub fn new<O: Copy>(array: Global<O>, base: u32) -> Self {
        Self { words: array.cast(), shift: (size_of::<O>() == 8).into(), base }
    }

    /// The offsets from that of `row` on.
    #[inline(always)]
    #[must_use]
    pub fn skip(self, row: u64) -> Self {
        Self { words: self.words.skip(row << self.shift), ..self }
    }

    /// The position of the first entry of `row`, counted from zero.
    #[inline(always)]
    pub fn start(&self, row: u64) -> u64 {
        let offset: u64 =
            if self.shift == 0 { self.words.load(row).into() } else { self.words.cast().load(row) };
        offset - u64::from(self.base)
    }

    /// The [`start`](Self::start) of several rows, with all loads in flight together.
    #[inline(always)]
    pub(crate) fn starts<const N: usize>(&self, rows: &[u64; N]) -> [u64; N] {
        let offsets: [u64; N] = if self.shift == 0 {
            unrolled(|k| self.words.load(rows[k as usize]).into())
        } else {
            unrolled(|k| self.words.cast().load(rows[k as usize]))
        };
        unrolled(|k| offsets[k as usize] - u64::from(self.base))
    }

    /// The low half of an item as it is stored, with the base in it.
    #[inline(always)]
    pub(crate) fn stored_low_half(&self, at: u64) -> u32 {
        self.words.load(at << self.shift)
    }

    /// The positions of the entries of `row`.
    #[inline(always)]
    pub fn entries(&self, row: u64) -> Range<u64> {
        let [start, end] = self.starts(&[row, row + 1]);
        start..end
    }

    /// Hints that the first `count` offsets will soon be read.
    #[inline(always)]
    pub(crate) fn prefetch(&self, warp: Warp, count: u32) {
        WarpCopy::prefetch(warp, self.words.cast(), (4 * count) << self.shift);
    }

    /// The low half of the stored offset. Nothing waits for the load until the result is used.
    #[inline(always)]
    pub(crate) fn low_half(&self, row: u32) -> u32 {
        self.words.load_once((row << self.shift).into())
    }

    /// What [`low_half`](Self::low_half) gives for a row that starts at `entry`.
    #[inline(always)]
    pub(crate) fn low_half_of(&self, entry: u64) -> u32 {
        (entry as u32).wrapping_add(self.base)
    }
}

/// Where a validated matrix has entries.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Structure {
    /// One more than there are rows.
    pub offsets: Offsets,
    /// Each entry's column, counted from `base`.
    pub indices: Indices,
    /// The same array, in the form that reads several columns at once.
    pub columns: Offsets,
    /// Zero or one.
    pub base: u64,
    /// The number of rows.
    pub rows: u64,
    /// The number of entries.
    pub nnz: u64,
}

impl Structure {
    /// The column of `entry`, counted from zero.
    #[inline(always)]
    pub fn column(&self, entry: u64) -> u64 {
        self.indices.load(entry) - self.base
    }

    /// The columns of several `entries`, with all loads in flight together.
    #[inline(always)]
    pub(crate) fn columns<const N: usize>(&self, entries: &[u64; N]) -> [u64; N] {
        self.columns.starts(entries)
    }
}

/// A validated matrix.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Matrix<T> {
    /// Where the entries are.
    pub structure: Structure,
    /// Null for a pattern, whose entries are all one.
    pub values: Global<T>,
}

impl<T: Field> Matrix<T> {
    /// The value of `entry`.
    #[inline(always)]
    pub fn value(&self, entry: u64) -> T {
        if self.values.is_null() { T::ONE } else { self.values.load(entry) }
    }

    /// The values of several `entries`, with all loads in flight together.
    #[inline(always)]
    pub(crate) fn values<const N: usize>(&self, entries: &[u64; N]) -> [T; N] {
        values_at(self.values, entries)
    }
}

/// Several items of `values`, which is null for ones.
#[inline(always)]
pub(crate) fn values_at<T: Field, const N: usize>(values: Global<T>, entries: &[u64; N]) -> [T; N] {
    if values.is_null() { [T::ONE; N] } else { unrolled(|k| values.load(entries[k as usize])) }
}
