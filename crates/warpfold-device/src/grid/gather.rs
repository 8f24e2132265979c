//! The joining of a short reduction's tiles, where the two levels of a look-back would show.
//!
//! The last tile reads all others' totals itself. Sums of 32-bit integers need no order, so their
//! tiles meet in one atomic word, and none waits.

use super::states::Status;
use super::{Chain, Offset, Tiles};
use crate::simt::{Block, LANES, opaque, pause};
use crate::warp::{WarpReduce, merge};

/// The totals that one lane reads.
const EACH: u32 = 4;
/// A tally has a sum in its low half, then room for that sum's carries, then a count.
const COUNT_SHIFT: u32 = 48;
/// The count of a tally that all tiles have added to.
const ALL: u64 = (EACH * LANES) as u64;

impl<T: Copy> Chain<T> {
    /// Whether this launch may [`gather`](Self::gather). Wider totals would take too many registers.
    #[inline(always)]
    pub(crate) fn can_gather<O: Offset>(block: &Block, tiles: &Tiles<O>) -> bool {
        size_of::<T>() <= 8 && block.count() <= EACH * LANES && tiles.are_all_here(block)
    }

    /// Adds this tile's `total` to the others', and gives the sum in the last tile to arrive. One
    /// thread of each tile calls this, if the launch [can gather](Self::can_gather).
    #[inline(always)]
    pub(crate) fn tally(&self, total: u32) -> Option<u32> {
        if self.alone {
            return Some(total);
        }
        // Only the last tile knows how many there are, so it makes the count up to `ALL`.
        let share = if self.ends_launch { ALL - u64::from(self.tile) } else { 1 };
        let (word, own) = (self.look_back.tally(), share << COUNT_SHIFT | u64::from(total));
        let tally = word.fetch_add(0, own) + own;
        (tally >> COUNT_SHIFT == ALL).then(|| {
            word.store_relaxed(0, 0);
            tally as u32
        })
    }

    /// As [`link`](Self::link) with no initial value, and wanted by the last tile alone.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn gather(self, total: T, op: impl Fn(T, T) -> T) -> Option<T> {
        let warp = self.warp;
        if self.alone {
            return None;
        }
        if !self.ends_launch {
            if warp.lane() == 0 {
                self.tile_state(self.tile).publish(Status::Aggregate, total);
            }
            return None;
        }
        let first = EACH * warp.lane();
        // Lanes with nothing to read take the tile before this, so that no branch parts the reads.
        let read = |step| self.tile_state((self.tile - 1).min(first + step)).read::<T>();
        let totals = loop {
            let totals = (read(0), read(1), read(2), read(3));
            if warp.ballot(!matches!(totals, (Some(_), Some(_), Some(_), Some(_)))) == 0 {
                break totals;
            }
            pause();
        };
        let own = |step, state: Option<(Status, T)>| {
            state.filter(|_| opaque(first) + step < self.tile).map(|(_, total)| total)
        };
        let low = merge(own(0, totals.0), own(1, totals.1), &op);
        let high = merge(own(2, totals.2), own(3, totals.3), &op);
        let before = WarpReduce::reduce_some(warp, opaque(merge(low, high, &op)), &op);
        // Every state has now been read, so any may be cleared.
        warp.sync();
        if warp.lane() == 0 {
            self.start_next_epoch(|_| false);
        }
        before
    }
}
