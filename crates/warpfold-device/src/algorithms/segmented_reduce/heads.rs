//! Where segments end in a stage.

use super::share::Share;
use crate::grid::Offsets;
use crate::simt::{LANES, Shared, opaque};
use crate::sources::map_quad;
use crate::thread::count_ones;
use crate::warp::{Stage, WarpScan};

/// A bit for each staged item, set if a segment ends just before it.
#[derive(Clone, Copy)]
pub struct HeadBits {
    /// For each 64 items, how many heads come before them.
    ranks: Shared<u16>,
    words: Shared<u32>,
}

impl HeadBits {
    /// With two to spare, since a lane reads three.
    #[inline(always)]
    fn words(capacity: u32) -> u32 {
        capacity / 32 + 2
    }

    #[inline(always)]
    pub fn bytes(capacity: u32) -> u32 {
        Shared::<u16>::bytes(LANES) + Shared::<u32>::bytes(Self::words(capacity))
    }

    #[inline(always)]
    pub fn new(memory: Shared<u8>) -> Self {
        Self { ranks: memory.cast(), words: memory.skip(Shared::<u16>::bytes(LANES)).cast() }
    }

    /// Sets the bits for the segments from the stage's own on that end in it, and returns the first
    /// that does not.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn mark(&self, stage: &Stage, offsets: &Offsets, share: &Share) -> u64 {
        let (warp, end, mut next) = (stage.warp, stage.index(stage.len), stage.segment);
        let set = |index: u64| {
            let position = index.wrapping_sub(stage.first);
            if position < stage.len.into() {
                self.words.fetch_or(position as u32 / 32, 1 << (position % 32));
            }
        };
        Stage { len: Self::words(stage.capacity()), ..*stage }
            .striped(|word| self.words.store(word, 0));
        warp.sync();
        if warp.lane() == 0 {
            set(share.items.start);
        }
        // The last stage takes all that are left, so that wrong offsets are met and reported.
        let reach = if end == share.items.end { u64::MAX } else { end };
        let mut more = next < share.segments.end && offsets.get(next + 1) <= reach;
        while more {
            // Four rows at a time, so that their loads are in flight together.
            let left = (share.segments.end - next).min(u64::from(4 * LANES)) as u32;
            let rows = map_quad([0, 1, 2, 3], |row| row * LANES + warp.lane());
            let ends = offsets.get_four(map_quad(rows, |nth| next + u64::from(left.min(nth + 1))));
            let mut taken = 0;
            map_quad([0, 1, 2, 3], |row| {
                if rows[row] < left {
                    set(ends[row]);
                }
                let in_row =
                    warp.ballot(opaque(rows[row]) < left && ends[row] <= reach).trailing_ones();
                taken += if taken == row as u32 * LANES { in_row } else { 0 };
            });
            next += u64::from(taken);
            more = taken == 4 * LANES;
        }
        next
    }

    /// The bits of this lane's items.
    #[inline(always)]
    pub fn of_lane(&self, stage: &Stage) -> u64 {
        let own = stage.own();
        let (words, shift) = (self.words.skip(own.start / 32), own.start % 32);
        let low = u64::from(words.load(0)) | u64::from(words.load(1)) << 32;
        let bits = low >> shift | u64::from(words.load(2)) << 32 << (32 - shift);
        bits & ((1 << own.len()) - 1)
    }

    /// Counts the heads, which makes [`rank`](Self::rank) ready. All lanes call this.
    #[inline(always)]
    pub fn count(&self, stage: &Stage) -> u32 {
        let (warp, lane) = (stage.warp, stage.warp.lane());
        let is_staged = lane * 64 < stage.capacity();
        let own = opaque(if is_staged { count_ones(self.words.cast().load(lane)) } else { 0 });
        let end = WarpScan::inclusive(warp, own, |left, right| left + right);
        self.ranks.store(lane, (end - own) as u16);
        warp.sync();
        warp.shuffle(end, LANES - 1)
    }

    /// How many heads come before `position`.
    #[inline(always)]
    pub fn rank(&self, position: u32) -> u32 {
        let bits: u64 = self.words.cast().load(position / 64);
        u32::from(self.ranks.load(position / 64)) + count_ones(bits & ((1 << (position % 64)) - 1))
    }
}
