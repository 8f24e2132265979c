//! A merge cut into tiles along the merge path (Odeh, Green, Mwassi, Shmueli and Birk, 2012).

use core::mem::MaybeUninit;
use core::ops::Range;

use crate::block::BlockMergeSort;
use crate::simt::{LANES, keep_rolled, opaque, rolled};
use crate::thread::{div_rem, each, partition_point, unrolled};
use crate::warp::{self, WarpCopy};
use crate::{Block, Global, Shared};

/// A tile's share of the merge of two runs. Its *splits* are how many items of the left run come
/// before its start, and before its end.
#[derive(Clone, Copy)]
pub(crate) struct MergeShare {
    /// Where the runs start, and their lengths.
    pub starts: (u64, u64),
    pub lens: (u64, u64),
    /// Where the share starts and ends in the merge.
    pub ranks: (u64, u64),
}

impl MergeShare {
    /// Of tile `number` of `len` items from `start`, whose sorted runs have `1 << pass` tiles.
    #[inline(always)]
    pub fn of_pass(start: u64, len: u64, (number, tile_items): (u64, u64), pass: u32) -> Self {
        let left = (number >> (pass + 1) << (pass + 1)) * tile_items;
        let right = len.min(left + (tile_items << pass));
        let (end, first) = (len.min(right + (tile_items << pass)), number * tile_items);
        Self {
            starts: (start + left, start + right),
            lens: (right - left, end - right),
            ranks: (first - left, end.min(first + tile_items) - left),
        }
    }

    #[inline(always)]
    fn possible_splits(&self, rank: u64) -> Range<u64> {
        rank.saturating_sub(self.lens.1)..rank.min(self.lens.0)
    }

    /// The split at `rank`, by one thread. `left_first` takes an index of each run.
    ///
    /// It first probes only at multiples of a tile, which all searches share, so those are cached.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn split(&self, rank: u64, tile_items: u64, left_first: impl Fn(u64, u64) -> bool) -> u64 {
        let is_before = |at| left_first(self.starts.0 + at, self.starts.1 + rank - 1 - at);
        let Range { start, end } = self.possible_splits(rank);
        let tiles = |at: u64| div_rem(at + tile_items - 1, tile_items).0;
        let above = tile_items
            * partition_point(tiles(start)..tiles(end), |tile| is_before(tile * tile_items));
        partition_point(
            start.max((above + 1).saturating_sub(tile_items))..end.min(above),
            is_before,
        )
    }

    /// Both splits, by a warp each: sooner, but with many more loads. `notes` has room for them.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn splits_by_block(
        &self,
        block: &Block,
        notes: Shared<u64>,
        left_first: impl Fn(u64, u64) -> bool,
    ) -> (u64, u64) {
        let (warp, mut side) = (block.warp(), opaque(block.warp().index()));
        while side < 2 {
            keep_rolled();
            let rank = if side == 0 { self.ranks.0 } else { self.ranks.1 };
            let is_before = |at| left_first(self.starts.0 + at, self.starts.1 + rank - 1 - at);
            let split = warp::partition_point(warp, self.possible_splits(rank), is_before);
            if warp.lane() == 0 {
                notes.store(side, split);
            }
            side += block.warps();
        }
        block.sync();
        (notes.load(0), notes.load(1))
    }

    #[inline(always)]
    pub fn items(&self, splits: (u64, u64)) -> MergedItems {
        MergedItems {
            left: self.starts.0 + splits.0,
            right: self.starts.1 + self.ranks.0 - splits.0,
            middle: (splits.1 - splits.0) as u32,
            len: (self.ranks.1 - self.ranks.0) as u32,
        }
    }
}

/// What a tile merges: `middle` items from `left`, and the rest of `len` from `right`.
#[derive(Clone, Copy)]
pub(crate) struct MergedItems {
    pub left: u64,
    pub right: u64,
    pub middle: u32,
    pub len: u32,
}

impl MergedItems {
    /// Starts putting them into `sort`. They are there after [`Shared::finish_copies`].
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn fetch<T: Copy, const N: usize>(
        &self,
        block: &Block,
        sort: &BlockMergeSort<T, N>,
        (left, right): (Global<T>, Global<T>),
    ) {
        let own = first_position::<N>(block);
        let right = right.skip((self.right + u64::from(own)).wrapping_sub(self.middle.into()));
        let (left, right, to) =
            opaque((left.skip(self.left + u64::from(own)), right, sort.at(own)));
        let (on_left, in_all) =
            opaque((self.middle.saturating_sub(own), self.len.saturating_sub(own)));
        let from = |at: u32| opaque(if at < on_left { left } else { right }).skip(at.into());
        let places: [u32; N] = unrolled(|row| row * LANES);
        if WarpCopy::is_async::<T>() {
            // Most warps have all their items, and in one run.
            let last = places[N - 1];
            if last < in_all && (on_left == 0 || last < on_left) {
                let from = from(0);
                return each(&places, |_, at| to.skip(at).start_copy(from.skip(at.into())));
            }
            return each(&places, |_, at| {
                _ = (at < in_all).then(|| to.skip(at).start_copy(from(at)))
            });
        }
        let items: [MaybeUninit<T>; N] = unrolled(|row| match row * LANES {
            at if at < in_all => from(at).cast().load(0),
            _ => MaybeUninit::zeroed(),
        });
        each(&items, |row, item| to.cast().store(row * LANES, item));
    }
}

/// Writes the first `len` items of `sort`.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(crate) fn write_tile<T: Copy, const N: usize>(
    block: &Block,
    sort: &BlockMergeSort<T, N>,
    to: Global<T>,
    len: u32,
) {
    let own = first_position::<N>(block);
    let (from, to, left) = opaque((sort.at(own), to.skip(own.into()), len.saturating_sub(own)));
    let copy = |at: u32| to.store(at.into(), from.load(at));
    if (N as u32 - 1) * LANES < left {
        unrolled::<(), N>(|row| copy(row * LANES));
    } else {
        rolled(left.div_ceil(LANES), |row| copy(row * LANES));
    }
}

/// Where this lane's items start if a warp has `N` rows of 32 in a row. Hidden, or all that follows
/// from it would hold registers for as long as the kernel runs.
#[inline(always)]
pub(crate) fn first_position<const N: usize>(block: &Block) -> u32 {
    opaque(block.warp().index()) * LANES * N as u32 + block.warp().lane()
}
