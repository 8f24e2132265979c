//! Merges and merge sorts by any comparator.
//!
//! With a comparator that is no order, neighbouring shares of a merge may overlap, and items would be
//! lost. Such a *misfit* is noted, and the output is then a copy of the input.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use super::merge_tiles::{MergeShare, MergedItems, first_position, write_tile};
use crate::block::{BlockMergeSort, BlockSums};
use crate::grid::{Length, tasks};
use crate::simt::{LANES, keep_rolled, limit_registers, opaque};
use crate::sources::Function;
use crate::thread::{div_rem, each, unrolled};
use crate::warp::{Comparator, WarpCopy};
use crate::{Block, Global, Kernel, Shared};

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeStage {
    /// Sorts each tile.
    Sort,
    /// Finds where each tile of a merge starts in the left run.
    Split,
    Merge,
    /// Copies the input to the output, if there was a misfit.
    Repair,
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
    /// Whether this is a pass of a sort, and not its first stage or a merge of two inputs.
    pub is_pass: bool,
    /// The arrays that have the left runs and the right ones. Null where only `rows` can read them.
    pub left: Global<M::Row>,
    pub right: Global<M::Row>,
    /// Null where only `rows` can write it.
    pub to: Global<M::Row>,
    /// One for each tile. Null if a block finds its own.
    pub splits: Global<u64>,
    /// Not zero after a misfit: with `splits` one word that starts as zero, else a word for each tile.
    /// Null if there is only one tile.
    pub misfits: Global<u32>,
    /// How many tiles ahead the items are fetched into the L2 cache; zero for not at all.
    pub ahead: u32,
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
        match self.stage {
            MergeStage::Split => 0,
            MergeStage::Repair => BlockSums::<u32>::SHARED_BYTES,
            _ => Self::tile_bytes(threads),
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if const { size_of::<M::Row>() <= 4 } {
            limit_registers::<56>();
        } else if const { size_of::<M::Row>() <= 32 } {
            limit_registers::<72>();
        }
        let lens = (self.length.get(), self.second.get());
        let tiles = div_rem(lens.0 + lens.1 + self.tile_items - 1, self.tile_items).0;
        let is_whole = match self.stage {
            MergeStage::Split => return self.find_splits(block, lens, tiles),
            MergeStage::Repair => self.all_fit(block, tiles),
            _ => with_items!(self.order_tiles(block, lens, tiles)),
        };
        for index in tasks::of_thread(block, if is_whole { 0 } else { lens.0 + lens.1 }) {
            keep_rolled();
            let in_second = index.checked_sub(lens.0);
            self.rows.put(index, self.rows.get(in_second.is_some(), in_second.unwrap_or(index)));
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
        BlockMergeSort::<M::Row, 1>::shared_bytes(threads) + items + Shared::<u64>::bytes(2)
    }

    #[inline(always)]
    fn share(&self, lens: (u64, u64), tile: u64) -> MergeShare {
        let first = tile * self.tile_items;
        let end = (lens.0 + lens.1).min(first + self.tile_items);
        match self.is_pass {
            false => MergeShare { starts: (0, 0), lens, ranks: (first, end) },
            true => MergeShare::of_pass(0, lens.0, (tile, self.tile_items), self.pass),
        }
    }

    #[inline(always)]
    fn left_first(&self, left: u64, right: u64) -> bool {
        let (left, right) = match self.left.is_null() {
            true => (self.rows.get(false, left), self.rows.get(true, right)),
            false => (self.left.load(left), self.right.load(right)),
        };
        !self.rows.less(right, left)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn find_splits(&self, block: &Block, lens: (u64, u64), tiles: u64) {
        for tile in tasks::of_thread(block, tiles) {
            let (share, left_first) = (self.share(lens, tile), |i, j| self.left_first(i, j));
            self.splits.store(tile, share.split(share.ranks.0, self.tile_items, left_first));
        }
    }

    #[inline(always)]
    fn found_splits(&self, share: &MergeShare, tile: u64) -> (u64, u64) {
        let is_last = share.ranks.1 == share.lens.0 + share.lens.1;
        let (own, next) = (self.splits.load(tile), self.splits.load(tile + u64::from(!is_last)));
        (own, if is_last { share.lens.0 } else { next })
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn all_fit(&self, block: &Block, tiles: u64) -> bool {
        let words = if self.splits.is_null() { tiles as u32 } else { 1 };
        let (mut word, mut misfits) = (block.thread(), 0);
        while word < words {
            (misfits, word) = (misfits | self.misfits.load(word.into()), word + block.threads());
        }
        BlockSums::new(block).scan(block, misfits).1 == 0
    }

    /// Returns false if the only tile is a misfit, and so was not written.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn order_tiles<const N: usize>(&self, block: &Block, lens: (u64, u64), tiles: u64) -> bool {
        let (sort, notes) = (BlockMergeSort::<M::Row, N>::new(block), block.shared(2));
        // Hidden, or all that is the same for each tile would hold registers throughout.
        tasks::of_block(block, tiles).all(|tile| {
            keep_rolled();
            let (kernel, sort, lens) = opaque((*self, sort, lens));
            kernel.order_tile(block, (&sort, notes), lens, (tile, tiles))
        })
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn order_tile<const N: usize>(
        &self,
        block: &Block,
        (sort, notes): (&BlockMergeSort<M::Row, N>, Shared<u64>),
        lens: (u64, u64),
        (tile, tiles): (u64, u64),
    ) -> bool {
        let share = self.share(lens, tile);
        let end_to_end = (share.ranks.0.min(share.lens.0), share.ranks.1.min(share.lens.0));
        let splits = match self.stage {
            MergeStage::Sort => end_to_end,
            _ if !self.splits.is_null() => self.found_splits(&share, tile),
            _ => share.splits_by_block(block, notes, |i, j| self.left_first(i, j)),
        };
        let fits = splits.1.wrapping_sub(splits.0) <= share.ranks.1 - share.ranks.0;
        let items = share.items(if fits { splits } else { end_to_end });
        if self.left.is_null() {
            self.stage_rows(block, sort, &items);
        } else {
            items.fetch(block, sort, (self.left, self.right));
            self.prefetch(block, lens, tile + u64::from(self.ahead), tiles);
            Shared::finish_copies();
        }
        let less = |left, right| self.rows.less(left, right);
        let is_whole = fits
            & match self.stage {
                MergeStage::Sort => sort.sort_by(block, items.len, Comparator::Any, &less),
                _ => sort.merge(block, (items.middle, items.len), Comparator::Any, &less),
            };
        if !self.misfits.is_null() {
            self.note(block, tile, is_whole);
        } else if !is_whole {
            return false;
        }
        if self.to.is_null() {
            self.put_rows(block, sort, tile * self.tile_items, items.len);
        } else {
            write_tile(block, sort, self.to.skip(tile * self.tile_items), items.len);
        }
        block.sync();
        true
    }

    #[inline(always)]
    fn note(&self, block: &Block, tile: u64, is_whole: bool) {
        let has_own_word = self.splits.is_null();
        if opaque(block.thread()) == 0 && (!is_whole || has_own_word && !self.is_pass) {
            self.misfits.store_relaxed(if has_own_word { tile } else { 0 }, (!is_whole).into());
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn prefetch(&self, block: &Block, lens: (u64, u64), tile: u64, tiles: u64) {
        let (warp, bytes) = (block.warp(), size_of::<M::Row>() as u32);
        if self.ahead > 0 && opaque(warp.index()) == 0 && tile < tiles {
            let share = self.share(lens, tile);
            let splits = self.found_splits(&share, tile);
            if splits.1.wrapping_sub(splits.0) <= share.ranks.1 - share.ranks.0 {
                let MergedItems { left, right, middle, len } = share.items(splits);
                WarpCopy::prefetch(warp, self.left.skip(left).cast(), middle * bytes);
                WarpCopy::prefetch(warp, self.right.skip(right).cast(), (len - middle) * bytes);
            }
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn stage_rows<const N: usize>(
        &self,
        block: &Block,
        sort: &BlockMergeSort<M::Row, N>,
        &MergedItems { left, right, middle, len }: &MergedItems,
    ) {
        let (mut own, right) = (opaque(block.thread()), right.wrapping_sub(middle.into()));
        while own < len {
            keep_rolled();
            // Past the end, the first stands in.
            let positions: [u32; 4] = unrolled(|row| {
                Some(own + row * block.threads()).filter(|&at| at < len).unwrap_or(own)
            });
            let rows: [_; 4] = unrolled(|row| {
                let (at, is_right) = (positions[row as usize], positions[row as usize] >= middle);
                self.rows.get(is_right, if is_right { right } else { left }.wrapping_add(at.into()))
            });
            each(&rows, |row, item| sort.set(positions[row as usize], item));
            own += 4 * block.threads();
        }
    }

    #[inline(always)]
    fn put_rows<const N: usize>(
        &self,
        block: &Block,
        sort: &BlockMergeSort<M::Row, N>,
        first: u64,
        len: u32,
    ) {
        let mut own = first_position::<N>(block);
        let end = len.min(own + LANES * N as u32);
        while own < end {
            keep_rolled();
            self.rows.put(first + u64::from(own), sort.get(own));
            own += LANES;
        }
    }
}
