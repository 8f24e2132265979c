//! Lists of the rows that may be among the first `k` of a long segment, for a large `k`.
//!
//! A sample gives each segment a *bound*, and the rows up to that are listed. Should they be too few
//! or too many, one block finds a bound that suits by halves, and lists them again.

use core::ops::Range;

use super::chores::{Seen, Turn, chore_bytes, each_chore};
use super::cuts::CutPieces;
use super::rows::with_items;
use super::{Cuts, KeyRow, OrderedKeys};
use crate::algorithms::merge_tiles::first_position;
use crate::grid::Length;
use crate::simt::{LANES, keep_rolled, limit_registers, opaque, probe};
use crate::thread::each;
use crate::warp::WarpScan;
use crate::{Block, Global, Kernel};

/// A list for each segment.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RowLists<R> {
    pub rows: Global<R>,
    /// The rows that each has room for: at least `k`, and `rank` times `stride`.
    pub room: u64,
    pub counts: Global<u64>,
    pub bounds: Global<R>,
    /// The sample has one of every `stride` keys, and the bound is the last of its first `rank` rows.
    pub stride: u32,
    pub rank: u32,
}

/// Which key of a segment is number `nth` of its sample. No period in the keys meets the same place.
#[inline(always)]
pub fn sampled_index(nth: u64, stride: u32) -> u64 {
    let mixed = (nth as u32).wrapping_mul(0x9e37_79b1);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
    nth * u64::from(stride) + ((u64::from(mixed) * u64::from(stride)) >> 32)
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListStage {
    /// Adds to the lists, whose counts start as zeros.
    Fill,
    /// Makes anew each list that lacks one of the first `k` rows.
    Mend,
}

/// Any grid will do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListRows<R: KeyRow> {
    pub stage: ListStage,
    pub cuts: Cuts,
    pub keys: OrderedKeys<R::Radix>,
    pub k: Length,
    pub lists: RowLists<R>,
}

/// The items from `first` to `end` of the segment that starts at `start`.
#[derive(Clone, Copy)]
struct Stretch {
    segment: u64,
    start: u64,
    first: u64,
    end: u64,
}

impl<R: KeyRow> Kernel for ListRows<R> {
    fn shared_bytes(&self, _: u32) -> u32 {
        chore_bytes::<Stretch>()
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        limit_registers::<56>();
        if !self.cuts.check() {
            return;
        }
        let look = |kernel: &Self, turn: &mut Turn| kernel.look(block, turn.task);
        each_chore(block, self, look, |kernel, stretch| match kernel.stage {
            ListStage::Mend => kernel.mend(block, &stretch),
            ListStage::Fill => {
                let bound = kernel.lists.bounds.load(stretch.segment);
                with_items!(R, kernel.add(block, &stretch, bound));
            }
        });
    }
}

impl<R: KeyRow> ListRows<R> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn look(&self, block: &Block, task: u64) -> Seen<Stretch> {
        let pieces = self.cuts.reread();
        let windows = if self.stage == ListStage::Mend { 0 } else { pieces.windows() };
        let work = match block.warp().lane() {
            0 if task < pieces.segments() => self.whole(&pieces, task),
            lane @ 1..3 if task < windows => self.part(&pieces, task, lane == 1),
            _ => Stretch { segment: 0, start: 0, first: 0, end: 0 },
        };
        Seen {
            work,
            exists: work.first < work.end,
            is_past: task >= windows.max(pieces.segments()),
        }
    }

    /// Empty if it is left to its parts.
    #[inline(always)]
    fn whole(&self, pieces: &CutPieces, segment: u64) -> Stretch {
        let Range { start, end } = pieces.segment(segment);
        let is_whole = self.stage == ListStage::Mend || end - start <= self.cuts.part_items;
        Stretch { segment, start, first: 0, end: if is_whole { end - start } else { 0 } }
    }

    #[inline(always)]
    fn part(&self, pieces: &CutPieces, window: u64, is_first: bool) -> Stretch {
        let part = pieces.segment_part(window, is_first);
        let Range { start: first, end } = part.items(self.cuts.part_items);
        Stretch { segment: pieces.segment_number(part.piece), start: part.start, first, end }
    }

    /// Counts the rows up to `bound`, and lists those for which there is room.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn add<const N: usize>(&self, block: &Block, stretch: &Stretch, bound: R) {
        let (warp, RowLists { rows, room, counts, .. }) = (block.warp(), self.lists);
        let mut own = stretch.first + u64::from(first_position::<N>(block));
        while own - u64::from(warp.lane()) < stretch.end {
            keep_rolled();
            let len = stretch.end.saturating_sub(own).min(u32::MAX.into()) as u32;
            let radixes = self.keys.radixes::<N, LANES>(stretch.start + own, len);
            let row = |step: u32| R::new(radixes[step as usize], own + u64::from(step * LANES));
            let mut least = radixes[0];
            each(&radixes, |_, radix| least = least.min(radix));
            if warp.ballot(!bound.precedes(R::new(least, own))) != 0 {
                let mut taken = 0_u32;
                each(&radixes, |step, _| taken |= u32::from(!bound.precedes(row(step))) << step);
                let taken = opaque(taken & ((1 << len.div_ceil(LANES).min(N as u32)) - 1));
                let end = WarpScan::inclusive(warp, taken.count_ones(), |left, right| left + right);
                let adds = warp.lane() == LANES - 1 && end > 0;
                let first = if adds { counts.fetch_add(stretch.segment, end.into()) } else { 0 };
                let end = warp.shuffle(first, LANES - 1) + u64::from(end);
                let mut next =
                    rows.skip(stretch.segment * room + end - u64::from(taken.count_ones()));
                let taken = opaque(if end <= room { taken } else { 0 });
                each(&radixes, |step, _| {
                    if taken >> step & 1 != 0 {
                        next.store(0, row(step));
                        next = next.skip(1);
                    }
                });
            }
            own += u64::from(block.threads() * N as u32);
        }
    }

    /// Clears each bit of the bound that leaves `k` rows. No two rows are equal, so in the end that
    /// would leave no more.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn mend(&self, block: &Block, stretch: &Stretch) {
        let (count, k) = (self.lists.counts.skip(stretch.segment), self.k.get().min(stretch.end));
        let (mut listed, mut bound, mut bit) =
            (count.load_relaxed(0), R::LAST, 8 * size_of::<R>() as u32);
        while (listed < k || listed > self.lists.room) && bit > 0 {
            keep_rolled();
            probe("top-k lists mended", 1);
            bit -= 1;
            block.sync();
            if opaque(block.thread()) == 0 {
                count.store_relaxed(0, 0);
            }
            block.sync();
            self.add::<4>(block, stretch, bound.without(bit));
            block.sync();
            listed = count.load_relaxed(0);
            bound = if listed >= k { bound.without(bit) } else { bound };
        }
    }
}
