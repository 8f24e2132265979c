//! Counters in shared memory.

use crate::simt::{Block, Shared, keep_rolled, rolled};

/// A count below 2^32 for each of some bins. Put a [`Block::sync`] between clearing, adding and reading.
///
/// ```
/// # use warpfold_device::block::BlockHistogram;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, BlockHistogram::shared_bytes(3, 4), |Example { block, input, output, len }| {
/// let histogram = BlockHistogram::new(block, 3, 4);
/// histogram.clear(block);
/// block.sync();
/// if block.thread() < len {
///     histogram.add(input.load(block.thread().into()));
/// }
/// block.sync();
/// if block.thread() < 3 {
///     output.store(block.thread().into(), histogram.count(block.thread()));
/// }
/// # }).maps(&[2, 0, 2, 2], &[1, 0, 3]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BlockHistogram {
    counters: Shared<u32>,
    /// The copy of bin 0 that this thread adds to.
    own: Shared<u32>,
    bins: u32,
    copies: u32,
}

impl BlockHistogram {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(bins: u32, copies: u32) -> u32 {
        Shared::<u32>::bytes(bins * copies)
    }

    /// Takes `copies` counters for each bin: a power of two. With 32, no two lanes meet in a bank.
    #[inline(always)]
    pub fn new(block: &Block, bins: u32, copies: u32) -> Self {
        let counters = block.shared(bins * copies);
        Self { counters, own: counters.skip(block.thread() & (copies - 1)), bins, copies }
    }

    /// Sets every count to zero.
    #[inline(always)]
    pub fn clear(&self, block: &Block) {
        let mut quad = block.thread();
        while quad < (self.bins * self.copies).div_ceil(4) {
            keep_rolled();
            self.counters.cast().store(quad, [0_u32; 4]);
            quad += block.threads();
        }
    }

    /// Adds one to a bin. Any thread may, on its own.
    #[inline(always)]
    pub fn add(&self, bin: u32) {
        self.own.fetch_add(bin * self.copies, 1);
    }

    /// The count of a bin. Any thread may ask, on its own.
    #[inline(always)]
    pub fn count(&self, bin: u32) -> u32 {
        let (copies, mut count) = (self.counters.skip(bin * self.copies), 0);
        // Neighbouring bins start at different copies, and so in different banks.
        rolled(self.copies, |turn| count += copies.load((bin + turn) & (self.copies - 1)));
        count
    }
}
