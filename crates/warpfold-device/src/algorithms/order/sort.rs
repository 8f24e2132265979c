//! A merge sort of every segment.
//!
//! Short segments are sorted many to a tile, and are then done. A long one is sorted a part at a
//! time, and its runs are merged in as many passes as it needs.

use core::ops::Range;

use super::cuts::{CutPieces, LongPart};
use super::results::Placed;
use super::rows::with_items;
use super::{Cuts, KeyRow, OrderResults, OrderedKeys};
use crate::algorithms::merge_sort::{MergeShare, MergeStage, stage_tile, tile_split};
use crate::block::BlockMergeSort;
use crate::grid::tasks;
use crate::simt::{LANES, keep_rolled, opaque, rolled};
use crate::thread::{each, unrolled};
use crate::warp::{Comparator, WarpCopy, WarpReduce};
use crate::{Block, Global, Kernel, Shared};

/// One stage of the sort. Any grid will do whose blocks hold `cuts.part_items` rows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortSegments<R: KeyRow> {
    pub stage: MergeStage,
    pub cuts: Cuts,
    pub keys: OrderedKeys<R::Radix>,
    pub results: OrderResults,
    /// The batches of short pieces: the first piece of each, or null if each has `batch_pieces`.
    pub firsts: Global<u64>,
    pub batches: u64,
    pub batch_pieces: u64,
    /// Runs that are sorted have `1 << pass` parts.
    pub pass: u32,
    /// Only so many of a long segment's items need come out in order.
    pub wanted: u64,
    pub from: Global<R>,
    pub to: Global<R>,
    /// For both parts of each window, where its left run begins and ends.
    pub splits: Global<u64>,
}

/// What a block sorts at once: whole pieces, or a part of one.
struct Batch {
    first: u64,
    len: u32,
    pieces: Range<u64>,
    /// For a part of a long segment, where it starts in that.
    offset: Option<u64>,
}

impl<R: KeyRow> Kernel for SortSegments<R> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        if self.stage == MergeStage::Split { 0 } else { with_items!(R, self.tile_bytes(threads)) }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if self.cuts.are_wrong() {
            return;
        }
        let pieces = self.cuts.read();
        match self.stage {
            MergeStage::Sort => with_items!(R, self.sort_batches(block, &pieces)),
            _ if pieces.longest() <= self.run_items() => {}
            MergeStage::Split => self.find_splits(block, &pieces),
            MergeStage::Merge => with_items!(R, self.merge_parts(block, &pieces)),
        }
    }
}

impl<R: KeyRow> SortSegments<R> {
    fn tile_bytes<const N: usize>(&self, threads: u32) -> u32 {
        BlockMergeSort::<R, N>::shared_bytes(threads)
            + Shared::<u32>::bytes(threads / LANES * N as u32)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn sort_batches<const N: usize>(&self, block: &Block, pieces: &CutPieces) {
        let (sort, heads) =
            (BlockMergeSort::<R, N>::new(block), block.shared(block.warps() * N as u32));
        let windows = pieces.windows();
        for task in tasks::of_block(block, self.batches.max(windows)) {
            let short = if task < self.batches { self.short_pieces(pieces, task) } else { 0..0 };
            let mut next = short.start;
            // At most two batches of short pieces, and then the window's two parts.
            let mut parts = if task < windows { 2 } else { 0 };
            while next < short.end || parts > 0 {
                keep_rolled();
                let batch = if next < short.end {
                    self.next_batch(pieces, &mut next, short.end)
                } else {
                    parts -= 1;
                    pieces.part(task, parts == 0).map(|part| self.part_batch(pieces, part))
                };
                if let Some(batch) = batch {
                    self.sort_batch(block, pieces, &batch, (&sort, heads));
                    block.sync();
                }
            }
        }
    }

    #[inline(always)]
    fn short_pieces(&self, pieces: &CutPieces, batch: u64) -> Range<u64> {
        if self.firsts.is_null() {
            return batch * self.batch_pieces..pieces.count.min((batch + 1) * self.batch_pieces);
        }
        self.firsts.load(batch)..self.firsts.load(batch + 1)
    }

    /// Takes the pieces from `next` to `end`, or all but the last, which alone can overflow a tile.
    #[inline(always)]
    fn next_batch(&self, pieces: &CutPieces, next: &mut u64, end: u64) -> Option<Batch> {
        let (first, mut taken) = (pieces.start(*next), *next..end);
        let mut len = pieces.start(end) - first;
        if len > self.cuts.part_items && end - *next > 1 {
            (taken.end, len) = (end - 1, pieces.start(end - 1) - first);
        }
        *next = taken.end;
        let batch = Batch { first, len: len as u32, pieces: taken, offset: None };
        (len > 0 && len <= self.cuts.part_items).then_some(batch)
    }

    #[inline(always)]
    fn part_batch(&self, pieces: &CutPieces, part: LongPart) -> Batch {
        Batch {
            first: part.start + part.offset,
            len: (part.len - part.offset).min(self.cuts.part_items) as u32,
            pieces: part.piece..part.piece + 1,
            offset: (!pieces.is_gap(part.piece)).then_some(part.offset),
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn sort_batch<const N: usize>(
        &self,
        block: &Block,
        pieces: &CutPieces,
        batch: &Batch,
        (sort, heads): (&BlockMergeSort<R, N>, Shared<u32>),
    ) {
        let (warp, &Batch { first, len, offset, .. }) = (block.warp(), batch);
        let own = warp.index() * LANES * N as u32 + warp.lane();
        let radixes =
            self.keys.radixes::<N, LANES>(first + u64::from(own), len.saturating_sub(own));
        if let Some(offset) = offset {
            each(&radixes, |row, radix| {
                let position = own + row * LANES;
                sort.set(position, R::new(radix, offset + u64::from(position)));
            });
        } else {
            self.prefetch_values(block, batch);
            mark_heads::<N>(block, pieces, batch, heads);
            each(&own_heads::<N>(block, heads), |row, head| {
                let position = own + row * LANES;
                sort.set(position, R::in_tile(head, radixes[row as usize], position - head));
            });
        }
        sort.sort_by(block, len, Comparator::Strict, &R::precedes);
        if offset.is_some() {
            return self.write_rows(block, sort, first, len);
        }
        self.results.write_all(block, &self.keys, (first, len), |rank| {
            let (head, radix, index) = sort.get(rank).tile_parts();
            Placed { radix, source: first + u64::from(head + index), index: index.into() }
        });
    }

    #[inline(always)]
    fn prefetch_values(&self, block: &Block, batch: &Batch) {
        let values = self.results.values;
        let bytes = values.pieces * values.piece_bytes;
        if opaque(block.warp().index()) == 0 && bytes <= 32 {
            let from = values.from.skip(batch.first * u64::from(bytes));
            WarpCopy::prefetch(block.warp(), from, batch.len * bytes);
        }
    }

    #[inline(always)]
    fn write_rows<const N: usize>(
        &self,
        block: &Block,
        sort: &BlockMergeSort<R, N>,
        first: u64,
        len: u32,
    ) {
        let (to, thread) = (self.to.skip(first), opaque(block.thread()));
        unrolled::<(), N>(|row| {
            let rank = row * block.threads() + thread;
            if rank < len {
                to.store(rank.into(), sort.get(rank));
            }
        });
    }

    #[inline(always)]
    fn run_items(&self) -> u64 {
        self.cuts.part_items << self.pass
    }

    /// What this pass merges into a window's part, if it needs that.
    #[inline(always)]
    fn share(
        &self,
        pieces: &CutPieces,
        window: u64,
        is_first: bool,
    ) -> Option<(LongPart, MergeShare)> {
        let part = pieces.segment_part(window, is_first).filter(|it| it.len > self.run_items())?;
        let tile = (part.number, self.cuts.part_items);
        let mut share = MergeShare::of_pass(part.start, part.len, tile, self.pass);
        share.lens = (share.lens.0.min(self.wanted), share.lens.1.min(self.wanted));
        share.ranks.1 = share.ranks.1.min(self.wanted);
        (share.ranks.0 < share.ranks.1).then_some((part, share))
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn find_splits(&self, block: &Block, pieces: &CutPieces) {
        for task in tasks::of_thread(block, 4 * pieces.windows()) {
            if let Some((_, share)) = self.share(pieces, task / 4, task & 2 != 0) {
                let rank = if task & 1 == 0 { share.ranks.0 } else { share.ranks.1 };
                let row = |index| self.from.load(index);
                self.splits.store(task, tile_split(&share, rank, (row, row), R::precedes));
            }
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn merge_parts<const N: usize>(&self, block: &Block, pieces: &CutPieces) {
        let sort = BlockMergeSort::<R, N>::new(block);
        for window in tasks::of_block(block, pieces.windows()) {
            rolled(2, |slot| {
                let Some((part, share)) = self.share(pieces, window, slot == 1) else { return };
                let splits = self.splits.skip(4 * window + u64::from(2 * slot));
                let row = |_, index| self.from.load(index);
                let (middle, len) =
                    stage_tile(block, &sort, &share, (splits.load(0), splits.load(1)), row);
                sort.merge(block, (middle, len), Comparator::Strict, &R::precedes);
                let first = part.start + part.offset;
                if 2 * self.run_items() < part.len {
                    self.write_rows(block, &sort, first, len);
                } else {
                    self.results.write_all(block, &self.keys, (first, len), |rank| {
                        let (radix, index) = sort.get(rank).parts(self.keys.mask);
                        Placed { radix, source: part.start + index, index }
                    });
                }
                block.sync();
            });
        }
    }
}

/// Sets a bit for each position at which a segment starts. Every item of a gap is a segment.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn mark_heads<const N: usize>(
    block: &Block,
    pieces: &CutPieces,
    batch: &Batch,
    heads: Shared<u32>,
) {
    if block.thread() < block.warps() * N as u32 {
        heads.store(block.thread(), 0);
    }
    block.sync();
    let position =
        |piece| pieces.start(piece).saturating_sub(batch.first).min(batch.len.into()) as u32;
    let mut piece = batch.pieces.start + u64::from(block.thread());
    while piece < batch.pieces.end {
        keep_rolled();
        let mut head = position(piece);
        let end = if pieces.is_gap(piece) { position(piece + 1) } else { batch.len.min(head + 1) };
        while head < end {
            keep_rolled();
            let count = (end - head).min(LANES - head % LANES);
            heads.fetch_or(head / LANES, u32::MAX >> (LANES - count) << (head % LANES));
            head += count;
        }
        piece += u64::from(block.threads());
    }
    block.sync();
}

/// The last head at or before each of this lane's positions.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn own_heads<const N: usize>(block: &Block, heads: Shared<u32>) -> [u32; N] {
    let (warp, first_word) = (block.warp(), opaque(block.warp().index()) * N as u32);
    let last_of = |word: u32, bits: u32, earlier: u32| {
        if bits == 0 { earlier } else { word * LANES + (bits | 1).ilog2() }
    };
    let (mut word, mut last) = (warp.lane(), 0);
    while word < first_word {
        keep_rolled();
        (last, word) = (last_of(word, heads.load(word), last), word + LANES);
    }
    let mut last = WarpReduce::reduce(warp, last, u32::max);
    let up_to_lane = u32::MAX >> (LANES - 1 - warp.lane());
    unrolled(|row| {
        let word = first_word + row;
        let head = last_of(word, heads.load(word) & up_to_lane, last);
        last = warp.shuffle(head, LANES - 1);
        head
    })
}
