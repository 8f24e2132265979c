//! The first `k` rows of a segment, found by a block in one read.
//!
//! The block keeps the rows that precede a *bound* in shared memory. When that is full, it takes a
//! lower bound from a sample of them, checks that `k` are left, and drops the others.

use core::ops::Range;

use super::cuts::CutPieces;
use super::results::Placed;
use super::rows::with_items;
use super::top_warp::sort_lanes;
use super::{Cuts, KeyRow, OrderResults, OrderedKeys};
use crate::block::{BlockMergeSort, BlockSums};
use crate::grid::{Length, tasks};
use crate::simt::{LANES, keep_rolled, opaque, probe};
use crate::thread::{div_rem, each, unrolled};
use crate::warp::{Comparator, WarpCopy};
use crate::{Block, Global, Kernel, Shared};

/// How many tiles ahead the keys are fetched into the L2 cache.
const TILES_AHEAD: u64 = 2;

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TopStage {
    /// From each segment that is not long to its results.
    Short,
    /// From each part of a long segment to its `k` candidates.
    Parts,
    /// From those to the results.
    Long,
}

/// Any grid will do whose blocks hold twice `k` rows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TopByBlock<R: KeyRow> {
    pub stage: TopStage,
    pub cuts: Cuts,
    pub keys: OrderedKeys<R::Radix>,
    pub results: OrderResults,
    /// Its capacity is the distance between two segments' results.
    pub k: Length,
    /// `2 * k` for each window. Those of a segment start at its first window's.
    pub candidates: Global<R>,
}

/// The search of one block.
struct Search {
    segment: u64,
    /// Where the segment starts.
    start: u64,
    /// The items within the segment, or its candidates.
    items: Range<u64>,
    /// The first candidate that it writes or reads.
    candidate: u64,
}

/// The best rows so far, in no order.
struct Pool<R, const N: usize> {
    rows: BlockMergeSort<R, N>,
    /// How many have been offered a place, which may be more than there are.
    offered: Shared<u32>,
    sums: BlockSums<u32>,
    k: u32,
}

impl<R: KeyRow> Kernel for TopByBlock<R> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        with_items!(R, self.pool_bytes(threads))
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if self.cuts.are_wrong() {
            return;
        }
        let pieces = self.cuts.read();
        with_items!(R, self.search_all(block, &pieces));
    }
}

impl<R: KeyRow> TopByBlock<R> {
    fn pool_bytes<const N: usize>(&self, threads: u32) -> u32 {
        BlockMergeSort::<R, N>::shared_bytes(threads)
            + Shared::<u32>::bytes(1)
            + BlockSums::<u32>::SHARED_BYTES
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn search_all<const N: usize>(&self, block: &Block, pieces: &CutPieces) {
        let (rows, offered) = (BlockMergeSort::<R, N>::new(block), block.shared(1));
        let pool = Pool { rows, offered, sums: BlockSums::new(block), k: self.k.get() as u32 };
        let count = match self.stage {
            _ if pool.k == 0 => 0,
            TopStage::Short => pieces.segments(),
            _ => pieces.windows(),
        };
        for task in tasks::of_block(block, count) {
            let mut slots = if self.stage == TopStage::Parts { 2 } else { 1 };
            while slots > 0 {
                keep_rolled();
                slots -= 1;
                if let Some(search) = self.search(pieces, task, slots == 0, pool.k.into()) {
                    let found = self.find(block, &pool, &search);
                    self.write(block, &pool, &search, found);
                    block.sync();
                }
            }
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn search(&self, pieces: &CutPieces, task: u64, is_first: bool, k: u64) -> Option<Search> {
        let part_items = self.cuts.part_items;
        if self.stage == TopStage::Short {
            let Range { start, end } = pieces.segment(task);
            let search = Search { segment: task, start, items: 0..end - start, candidate: 0 };
            return (start < end && end - start <= part_items).then_some(search);
        }
        let part = pieces.segment_part(task, is_first)?;
        let items = match self.stage {
            TopStage::Parts => part.offset..part.len.min(part.offset + part_items),
            _ => 0..k * div_rem(part.len + part_items - 1, part_items).0,
        };
        let candidate = k * (2 * (task - part.number) + part.number);
        Some(Search {
            segment: pieces.segment_number(part.piece),
            start: part.start,
            items,
            candidate,
        })
    }

    /// Leaves the first rows in order at the start of the pool, and returns how many there are.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn find<const N: usize>(&self, block: &Block, pool: &Pool<R, N>, search: &Search) -> u32 {
        let capacity = block.threads() * N as u32;
        let tiles = div_rem(search.items.end - search.items.start - 1, capacity.into()).0 + 1;
        // From both ends in turn, so that sorted keys give their best bound at once.
        let tile_items = |turn: u64| {
            let tile = if turn.is_multiple_of(2) { turn / 2 } else { tiles - 1 - turn / 2 };
            let first = search.items.start + tile * u64::from(capacity);
            (first, (search.items.end - first).min(capacity.into()) as u32)
        };
        let (mut turn, mut pending, mut bound, mut count) = (0, u32::MAX, R::LAST, 0);
        pool.restart(block, 0);
        loop {
            keep_rolled();
            while turn < tiles && count < capacity {
                keep_rolled();
                if turn + TILES_AHEAD < tiles {
                    self.prefetch(block, search, tile_items(turn + TILES_AHEAD));
                }
                pending = self.offer(block, pool, search, tile_items(turn), (pending, bound));
                count = pool.count(block);
                if count <= capacity {
                    (turn, pending) = (turn + 1, u32::MAX);
                }
            }
            count = count.min(capacity);
            let is_few = turn == tiles && count <= 2 * pool.k + 8 * LANES;
            (count, bound) = match if is_few { None } else { pool.thin(block, count) } {
                Some(thinned) => thinned,
                None => {
                    pool.rows.sort_by(block, count, Comparator::Strict, &R::precedes);
                    if turn == tiles {
                        return count.min(pool.k);
                    }
                    probe("top-k pools sorted early", 1);
                    (pool.k, pool.rows.get(pool.k - 1))
                }
            };
            pool.restart(block, count);
        }
    }

    #[inline(always)]
    fn prefetch(&self, block: &Block, search: &Search, (first, len): (u64, u32)) {
        if opaque(block.warp().index()) == 0 && self.stage != TopStage::Long {
            let from = self.keys.array.skip((search.start + first) * u64::from(self.keys.bytes));
            WarpCopy::prefetch(block.warp(), from, len * self.keys.bytes);
        }
    }

    /// Adds those of this thread's `pending` rows of a tile that precede `bound`. Returns those
    /// for which there was no room, a bit for each.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn offer<const N: usize>(
        &self,
        block: &Block,
        pool: &Pool<R, N>,
        search: &Search,
        (first, len): (u64, u32),
        (pending, bound): (u32, R),
    ) -> u32 {
        let own = block.warp().index() * LANES * N as u32 + block.warp().lane();
        let (first, len) = (first + u64::from(own), len.saturating_sub(own));
        let rows: [R; N] = if self.stage == TopStage::Long {
            let rows = self.candidates.skip(search.candidate + first);
            unrolled(
                |row| if row * LANES < len { rows.load((row * LANES).into()) } else { R::LAST },
            )
        } else {
            let radixes = self.keys.radixes::<N, LANES>(search.start + first, len);
            let mut least = radixes[0];
            each(&radixes, |_, radix| least = least.min(radix));
            if !R::new(least, first).precedes(bound) {
                return 0;
            }
            unrolled(|row| R::new(radixes[row as usize], first + u64::from(row * LANES)))
        };
        let pending = pending & ((1 << len.div_ceil(LANES).min(N as u32)) - 1);
        let mut refused = 0;
        each(&rows, |step, row| {
            if (pending >> step & 1 != 0) & row.precedes(bound) {
                match pool.offered.fetch_add(0, 1) {
                    place if place < block.threads() * N as u32 => pool.rows.set(place, row),
                    _ => refused |= 1 << step,
                }
            }
        });
        refused
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn write<const N: usize>(&self, block: &Block, pool: &Pool<R, N>, search: &Search, found: u32) {
        if self.stage != TopStage::Parts {
            let first = search.segment * self.k.capacity();
            return self.results.write_all(block, &self.keys, (first, found), |rank| {
                let (radix, index) = pool.rows.get(rank).parts(self.keys.mask);
                Placed { radix, source: search.start + index, index }
            });
        }
        let mut rank = block.thread();
        while rank < pool.k {
            keep_rolled();
            let row = if rank < found { pool.rows.get(rank) } else { R::LAST };
            self.candidates.store(search.candidate + u64::from(rank), row);
            rank += block.threads();
        }
    }
}

impl<R: KeyRow, const N: usize> Pool<R, N> {
    #[inline(always)]
    fn restart(&self, block: &Block, count: u32) {
        if opaque(block.thread()) == 0 {
            self.offered.store(0, count);
        }
        block.sync();
    }

    #[inline(always)]
    fn count(&self, block: &Block) -> u32 {
        block.sync();
        let count = self.offered.load(0);
        block.sync();
        count
    }

    /// Drops rows that cannot be among the first `k`. Gives how many are left and the last of them,
    /// or nothing if no row of the sample would drop enough.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn thin(&self, block: &Block, count: u32) -> Option<(u32, R)> {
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
                return Some((kept, bound));
            }
            lane += 1;
        }
        None
    }
}
