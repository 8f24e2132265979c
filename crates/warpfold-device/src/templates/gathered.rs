//! The reduction of segments whose items need loads from elsewhere.
//!
//! Such a kernel waits for those loads, so it keeps little else: a warp computes a small *chunk* of its
//! share at a time, and goes through its segments a *window* of 32 at a time, one to a lane.

use core::ops::Range;

use super::{Columns, Combining, SegmentedReduceTemplate};
use crate::algorithms::segmented_reduce::Share;
use crate::grid::Offsets;
use crate::simt::{LANES, keep_rolled, opaque};
use crate::sources::{for_rest, map_quad};
use crate::warp::{Stage, WarpReduce, merge};
use crate::{Block, Fold, Kernel, Source};

/// Of a chunk.
const QUADS: u32 = 2;
/// The most items of a chunk that a lane folds on its own.
const SHORT: u32 = 32;

/// Takes the parameters of the general kernel, whose tiles only count the shares.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct GatheredReduceTemplate<const W: usize>(pub SegmentedReduceTemplate<W>);

/// One lane's segment of a window. Those that do not end in the share end with it.
struct Window<const W: usize> {
    /// The segment of lane 0.
    first: u64,
    items: Range<u64>,
    total: Option<[u32; W]>,
    /// The end of this lane's segment in the next window, which is on its way.
    next_end: u64,
}

impl<const W: usize> Kernel for GatheredReduceTemplate<W> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.0.tiles.shared_bytes(threads, self.chunk_bytes()) + self.0.joining_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let Some(tile) = self.0.tiles.claim(block) else { return };
        let mut chunk = Stage { quads: QUADS, ..tile.stage(block, self.chunk_bytes()) };
        let (chain, offsets) = (self.0.look_back.join(block, &tile), self.0.segments.read());
        let share = self.0.share(block, &tile, &offsets);
        let (warp, Range { start: first, end }) = (block.warp(), share.segments.clone());

        let mut window = Window::<W>::open(block, &offsets, &share);
        let mut inherited = None;
        chunk.first = share.items.start;
        let open = 'chunks: loop {
            keep_rolled();
            chunk.len = (share.items.end - chunk.first).min(chunk.capacity().into()) as u32;
            self.0.source.compute(&chunk);
            warp.sync();
            let reach = chunk.index(chunk.len);
            loop {
                keep_rolled();
                window.add(&self.0.source, &chunk);
                if reach < share.items.end && warp.ballot(window.items.end > reach) != 0 {
                    break;
                }
                let (segment, start) = (window.first + u64::from(warp.lane()), window.items.start);
                if segment == first
                    && segment < end
                    && start < share.items.start.min(window.items.end)
                {
                    inherited = Some(window.total);
                } else if segment < end {
                    self.0.write(&Combining, None, (segment, start), window.total);
                }
                if end - window.first < LANES.into() {
                    break 'chunks warp.shuffle(opaque(window.total), (end - window.first) as u32);
                }
                window.advance(block, &offsets, &share);
            }
            warp.sync();
            chunk.first = reach;
        };
        self.0.join(block, chain, (&Combining, &offsets, &share), open, inherited);
    }
}

impl<const W: usize> GatheredReduceTemplate<W> {
    #[inline(always)]
    fn chunk_bytes(&self) -> u32 {
        self.0.source.staged_bytes(Stage::capacity_for(QUADS))
    }
}

impl<const W: usize> Window<W> {
    #[inline(always)]
    fn open(block: &Block, offsets: &Offsets, share: &Share) -> Self {
        let first = share.segments.start;
        let start = if offsets.count == 0 { 0 } else { offsets.get(first) };
        let next_end = Self::end_of(first + u64::from(block.warp().lane()), offsets, share);
        let first = first.wrapping_sub(LANES.into());
        let mut window = Self { first, items: start..start, total: None, next_end };
        window.advance(block, offsets, share);
        window
    }

    #[inline(always)]
    fn end_of(segment: u64, offsets: &Offsets, share: &Share) -> u64 {
        if opaque(segment < share.segments.end) {
            offsets.get(segment + 1)
        } else {
            share.items.end
        }
    }

    /// A wrong segment is reported. It may still have items, but only those of the share are ever read.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn advance(&mut self, block: &Block, offsets: &Offsets, share: &Share) {
        let (warp, end) = (block.warp(), self.next_end);
        self.first = self.first.wrapping_add(LANES.into());
        let (segment, own) = (self.first + u64::from(warp.lane()), warp.lane() == LANES - 1);
        let start = warp.shuffle(if own { self.items.end } else { end }, warp.lane() + LANES - 1);
        (self.items, self.total) = (start..end, None);
        self.next_end = Self::end_of(segment + u64::from(LANES), offsets, share);
        if opaque(segment < share.segments.end && !offsets.are_right(start, end)) {
            offsets.segment(segment);
        }
    }

    /// Folds in each lane's items of `chunk`. The warp takes each long run together.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn add(&mut self, source: &Columns<W, true>, chunk: &Stage) {
        let (warp, op) = (chunk.warp, |left, right| Combining::<W>.combine(left, right));
        let position = |index: u64| index.saturating_sub(chunk.first).min(chunk.len.into()) as u32;
        let start = position(self.items.start);
        let len = opaque(position(self.items.end).saturating_sub(start));
        let mut long = warp.ballot(len > SHORT);
        let mut own = fold_run(source, chunk, start, if len > SHORT { 0 } else { len });
        while long != 0 {
            keep_rolled();
            let (start, len) = warp.shuffle((start, len), long.trailing_zeros());
            // An odd share starts the lanes in different banks.
            let each = len.div_ceil(LANES) | 1;
            let before = len.min(warp.lane() * each);
            let part = fold_run(source, chunk, start + before, each.min(len - before));
            let total = WarpReduce::reduce_some(warp, part, op);
            own = if warp.lane() == long.trailing_zeros() { total } else { own };
            long &= long - 1;
        }
        self.total = opaque(merge(self.total, own, op));
    }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn fold_run<const W: usize>(
    source: &Columns<W, true>,
    chunk: &Stage,
    start: u32,
    len: u32,
) -> Option<[u32; W]> {
    let (op, item) = (|a, b| Combining::<W>.combine(a, b), |at| source.item(chunk, at));
    let mut total = [0; W];
    if opaque(len) > 0 {
        let (mut next, end) = (start + 1, start + len);
        total = item(start);
        while next + 4 <= end {
            keep_rolled();
            let [a, b, c, d] = map_quad([0, 1, 2, 3], |step| item(next + step));
            (total, next) = (op(total, op(op(a, b), op(c, d))), next + 4);
        }
        for_rest(next..end, |position| total = op(total, item(position)));
    }
    opaque((len > 0).then_some(total))
}
