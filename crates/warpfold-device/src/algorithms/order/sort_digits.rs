//! A tile's sort by radix, for rows of one word that differ in few bits before their index.

use core::ops::Range;

use super::KeyRow;
use crate::Block;
use crate::block::{BlockRadixSort, DIGITS};
use crate::simt::{opaque, probe, rolled};

/// The bits that order rows which lie in the order of their indices.
pub(super) struct Fields {
    key: Range<u32>,
    head: Range<u32>,
}

impl Fields {
    /// For radixes of which `key` is compared. Rows that were made [in a tile](KeyRow::in_tile) come with
    /// their number, and the least distance between two heads.
    #[inline(always)]
    pub fn new(key: Range<u32>, tile: Option<(u32, u32)>) -> Self {
        let Some((len, shortest)) = tile else {
            return Self { key: key.start + 32..key.end + 32, head: 0..0 };
        };
        let head = (shortest | 1).ilog2()..u32::BITS - (len - shortest).leading_zeros();
        Self { key: key.start + 16..key.end + 16, head: head.start + 48..head.end + 48 }
    }

    /// The passes of [`sort`](Self::sort).
    #[inline(always)]
    pub fn digits(&self) -> u32 {
        let digits =
            |bits: &Range<u32>| bits.end.saturating_sub(bits.start).div_ceil(DIGITS.ilog2());
        digits(&self.key) + digits(&self.head)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn sort<R: KeyRow, const N: usize>(self, block: &Block, rows: &BlockRadixSort<R, N>) {
        probe("digits of a tile's sort", self.digits().into());
        let (mut bits, later) = ((self.key.start, self.key.end), (self.head.start, self.head.end));
        rolled(opaque(2), |_| {
            rows.sort(block, bits.0..bits.1, R::word);
            bits = later;
        });
    }
}
