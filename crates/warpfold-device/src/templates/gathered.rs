//! The reduction of segments whose items need loads from elsewhere.
//!
//! Such a kernel waits for those loads, so it keeps little else: a warp computes a small *chunk* of its
//! share at a time, and goes through its segments a *window* of 32 at a time, one to a lane.

use core::ops::Range;

use super::{Columns, Combining, SegmentedReduceTemplate};
use crate::algorithms::segmented_reduce::Share;
use crate::grid::{Offsets, RawIndex};
use crate::simt::{LANES, has_async_copy, keep_rolled, limit_registers, opaque};
use crate::thread::{nth_set_bit, unrolled};
use crate::warp::{Stage, merge};
use crate::{Block, Fold, Kernel, Source, Warp};

/// Of a chunk.
const QUADS: u32 = 2;
/// The items that a lane folds in one turn, after its first.
const TURN: usize = 7;

/// Takes the parameters of the general kernel, whose tiles only count the shares. The offsets must be an
/// array, and a share must have fewer than 2^31 items and segments.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct GatheredReduceTemplate<const W: usize>(pub SegmentedReduceTemplate<W>);

/// One lane's segment of a window. Those that do not end in the share end with it.
struct Window<const W: usize> {
    /// Which of the share's segments this is.
    nth: u32,
    /// Cut to the share, and counted from its start.
    items: Range<u32>,
    total: Option<[u32; W]>,
    /// As the offsets give it.
    whole: Range<u64>,
    /// Where this lane's segment of the next window ends, which is on its way.
    next_end: RawIndex,
}

impl<const W: usize> Kernel for GatheredReduceTemplate<W> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.0.tiles.shared_bytes(threads, self.chunk_bytes()) + self.0.joining_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        // The portable tier would spill with the lower number.
        if W == 1 && has_async_copy() {
            limit_registers::<64>()
        } else {
            limit_registers::<80>()
        }
        let Some(tile) = self.0.tiles.claim(block) else { return };
        let mut chunk = Stage { quads: QUADS, ..tile.stage(block, self.chunk_bytes()) };
        let (warp, offsets) = (block.warp(), self.0.segments.read());
        let share = self.0.share(block, &tile, &offsets);
        let [items, segments] = [len_of(&share.items), len_of(&share.segments)];

        let (mut window, inherits) = Window::<W>::open(warp, &offsets, &share);
        let (mut inherited, mut at) = (None, 0);
        let open = 'chunks: loop {
            keep_rolled();
            chunk.first = share.items.start + u64::from(at);
            chunk.len = chunk.capacity().min(items - at);
            self.0.source.compute(&chunk);
            warp.sync();
            let reach = at + chunk.len;
            loop {
                keep_rolled();
                window.add(&self.0.source, &chunk, at);
                if warp.ballot(opaque(window.items.end) > reach) != 0 {
                    break;
                }
                if inherits && window.nth == 0 {
                    inherited = Some(window.total);
                } else if window.nth < segments {
                    let segment = share.segments.start + u64::from(window.nth);
                    self.0.write(&Combining, None, (segment, window.whole.start), window.total);
                }
                let left = segments - (window.nth - warp.lane());
                if left < LANES {
                    break 'chunks warp.shuffle(opaque(window.total), left);
                }
                window.advance(warp, &offsets, &share);
            }
            warp.sync();
            at = reach;
        };
        let chain = self.0.look_back.join(block, &tile);
        self.0.join(block, chain, (&Combining, &offsets, &share), None, open, inherited);
    }
}

impl<const W: usize> GatheredReduceTemplate<W> {
    #[inline(always)]
    fn chunk_bytes(&self) -> u32 {
        self.0.source.staged_bytes(Stage::capacity_for(QUADS))
    }
}

#[inline(always)]
fn len_of(range: &Range<u64>) -> u32 {
    range.end.wrapping_sub(range.start) as u32
}

impl<const W: usize> Window<W> {
    /// The first window, and whether its first segment has items in an earlier share and ends in this.
    #[inline(always)]
    fn open(warp: Warp, offsets: &Offsets, share: &Share) -> (Self, bool) {
        let start = if offsets.count == 0 { 0 } else { offsets.get(share.segments.start) };
        let next_end = Self::request_end(warp.lane(), offsets, share);
        let nth = warp.lane().wrapping_sub(LANES);
        let mut window = Self { nth, items: 0..0, total: None, whole: start..start, next_end };
        window.advance(warp, offsets, share);
        let inherits =
            !share.segments.is_empty() && start < share.items.start.min(window.whole.end);
        (window, inherits)
    }

    #[inline(always)]
    fn request_end(nth: u32, offsets: &Offsets, share: &Share) -> RawIndex {
        offsets.request(share.segments.start + u64::from(len_of(&share.segments).min(nth + 1)))
    }

    /// A wrong segment is reported. It may still have items, but only those of the share are ever read.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn advance(&mut self, warp: Warp, offsets: &Offsets, share: &Share) {
        self.nth = self.nth.wrapping_add(LANES);
        let ends_here = opaque(self.nth) < len_of(&share.segments);
        let end = if ends_here { offsets.receive(self.next_end) } else { share.items.end };
        let is_last = opaque(warp.lane()) == LANES - 1;
        let start =
            warp.shuffle(if is_last { self.whole.end } else { end }, warp.lane() + LANES - 1);
        let Range { start: first, end: reach } = share.items;
        let position = |index: u64| (index.max(first).min(reach) as u32).wrapping_sub(first as u32);
        (self.items, self.total, self.whole) = (position(start)..position(end), None, start..end);
        self.next_end = Self::request_end(self.nth + LANES, offsets, share);
        if opaque(ends_here && !offsets.are_right(start, end)) {
            offsets.segment(share.segments.start + u64::from(self.nth));
        }
    }

    /// Folds in each lane's items of `chunk`, which starts `at` items into the share.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn add(&mut self, source: &Columns<W, true>, chunk: &Stage, at: u32) {
        let position = |position: u32| position.saturating_sub(at).min(chunk.len);
        let start = position(self.items.start);
        let len = opaque(position(self.items.end).saturating_sub(start));
        let total = match chunk.warp.ballot(len > 2 * TURN as u32 + 1) {
            0 => fold_run(source, chunk, start, len),
            _ => fold_in_teams(source, chunk, start, len),
        };
        let op = |left, right| Combining::<W>.combine(left, right);
        self.total = opaque(merge(self.total, (len > 0).then_some(total), op));
    }
}

/// As [`fold_run`], with the warp's lanes shared out among the runs that take more than one turn.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn fold_in_teams<const W: usize>(
    source: &Columns<W, true>,
    chunk: &Stage,
    start: u32,
    len: u32,
) -> [u32; W] {
    let (warp, is_long) = (chunk.warp, opaque(len) > TURN as u32 + 1);
    let long = warp.ballot(is_long);
    let team_shift = ((long.count_ones() - 1) << 27 | 1 << 26).leading_zeros();
    let (team, last) = (warp.lane() >> team_shift, (1 << team_shift) - 1);
    let owner = nth_set_bit(long, team);
    let theirs = warp.shuffle(start | len << 16, owner);
    let (first, items) = (theirs & 0xffff, if team < long.count_ones() { theirs >> 16 } else { 0 });

    // An odd share starts the lanes in different banks.
    let each = (items + last) >> team_shift | 1;
    let before = items.min((warp.lane() & last) * each);
    let mut total = fold_run(source, chunk, first + before, each.min(items - before));
    let mut distance = 1;
    while distance <= last {
        keep_rolled();
        let next = warp.shuffle_down(opaque(total), distance);
        if opaque(before + distance * each) < items {
            total = Combining::<W>.combine(total, next);
        }
        distance *= 2;
    }
    let leader = (long & warp.lanes_before()).count_ones() << team_shift;
    let total = warp.shuffle(opaque(total), leader);
    if opaque(is_long || len == 0) { total } else { fold_run(source, chunk, start, len) }
}

/// The fold of `len` items from `start` on. Of none, it means nothing.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn fold_run<const W: usize>(
    source: &Columns<W, true>,
    chunk: &Stage,
    start: u32,
    len: u32,
) -> [u32; W] {
    let mut total = [0; W];
    if opaque(len) > 0 {
        let (mut last, mut left) = (start, len.cast_signed() - 1);
        total = source.item(chunk, start);
        while left > 0 {
            keep_rolled();
            unrolled::<(), TURN>(|step| {
                // Hidden, or the tests would nest, and each load would wait for the one before.
                if step.cast_signed() < opaque(left) {
                    total = Combining::<W>.combine(total, source.item(chunk, last + 1 + step));
                }
            });
            (last, left) = (last + TURN as u32, left - TURN as i32);
        }
    }
    opaque(total)
}
