//! The sort of segments that are all short, by warps that wait for no other.

use core::ops::Range;

use super::heads::{COUNTED, Heads, placed_by_counting};
use super::results::Span;
use super::{Cuts, KeyRow, OrderResults, OrderedKeys};
use crate::grid::tasks;
use crate::simt::{LANES, Warp, keep_rolled, opaque, probe};
use crate::warp::WarpReduce;
use crate::{Block, Kernel, Shared};

/// The rows that a lane holds.
const ROWS: usize = 8;

/// Does nothing if the survey found a piece of more than [`COUNTED`] items. Any grid will do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortByWarp<R: KeyRow> {
    pub cuts: Cuts,
    pub keys: OrderedKeys<R::Radix>,
    pub results: OrderResults,
    /// The pieces of a task: 1 to 32.
    pub height: u32,
    pub tasks: u64,
}

impl<R: KeyRow> Kernel for SortByWarp<R> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        Shared::<R>::bytes(threads * ROWS as u32)
            + Shared::<u32>::bytes(threads / LANES * ROWS as u32)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if !self.cuts.check() || !self.cuts.are_all_short() {
            return;
        }
        let warp = block.warp();
        let rows = block.shared(block.threads() * ROWS as u32).skip(warp.index() * Self::HELD);
        let heads =
            Heads(block.shared(block.warps() * ROWS as u32).skip(warp.index() * ROWS as u32));
        for task in tasks::of_warp(block, self.tasks) {
            keep_rolled();
            let pieces = opaque(self.cuts).reread();
            let piece_of = |lane: u32| {
                pieces.count.min(task * u64::from(self.height) + u64::from(lane.min(self.height)))
            };
            let piece = piece_of(warp.lane());
            let (start, end) = (pieces.start(piece), pieces.start(piece_of(warp.lane() + 1)));
            let first = warp.shuffle(start, 0);
            let own = (start - first) as u32..(end - first) as u32;
            self.sort_task(warp, (rows, heads), first, (own, pieces.is_gap(piece)));
        }
    }
}

impl<R: KeyRow> SortByWarp<R> {
    /// The items that a warp sorts at once.
    pub const HELD: u32 = LANES * ROWS as u32;

    /// Each lane has its `own` piece, counted from `first`. As many as fit are sorted together.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn sort_task(
        &self,
        warp: Warp,
        (rows, heads): (Shared<R>, Heads),
        first: u64,
        (own, is_gap): (Range<u32>, bool),
    ) {
        let (all, mut done) = (warp.shuffle(own.end, LANES - 1), 0);
        let longest =
            WarpReduce::reduce(warp, if is_gap { 1 } else { own.end - own.start }, u32::max);
        probe("longest segment of a warp's sort", longest.into());
        let span = longest.clamp(1, COUNTED).next_multiple_of(4);
        while done < all {
            keep_rolled();
            let fitting = warp.ballot(own.end <= done + Self::HELD);
            let len = warp.shuffle(own.end, (fitting | 1).ilog2()) - done;
            let (kernel, first, lane) = opaque((*self, first + u64::from(done), warp.lane()));
            let radixes = kernel
                .keys
                .radixes::<ROWS, LANES>(first + u64::from(lane), len.saturating_sub(lane));
            kernel.results.values.prefetch(warp, first, len);
            warp.sync();
            if lane < ROWS as u32 {
                heads.0.store(lane, 0);
            }
            warp.sync();
            if done <= own.start && own.end <= done + len {
                heads.mark(own.start - done..own.end - done, is_gap);
            }
            warp.sync();
            heads.each::<ROWS>(warp, 0, 0, |row, head| {
                let position = row * LANES + lane;
                let made = R::in_tile(head, radixes[row as usize], position - head);
                rows.store(position, if position < len { made } else { R::LAST });
            });
            warp.sync();
            let whole = Span { source: first, first, len };
            kernel.results.write_every((lane, LANES), &kernel.keys, whole, |position, is_new| {
                placed_by_counting((rows, Self::HELD), position, span, is_new)
            });
            done += len;
        }
    }
}
