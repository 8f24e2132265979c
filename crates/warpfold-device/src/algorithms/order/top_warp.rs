//! The first rows of a short segment, up to 32, found by a warp that keeps them one to a lane.

use core::ops::Range;

use super::results::{Placed, Span};
use super::{Cuts, KeyRow, OrderResults, OrderedKeys};
use crate::grid::{Length, tasks};
use crate::simt::{LANES, Warp, keep_rolled, opaque};
use crate::thread::{each, unrolled};
use crate::{Block, Kernel};

/// The keys that a lane reads at a time.
const BATCH: usize = 8;

/// Takes the segments that are not long. Any grid will do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TopByWarp<R: KeyRow> {
    pub cuts: Cuts,
    pub keys: OrderedKeys<R::Radix>,
    pub results: OrderResults,
    /// Its capacity is the distance between two segments' results.
    pub k: Length,
}

impl<R: KeyRow> Kernel for TopByWarp<R> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if self.cuts.are_wrong() {
            return;
        }
        let pieces = self.cuts.read();
        let (warp, k) = (block.warp(), self.k.get() as u32);
        for segment in tasks::of_warp(block, if k == 0 { 0 } else { pieces.segments() }) {
            let Range { start, end } = pieces.segment(segment);
            if start == end || end - start > self.cuts.part_items {
                continue;
            }
            let len = (end - start) as u32;
            let (radix, index) = self.first_rows(warp, start, len, k).parts(self.keys.mask);
            if warp.lane() < len.min(k) {
                let placed = Placed { radix, source: index, index, rank: warp.lane() };
                let span = Span { source: start, first: segment * self.k.capacity(), len: 1 };
                self.results.write(&self.keys, span, &[placed], |_| true);
            }
        }
    }
}

impl<R: KeyRow> TopByWarp<R> {
    /// The row whose rank is this lane's number, if that is below `k`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn first_rows(&self, warp: Warp, start: u64, len: u32, k: u32) -> R {
        let (mut best, mut bound, mut first) = (R::LAST, R::LAST, 0);
        while first < len {
            keep_rolled();
            let own = first + warp.lane();
            let left = len.saturating_sub(own);
            let radixes = self.keys.radixes::<BATCH, LANES>(start + u64::from(own), left);
            let rows: [R; BATCH] = unrolled(|step| {
                let row = R::new(radixes[step as usize], (own + step * LANES).into());
                if step * LANES < left { row } else { R::LAST }
            });
            let mut least = rows[0];
            each(&rows, |_, row| least = least.earlier(row));

            // The lanes' least rows are most of those that count. Where they are many, sort them.
            let passing = warp.ballot(least.precedes(bound));
            let is_sorted = passing.count_ones() > 8 || first == 0;
            if is_sorted {
                let sorted = sort_lanes(warp, least);
                best = if first == 0 { sorted } else { merge_lanes(warp, best, sorted) };
                bound = warp.shuffle(best, k - 1);
            }
            if passing != 0 {
                each(&rows, |_, row| {
                    let is_new = !is_sorted | least.precedes(row);
                    let mut lanes = warp.ballot(is_new & row.precedes(bound));
                    while lanes != 0 {
                        keep_rolled();
                        best = insert(warp, best, warp.shuffle(row, lanes.trailing_zeros()));
                        bound = warp.shuffle(best, k - 1);
                        lanes &= lanes - 1;
                    }
                });
            }
            first += BATCH as u32 * LANES;
        }
        best
    }
}

/// Puts `row` among the lanes' sorted rows, of which the last drops out.
#[inline(always)]
fn insert<R: KeyRow>(warp: Warp, own: R, row: R) -> R {
    let below = warp.shuffle_up(own, 1);
    let shifted = if (warp.lane() > 0) & row.precedes(below) { below } else { row };
    own.earlier(shifted)
}

/// One comparison with the lane whose number differs in `bits`. The lower lane keeps the earlier row.
#[inline(always)]
fn exchange<R: KeyRow>(warp: Warp, lane: u32, own: R, bits: u32) -> R {
    let other = warp.shuffle(own, lane ^ bits);
    let is_lower = lane & (1 << bits.ilog2()) == 0;
    if other.precedes(own) == is_lower { other } else { own }
}

/// A bitonic sort (Batcher, 1968) of one row a lane.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn sort_lanes<R: KeyRow>(warp: Warp, mut row: R) -> R {
    let lane = opaque(warp.lane());
    each(&[1, 3, 1, 7, 2, 1, 15, 4, 2, 1, 31, 8, 4, 2, 1], |_, bits| {
        row = exchange(warp, lane, row, bits);
    });
    row
}

/// The first 32 rows of two sorted sets.
#[inline(always)]
fn merge_lanes<R: KeyRow>(warp: Warp, left: R, right: R) -> R {
    let lane = warp.lane();
    let mut row = left.earlier(warp.shuffle(right, LANES - 1 - lane));
    each(&[16, 8, 4, 2, 1], |_, bits| row = exchange(warp, lane, row, bits));
    row
}
