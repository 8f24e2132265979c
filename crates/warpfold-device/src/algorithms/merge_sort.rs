//! Merges and merge sorts by any comparator, along the merge path (Odeh, Green, Mwassi, Shmueli and
//! Birk, 2012).
//!
//! With a comparator that is no order, neighbouring shares of a merge may overlap. That is noticed,
//! and the runs are then laid end to end, so the result is always a permutation.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use crate::block::BlockMergeSort;
use crate::grid::{Length, tasks};
use crate::simt::{LANES, opaque, rolled};
use crate::sources::Function;
use crate::thread::{div_rem, each, merge_path, unrolled};
use crate::warp::Comparator;
use crate::{Block, Global, Kernel};

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeStage {
    /// Sorts each tile.
    Sort,
    /// Finds where each tile of a merge starts in the two runs.
    Split,
    Merge,
}

/// A tile's share of the merge of two runs.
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
}

/// How many of the merge's first `rank` items come from the left run.
#[inline(always)]
pub(crate) fn tile_split<T>(
    share: &MergeShare,
    rank: u64,
    (left, right): (impl Fn(u64) -> T, impl Fn(u64) -> T),
    less: impl Fn(T, T) -> bool,
) -> u64 {
    let left_first = |i, j| !less(right(share.starts.1 + j), left(share.starts.0 + i));
    merge_path(rank, share.lens, left_first).0
}

/// Puts a share's items of the left run into `sort`, and then those of the right. Returns where the
/// first end, and the second. `item` is told whether its index is one of the right run.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(crate) fn stage_tile<T: Copy, const N: usize>(
    block: &Block,
    sort: &BlockMergeSort<T, N>,
    share: &MergeShare,
    splits: (u64, u64),
    item: impl Fn(bool, u64) -> T,
) -> (u32, u32) {
    let (middle, len) = ((splits.1 - splits.0) as u32, (share.ranks.1 - share.ranks.0) as u32);
    let left = share.starts.0 + splits.0;
    let right = (share.starts.1 + share.ranks.0 - splits.0).wrapping_sub(middle.into());
    let own = block.warp().index() * LANES * N as u32 + block.warp().lane();
    let items: [T; N] = unrolled(|row| {
        let position = (own + row * LANES).min(len - 1);
        let is_right = position >= middle;
        item(is_right, if is_right { right } else { left }.wrapping_add(position.into()))
    });
    each(&items, |row, item| sort.set(own + row * LANES, item));
    (middle, len)
}

/// What a merge sort reads, compares and writes.
pub trait Merged: Copy + 'static {
    type Row: Copy + 'static;

    /// An item of the input, or of the second input of a merge.
    fn get(&self, is_second: bool, index: u64) -> Self::Row;
    fn less(&self, left: Self::Row, right: Self::Row) -> bool;
    fn put(&self, index: u64, row: Self::Row);
}

/// Plain arrays, and a comparator.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ComparedArrays<T, F> {
    pub first: Global<T>,
    pub second: Global<T>,
    pub output: Global<T>,
    pub less: F,
}

impl<T: Copy + 'static, F: Function<Input = (T, T), Output = bool>> Merged
    for ComparedArrays<T, F>
{
    type Row = T;

    #[inline(always)]
    fn get(&self, is_second: bool, index: u64) -> T {
        // Hidden, or the array would be picked by its address, and all parameters put on the stack.
        if is_second { opaque(self.second) } else { self.first }.load(index)
    }

    #[inline(always)]
    fn less(&self, left: T, right: T) -> bool {
        self.less.call((left, right))
    }

    #[inline(always)]
    fn put(&self, index: u64, row: T) {
        self.output.store(index, row);
    }
}

/// The table line for `DeviceMergeSort` and `DeviceMerge` of items `T`. `F` is a [`Function`] from a
/// pair of them to whether the first goes strictly before the second.
pub type MergeSortOf<T, F> = MergeSort<ComparedArrays<T, F>>;

/// One stage of a sort or a merge. Any grid will do whose blocks hold `tile_items`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MergeSort<M: Merged> {
    pub stage: MergeStage,
    pub rows: M,
    pub length: Length,
    /// The length of a merge's second input; none for a sort.
    pub second: Length,
    pub tile_items: u64,
    /// Runs that are sorted have `1 << pass` tiles.
    pub pass: u32,
    /// Null for the inputs, and for the output.
    pub from: Global<M::Row>,
    pub to: Global<M::Row>,
    /// For each tile, where its left run begins and ends.
    pub splits: Global<u64>,
    /// Zero, until two splits of this pass do not fit.
    pub misfit: Global<u64>,
}

/// Calls `$kernel.$method::<N>(..)` with [`MergeSort::ITEMS`].
macro_rules! with_items {
    ($kernel:ident.$method:ident($($argument:expr),*)) => {
        with_items!(@ $kernel.$method($($argument),*), 15 11 7 3)
    };
    (@ $kernel:ident.$method:ident $arguments:tt, $($items:literal)*) => {
        $(if const { Self::ITEMS == $items } { $kernel.$method::<$items> $arguments } else)*
        { $kernel.$method::<1> $arguments }
    };
}

impl<M: Merged> Kernel for MergeSort<M> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        if self.stage == MergeStage::Split { 0 } else { Self::tile_bytes(threads) }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let lens = (self.length.get(), self.second.get());
        let tiles = div_rem(lens.0 + lens.1 + self.tile_items - 1, self.tile_items).0;
        match self.stage {
            MergeStage::Split => self.find_splits(block, lens, tiles),
            _ => with_items!(self.order_tiles(block, lens, tiles)),
        }
    }
}

impl<M: Merged> MergeSort<M> {
    /// The items of a thread: an odd number, so that threads start in different banks.
    pub const ITEMS: u32 = match size_of::<M::Row>() {
        ..=4 => 15,
        5..=8 => 11,
        9..=16 => 7,
        17..=48 => 3,
        _ => 1,
    };

    /// The shared memory of a block that sorts or merges.
    pub fn tile_bytes(threads: u32) -> u32 {
        let items = threads * (Self::ITEMS - 1) * size_of::<M::Row>() as u32;
        BlockMergeSort::<M::Row, 1>::shared_bytes(threads) + items
    }

    #[inline(always)]
    fn share(&self, lens: (u64, u64), tile: u64) -> MergeShare {
        let first = tile * self.tile_items;
        let end = (lens.0 + lens.1).min(first + self.tile_items);
        match self.from.is_null() {
            true => MergeShare { starts: (0, 0), lens, ranks: (first, end) },
            false => MergeShare::of_pass(0, lens.0, (tile, self.tile_items), self.pass),
        }
    }

    #[inline(always)]
    fn get(&self, is_right: bool, index: u64) -> M::Row {
        if self.from.is_null() { self.rows.get(is_right, index) } else { self.from.load(index) }
    }

    /// Two neighbouring lanes take the two ends of a tile.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn find_splits(&self, block: &Block, lens: (u64, u64), tiles: u64) {
        let warp = block.warp();
        for group in tasks::of_warp(block, (2 * tiles).div_ceil(LANES.into())) {
            let task = (2 * tiles - 1).min(group * u64::from(LANES) + u64::from(warp.lane()));
            let share = self.share(lens, task / 2);
            let rank = if task.is_multiple_of(2) { share.ranks.0 } else { share.ranks.1 };
            let runs = (|index| self.get(false, index), |index| self.get(true, index));
            let split = tile_split(&share, rank, runs, |left, right| self.rows.less(left, right));
            let end = warp.shuffle_down(split, 1);
            if opaque(task.is_multiple_of(2)) {
                self.splits.store(task, split);
                self.splits.store(task + 1, end);
                if end.wrapping_sub(split) > share.ranks.1 - share.ranks.0 {
                    self.misfit.store_relaxed(0, 1);
                }
            }
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn order_tiles<const N: usize>(&self, block: &Block, lens: (u64, u64), tiles: u64) {
        let sort = BlockMergeSort::<M::Row, N>::new(block);
        let less = |left, right| self.rows.less(left, right);
        for tile in tasks::of_block(block, tiles) {
            let share = self.share(lens, tile);
            let splits = self.splits(&share, tile);
            let (middle, len) = match self.from.is_null() {
                true => stage_tile(block, &sort, &share, splits, |is_right, at| {
                    self.rows.get(is_right, at)
                }),
                false => stage_tile(block, &sort, &share, splits, |_, at| self.from.load(at)),
            };
            let is_whole = match self.stage {
                MergeStage::Sort => sort.sort_by(block, len, Comparator::Any, &less),
                _ => sort.merge(block, (middle, len), Comparator::Any, &less),
            };
            if !is_whole {
                self.restore(block, &sort, &share, splits);
            }
            self.write(block, &sort, tile * self.tile_items, len);
            block.sync();
        }
    }

    /// Where there is nothing to merge, or the splits do not fit, all of the left run comes first.
    #[inline(always)]
    fn splits(&self, share: &MergeShare, tile: u64) -> (u64, u64) {
        if self.stage == MergeStage::Merge {
            let splits = (self.splits.load(2 * tile), self.splits.load(2 * tile + 1));
            if self.misfit.load(0) == 0 {
                return splits;
            }
        }
        (share.ranks.0.min(share.lens.0), share.ranks.1.min(share.lens.0))
    }

    /// Stages the tile again, an item at a time.
    #[inline(always)]
    fn restore<const N: usize>(
        &self,
        block: &Block,
        sort: &BlockMergeSort<M::Row, N>,
        share: &MergeShare,
        splits: (u64, u64),
    ) {
        rolled(N as u32, |row| {
            let position = row * block.threads() + block.thread();
            let (left, rank) =
                (splits.0 + u64::from(position), share.ranks.0 + u64::from(position));
            if rank < share.ranks.1 {
                let is_right = left >= splits.1;
                let at =
                    if is_right { share.starts.1 + rank - splits.1 } else { share.starts.0 + left };
                sort.set(position, self.get(is_right, at));
            }
        });
        block.sync();
    }

    #[inline(always)]
    fn write<const N: usize>(
        &self,
        block: &Block,
        sort: &BlockMergeSort<M::Row, N>,
        first: u64,
        len: u32,
    ) {
        let own = block.warp().index() * LANES * N as u32 + block.warp().lane();
        let first = first + u64::from(own);
        let rows: [_; N] = unrolled(|row| sort.get(own + row * LANES));
        let exists = |row: u32| own + row * LANES < len;
        let index = |row: u32| first + u64::from(row * LANES);
        if self.to.is_null() {
            each(&rows, |row, item| _ = exists(row).then(|| self.rows.put(index(row), item)));
        } else {
            each(&rows, |row, item| _ = exists(row).then(|| self.to.store(index(row), item)));
        }
    }
}
