//! Ways for a grid to go over a matrix whose rows have any lengths.

use core::ops::Range;

use warpfold_device::grid::tasks;
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::warp::partition_point;
use warpfold_device::{Block, Warp, thread};

use crate::Structure;

/// The neighbouring positions that a warp takes at a time.
pub const BATCH: u64 = 512;

/// Calls `visit` with each position below `count`, and with the number of `sorted` items, of
/// `len`, that are below that position.
///
/// A warp finds the answers for the two ends of its batch, and its lanes search between them.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(crate) fn for_each_rank(
    block: &Block,
    count: u64,
    len: u64,
    is_below: impl Fn(u64, u64) -> bool,
    mut visit: impl FnMut(u64, u64),
) {
    for_each_ranks(block, count, len, is_below, |[position], [rank]| visit(position, rank));
}

/// The same for `N` positions at a time, whose loads can then be in flight together. A lane's last
/// position stands in for those beyond it.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(crate) fn for_each_ranks<const N: usize>(
    block: &Block,
    count: u64,
    len: u64,
    is_below: impl Fn(u64, u64) -> bool,
    mut visit: impl FnMut([u64; N], [u64; N]),
) {
    let warp: Warp = block.warp();
    for batch in tasks::of_warp(block, count.div_ceil(BATCH)) {
        let (first, end) = (batch * BATCH, count.min((batch + 1) * BATCH));
        let mut low = partition_point(warp, 0..len, |item| is_below(item, first));
        let high = partition_point(warp, low..len, |item| is_below(item, end - 1));
        let mut position = first + u64::from(warp.lane());
        // Twice the items that a row of lanes passes on average. Looking there first saves steps.
        let reach = (high - low) * u64::from(2 * LANES) / BATCH + 1;
        while position < end {
            let positions = thread::unrolled(|nth| {
                position +=
                    if nth > 0 && position + u64::from(LANES) < end { LANES.into() } else { 0 };
                position
            });
            let ranks = thread::unrolled(|nth| {
                if opaque(low) < high {
                    let (near, position) = (high.min(low + reach), positions[nth as usize]);
                    let is_near = near == high || !is_below(near, position);
                    let among = if is_near { low..near } else { near..high };
                    low = thread::partition_point(among, |item| is_below(item, position));
                }
                low
            });
            visit(positions, ranks);
            position += u64::from(LANES);
        }
    }
}

/// Calls `visit` with each entry and its row. A warp takes [`BATCH`] entries at a time.
#[inline(always)]
pub(crate) fn for_each_entry(block: &Block, structure: &Structure, visit: impl FnMut(u64, u64)) {
    let ends_by = |row, entry| structure.offsets.start(row + 1) <= entry;
    for_each_rank(block, structure.nnz, structure.rows, ends_by, visit);
}

/// A matrix's first rows, in bands of which a warp takes one at a time.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Bands {
    rows: u64,
    /// The rows in a band: 1 to 32.
    height: u64,
}

impl Bands {
    /// The most entries that a lane takes on its own.
    const SHORT: u64 = 16;

    /// The first `rows` rows of `structure`, in bands that are lower the longer the rows are.
    pub fn new(structure: &Structure, rows: u64) -> Self {
        let mean = structure.nnz.div_ceil(structure.rows.max(1));
        let height = (Self::SHORT * u64::from(LANES) / mean.max(1)).clamp(1, LANES.into());
        Self { rows, height }
    }

    /// The number of bands.
    #[inline(always)]
    pub fn count(self) -> u64 {
        self.rows.div_ceil(self.height.max(1))
    }

    /// Gives each row and its entries to `short`, which one lane calls, or to `long`, which all do.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn for_each_row(
        self,
        block: &Block,
        structure: &Structure,
        short: impl Fn(u64, Range<u64>),
        long: impl Fn(u64, Range<u64>),
    ) {
        let (warp, lane) = (block.warp(), u64::from(block.warp().lane()));
        for band in tasks::of_warp(block, self.count()) {
            let first = band * self.height;
            let mut is_long = false;
            if opaque(lane) < self.height.min(self.rows - first) {
                let entries = structure.offsets.entries(first + lane);
                is_long = entries.end - entries.start > Self::SHORT;
                if !is_long {
                    short(first + lane, entries);
                }
            }
            let mut left = warp.ballot(opaque(is_long));
            while left != 0 {
                let row = first + u64::from(left.trailing_zeros());
                long(row, structure.offsets.entries(row));
                left &= left - 1;
            }
        }
    }
}
