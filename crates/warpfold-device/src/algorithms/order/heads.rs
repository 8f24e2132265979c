//! Several segments in shared memory at once: where each starts, and the place of each row.

use core::ops::Range;

use super::KeyRow;
use super::results::Placed;
use crate::Shared;
use crate::simt::{LANES, Warp, keep_rolled};
use crate::thread::unrolled;
use crate::warp::WarpReduce;

/// In segments up to this length, an item finds its place by counting those before it, and none is
/// moved in shared memory.
pub const COUNTED: u32 = 64;

/// A bit for each position at which a segment starts. Every item of a gap is a segment.
#[derive(Clone, Copy)]
pub(super) struct Heads(pub Shared<u32>);

impl Heads {
    /// Sets the bits of one piece.
    #[inline(always)]
    pub fn mark(self, Range { start: mut head, end }: Range<u32>, is_gap: bool) {
        let end = if is_gap { end } else { end.min(head + 1) };
        while head < end {
            keep_rolled();
            let count = (end - head).min(LANES - head % LANES);
            self.0.fetch_or(head / LANES, u32::MAX >> (LANES - count) << (head % LANES));
            head += count;
        }
    }

    /// The last head in the first `words`. All lanes call this.
    #[inline(always)]
    pub fn last_before(self, warp: Warp, words: u32) -> u32 {
        let (mut word, mut last) = (warp.lane(), 0);
        while word < words {
            keep_rolled();
            (last, word) = (last_of(word, self.0.load(word), last), word + LANES);
        }
        WarpReduce::reduce(warp, last, u32::max)
    }

    /// Calls `visit` for `N` words from `first_word`, with the last head at or before this lane's position
    /// there. `last` is the last before them all.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn each<const N: usize>(
        self,
        warp: Warp,
        first_word: u32,
        mut last: u32,
        visit: impl Fn(u32, u32),
    ) {
        let up_to_lane = u32::MAX >> (LANES - 1 - warp.lane());
        unrolled::<(), N>(|row| {
            let word = first_word + row;
            let head = last_of(word, self.0.load(word) & up_to_lane, last);
            last = warp.shuffle(head, LANES - 1);
            visit(row, head);
        });
    }
}

#[inline(always)]
fn last_of(word: u32, bits: u32, earlier: u32) -> u32 {
    if bits == 0 { earlier } else { word * LANES + (bits | 1).ilog2() }
}

/// The row at `position` among `room` that were made [in a tile](KeyRow::in_tile). If it `is_new`, it is
/// counted among `span` from its segment's start. With no span, the rows are in order already.
#[inline(always)]
pub(super) fn placed_by_counting<R: KeyRow>(
    (rows, room): (Shared<R>, u32),
    position: u32,
    span: u32,
    is_new: bool,
) -> Placed<R::Radix> {
    let row = rows.load(position);
    let (head, radix, index) = row.tile_parts();
    // Rows of earlier segments all precede a row, and those of later ones do not.
    let start = if span == 0 { position } else { head.min(room - span) };
    let rank = start + row.rank_among(rows.skip(start), if is_new { span } else { 0 });
    Placed { radix, source: (head + index).into(), index: index.into(), rank }
}
