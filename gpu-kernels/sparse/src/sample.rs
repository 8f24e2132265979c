//! How scattered a matrix's columns are, from a sample of its entries.

use warpfold_device::grid::{Indices, tasks};
use warpfold_device::thread::div_rem;
use warpfold_device::{Block, Global, Kernel};

use crate::validate::add_up;

/// Counts the groups of columns that some windows of entries touch. Any grid will do.
///
/// Columns that are near each other, or that many rows share, count once, as they miss a cache once.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SampleColumns {
    /// Each entry's column. They need not be valid.
    pub indices: Indices,
    /// The entries in all windows: a multiple of [`WINDOW`](Self::WINDOW), or less than one.
    pub samples: u64,
    /// The entries from the start of one window to that of the next.
    pub stride: u64,
    /// A bit for each group, zero at first. Groups beyond its end wrap around.
    pub seen: Global<u64>,
    /// The words of `seen`: a power of two.
    pub words: u64,
    /// Zero at first.
    pub count: Global<u64>,
}

impl SampleColumns {
    /// The columns in a group: a sector of `f32`.
    pub const GROUP: u64 = 8;
    /// The entries in a window.
    pub const WINDOW: u64 = 1 << 16;
}

impl Kernel for SampleColumns {
    #[inline]
    fn run(&self, block: &Block) {
        let mut count = 0;
        for sample in tasks::of_thread(block, self.samples) {
            // Warps take the windows in turn, so that few want the same word at once.
            let (row, window) = div_rem(sample / 32, (self.samples / Self::WINDOW).max(1));
            let entry = window * self.stride + 32 * row + sample % 32;
            let group = self.indices.load(entry) / Self::GROUP;
            let (word, bit) = ((group / 64) & (self.words - 1), 1 << (group % 64));
            // Looking first spares a regular matrix a queue of atomics on each word.
            let is_new = |bits: u64| bits & bit == 0;
            if is_new(self.seen.load_relaxed(word)) && is_new(self.seen.fetch_or(word, bit)) {
                count += 1;
            }
        }
        add_up(block, self.count, count);
    }
}
