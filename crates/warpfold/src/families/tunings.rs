//! Each family's tuning. `cargo xtask tune` measures the alternatives.

use crate::tuning::{Tuning, Tunings};

/// Blocks of `threads` threads and `kib` KiB of shared memory.
const fn blocks(threads: u32, kib: u32) -> Tuning {
    Tuning::new(threads, kib << 10)
}

/// As many blocks as an H100 holds at once. A warp's share is long, since it must first be found.
const fn gathered(resident: u32) -> Tunings {
    let tuning = Tuning { min_tiles: 132 * resident, ..blocks(128, 31) };
    Tunings::new(tuning, tuning)
}

/// Far enough ahead to hide the memory's latency, and well within the L2 cache: 16 MB is slower than none.
const AHEAD: u32 = 6_000_000;

pub const SCAN: Tunings = Tunings::new(blocks(128, 31), blocks(128, 56).prefetching(AHEAD));
/// Bytes take four times the work, so more threads share a tile.
pub const BYTE_SCAN: Tunings = Tunings::new(SCAN.portable, blocks(256, 56).prefetching(AHEAD));
pub const SEGMENTED_SCAN: Tunings =
    Tunings::new(blocks(256, 44), blocks(256, 74).prefetching(AHEAD));
pub const SCAN_BY_KEY: Tunings = Tunings::new(blocks(128, 31), blocks(320, 74).prefetching(AHEAD));
/// As [`WIDE_REDUCE_BY_KEY`], for three blocks.
pub const WIDE_SCAN_BY_KEY: Tunings =
    Tunings::new(SCAN_BY_KEY.portable, blocks(256, 74).prefetching(AHEAD));
pub const REDUCE: Tunings =
    Tunings::new(blocks(256, 31), Tuning { min_tiles: 128, ..blocks(512, 74) });
/// Up to this many items, a reduction waits for its launch more than for memory.
pub const SHORT: u64 = 1 << 22;
pub const SHORT_REDUCE: Tunings =
    Tunings::new(REDUCE.portable, Tuning { min_tiles: 100, ..blocks(384, 74) });
pub const SEGMENTED_REDUCE: Tunings =
    Tunings::new(blocks(128, 16), Tuning { min_tiles: 128, ..blocks(128, 24) });
/// Fewer blocks fit with items of 8 bytes, so each holds more.
pub const LARGE_SEGMENTED_REDUCE: Tunings =
    Tunings::new(SEGMENTED_REDUCE.portable, Tuning { min_tiles: 128, ..blocks(128, 31) });
/// Where subtotals do not overwrite the items, a thread needs more registers, so fewer hold more each.
pub const WIDE_SEGMENTED_REDUCE: Tunings =
    Tunings::new(blocks(128, 31), Tuning { min_tiles: 128, ..blocks(128, 56) });
/// For states of one word and of two.
pub const GATHERED_REDUCE: [Tunings; 2] = [gathered(8), gathered(6)];
/// Small enough that a card holds all teams at once.
const FEW: Tuning = Tuning { max_items_per_thread: 60, ..blocks(256, 31) };
pub const FEW_SEGMENTS: Tunings = Tunings::new(FEW, FEW);
pub const AXIS_REDUCE: Tunings = Tunings::new(blocks(256, 31), blocks(256, 74));
pub const AXIS_SCAN: Tunings =
    Tunings::new(blocks(256, 31), blocks(256, 74).prefetching(AHEAD / 2));
pub const SOFTMAX: Tunings = Tunings::new(blocks(256, 31), blocks(256, 56));
pub const REDUCE_BY_KEY: Tunings =
    Tunings::new(blocks(128, 31), blocks(448, 112).prefetching(AHEAD));
/// Totals of more than a word take registers that only this many threads leave room for twice.
pub const WIDE_REDUCE_BY_KEY: Tunings =
    Tunings::new(REDUCE_BY_KEY.portable, blocks(320, 112).prefetching(AHEAD));
pub const SELECT: Tunings = Tunings::new(blocks(256, 44), blocks(256, 56).prefetching(AHEAD));
/// A thread's items are fixed, and with them the shared memory.
pub const MERGE: Tunings =
    Tunings::new(blocks(192, 0), Tuning { min_tiles: 512, ..blocks(192, 0).prefetching(AHEAD) });
pub const MERGE_SORT: Tunings = Tunings::new(blocks(384, 0), blocks(384, 0).prefetching(AHEAD));
/// Larger tiles may spare a launch.
pub const SHORT_MERGE_SORT: Tunings = Tunings::new(blocks(512, 0), blocks(512, 0));
