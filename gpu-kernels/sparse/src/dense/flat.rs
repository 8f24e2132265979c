//! Short rows, laid end to end. A warp takes a strip of that sequence, as it would of one row.

use warpfold_device::grid::tasks;
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{div_rem, each, unrolled};
use warpfold_device::warp::WarpScan;
use warpfold_device::{Block, Global, Kernel};

use super::along::{STRIP, list_marks};
use super::{BATCH, Fill, Mark, Strided, WORD, present};
use crate::Field;

/// Lanes lie along the rows, one after another. Each word of marks is stored with the number of
/// marks before it in its strip, from which a row's start follows.
#[derive(Clone, Copy, Debug)]
pub enum Flat {}

impl Flat {
    /// The longest rows that may be taken so.
    pub const MAX_COLS: u64 = 96;
    /// The items in a strip.
    pub const STRIP: u64 = STRIP as u64;
}

/// With rows no longer than [`Flat::MAX_COLS`], a quotient scaled by 2 to this power is exact.
const SCALE: u32 = 20;

struct Strip<'a, T> {
    dense: &'a Strided<T>,
    /// The row in which the strip starts, and the column.
    row: Global<T>,
    col: u32,
    len: u32,
    /// The scaled inverse of the number of columns, rounded up.
    inverse: u32,
}

impl<'a, T: Copy> Strip<'a, T> {
    #[inline(always)]
    fn tasks(dense: &Strided<T>) -> u64 {
        (dense.rows * dense.cols).div_ceil(Flat::STRIP)
    }

    #[inline(always)]
    fn of(task: u64, dense: &'a Strided<T>) -> Self {
        let (row, col) = div_rem(task * Flat::STRIP, dense.cols);
        let len = (dense.rows * dense.cols - task * Flat::STRIP).min(Flat::STRIP) as u32;
        let inverse = (1_u32 << SCALE).div_ceil((dense.cols as u32).max(1));
        Self { dense, row: dense.at(row, 0), col: col as u32, len, inverse }
    }

    /// The item at a place in the strip, and its column.
    #[inline(always)]
    fn locate(&self, place: u32) -> (Global<T>, u64) {
        let rows = ((self.col + place) * self.inverse) >> SCALE;
        let col = u64::from(self.col + place - rows * self.dense.cols as u32);
        (self.row.skip(u64::from(rows) * self.dense.row_stride + col * self.dense.col_stride), col)
    }
}

impl<T: Field> Kernel for Mark<T, Flat> {
    #[inline]
    fn run(&self, block: &Block) {
        let warp = block.warp();
        for task in tasks::of_warp(block, Strip::tasks(&self.dense)) {
            let (strip, mut marks, mut first) = (Strip::of(task, &self.dense), 0, 0);
            while first * WORD < strip.len {
                let items: [T; BATCH] = unrolled(|step| {
                    let place = opaque(((first + step) * WORD + warp.lane()).min(strip.len - 1));
                    strip.locate(place).0.load(0)
                });
                // Without this, `ptxas` saves registers by waiting for each load before the next.
                warp.sync();
                let own = opaque(warp.lane().wrapping_sub(first));
                each(&items, |step, item| {
                    let votes = warp.ballot(!item.is_within(self.threshold));
                    marks = if own == step { votes } else { marks };
                });
                first += BATCH as u32;
            }
            marks &= present(strip.len.saturating_sub(warp.lane() * WORD));
            let end = WarpScan::inclusive(warp, marks.count_ones(), |left, right| left + right);
            let word = task * u64::from(LANES) + u64::from(warp.lane());
            self.marks.cast().store_vector(word, [marks, end - marks.count_ones()]);
            if warp.lane() == LANES - 1 {
                self.counts.store(task, end.into());
            }
        }
    }
}

impl<T: Field> Kernel for Fill<T, Flat> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        threads / LANES * STRIP * size_of::<u16>() as u32
    }

    #[inline]
    fn run(&self, block: &Block) {
        let warp = block.warp();
        let list = block.shared::<u16>(block.warps() * STRIP).skip(warp.index() * STRIP);
        for task in tasks::of_warp(block, Strip::tasks(&self.dense)) {
            let marks = self.marks.load(2 * (task * u64::from(LANES) + u64::from(warp.lane())));
            let (start, strip) = (self.starts.load(task), Strip::of(task, &self.dense));
            let count = list_marks(warp, marks, list);
            self.copy(warp, (list, count), start, |place| strip.locate(place));
        }
    }
}

/// The non-zeros before item `index` of the sequence, which may be its length.
#[inline(always)]
pub(super) fn count_before(index: u64, marks: Global<u32>, starts: Global<u64>) -> u64 {
    let start = starts.load(index / Flat::STRIP);
    if index.is_multiple_of(Flat::STRIP) {
        return start;
    }
    let [marks, before]: [u32; 2] = marks.cast().load_vector(index / u64::from(WORD));
    start + u64::from(before + (marks & present(index as u32 % WORD)).count_ones())
}
