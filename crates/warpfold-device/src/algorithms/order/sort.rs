//! A merge sort of every segment.
//!
//! Short segments are sorted many to a tile, and are then done. A long one is sorted a part at a
//! time, and its runs are merged in as many passes as it needs.

use super::chores::chore_bytes;
use super::rows::with_items;
use super::sort_batches::Batch;
use super::sort_passes::Merge;
use super::{Cuts, KeyRow, OrderResults, OrderedKeys, SurveyCuts};
use crate::block::{BlockMergeSort, BlockRadixRank};
use crate::simt::{LANES, limit_registers, opaque};
use crate::{Block, Global, Kernel, Shared};

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortStage {
    /// Sorts the short segments, and each part of the long ones.
    Sort,
    /// Finds the splits of one pass.
    Split,
    /// One pass.
    Merge,
    /// That pass and all later ones, as far as a segment needs them.
    MergeRest,
}

/// One stage of the sort. Any grid will do whose blocks hold a part.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortSegments<R: KeyRow> {
    pub stage: SortStage,
    /// Without its `firsts`, each batch of short pieces has `batch_pieces`.
    pub survey: SurveyCuts,
    pub keys: OrderedKeys<R::Radix>,
    pub results: OrderResults,
    /// Whether a [`SortByWarp`](super::SortByWarp) has done all, if the pieces are all short.
    pub follows_warps: bool,
    pub batches: u64,
    pub batch_pieces: u64,
    /// The tasks before that of the first batch. Windows have theirs from the start.
    pub first_batch: u64,
    /// The most radix passes that are sooner done than the merges of a tile. Zero for wide rows, and unless
    /// each digit has a thread.
    pub most_digits: u32,
    /// Runs that are sorted have `1 << pass` parts.
    pub pass: u32,
    /// Only so many of a long segment's items need come out in order.
    pub wanted: u64,
    /// What the even passes read, and the odd ones.
    pub even: Global<R>,
    pub odd: Global<R>,
    /// If not null, the rows are not made from keys: each segment is long, and has so many in `odd`.
    pub listed: Global<u64>,
    /// For both parts of each window, where its left run begins and ends. Null if a block finds its own.
    pub splits: Global<u64>,
    /// If not null, [`SpreadParts`](super::SpreadParts) follows, and this is its table.
    pub buckets: Global<u32>,
    /// The tasks that [`SortStage::MergeRest`] has begun, and ended. Null if there is no such stage.
    pub progress: Global<u64>,
}

impl<R: KeyRow> Kernel for SortSegments<R> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        if self.stage == SortStage::Split { 0 } else { with_items!(R, self.tile_bytes(threads)) }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        limit_registers::<72>();
        if !self.cuts().check() || self.follows_warps && self.cuts().are_all_short() {
            return;
        }
        match self.stage {
            SortStage::Sort => {
                if !self.progress.is_null() && block.index() == 0 && opaque(block.thread()) < 2 {
                    self.progress.store(block.thread().into(), 0);
                }
                with_items!(R, self.sort_batches(block));
            }
            SortStage::Split => self.find_splits(block),
            _ => with_items!(R, self.merge_passes(block)),
        }
    }
}

impl<R: KeyRow> SortSegments<R> {
    #[inline(always)]
    pub(super) fn cuts(&self) -> &Cuts {
        &self.survey.cuts
    }

    /// The rows, the bits of a batch's heads or the splits of a pass, and either's chores.
    fn tile_bytes<const N: usize>(&self, threads: u32) -> u32 {
        BlockMergeSort::<R, N>::shared_bytes(threads)
            + Shared::<u32>::bytes(threads / LANES * N as u32 + 2)
            + chore_bytes::<Batch>().max(chore_bytes::<Merge>())
            + self.rank_bytes::<N>(threads)
    }

    #[inline(always)]
    pub(super) fn rank_bytes<const N: usize>(&self, threads: u32) -> u32 {
        let ranks = (self.stage == SortStage::Sort) & (self.most_digits > 0);
        if ranks { BlockRadixRank::shared_bytes(threads, LANES * N as u32) } else { 0 }
    }
}
