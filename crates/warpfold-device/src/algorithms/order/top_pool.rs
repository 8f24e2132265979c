//! The best rows that a block has seen so far, in no order.

use super::KeyRow;
use super::top_warp::sort_lanes;
use crate::block::{BlockMergeSort, BlockSums};
use crate::simt::{LANES, keep_rolled, opaque};
use crate::thread::{each, unrolled};
use crate::warp::Comparator;
use crate::{Block, Shared};

/// Has room for `N` rows a thread, and keeps the first `k`.
#[derive(Clone, Copy)]
pub(super) struct Pool<R, const N: usize> {
    pub rows: BlockMergeSort<R, N>,
    /// How many have been offered a place, which may be more than there are.
    offered: Shared<u32>,
    sums: BlockSums<u32>,
    pub k: u32,
}

impl<R: KeyRow, const N: usize> Pool<R, N> {
    pub fn shared_bytes(threads: u32) -> u32 {
        BlockMergeSort::<R, N>::shared_bytes(threads)
            + Shared::<u32>::bytes(1)
            + BlockSums::<u32>::SHARED_BYTES
    }

    #[inline(always)]
    pub fn new(block: &Block, k: u32) -> Self {
        let (rows, offered) = (BlockMergeSort::new(block), block.shared(1));
        Self { rows, offered, sums: BlockSums::new(block), k }
    }

    /// Adds those of this thread's `pending` rows that precede `bound`. Returns those for which there was
    /// no room. Each has a bit.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn offer(&self, block: &Block, rows: &[R; N], pending: u32, bound: R) -> u32 {
        let mut taken = 0_u32;
        each(rows, |step, row| taken |= u32::from(row.precedes(bound)) << step);
        let mut left = opaque(taken & pending);
        if left != 0 {
            let place = self.offered.fetch_add(0, left.count_ones());
            let (mut next, end) = (self.rows.at(place), self.rows.at(block.threads() * N as u32));
            each(rows, |step, row| {
                if (left >> step & 1 != 0) & (next.address() < end.address()) {
                    next.store(0, row);
                    (next, left) = (next.skip(1), left ^ 1 << step);
                }
            });
        }
        left
    }

    /// Puts the first `count` rows in order. While a thread has only one, it counts those before that.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn sort(&self, block: &Block, count: u32) {
        if count > block.threads() {
            self.rows.sort_by(block, count, Comparator::Strict, &R::precedes);
            return;
        }
        let thread = opaque(block.thread());
        if thread >= count {
            self.rows.set(thread, R::LAST);
        }
        block.sync();
        let (row, among) = (self.rows.get(thread), if thread < count { count } else { 0 });
        let rank = row.rank_among(self.rows.at(0), among.next_multiple_of(4));
        block.sync();
        if opaque(thread) < count {
            self.rows.set(rank, row);
        }
        block.sync();
    }

    #[inline(always)]
    pub fn restart(&self, block: &Block, count: u32) {
        if opaque(block.thread()) == 0 {
            self.offered.store(0, count);
        }
        block.sync();
    }

    #[inline(always)]
    pub fn count(&self, block: &Block) -> u32 {
        block.sync();
        let count = self.offered.load(0);
        block.sync();
        count
    }

    /// Drops rows that cannot be among the first `k`. Sets `left` to how many of them stay, and `last`
    /// to the last of those. Returns false, and does nothing, if no row of the sample would drop enough.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn thin(&self, block: &Block, left: &mut u32, last: &mut R) -> bool {
        let count = *left;
        let (warp, thread) = (block.warp(), opaque(block.thread()));
        let sample = sort_lanes(warp, self.rows.get((2 * warp.lane() + 1) * count / (2 * LANES)));
        let rows: [R; N] = unrolled(|row| {
            let place = row * block.threads() + thread;
            if place < count { self.rows.get(place) } else { R::LAST }
        });
        let mut lane = self.k * (LANES + 1) / count.max(1) + 1;
        while lane < LANES {
            keep_rolled();
            let (bound, mut own) = (warp.shuffle(sample, lane), 0);
            each(&rows, |_, row| own += u32::from(!bound.precedes(row)));
            let (mut place, kept) = self.sums.scan(block, own);
            if kept >= self.k {
                if kept - self.k > (count - self.k) * 3 / 4 {
                    break;
                }
                each(&rows, |_, row| {
                    if !bound.precedes(row) {
                        self.rows.set(place, row);
                        place += 1;
                    }
                });
                (*left, *last) = (kept, bound);
                return true;
            }
            lane += 1;
        }
        false
    }
}
