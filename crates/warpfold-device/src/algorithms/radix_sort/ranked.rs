//! Writing a tile out in the order of its ranks.
//!
//! These scattered writes are what a pass waits for. They go fastest when the whole block works
//! along one array at a time, neighbouring warps taking neighbouring ranks.

use core::mem::MaybeUninit;

use super::{Column, Digit, RadixKey};
use crate::simt::{keep_rolled, opaque, opaque_sum, rolled, unroll};
use crate::{Block, Global, Shared};

/// Bytes that are moved without being looked at.
type Piece<const BYTES: usize> = MaybeUninit<[u8; BYTES]>;

/// A tile that is ready to be written.
pub(super) struct Ranked<'a, K> {
    pub block: &'a Block,
    pub len: u32,
    pub keys: Shared<K>,
    pub digit: Digit,
    /// The position in the tile of the item that has each rank.
    pub order: Shared<u16>,
    /// For each digit, what to add to a rank to get an index in the output.
    pub shifts: Shared<u64>,
}

impl<K: RadixKey> Ranked<'_, K> {
    #[inline(always)]
    pub fn write_keys(&self, output: Global<K>) {
        self.write(output, 1, |_, key| key);
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn write_columns(&self, columns: [Column; 2], values: [Shared<u8>; 2]) {
        rolled(2, |column| {
            let (column, values) = match column {
                0 => (columns[0], values[0]),
                _ => (columns[1], values[1]),
            };
            self.write_column(column, values);
        });
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn write_column(&self, column: Column, values: Shared<u8>) {
        match column.piece {
            1 => self.write_pieces::<1>(column, values),
            2 => self.write_pieces::<2>(column, values),
            4 => self.write_pieces::<4>(column, values),
            8 => self.write_pieces::<8>(column, values),
            _ => {}
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn write_pieces<const BYTES: usize>(&self, column: Column, values: Shared<u8>) {
        let (values, output) = (values.cast::<Piece<BYTES>>(), column.to.cast());
        let (pieces, mut piece) = (column.bytes / BYTES as u32, 0);
        while piece < pieces {
            keep_rolled();
            let load = |position, _| values.skip(piece).load(position * pieces);
            self.write(output.skip(piece.into()), pieces, load);
            piece += 1;
        }
    }

    /// Writes `item(position, key)` for each rank, to an array whose items lie `stride` apart.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn write<T: Copy>(&self, output: Global<T>, stride: u32, item: impl Fn(u32, K) -> T) {
        let (threads, mut next) = (self.block.threads(), self.block.thread());
        // Four at a time, so that their reads of shared memory overlap.
        while next + 3 * threads < self.len {
            keep_rolled();
            self.write_rows::<T, 4>(output, stride, next, &item);
            next += 4 * threads;
        }
        while next < self.len {
            keep_rolled();
            self.write_rows::<T, 1>(output, stride, next, &item);
            next += threads;
        }
    }

    #[inline(always)]
    fn write_rows<T: Copy, const N: usize>(
        &self,
        output: Global<T>,
        stride: u32,
        first: u32,
        item: impl Fn(u32, K) -> T,
    ) {
        let rank = |row| first + row as u32 * self.block.threads();
        let positions: [u32; N] = unroll(|row| opaque(self.order.load(rank(row)).into()));
        let keys: [K; N] = unroll(|row| self.keys.load(positions[row]));
        let items: [T; N] = unroll(|row| item(positions[row], keys[row]));
        let shifts: [u64; N] = unroll(|row| self.shifts.load(self.digit.of(keys[row].radix())));
        unroll::<_, N>(|row| {
            let index = opaque_sum(shifts[row], rank(row).into());
            output.store_vector(index * u64::from(stride), items[row]);
        });
    }
}
