//! The passes of the segmented sort, which merge the runs of long segments.

use super::chores::{Seen, Turn, each_chore};
use super::cuts::{CutPieces, LongPart};
use super::results::{Placed, Span};
use super::{KeyRow, SortSegments, SortStage};
use crate::algorithms::merge_tiles::{MergeShare, write_tile};
use crate::block::BlockMergeSort;
use crate::grid::tasks;
use crate::simt::{LANES, fence, opaque, pause};
use crate::thread::div_rem;
use crate::warp::Comparator;
use crate::{Block, Global, Shared};

/// The most windows in a task. A lane looks at each of their parts.
const TASK_WINDOWS: u64 = LANES as u64 / 2;

/// What a block merges at once.
#[derive(Clone, Copy)]
pub(super) struct Merge {
    share: MergeShare,
    slot: u64,
    pass: u32,
    /// Where the segment starts, and the part.
    start: u64,
    first: u64,
    /// Whether the segment needs no further pass.
    is_last: bool,
}

impl<R: KeyRow> SortSegments<R> {
    #[inline(always)]
    pub(super) fn is_needed(&self, pieces: &CutPieces, pass: u32) -> bool {
        pieces.longest().saturating_sub(1) >> pass.min(u64::BITS - 1) >= self.cuts().part_items
    }

    #[inline(always)]
    fn input_of(&self, pass: u32) -> Global<R> {
        // Hidden, or the array would be picked by its address, and all parameters put on the stack.
        if pass.is_multiple_of(2) { opaque(self.even) } else { self.odd }
    }

    /// What a pass merges into a part, which exists only if it needs that. Each window has two slots.
    #[inline(always)]
    fn share(&self, pieces: &CutPieces, slot: u64, pass: u32) -> (LongPart, MergeShare) {
        let (part_items, is_first) = (self.cuts().part_items, !slot.is_multiple_of(2));
        let part = pieces.segment_part(slot / 2, is_first);
        let tile = (if part.exists { part.number } else { 0 }, part_items);
        let mut share = MergeShare::of_pass(part.start, part.len, tile, pass);
        share.lens = (share.lens.0.min(self.wanted), share.lens.1.min(self.wanted));
        share.ranks.1 = share.ranks.1.min(self.wanted);
        let is_merged = part.len > part_items << pass && share.ranks.0 < share.ranks.1;
        (LongPart { exists: part.exists && is_merged, ..part }, share)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn find_splits(&self, block: &Block) {
        let (pieces, from) = (&self.cuts().reread(), self.input_of(self.pass));
        let left_first = |left, right| !from.load(right).precedes(from.load(left));
        for task in tasks::of_thread(block, 4 * pieces.windows()) {
            let (part, share) = self.share(pieces, task / 2, self.pass);
            if part.exists {
                let rank = if task.is_multiple_of(2) { share.ranks.0 } else { share.ranks.1 };
                self.splits.store(task, share.split(rank, self.cuts().part_items, left_first));
            }
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn merge_passes<const N: usize>(&self, block: &Block) {
        let (memory, mut pass) = ((BlockMergeSort::<R, N>::new(block), block.shared(2)), None);
        let look = |kernel: &Self, turn: &mut Turn| kernel.look_for_merges(block, turn, &mut pass);
        each_chore(block, self, look, |kernel, merge| {
            let (sort, notes) = opaque(memory);
            kernel.merge_part(block, &merge, &sort, notes);
        });
    }

    /// A task is every so many windows in one pass. `taken` is the pass of the task that was taken last.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn look_for_merges(
        &self,
        block: &Block,
        turn: &mut Turn,
        taken: &mut Option<u32>,
    ) -> Seen<Merge> {
        let (pieces, lane) = (&self.cuts().reread(), u64::from(block.warp().lane()));
        let windows = pieces.windows();
        let tasks = windows.min(block.count().into()).max(windows.div_ceil(TASK_WINDOWS));
        if self.stage == SortStage::MergeRest && turn.is_new() && self.is_needed(pieces, self.pass)
        {
            let own =
                if lane == 0 { self.take_task(pieces, tasks, taken.is_some()) } else { (0, 0) };
            let (pass, task) = block.warp().shuffle(own, 0);
            (*taken, turn.task) = (Some(pass), task);
        }
        let pass = taken.unwrap_or(self.pass);
        let is_past = turn.task >= tasks || !self.is_needed(pieces, pass);
        let slot = 2 * (turn.task + lane / 2 * tasks) + lane % 2;
        let nothing = MergeShare { starts: (0, 0), lens: (0, 0), ranks: (0, 0) };
        let mut work = Merge { share: nothing, slot, pass, start: 0, first: 0, is_last: false };
        if is_past || slot >= 2 * windows {
            return Seen { work, exists: false, is_past };
        }
        let (part, share) = self.share(pieces, slot, pass);
        (work.share, work.start) = (share, part.start);
        work.first = part.start.wrapping_add(part.offset);
        work.is_last = self.cuts().part_items << (pass + 1) >= part.len;
        Seen { work, exists: part.exists, is_past }
    }

    /// The next task and its pass, once those of earlier passes have ended. They were all taken by blocks
    /// that are running, so this cannot hang. A barrier comes between this and the block's accesses.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn take_task(&self, pieces: &CutPieces, tasks: u64, has_ended_one: bool) -> (u32, u64) {
        if has_ended_one {
            fence();
            self.progress.fetch_add(1, 1);
        }
        let (later, task) = div_rem(self.progress.fetch_add(0, 1), tasks);
        let pass = self.pass + later.min(u64::BITS.into()) as u32;
        while self.is_needed(pieces, pass) && self.progress.load_relaxed(1) < later * tasks {
            pause();
        }
        fence();
        (pass, task)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn merge_part<const N: usize>(
        &self,
        block: &Block,
        &Merge { share, slot, pass, start, first, is_last }: &Merge,
        sort: &BlockMergeSort<R, N>,
        notes: Shared<u64>,
    ) {
        let from = self.input_of(pass);
        let items = share.items(if self.splits.is_null() {
            share.splits_by_block(block, notes, |i, j| !from.load(j).precedes(from.load(i)))
        } else {
            (self.splits.load(2 * slot), self.splits.load(2 * slot + 1))
        });
        items.fetch(block, sort, (from, from));
        Shared::finish_copies();
        sort.merge(block, (items.middle, items.len), Comparator::Strict, &R::precedes);
        if !is_last {
            return write_tile(block, sort, self.input_of(pass + 1).skip(first), items.len);
        }
        let span = Span { source: start, first, len: items.len };
        self.results.write_all(block, &self.keys, span, |rank, _| {
            let (radix, index) = sort.get(rank).parts(self.keys.mask);
            Placed { radix, source: index, index, rank }
        });
    }
}
