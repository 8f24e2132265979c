//! The division of sorted rows into pieces whose terms fit a budget.

use bytemuck::Pod;
use warpfold::{Buffer, Error, Result, Stream};
use warpfold_sparse_kernels::algebra::Piece;

use crate::launch::bits_below;

/// The bytes that a piece takes if there is no budget, unless one row needs more.
const PIECE_BYTES: u64 = 256 << 20;
/// Keys have 32 bits if pieces then have this many terms on average, which repays their launches.
const LEAST_NARROW_PIECE: u64 = 1 << 21;

/// A term takes its key and its value three times: where it is listed and later added up, in the sort, and sorted.
pub(super) fn term_bytes(key_bytes: u64, value_bytes: u64) -> u64 {
    3 * (key_bytes + value_bytes)
}

pub(super) struct Pieces {
    pub list: Vec<Piece>,
    pub has_narrow_keys: bool,
}

impl Pieces {
    /// Cuts `rows` rows that have `terms` in all. Unless they are one piece, it asks for the `starts`:
    /// the terms before each, and before their end.
    pub fn new(
        (rows, terms): (usize, u64),
        starts: impl FnOnce() -> Result<Vec<u64>>,
        (width, value_bytes): (usize, u64),
        budget: Option<u64>,
    ) -> Result<Self> {
        let column_bits = bits_below(width as u64);
        let narrow_rows = (1_u64 << 32) >> column_bits;
        let has_narrow_keys =
            narrow_rows > 0 && terms / LEAST_NARROW_PIECE >= (rows as u64 - 1) / narrow_rows;
        let (key_bytes, most_rows) =
            if has_narrow_keys { (4, narrow_rows) } else { (8, u64::MAX >> column_bits) };
        let term_bytes = term_bytes(key_bytes, value_bytes);
        let room = budget.unwrap_or(PIECE_BYTES) / term_bytes;
        if terms <= room && rows as u64 <= most_rows {
            let piece = Piece { first_row: 0, rows: rows as u64, products: terms, column_bits };
            return Ok(Self { list: vec![piece], has_narrow_keys });
        }
        let (starts, mut list, mut first) = (starts()?, Vec::new(), 0);
        while first < rows {
            let fitting = starts[first + 1..].partition_point(|&end| end - starts[first] <= room);
            let count = fitting.clamp(1, most_rows as usize);
            let products = starts[first + count] - starts[first];
            if let Some(budget) = budget.filter(|_| fitting == 0) {
                let longest = starts.windows(2).map(|row| row[1] - row[0]).fold(0, u64::max);
                let reason = format!(
                    "is {budget}, but a row of {longest} terms needs {} bytes",
                    longest * term_bytes
                );
                return Err(Error::invalid("memory_budget", reason));
            }
            list.push(Piece { first_row: first as u64, rows: count as u64, products, column_bits });
            first += count;
        }
        Ok(Self { list, has_narrow_keys })
    }

    /// Scratch with room for `each` items for each term of any piece.
    pub fn array<U: Pod>(&self, stream: &Stream, each: usize) -> Result<Buffer<U>> {
        let terms = self.list.iter().map(|piece| piece.products).fold(0, u64::max);
        stream.scratch((terms as usize).saturating_mul(each))
    }

    pub fn most_rows(&self) -> usize {
        self.list.iter().map(|piece| piece.rows).fold(0, u64::max) as usize
    }
}
