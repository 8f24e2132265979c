//! The rows of `A B` that are too long to merge. Their products are listed, sorted by row and
//! column, and added up where both are equal (Bell, Dalton and Olson, 2012).
//!
//! Here `A` has those rows alone, and they are taken a [`Piece`] at a time.

use warpfold_device::grid::{Indices, tasks};
use warpfold_device::thread::partition_point;
use warpfold_device::{Block, Global, Kernel};

use super::Target;
use crate::walks::for_each_rank;
use crate::{Field, Matrix};

/// Consecutive rows of `A`. A product's *key* is its row among them, and then its column.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// The first row.
    pub first_row: u64,
    /// The number of rows.
    pub rows: u64,
    /// The number of products.
    pub products: u64,
    /// The bits of a key that hold its column: fewer than 64.
    pub column_bits: u32,
}

/// Lists the products of a piece. A warp takes a [`BATCH`](crate::walks::BATCH) of them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the other fields are the operands")]
pub struct ExpandProducts<T> {
    pub a: Matrix<T>,
    pub b: Matrix<T>,
    pub piece: Piece,
    /// For each entry of `A`, its row, with the index base in it.
    pub rows: Global<u64>,
    /// For each entry of `A` and for their end, the products before it.
    pub starts: Global<u64>,
    pub keys: Indices,
    /// Null if only the keys are wanted.
    pub products: Global<T>,
}

impl<T: Field> Kernel for ExpandProducts<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let Self { a, b, piece, .. } = self;
        let [first, end] =
            a.structure.offsets.starts(&[piece.first_row, piece.first_row + piece.rows]);
        let (starts, before) = (self.starts.skip(first), self.starts.load(first));
        let ends_by = |entry, product| starts.load(entry + 1) <= before + product;
        for_each_rank(block, piece.products, end - first, ends_by, |product, entry| {
            let (nth, entry) = (before + product - starts.load(entry), first + entry);
            let row = self.rows.load(entry) - a.structure.base - piece.first_row;
            let of_b = b.structure.offsets.start(a.structure.column(entry)) + nth;
            let key = row << piece.column_bits | b.structure.column(of_b);
            if !self.products.is_null() {
                self.products.store(product, a.value(entry).times(b.value(of_b)));
            }
            self.keys.store(product, key);
        });
    }
}

/// Finds where each row of a piece starts among its distinct keys, and where the last ends.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the other fields are those of the sentence")]
pub struct FindRows {
    pub piece: Piece,
    pub keys: Indices,
    /// The number of keys.
    pub count: Global<u64>,
    pub firsts: Global<u64>,
    /// The row of the result that each row of the piece is.
    pub result_rows: Global<u64>,
    /// Takes the number of entries in each of those, unless it is null.
    pub counts: Global<u64>,
}

impl Kernel for FindRows {
    #[inline]
    fn run(&self, block: &Block) {
        let count = self.count.load(0);
        let first_of = |row| {
            partition_point(0..count, |at| self.keys.load(at) >> self.piece.column_bits < row)
        };
        for row in tasks::of_thread(block, self.piece.rows + 1) {
            let first = first_of(row);
            self.firsts.store(row, first);
            if row < self.piece.rows && !self.counts.is_null() {
                self.counts.store(self.result_rows.load(row), first_of(row + 1) - first);
            }
        }
    }
}

/// Writes the rows that were `found`, with a sum for each key. A thread takes a key.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence")]
pub struct PlaceSums<T> {
    pub found: FindRows,
    pub sums: Global<T>,
    pub target: Target<T>,
}

impl<T: Field> Kernel for PlaceSums<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let FindRows { piece, keys, count, firsts, result_rows, .. } = self.found;
        for row in tasks::of_thread(block, piece.rows) {
            let (result_row, len) =
                (result_rows.load(row), firsts.load(row + 1) - firsts.load(row));
            let entries = self.target.entries(result_row);
            self.target.judge(result_row, len == entries.end - entries.start);
        }
        for at in tasks::of_thread(block, count.load(0)) {
            let (key, sum) = (keys.load(at), self.sums.load(at));
            let (row, column) = (key >> piece.column_bits, key & ((1 << piece.column_bits) - 1));
            let result_row = result_rows.load(row);
            let entries = self.target.entries(result_row);
            let position = entries.start + (at - firsts.load(row));
            self.target.judge(result_row, self.target.put(position, entries.end, column, sum));
        }
    }
}
