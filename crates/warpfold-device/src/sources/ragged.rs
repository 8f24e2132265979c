//! An array seen through its segments.

use core::ops::Range;

use super::{Load, Sink, Source, Store};
use crate::grid::{Indices, Segments};
use crate::simt::{Global, LANES, keep_rolled, opaque, rolled};
use crate::thread;
use crate::warp::{Stage, WarpCopy, partition_point};

/// Up to this many items are copied by one lane, beside 31 other pieces.
const SHORT_PIECE: u32 = 12;

/// Staged items that are consecutive in the array too.
#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    len: u32,
    /// The index of the first in the array.
    place: u64,
}

/// An array, indexed as the offsets of some segments index it. Nothing before the first
/// segment is written.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Ragged<T> {
    array: Global<T>,
    offsets: Indices,
    begins: Indices,
    /// The number of ranges: null if it is `capacity`.
    count: Global<u64>,
    capacity: u64,
}

impl<T: Copy + 'static> Ragged<T> {
    /// The array, in the order of `segments`.
    #[doc(hidden)]
    pub fn new(array: Global<T>, segments: &Segments) -> Self {
        let Segments { offsets, begins, entries, .. } = *segments;
        Self { array, offsets, begins, count: entries.count(), capacity: entries.capacity() }
    }

    /// The whole array, as it is.
    pub fn plain(array: Global<T>) -> Self {
        Self {
            array,
            offsets: Indices::NONE,
            begins: Indices::NONE,
            count: Global::at(0),
            capacity: 0,
        }
    }

    #[inline(always)]
    fn ranges(&self) -> Range<u64> {
        0..if self.count.is_null() { self.capacity } else { self.count.load(0).min(self.capacity) }
    }

    /// Where range `k` starts among the packed items. Those offsets are always 64 bits wide.
    #[inline(always)]
    fn packed(&self, k: u64) -> u64 {
        self.offsets.load_wide(k)
    }

    /// Where item `index` is in the array.
    #[inline(always)]
    fn place(&self, index: u64) -> u64 {
        if self.begins.is_none() {
            return index;
        }
        let k = thread::partition_point(self.ranges(), |k| self.packed(k + 1) <= index);
        self.begins.load(k) + (index - self.packed(k))
    }

    /// This lane's piece of the stage among the 32 ranges from `k` on, and the position at which those
    /// end; or `done` if they start after it. Ranges that follow each other in the array make one piece.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn pieces_from(&self, stage: &Stage, k: u64, done: u32) -> (Piece, u32) {
        let (warp, lane, count) = (stage.warp, stage.warp.lane(), self.ranges().end);
        let own = k + u64::from(lane);
        let [start, end] = [self.packed(own.min(count)), self.packed(count.min(own + 1))];
        let shift = self.begins.load(own.min(count - 1)).wrapping_sub(start);
        let position = |index: u64| index.saturating_sub(stage.first).min(stage.len.into()) as u32;
        let (start, reach) = (position(start), warp.shuffle(position(end), LANES - 1));

        let starts_piece = (warp.shuffle_up(shift, 1) != shift) | (lane == 0);
        let later = warp.ballot(opaque(starts_piece)) >> lane >> 1;
        let next_start = warp.shuffle(start, lane + 1 + later.trailing_zeros());
        let end = if later == 0 { reach } else { next_start };
        let len = if starts_piece { end - start } else { 0 };
        let reach = if warp.shuffle(start, 0) > done { done } else { reach };
        (opaque(Piece { start, len, place: stage.index(start).wrapping_add(shift) }), reach)
    }

    /// Goes through a stage of separate ranges. All lanes call `together` with each long piece, and one
    /// calls `alone` with each item of a short one. If the stage is one piece, it returns its place.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn visit_pieces(
        &self,
        stage: &Stage,
        together: impl Fn(Piece),
        alone: impl Fn(u32, u64),
    ) -> Option<u64> {
        let (warp, mut k, mut done) = (stage.warp, stage.segment, 0);
        while done < stage.len {
            keep_rolled();
            let (piece, reach) = self.pieces_from(stage, k, done);
            if reach <= done {
                let index = stage.index(done);
                k = partition_point(warp, self.ranges(), |k| self.packed(k + 1) <= index);
                continue;
            }
            let whole = warp.ballot(piece.len == stage.len);
            if whole != 0 {
                return Some(warp.shuffle(piece.place, whole.trailing_zeros()));
            }
            let mut long = warp.ballot(piece.len > SHORT_PIECE);
            while long != 0 {
                keep_rolled();
                together(warp.shuffle(piece, long.trailing_zeros()));
                long &= long - 1;
            }
            let short = if piece.len > SHORT_PIECE { 0 } else { piece.len };
            rolled(opaque(short), |nth| alone(piece.start + nth, piece.place + u64::from(nth)));
            (k, done) = (k + u64::from(LANES), reach);
        }
        None
    }

    /// The items before the first segment. Asked only when there are items, and so segments.
    #[inline(always)]
    fn skipped(&self) -> u64 {
        if self.offsets.is_none() { 0 } else { self.offsets.load(0) }
    }
}

// SAFETY: the packed offsets come from ranges that were checked against the array.
unsafe impl<T: Copy + 'static> Source for Ragged<T> {
    type Item = T;

    #[inline(always)]
    fn get(&self, index: u64) -> T {
        self.array.load(self.place(index))
    }

    #[inline(always)]
    fn stage(&self, stage: &Stage) {
        let (array, staged) = (self.array, stage.memory.cast::<T>());
        let together = |Piece { start, len, place }| {
            WarpCopy::fetch_unaligned(stage.warp, staged.skip(start), array.skip(place), len);
        };
        let alone =
            |position, place| WarpCopy::fetch_item(staged.skip(position), array.skip(place));
        let is_packed = !self.begins.is_none();
        let whole =
            if is_packed { self.visit_pieces(stage, together, alone) } else { Some(stage.first) };
        if let Some(first) = whole {
            Load(array).stage(&Stage { first, ..*stage });
        }
    }

    #[inline(always)]
    fn prefetch(&self, stage: &Stage) {
        if self.begins.is_none() {
            Load(self.array).prefetch(stage);
        }
    }
}

// SAFETY: as for `Source`, and ranges that are written were checked to be disjoint.
unsafe impl<T: Copy + 'static> Sink for Ragged<T> {
    type Item = T;

    #[inline(always)]
    fn put(&self, index: u64, item: T) {
        if index >= self.skipped() {
            self.array.store(self.place(index), item);
        }
    }

    #[inline(always)]
    fn flush(&self, stage: &Stage) {
        if stage.len == 0 {
            return;
        }
        let alone = |position, place| self.array.store(place, stage.memory.cast().load(position));
        let together = |Piece { start, len, place }| {
            Stage { len, ..*stage }.striped(|nth| alone(start + nth, place + u64::from(nth)));
        };
        let skipped = self.skipped().saturating_sub(stage.first).min(stage.len.into()) as u32;
        let whole = if !self.begins.is_none() {
            stage.warp.sync();
            self.visit_pieces(stage, together, alone)
        } else if skipped > 0 {
            stage.warp.sync();
            together(Piece {
                start: skipped,
                len: stage.len - skipped,
                place: stage.index(skipped),
            });
            None
        } else {
            Some(stage.first)
        };
        if let Some(first) = whole {
            Store(self.array).flush(&Stage { first, ..*stage });
        }
    }
}
