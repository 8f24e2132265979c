//! The passes of the segmented sort, which merge the runs of long segments.

use super::chores::Chores;
use super::cuts::{CutPieces, LongPart};
use super::results::Placed;
use super::{KeyRow, SortSegments, SortStage};
use crate::algorithms::merge_tiles::{MergeShare, write_tile};
use crate::block::BlockMergeSort;
use crate::grid::tasks;
use crate::simt::{LANES, fence, keep_rolled, opaque, pause};
use crate::thread::div_rem;
use crate::warp::Comparator;
use crate::{Block, Global, Shared};

/// The most windows in a task. A lane looks at each of their parts.
const TASK_WINDOWS: u64 = LANES as u64 / 2;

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
        let memory = (BlockMergeSort::<R, N>::new(block), block.shared(3));
        let (mut pass, mut chores) = (self.pass, Chores::new(block));
        while opaque(*self).merge_next(block, opaque(memory), &mut pass, &mut chores) {
            keep_rolled();
        }
    }

    /// A task is every so many windows in one pass.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn merge_next<const N: usize>(
        &self,
        block: &Block,
        (sort, notes): (BlockMergeSort<R, N>, Shared<u64>),
        pass: &mut u32,
        chores: &mut Chores,
    ) -> bool {
        let (pieces, is_rest) = (&self.cuts().reread(), self.stage == SortStage::MergeRest);
        let windows = pieces.windows();
        let tasks = windows.min(block.count().into()).max(windows.div_ceil(TASK_WINDOWS));
        if is_rest && chores.is_new_task() && self.is_needed(pieces, *pass) {
            (*pass, chores.task) = self.take_task(block, pieces, tasks, notes.skip(2));
        }
        if chores.task >= tasks || !self.is_needed(pieces, *pass) {
            return false;
        }
        let lane = u64::from(block.warp().lane());
        let slot = 2 * (chores.task + lane / 2 * tasks) + lane % 2;
        let (part, share) = self.share(pieces, slot.min(2 * windows - 1), *pass);
        let exists = part.exists && slot < 2 * windows;
        if let ((part, share, slot), true) = chores.take(block, (part, share, slot), exists) {
            self.merge_part(block, (&part, &share), (slot, *pass), &sort, notes);
        }
        if is_rest && chores.is_new_task() {
            self.end_task(block);
        }
        true
    }

    /// The next task and its pass, once those of earlier passes have ended. They were all taken by blocks
    /// that are running, so this cannot hang.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn take_task(
        &self,
        block: &Block,
        pieces: &CutPieces,
        tasks: u64,
        note: Shared<u64>,
    ) -> (u32, u64) {
        if opaque(block.thread()) == 0 {
            let (later, task) = div_rem(self.progress.fetch_add(0, 1), tasks);
            let pass = self.pass + later.min(u64::BITS.into()) as u32;
            while self.is_needed(pieces, pass) && self.progress.load_relaxed(1) < later * tasks {
                pause();
            }
            fence();
            note.store(0, task << 8 | u64::from(pass));
        }
        block.sync();
        let note = note.load(0);
        (note as u32 & 0xff, note >> 8)
    }

    #[inline(always)]
    fn end_task(&self, block: &Block) {
        block.sync();
        if opaque(block.thread()) == 0 {
            fence();
            self.progress.fetch_add(1, 1);
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn merge_part<const N: usize>(
        &self,
        block: &Block,
        (part, share): (&LongPart, &MergeShare),
        (slot, pass): (u64, u32),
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
        let (first, start) = opaque((part.start + part.offset, part.start));
        let goes_on = opaque(self.cuts().part_items << (pass + 1) < part.len);
        sort.merge(block, (items.middle, items.len), Comparator::Strict, &R::precedes);
        if goes_on {
            write_tile(block, sort, self.input_of(pass + 1).skip(first), items.len);
        } else {
            self.results.write_all(block, &self.keys, (first, items.len), |rank| {
                let (radix, index) = sort.get(rank).parts(self.keys.mask);
                Placed { radix, source: start + index, index, rank }
            });
        }
        block.sync();
    }
}
