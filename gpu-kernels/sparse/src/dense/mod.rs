//! Between dense matrices and CSR.
//!
//! Rows are cut into *strips* of columns. [`Mark`] reads the matrix once, and writes a bit for each
//! item and a count for each strip. A scan turns the counts into the strips' starts. [`Fill`] then
//! reads only the marked items. Either way neighbouring lanes read neighbouring items: [`Along`] a
//! row, or [`Across`] 32 rows. Short rows are taken end to end, as one [`Flat`] row.

mod across;
mod along;
mod expand;
mod flat;
mod rows;

use core::marker::PhantomData;

pub use across::Across;
pub use along::Along;
pub use expand::{Expand, ExpandGroups, KeyEntries, Step};
pub use flat::Flat;
pub use rows::{CompareCounts, LongestRow, Starts, WriteCounts, WriteOffsets};
use warpfold_device::grid::Indices;
use warpfold_device::simt::opaque;
use warpfold_device::thread::unrolled;
use warpfold_device::{Global, Warp};

use crate::{Field, Threshold};

/// The columns that one word of marks stands for.
pub const WORD: u32 = 32;

/// A dense matrix in any order.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Strided<T> {
    /// The item in the first row and column.
    pub items: Global<T>,
    /// The number of rows.
    pub rows: u64,
    /// The number of columns.
    pub cols: u64,
    /// The items from one row to the next.
    pub row_stride: u64,
    /// The items from one column to the next.
    pub col_stride: u64,
}

impl<T: Copy> Strided<T> {
    #[inline(always)]
    pub(crate) fn at(&self, row: u64, col: u64) -> Global<T> {
        self.items.skip(row * self.row_stride + col * self.col_stride)
    }

    /// Loads the items at `first`, `first + step` and so on, among the `len` from `start` in a row.
    /// The last stands in for those beyond it, so that no load is in a branch of its own.
    #[inline(always)]
    fn load_batch(
        &self,
        warp: Warp,
        start: Global<T>,
        len: u32,
        first: u32,
        step: u32,
    ) -> [T; BATCH] {
        let items = unrolled(|k| {
            let col = opaque((first + k * step).min(len - 1));
            start.load(u64::from(col) * self.col_stride)
        });
        // Without this, `ptxas` saves registers by waiting for each load before the next.
        warp.sync();
        items
    }

    /// The words of marks in a row.
    #[inline(always)]
    pub fn words(&self) -> u64 {
        self.cols.div_ceil(WORD.into())
    }

    /// How many of the `most` columns from `col` on there are.
    #[inline(always)]
    fn cols_from(&self, col: u64, most: u32) -> u32 {
        (self.cols - col).min(most.into()) as u32
    }
}

/// How the lanes of a warp lie on the matrix.
pub trait Direction: Copy + 'static {
    /// The rows that a warp takes.
    const ROWS: u64;
    /// The words in a strip.
    const STRIP_WORDS: u64;
}

/// Finds the non-zeros.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mark<T: Field, D> {
    /// The matrix.
    pub dense: Strided<T>,
    /// What counts as zero.
    pub threshold: Threshold<T::Magnitude>,
    /// Takes a bit for each item, in an order that depends on `D`, unless null.
    pub marks: Global<u32>,
    /// Takes the non-zeros in each strip, row by row.
    pub counts: Global<u64>,
    /// How the lanes lie.
    pub direction: PhantomData<D>,
}

/// Copies the marked items, and their columns.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Fill<T, D> {
    /// The matrix.
    pub dense: Strided<T>,
    /// What [`Mark`] wrote.
    pub marks: Global<u32>,
    /// The position of each strip's first entry.
    pub starts: Global<u64>,
    /// Zero or one.
    pub base: u64,
    /// Takes the columns.
    pub indices: Indices,
    /// Takes the values.
    pub values: Global<T>,
    /// How the lanes lie.
    pub direction: PhantomData<D>,
}

/// The loads that a lane has in flight.
const BATCH: usize = 16;

/// The marks of a word that stand for columns, when `len` columns are left.
#[inline(always)]
fn present(len: u32) -> u32 {
    u32::MAX.unbounded_shr(WORD.saturating_sub(len))
}
