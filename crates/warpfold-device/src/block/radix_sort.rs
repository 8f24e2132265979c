//! A radix sort of a block's items.

use core::ops::Range;

use super::{BlockRadixRank, DIGITS};
use crate::simt::{Block, LANES, Shared, opaque};
use crate::thread::{each, unrolled};

/// A stable sort of `N` items a thread by the bits of an integer key, 8 bits a pass. The block has at
/// least [`DIGITS`] threads, and `N` is 1 to 16. Call [`Block::sync`] between two uses.
///
/// ```
/// # use warpfold_device::block::BlockRadixSort;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(256, BlockRadixSort::<u32, 2>::shared_bytes(256), |Example { block, input, output, len }| {
/// let sort = BlockRadixSort::<u32, 2>::new(block, len);
/// let own = || (block.thread()..len).step_by(block.threads() as usize);
/// own().for_each(|position| sort.set(position, input.load(position.into())));
/// sort.sort(block, 0..12, |item| item.into());
/// own().for_each(|position| output.store(position.into(), sort.get(position)));
/// # }).maps(&[0x1300, 0x0021, 0x0300, 0x9020], &[0x9020, 0x0021, 0x1300, 0x0300]);
/// ```
#[derive(Clone, Debug)]
pub struct BlockRadixSort<T, const N: usize> {
    items: Shared<T>,
    rank: BlockRadixRank,
    len: u32,
}

impl<T: Copy, const N: usize> BlockRadixSort<T, N> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        Shared::<T>::bytes(threads * N as u32)
            + BlockRadixRank::shared_bytes(threads, LANES * N as u32)
    }

    /// Prepares to sort `len` items.
    #[inline(always)]
    pub fn new(block: &Block, len: u32) -> Self {
        let items = block.shared(block.threads() * N as u32);
        Self { items, rank: BlockRadixRank::new(block, LANES * N as u32, len), len }
    }

    /// For `len` items that are in shared memory already. It takes only the rank's.
    #[inline(always)]
    pub(crate) fn over(block: &Block, items: Shared<T>, len: u32) -> Self {
        let warp_items = LANES * len.div_ceil(block.threads().max(1));
        Self { items, rank: BlockRadixRank::new(block, warp_items, len), len }
    }

    /// Puts an item at `position`. Any thread may.
    #[inline(always)]
    pub fn set(&self, position: u32, item: T) {
        self.items.store(position, item);
    }

    /// The item at `position`.
    #[inline(always)]
    pub fn get(&self, position: u32) -> T {
        self.items.load(position)
    }

    /// Sorts the items by `bits` of their keys, which lie within `0..64`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn sort(&self, block: &Block, bits: Range<u32>, key: impl Fn(T) -> u64) {
        let mut shift = bits.start;
        block.sync();
        while shift < bits.end && self.len > 0 {
            let mask = (1 << (bits.end - shift).min(DIGITS.ilog2())) - 1;
            let digit_at = |position| (key(self.get(position)) >> shift) as u32 & mask;
            self.rank.count(block, digit_at);
            let order = self.rank.place(digit_at);
            block.sync();
            // Hidden, or all the places would hold registers through every loop around this.
            let (thread, threads) = opaque((block.thread(), block.threads()));
            let place = |row| row * threads + thread;
            let items: [T; N] =
                unrolled(|row| self.get(order.load(place(row).min(self.len - 1)).into()));
            block.sync();
            each(&items, |row, item| self.set(place(row), item));
            block.sync();
            shift += DIGITS.ilog2();
        }
    }
}
