//! The first stage of the segmented sort, which orders what fits in a tile.

use core::ops::Range;

use super::chores::{Seen, Turn, each_chore};
use super::cuts::{Border, CutPieces, LongPart};
use super::heads::{COUNTED, Heads, placed_by_counting};
use super::results::Span;
use super::sort_digits::Fields;
use super::spread::{buckets_of, find_buckets};
use super::{KeyRow, SortSegments};
use crate::algorithms::merge_tiles::{MergedItems, first_position, write_tile};
use crate::block::{BlockMergeSort, BlockRadixSort};
use crate::simt::{LANES, keep_rolled, opaque};
use crate::thread::{div_rem, each, unrolled};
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
        let (sort, heads) =
            (BlockMergeSort::<R, N>::new(block), block.shared(block.warps() * N as u32 + 2));
        let memory = (sort, heads, block.shared(self.rank_bytes::<N>(block.threads())));
        let look = |kernel: &Self, turn: &mut Turn| kernel.look_for_batches(block, turn.task);
        each_chore(block, self, look, |kernel, batch| {
            let (sort, heads, ranks) = opaque(memory);
            kernel.sort_batch(block, &kernel.cuts().reread(), &batch, (&sort, heads), ranks);
        });
    }

    /// A task is at most two batches of short pieces, and a window's two parts.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn look_for_batches(&self, block: &Block, task: u64) -> Seen<Batch> {
        let pieces = &self.cuts().reread();
        // Unlike a long segment, a long gap goes unnoticed by the survey.
        let may_have_parts = !self.survey.firsts.is_null() || self.is_needed(pieces, 0);
        let has_window = may_have_parts && task * self.cuts().part_items < pieces.items;
        let batch = task.wrapping_sub(self.first_batch);
        let work = match block.warp().lane() {
            lane @ 0..2 if batch < self.batches => self.short_batch(pieces, batch, lane == 0),
            lane @ 2..4 if has_window => self.part_batch(pieces, pieces.part(task, lane == 2)),
            _ => Batch { first: 0, len: 0, pieces: (0, 0), is_part: false, offset: 0 },
        };
        self.prefetch(block, &block.warp().shuffle(work, 0));
        let is_past = task >= self.first_batch + self.batches && !has_window;
        Seen { work, exists: work.len > 0, is_past }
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
        ranks: Shared<u8>,
    ) {
        let &Batch { first, len, is_part, .. } = batch;
        let (filled, Lengths { longest, shortest }) = match self.listed.is_null() {
            true => (len, self.stage_keys(block, pieces, batch, (sort, heads))),
            false => (self.stage_list(block, batch, sort), Lengths::PART),
        };
        // Counting pays for four times the length if a thread has at most two items.
        let most = if len <= 2 * block.threads() { 4 * COUNTED } else { COUNTED };
        let span = if longest <= most { longest.next_multiple_of(4) } else { 0 };
        let fields = Fields::new(self.keys.compared_bits(), (!is_part).then_some((len, shortest)));
        if span > 0 {
            block.sync();
        } else if size_of::<R>() == 8 && self.most_digits > 0 && fields.digits() <= self.most_digits
        {
            fields
                .sort(block, &BlockRadixSort::<R, N>::over(&block.within(ranks), sort.at(0), len));
        } else {
            sort.sort_by(block, filled, Comparator::Strict, &R::precedes);
        }
        if is_part {
            if !self.buckets.is_null() {
                let window = div_rem(first, self.cuts().part_items).0;
                let table = buckets_of(self.buckets, window, batch.offset == 0);
                find_buckets(block, &self.keys, (sort.at(0), len), table);
            }
            return write_tile(block, sort, self.even.skip(first), len);
        }
        let (whole, rows) =
            (Span { source: first, first, len }, (sort.at(0), block.threads() * N as u32));
        self.results.write_all(block, &self.keys, whole, |position, is_new| {
            placed_by_counting(rows, position, span, is_new)
        });
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn stage_keys<const N: usize>(
        &self,
        block: &Block,
        pieces: &CutPieces,
        batch: &Batch,
        (sort, heads): (&BlockMergeSort<R, N>, Shared<u32>),
    ) -> Lengths {
        let own = first_position::<N>(block);
        let (rows, left) = (sort.at(own), batch.len.saturating_sub(own));
        let radixes = self.keys.radixes::<N, LANES>(batch.first + u64::from(own), left);
        if batch.is_part {
            let index = opaque(batch.offset + u64::from(own));
            each(&radixes, |row, radix| {
                rows.store(row * LANES, R::new(radix, index + u64::from(row * LANES)));
            });
            return Lengths::PART;
        }
        let lengths = mark_heads::<N>(block, pieces, batch, heads);
        let (warp, heads) = (block.warp(), Heads(heads));
        let first_word = opaque(warp.index()) * N as u32;
        heads.each::<N>(warp, first_word, heads.last_before(warp, first_word), |row, head| {
            let made = R::in_tile(head, radixes[row as usize], own + row * LANES - head);
            rows.store(row * LANES, if row * LANES < left { made } else { R::LAST });
        });
        lengths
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

/// Of the segments in a batch that have items. Each item of a gap is a segment.
struct Lengths {
    longest: u32,
    shortest: u32,
}

impl Lengths {
    const PART: Self = Self { longest: u32::MAX, shortest: u32::MAX };
}

/// Sets the [`Heads`], which have two words more than their bits.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn mark_heads<const N: usize>(
    block: &Block,
    pieces: &CutPieces,
    batch: &Batch,
    heads: Shared<u32>,
) -> Lengths {
    let (thread, words) = (opaque(block.thread()), block.warps() * N as u32);
    let (mut longest, mut shortest) = (1, batch.len);
    if thread < words + 2 {
        heads.store(thread, 0);
    }
    block.sync();
    let position =
        |piece| pieces.start(piece).saturating_sub(batch.first).min(batch.len.into()) as u32;
    let mut piece = batch.pieces.0 + u64::from(thread);
    while piece < batch.pieces.1 {
        keep_rolled();
        let (items, is_gap) = (position(piece)..position(piece + 1), pieces.is_gap(piece));
        let len = if is_gap { (items.end - items.start).min(1) } else { items.end - items.start };
        (longest, shortest) =
            (longest.max(len), if len > 0 { shortest.min(len) } else { shortest });
        Heads(heads).mark(items, is_gap);
        piece += u64::from(block.threads());
    }
    let longest = WarpReduce::reduce(block.warp(), longest, u32::max);
    let shortest = WarpReduce::reduce(block.warp(), shortest, u32::min);
    if block.warp().lane() == 0 {
        heads.fetch_max(words, longest);
        heads.fetch_max(words + 1, !shortest);
    }
    block.sync();
    Lengths { longest: heads.load(words), shortest: !heads.load(words + 1) }
}
