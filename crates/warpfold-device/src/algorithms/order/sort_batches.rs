//! The first stage of the segmented sort, which orders what fits in a tile.

use core::ops::Range;

use super::chores::{Seen, Turn, each_chore};
use super::cuts::{Border, CutPieces, LongPart};
use super::heads::{COUNTED, Heads, placed_by_counting};
use super::results::Span;
use super::{KeyRow, SortSegments};
use crate::algorithms::merge_tiles::{MergedItems, first_position, write_tile};
use crate::block::BlockMergeSort;
use crate::simt::{LANES, keep_rolled, opaque};
use crate::thread::{each, unrolled};
use crate::warp::{Comparator, WarpCopy, WarpReduce};
use crate::{Block, Global, Shared};

/// What a block sorts at once: whole pieces, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    first: u64,
    len: u32,
    /// The first, and the one after the last.
    pieces: (u64, u64),
    /// Whether it is a part of a long segment, and where it starts in that.
    is_part: bool,
    offset: u64,
}

impl<R: KeyRow> SortSegments<R> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn sort_batches<const N: usize>(&self, block: &Block) {
        let memory =
            (BlockMergeSort::<R, N>::new(block), block.shared(block.warps() * N as u32 + 1));
        let look = |kernel: &Self, turn: &mut Turn| kernel.look_for_batches(block, turn.task);
        each_chore(block, self, look, |kernel, batch| {
            let (sort, heads) = opaque(memory);
            kernel.sort_batch(block, &kernel.cuts().reread(), &batch, (&sort, heads));
        });
    }

    /// A task is at most two batches of short pieces, and a window's two parts.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn look_for_batches(&self, block: &Block, task: u64) -> Seen<Batch> {
        let pieces = &self.cuts().reread();
        // Unlike a long segment, a long gap goes unnoticed by the survey.
        let may_have_parts = !self.survey.firsts.is_null() || self.is_needed(pieces, 0);
        let has_window = may_have_parts && task * self.cuts().part_items < pieces.items;
        let work = match block.warp().lane() {
            lane @ 0..2 if task < self.batches => self.short_batch(pieces, task, lane == 0),
            lane @ 2..4 if has_window => self.part_batch(pieces, pieces.part(task, lane == 2)),
            _ => Batch { first: 0, len: 0, pieces: (0, 0), is_part: false, offset: 0 },
        };
        self.prefetch(block, &block.warp().shuffle(work, 0));
        Seen { work, exists: work.len > 0, is_past: task >= self.batches && !has_window }
    }

    /// The short pieces of a task make one batch, unless the last, which alone can, overflows a tile. That
    /// is then the second.
    #[inline(always)]
    fn short_batch(&self, pieces: &CutPieces, task: u64, is_first: bool) -> Batch {
        let (firsts, part_items) = (self.survey.firsts, self.cuts().part_items);
        let border = |batch: u64| match firsts.is_null() {
            true => pieces.border(pieces.count.min(batch * self.batch_pieces)),
            false => firsts.load(batch),
        };
        let [
            Border { piece: start, at: at_start, .. },
            Border { piece: end, at: at_end, before: at_last },
        ] = unrolled(|nth| border(task + u64::from(nth)));
        let last = end.saturating_sub(1);
        let overflows = at_end.saturating_sub(at_start) > part_items;
        let middle = if overflows { (last, at_last) } else { (end, at_end) };
        let (from, to) =
            if is_first { ((start, at_start), middle) } else { (middle, (end, at_end)) };
        let len = if from.0 < to.0 && to.1 - from.1 <= part_items { to.1 - from.1 } else { 0 };
        Batch { first: from.1, len: len as u32, pieces: (from.0, to.0), is_part: false, offset: 0 }
    }

    #[inline(always)]
    fn part_batch(&self, pieces: &CutPieces, part: LongPart) -> Batch {
        let Range { start: offset, end } = part.items(self.cuts().part_items);
        Batch {
            first: part.start + offset,
            len: (end - offset) as u32,
            pieces: (part.piece, part.piece + 1),
            is_part: !pieces.is_gap(part.piece),
            offset,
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
        let &Batch { first, len, is_part, .. } = batch;
        let (filled, span) = match self.listed.is_null() {
            true => (len, self.stage_keys(block, pieces, batch, (sort, heads))),
            false => (self.stage_list(block, batch, sort), 0),
        };
        if span == 0 {
            sort.sort_by(block, filled, Comparator::Strict, &R::precedes);
        } else {
            block.sync();
        }
        if is_part {
            return write_tile(block, sort, self.even.skip(first), len);
        }
        let (whole, rows) =
            (Span { source: first, first, len }, (sort.at(0), block.threads() * N as u32));
        self.results.write_all(block, &self.keys, whole, |position, is_new| {
            placed_by_counting(rows, position, span, is_new)
        });
    }

    /// Returns how many rows from its segment's start a row is to be counted among, or zero for a sort.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn stage_keys<const N: usize>(
        &self,
        block: &Block,
        pieces: &CutPieces,
        batch: &Batch,
        (sort, heads): (&BlockMergeSort<R, N>, Shared<u32>),
    ) -> u32 {
        let own = first_position::<N>(block);
        let (rows, left) = (sort.at(own), batch.len.saturating_sub(own));
        let radixes = self.keys.radixes::<N, LANES>(batch.first + u64::from(own), left);
        if batch.is_part {
            let index = opaque(batch.offset + u64::from(own));
            each(&radixes, |row, radix| {
                rows.store(row * LANES, R::new(radix, index + u64::from(row * LANES)));
            });
            return 0;
        }
        let longest = mark_heads::<N>(block, pieces, batch, heads);
        let (warp, heads) = (block.warp(), Heads(heads));
        let first_word = opaque(warp.index()) * N as u32;
        heads.each::<N>(warp, first_word, heads.last_before(warp, first_word), |row, head| {
            let made = R::in_tile(head, radixes[row as usize], own + row * LANES - head);
            rows.store(row * LANES, if row * LANES < left { made } else { R::LAST });
        });
        // Counting pays for four times the length if a thread has at most two items.
        let most = if batch.len <= 2 * block.threads() { 4 * COUNTED } else { COUNTED };
        if longest <= most { longest.next_multiple_of(4) } else { 0 }
    }

    /// Rows that come last fill the part up. Returns how many are to be sorted: the real ones, and the rest
    /// of their last thread's, which a sort would overwrite.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn stage_list<const N: usize>(
        &self,
        block: &Block,
        batch: &Batch,
        sort: &BlockMergeSort<R, N>,
    ) -> u32 {
        let listed = self.listed.load(batch.pieces.0).saturating_sub(batch.offset);
        let len = listed.min(batch.len.into()) as u32;
        let items = MergedItems { left: batch.first, right: batch.first, middle: len, len };
        items.fetch(block, sort, (self.odd, self.odd));
        Shared::finish_copies();
        let own = first_position::<N>(block);
        unrolled::<(), N>(|row| {
            if own + row * LANES >= len {
                sort.set(own + row * LANES, R::LAST);
            }
        });
        len.next_multiple_of(N as u32)
    }

    #[inline(always)]
    fn prefetch(&self, block: &Block, &Batch { first, len, pieces: (start, end), .. }: &Batch) {
        let segments = self.cuts().segments;
        let prefetch = |array: Global<u8>, bytes: u32, first: u64, len: u32| {
            WarpCopy::prefetch(block.warp(), array.skip(first * u64::from(bytes)), len * bytes);
        };
        prefetch(self.keys.array, self.keys.bytes, first, len);
        self.results.values.prefetch(block.warp(), first, len);
        if !segments.offsets.is_none() && segments.begins.is_none() {
            // The first and the last piece are gaps, which have no offset of their own.
            let count = (end - start).saturating_sub(1).min(len.into()) as u32;
            prefetch(segments.offsets.address, 4 << u32::from(segments.offsets.wide), start, count);
        }
    }
}

/// Sets the [`Heads`], which have a word more than their bits, and returns the greatest length.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn mark_heads<const N: usize>(
    block: &Block,
    pieces: &CutPieces,
    batch: &Batch,
    heads: Shared<u32>,
) -> u32 {
    let (thread, words, mut longest) = (opaque(block.thread()), block.warps() * N as u32, 1);
    if thread <= words {
        heads.store(thread, 0);
    }
    block.sync();
    let position =
        |piece| pieces.start(piece).saturating_sub(batch.first).min(batch.len.into()) as u32;
    let mut piece = batch.pieces.0 + u64::from(thread);
    while piece < batch.pieces.1 {
        keep_rolled();
        let (items, is_gap) = (position(piece)..position(piece + 1), pieces.is_gap(piece));
        longest = if is_gap { longest } else { longest.max(items.end - items.start) };
        Heads(heads).mark(items, is_gap);
        piece += u64::from(block.threads());
    }
    let longest = WarpReduce::reduce(block.warp(), longest, u32::max);
    if block.warp().lane() == 0 {
        heads.fetch_max(words, longest);
    }
    block.sync();
    heads.load(words)
}
