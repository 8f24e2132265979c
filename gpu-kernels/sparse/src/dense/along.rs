//! A warp takes one strip of one row, and each lane keeps one word of its marks.

use warpfold_device::grid::tasks;
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{div_rem, each, unrolled};
use warpfold_device::warp::{WarpReduce, WarpScan};
use warpfold_device::{Block, Global, Kernel, Shared, Warp};

use super::{BATCH, Direction, Fill, Mark, WORD, present};
use crate::Field;

/// Lanes lie along a row. Marks are stored row by row.
#[derive(Clone, Copy, Debug)]
pub enum Along {}

impl Direction for Along {
    const ROWS: u64 = 1;
    const STRIP_WORDS: u64 = LANES as u64;
}

pub(super) const STRIP: u32 = LANES * WORD;

impl<T: Field> Kernel for Mark<T, Along> {
    #[inline]
    fn run(&self, block: &Block) {
        let (warp, dense) = (block.warp(), &self.dense);
        let strips = dense.cols.div_ceil(STRIP.into());
        for task in tasks::of_warp(block, dense.rows * strips) {
            let (row, strip) = div_rem(task, strips);
            let col = strip * u64::from(STRIP);
            let len = dense.cols_from(col, STRIP);
            let (start, mut marks, mut first) = (opaque(dense.at(row, col)), 0, 0);
            while first * WORD < len {
                let items = dense.load_batch(warp, start, len, first * WORD + warp.lane(), WORD);
                let own = opaque(warp.lane().wrapping_sub(first));
                each(&items, |step, item| {
                    let votes = warp.ballot(!item.is_within(self.threshold));
                    marks = if own == step { votes } else { marks };
                });
                first += BATCH as u32;
            }
            marks &= present(len.saturating_sub(warp.lane() * WORD));
            if !self.marks.is_null() && warp.lane() * WORD < len {
                let word = strip * Along::STRIP_WORDS + u64::from(warp.lane());
                self.marks.store(row * dense.words() + word, marks);
            }
            let count = WarpReduce::reduce(warp, marks.count_ones(), |left, right| left + right);
            if warp.lane() == 0 {
                self.counts.store(task, count.into());
            }
        }
    }
}

impl<T: Field> Kernel for Fill<T, Along> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        threads / LANES * STRIP * size_of::<u16>() as u32
    }

    /// The lanes list their marked columns, and then share the list evenly.
    #[inline]
    fn run(&self, block: &Block) {
        let (warp, dense) = (block.warp(), &self.dense);
        let list = block.shared::<u16>(block.warps() * STRIP).skip(warp.index() * STRIP);
        let strips = dense.cols.div_ceil(STRIP.into());
        for task in tasks::of_warp(block, dense.rows * strips) {
            let (row, strip) = div_rem(task, strips);
            let word = strip * Along::STRIP_WORDS + u64::from(warp.lane());
            let marks =
                if word < dense.words() { self.marks.load(row * dense.words() + word) } else { 0 };
            let start = self.starts.load(task);
            let count = list_marks(warp, marks, list);
            let col = strip * u64::from(STRIP);
            let items = dense.at(row, col);
            self.copy(warp, (list, count), start, |local| {
                (items.skip(u64::from(local) * dense.col_stride), col + u64::from(local))
            });
        }
    }
}

/// Lists the places in a strip that the lanes' words of `marks` stand for, and returns their number.
#[inline(always)]
pub(super) fn list_marks(warp: Warp, marks: u32, list: Shared<u16>) -> u32 {
    let end = WarpScan::inclusive(warp, marks.count_ones(), |left, right| left + right);
    let (before, count) = (end - marks.count_ones(), warp.shuffle(end, LANES - 1));

    warp.sync();
    if count <= SPARSE {
        let (mut left, mut position) = (marks, before);
        while left != 0 {
            list.store(position, (warp.lane() * WORD + left.trailing_zeros()) as u16);
            (left, position) = (left & (left - 1), position + 1);
        }
    } else {
        for word in 0..LANES {
            let (marks, before) = warp.shuffle((marks, before), word);
            if marks >> warp.lane() & 1 != 0 {
                let position = before + (marks & warp.lanes_before()).count_ones();
                list.store(position, (word * WORD + warp.lane()) as u16);
            }
        }
    }
    warp.sync();

    count
}

impl<T: Field, D> Fill<T, D> {
    /// Copies the listed items to the entries from `start` on. `locate` gives an item and its column.
    #[inline(always)]
    pub(super) fn copy(
        &self,
        warp: Warp,
        (list, count): (Shared<u16>, u32),
        start: u64,
        locate: impl Fn(u32) -> (Global<T>, u64),
    ) {
        let mut next = warp.lane();
        while next < count {
            let has = |step| opaque(next) + step * LANES < count;
            let places: [u16; 8] =
                unrolled(|step| if has(step) { list.load(next + step * LANES) } else { 0 });
            let values: [T; 8] = unrolled(|step| {
                let (item, _) = locate(places[step as usize].into());
                if has(step) { item.load(0) } else { T::ZERO }
            });
            each(&values, |step, value| {
                if has(step) {
                    let entry = start + u64::from(next) + u64::from(step * LANES);
                    self.values.store(entry, value);
                    self.indices.store(entry, self.base + locate(places[step as usize].into()).1);
                }
            });
            next += 8 * LANES;
        }
    }
}

/// Up to this many marks in a strip, each lane lists its own. With more, their lists would lie in
/// the same banks, and the warp lists one word at a time.
const SPARSE: u32 = 640;
