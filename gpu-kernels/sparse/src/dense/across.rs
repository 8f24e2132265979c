//! A task is one strip of 32 rows, a row to a lane. A warp marks it, and a block fills it.

use warpfold_device::grid::tasks;
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{div_rem, each, unrolled};
use warpfold_device::{Block, Kernel, Shared, Warp};

use super::{BATCH, Direction, Fill, Mark, Strided, WORD, present};
use crate::Field;

/// Lanes lie across 32 rows. Marks are stored a column of words at a time.
#[derive(Clone, Copy, Debug)]
pub enum Across {}

impl Direction for Across {
    const ROWS: u64 = LANES as u64;
    const STRIP_WORDS: u64 = 16;
}

/// Tasks go down this many bands of 32 rows, so that reads of a column are long, and then on to the
/// next strip, so that the sectors which two strips share are completed while still in the cache.
const BANDS: u64 = 16;

/// One lane's strip.
struct Strip {
    row: u64,
    /// Its place among all strips, row by row.
    index: u64,
    words: core::ops::Range<u64>,
}

impl Strip {
    #[inline(always)]
    fn tasks<T: Copy>(dense: &Strided<T>) -> u64 {
        dense.rows.div_ceil(Across::ROWS) * dense.words().div_ceil(Across::STRIP_WORDS)
    }

    #[inline(always)]
    fn of<T: Copy>(task: u64, warp: Warp, dense: &Strided<T>) -> Self {
        let (bands, strips) =
            (dense.rows.div_ceil(Across::ROWS), dense.words().div_ceil(Across::STRIP_WORDS));
        let (group, within) = div_rem(task, BANDS * strips);
        let (strip, band) = div_rem(within, BANDS.min(bands - group * BANDS));
        let band = group * BANDS + band;
        let (row, first) =
            (band * Across::ROWS + u64::from(warp.lane()), strip * Across::STRIP_WORDS);
        let index = row * strips + strip;
        Self { row, index, words: first..dense.words().min(first + Across::STRIP_WORDS) }
    }
}

impl<T: Field> Kernel for Mark<T, Across> {
    #[inline]
    fn run(&self, block: &Block) {
        let (warp, dense) = (block.warp(), &self.dense);
        for task in tasks::of_warp(block, Strip::tasks(dense)) {
            let Strip { row, index, words } = Strip::of(task, warp, dense);
            let (mut word, mut count) = (words.start, 0);
            while word < words.end {
                let col = word * u64::from(WORD);
                let (start, len) =
                    (opaque(dense.at(row.min(dense.rows - 1), col)), dense.cols_from(col, WORD));
                let (mut marks, mut first) = (0_u32, 0);
                while first < len {
                    let mut batch = 0;
                    each(&dense.load_batch(warp, start, len, first, 1), |step, item| {
                        batch |= u32::from(!item.is_within(self.threshold)) << step;
                    });
                    (marks, first) = (marks | batch << first, first + BATCH as u32);
                }
                marks &= present(len);
                if !self.marks.is_null() && opaque(row) < dense.rows {
                    self.marks.store(word * dense.rows + row, marks);
                }
                (word, count) = (word + 1, count + marks.count_ones());
            }
            if opaque(row) < dense.rows {
                self.counts.store(index, count.into());
            }
        }
    }
}

/// A block's 32 rows of a word for each warp, in shared memory. A row's entries are written from
/// here in one run, because a write of part of a sector costs many times that of a whole one.
struct Tile<T> {
    items: Shared<T>,
    /// For each row, its marked columns.
    lists: Shared<u16>,
    /// For each warp, the marks in each row.
    counts: Shared<u32>,
    /// A row's items lie this plus one apart, and its list this plus two: in different banks.
    width: u32,
}

impl<T: Field> Tile<T> {
    fn shared_bytes(width: u32) -> u32 {
        Shared::<T>::bytes(LANES * (width + 1))
            + Shared::<u16>::bytes(LANES * (width + 2))
            + Shared::<u32>::bytes(width)
    }

    #[inline(always)]
    fn new(block: &Block) -> Self {
        let width = block.threads();
        let (items, lists) = (block.shared(LANES * (width + 1)), block.shared(LANES * (width + 2)));
        Self { items, lists, counts: block.shared(width), width }
    }

    #[inline(always)]
    fn row(&self, row: u32) -> (Shared<T>, Shared<u16>) {
        (self.items.skip(row * (self.width + 1)), self.lists.skip(row * (self.width + 2)))
    }

    /// Takes in each thread's word, and returns the number of marks in this lane's row.
    #[inline(always)]
    fn store(&self, block: &Block, marks: u32, [low, high]: &[[T; BATCH]; 2]) -> u32 {
        let warp = block.warp();
        self.counts.store(block.thread(), marks.count_ones());
        block.sync();
        let ((items, list), first) = (self.row(warp.lane()), warp.index() * WORD);
        let items = items.skip(first);
        each(low, |step, item| items.store(step, item));
        each(high, |step, item| items.store(step + BATCH as u32, item));

        let (mut thread, mut position, mut count) = (warp.lane(), 0, 0);
        while thread < self.width {
            position = if thread == block.thread() { count } else { position };
            (thread, count) = (thread + LANES, count + self.counts.load(thread));
        }
        let mut left = marks;
        while left != 0 {
            list.store(position, (first + left.trailing_zeros()) as u16);
            (left, position) = (left & (left - 1), position + 1);
        }
        block.sync();
        count
    }
}

impl<T: Field> Kernel for Fill<T, Across> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        Tile::<T>::shared_bytes(threads)
    }

    #[inline]
    fn run(&self, block: &Block) {
        let (warp, dense, tile) = (block.warp(), &self.dense, Tile::new(block));
        for task in tasks::of_block(block, Strip::tasks(dense)) {
            let Strip { row, index, mut words } = Strip::of(task, warp, dense);
            let mut start = if opaque(row) < dense.rows { self.starts.load(index) } else { 0 };
            while words.start < words.end {
                let word = words.start + u64::from(warp.index());
                let has_word = opaque(row) < dense.rows && word < words.end;
                let marks = if has_word { self.marks.load(word * dense.rows + row) } else { 0 };
                let count = tile.store(block, marks, &self.load(row, word, opaque(marks)));

                let mut owner = warp.index();
                while owner < LANES {
                    let (start, count) = (warp.shuffle(start, owner), warp.shuffle(count, owner));
                    let ((items, list), mut next) = (tile.row(owner), warp.lane());
                    while next < count {
                        let (entry, col) = (start + u64::from(next), u32::from(list.load(next)));
                        self.values.store(entry, items.load(col));
                        let col = words.start * u64::from(WORD) + u64::from(col);
                        self.indices.store(entry, self.base + col);
                        next += LANES;
                    }
                    owner += block.warps();
                }
                start += u64::from(count);
                words.start += u64::from(block.warps());
            }
        }
    }
}

impl<T: Field> Fill<T, Across> {
    /// The marked items of a word, and zeros for the others.
    #[inline(always)]
    fn load(&self, row: u64, word: u64, marks: u32) -> [[T; BATCH]; 2] {
        let mut next = self.dense.at(row, word * u64::from(WORD));
        let stride = opaque(self.dense.col_stride);
        unrolled(|half| {
            unrolled(|step| {
                let wanted = marks >> (half * BATCH as u32 + step) & 1 != 0;
                let item = if wanted { next.load(0) } else { T::ZERO };
                next = opaque(next.skip(stride));
                item
            })
        })
    }
}
