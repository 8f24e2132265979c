//! Counts in shared memory for some of a histogram's bins, where there is no room for all.

use crate::block::BlockHistogram;
use crate::simt::opaque;
use crate::thread::{each, unrolled};
use crate::{Block, Global, Shared};

/// The bins that a block can keep.
pub const SLOTS: u32 = 4096;
pub const NO_BIN: u32 = u32::MAX;

/// Each slot goes to the first bin that asks for it. Other bins are counted in the output.
#[derive(Clone, Copy)]
pub struct BinCache {
    pub counts: BlockHistogram,
    /// Each starts as [`NO_BIN`].
    pub owners: Shared<u32>,
    pub output: Global<u64>,
    pub bins: u32,
}

#[inline(always)]
fn slot_of(bin: u32) -> u32 {
    bin.wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOTS.ilog2())
}

impl BinCache {
    /// Adds one to a bin that exists. Any thread may, on its own.
    #[inline(always)]
    pub fn add(&self, bin: u32) {
        let owner = self.owners.compare_exchange(slot_of(bin), NO_BIN, bin);
        if owner == NO_BIN || owner == bin {
            self.counts.add(slot_of(bin));
        } else {
            self.output.fetch_add(bin.into(), 1);
        }
    }

    /// Adds four quads of bins. All threads call this. Lanes that ask for one slot take turns, so a thread
    /// asks for one at most, and only if it `asks`. Returns whether any of its bins has none.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn add_quads(&self, block: &Block, found: &[u32; 16], asks: bool) -> bool {
        if opaque(asks & (found[0] < self.bins)) {
            self.owners.compare_exchange(slot_of(found[0]), NO_BIN, found[0]);
        }
        block.sync();
        let owners: [u32; 16] = unrolled(|step| self.owners.load(slot_of(found[step as usize])));
        block.sync();
        let mut least = NO_BIN;
        let missed: [u32; 16] = unrolled(|step| {
            let (bin, owner) = (found[step as usize], owners[step as usize]);
            if (bin == owner) & (bin < self.bins) {
                self.counts.add(slot_of(bin));
            }
            let missed = if bin == owner { NO_BIN } else { bin };
            least = least.min(missed);
            missed
        });
        if block.warp().ballot(opaque(least) < self.bins) != 0 {
            unrolled::<(), 4>(|quad| {
                self.pass_on(block, unrolled(|k| missed[(4 * quad + k) as usize]))
            });
        }
        least < self.bins
    }

    /// Adds a quad to the output. Neighbouring quads that are all of one bin make one addition.
    #[inline(always)]
    fn pass_on(&self, block: &Block, quad: [u32; 4]) {
        let (warp, [a, b, c, d]) = (block.warp(), quad);
        let is_even = opaque((a == b) & (b == c) & (c == d));
        let before = warp.shuffle_up(if is_even { a } else { NO_BIN }, 1);
        let follows = opaque(is_even & (before == a) & (warp.lane() > 0));
        let run = 1 + (warp.ballot(follows) >> warp.lane() >> 1).trailing_ones();
        each(&quad, |nth, bin| {
            if (bin < self.bins) & if nth == 0 { !follows } else { !is_even } {
                self.output.fetch_add(bin.into(), if is_even { 4 * run } else { 1 }.into());
            }
        });
    }
}
