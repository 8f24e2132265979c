//! The first `k` rows of a segment, found by a block in one read.
//!
//! The block keeps the rows that precede a *bound* in shared memory. When that is full, it takes a
//! lower bound from a sample of them, checks that `k` are left, and drops the others.

use core::ops::Range;

use super::chores::{Seen, Turn, chore_bytes, each_chore};
use super::cuts::CutPieces;
use super::results::{Placed, Span};
use super::rows::with_items;
use super::top_pool::Pool;
use super::{Cuts, KeyRow, OrderResults, OrderedKeys, RowLists, sampled_index};
use crate::algorithms::merge_tiles::first_position;
use crate::grid::Length;
use crate::simt::{LANES, keep_rolled, limit_registers, opaque, probe};
use crate::thread::{div_rem, each, unrolled};
use crate::warp::WarpCopy;
use crate::{Block, Kernel};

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
    /// From each segment's sample to the bound of its list.
    Sample,
    /// From each list to the results.
    List,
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
    /// Without lists, its rows are `2 * k` candidates for each window. Those of a segment start at its
    /// first window's.
    pub lists: RowLists<R>,
}

/// The search of one block.
#[derive(Clone, Copy)]
struct Search {
    segment: u64,
    /// Where the segment starts.
    start: u64,
    /// The items within the segment, its sample or its candidates.
    first: u64,
    len: u64,
    /// The first candidate that it writes or reads.
    candidate: u64,
    /// Whether its end looks better than its start, as in keys that are sorted the other way.
    ends_better: bool,
}

impl<R: KeyRow> Kernel for TopByBlock<R> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        with_items!(R, self.pool_bytes(threads))
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        limit_registers::<72>();
        if !self.cuts.check() {
            return;
        }
        with_items!(R, self.search_all(block));
    }
}

impl<R: KeyRow> TopByBlock<R> {
    fn pool_bytes<const N: usize>(&self, threads: u32) -> u32 {
        Pool::<R, N>::shared_bytes(threads) + chore_bytes::<Search>()
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn search_all<const N: usize>(&self, block: &Block) {
        let k = if self.stage == TopStage::Sample { self.lists.rank } else { self.k.get() as u32 };
        let pool = Pool::<R, N>::new(block, k);
        let look = |kernel: &Self, turn: &mut Turn| kernel.look(block, turn.task, k);
        each_chore(block, self, look, |kernel, search| {
            let pool = &opaque(pool);
            let found = if search.len == 0 { 0 } else { kernel.find(block, pool, &search) };
            kernel.write(block, pool, &opaque(search), found);
        });
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn look(&self, block: &Block, task: u64, k: u32) -> Seen<Search> {
        let (pieces, lane) = (self.cuts.reread(), block.warp().lane());
        let is_by_window = matches!(self.stage, TopStage::Parts | TopStage::Long);
        let is_past =
            k == 0 || task >= if is_by_window { pieces.windows() } else { pieces.segments() };
        let work = match is_past {
            true => {
                Search { segment: 0, start: 0, first: 0, len: 0, candidate: 0, ends_better: false }
            }
            false => self.search(&pieces, task, lane == 0, k.into()),
        };
        let is_asked = lane <= u32::from(self.stage == TopStage::Parts);
        // Among many tiles, a bad start costs less than this look.
        let tile = u64::from(block.threads() * R::ITEMS);
        let matters = is_asked && tile < work.len && work.len <= 8 * tile;
        let work = Search { ends_better: matters && self.ends_better(&work, k), ..work };
        Seen { work, exists: is_asked && (work.len > 0 || self.stage == TopStage::Sample), is_past }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn search(&self, pieces: &CutPieces, task: u64, is_first: bool, k: u64) -> Search {
        let part_items = self.cuts.part_items;
        if !matches!(self.stage, TopStage::Parts | TopStage::Long) {
            let (Range { start, end }, room) = (pieces.segment(task), self.lists.room);
            let len = match self.stage {
                TopStage::Sample if end - start <= room => 0,
                TopStage::Sample => div_rem(end - start, self.lists.stride.into()).0,
                TopStage::List => self.lists.counts.load(task),
                _ if end - start > part_items => 0,
                _ => end - start,
            };
            return Search {
                segment: task,
                start,
                first: 0,
                len,
                candidate: task * room,
                ends_better: false,
            };
        }
        let part = pieces.segment_part(task, is_first);
        let items = match self.stage {
            TopStage::Long if part.exists => {
                0..k * div_rem(part.len + part_items - 1, part_items).0
            }
            _ => part.items(part_items),
        };
        let candidate = k.wrapping_mul((2 * task).wrapping_sub(part.number));
        let (segment, start) = (pieces.segment_number(part.piece), part.start);
        Search {
            segment,
            start,
            first: items.start,
            len: items.end - items.start,
            candidate,
            ends_better: false,
        }
    }

    #[inline(always)]
    fn ends_better(&self, search: &Search, k: u32) -> bool {
        match self.stage {
            TopStage::Short | TopStage::Parts => {
                let ends = [search.first, search.first + search.len - 1];
                let [first, last] = self.keys.radixes_at(search.start, &ends);
                last < first
            }
            TopStage::Long => {
                let rows = self.lists.rows.skip(search.candidate);
                rows.load(search.len - u64::from(k)).precedes(rows.load(0))
            }
            TopStage::Sample | TopStage::List => false,
        }
    }

    /// Leaves the first rows in order at the start of the pool, and returns how many there are.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn find<const N: usize>(&self, block: &Block, pool: &Pool<R, N>, search: &Search) -> u32 {
        let capacity = block.threads() * N as u32;
        let tiles = div_rem(search.len - 1, capacity.into()).0 + 1;
        // From both ends in turn, so that sorted keys give their best bound at once.
        let tile_items = |turn: u64| {
            let is_forward = turn.is_multiple_of(2) != search.ends_better;
            let tile = if is_forward { turn / 2 } else { tiles - 1 - turn / 2 };
            let passed = tile * u64::from(capacity);
            (search.first + passed, (search.len - passed).min(capacity.into()) as u32)
        };
        let (mut turn, mut pending, mut bound, mut count) = (0, u32::MAX, R::LAST, 0);
        pool.restart(block, 0);
        loop {
            keep_rolled();
            while turn < tiles && count < capacity {
                keep_rolled();
                let (kernel, search) = (opaque(*self), &opaque(*search));
                if turn + TILES_AHEAD < tiles {
                    kernel.prefetch(block, search, tile_items(turn + TILES_AHEAD));
                }
                pending = kernel.offer(block, pool, search, tile_items(turn), (pending, bound));
                count = pool.count(block);
                if count <= capacity {
                    (turn, pending) = (turn + 1, u32::MAX);
                }
            }
            count = count.min(capacity);
            let is_few = turn == tiles && count <= 2 * pool.k + LANES;
            if is_few || !pool.thin(block, &mut count, &mut bound) {
                pool.sort(block, count);
                if turn == tiles {
                    return count.min(pool.k);
                }
                probe("top-k pools sorted early", 1);
                (count, bound) = (pool.k, pool.rows.get(pool.k - 1));
            }
            pool.restart(block, count);
        }
    }

    #[inline(always)]
    fn prefetch(&self, block: &Block, search: &Search, (first, len): (u64, u32)) {
        if opaque(block.warp().index()) == 0
            && matches!(self.stage, TopStage::Short | TopStage::Parts)
        {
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
        let own = first_position::<N>(block);
        let (first, len) = (first + u64::from(own), len.saturating_sub(own));
        if len == 0 {
            return 0;
        }
        let within = |row: u32| u64::from((row * LANES).min(len - 1));
        let rows: [R; N] = match self.stage {
            TopStage::Long | TopStage::List => {
                let rows = opaque(self.lists.rows.skip(search.candidate + first));
                unrolled(|row| rows.load(within(row)))
            }
            TopStage::Sample => {
                let places = unrolled(|row| sampled_index(first + within(row), self.lists.stride));
                let radixes = self.keys.radixes_at::<N>(search.start, &places);
                unrolled(|row| R::new(radixes[row as usize], places[row as usize]))
            }
            _ => {
                let radixes = self.keys.radixes::<N, LANES>(search.start + first, len);
                let mut least = radixes[0];
                each(&radixes, |_, radix| least = least.min(radix));
                if !R::new(least, first).precedes(bound) {
                    return 0;
                }
                unrolled(|row| R::new(radixes[row as usize], first + u64::from(row * LANES)))
            }
        };
        pool.offer(block, &rows, pending & ((1 << len.div_ceil(LANES).min(N as u32)) - 1), bound)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn write<const N: usize>(&self, block: &Block, pool: &Pool<R, N>, search: &Search, found: u32) {
        let row = |rank| if rank < found { pool.rows.get(rank) } else { R::LAST };
        let mut rank = opaque(block.thread());
        match self.stage {
            TopStage::Sample if rank == 0 => {
                self.lists.bounds.store(search.segment, row(pool.k - 1));
                self.lists.counts.store(search.segment, 0);
            }
            TopStage::Sample => {}
            TopStage::Parts => {
                while rank < pool.k {
                    keep_rolled();
                    self.lists.rows.store(search.candidate + u64::from(rank), row(rank));
                    rank += block.threads();
                }
            }
            _ => {
                let first = search.segment * self.k.capacity();
                let span = Span { source: search.start, first, len: found };
                self.results.write_all(block, &self.keys, span, |rank, _| {
                    let (radix, index) = pool.rows.get(rank).parts(self.keys.mask);
                    Placed { radix, source: index, index, rank }
                });
            }
        }
    }
}
