//! One look at segments that are too many for each block to look at.

use super::bounds::SegmentBounds;
use crate::Kernel;
use crate::simt::{Block, Global, LANES, Shared};

/// Whether any of some segments is wrong, and whether any is long.
pub type Verdict = [bool; 2];

/// Each of [`LANES`] blocks writes the verdict on its share of the segments.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SurveyFew {
    pub bounds: SegmentBounds,
    /// The most items of a segment that is not long.
    pub longest: u32,
    pub verdicts: Global<Verdict>,
}

impl Kernel for SurveyFew {
    fn shared_bytes(&self, threads: u32) -> u32 {
        Shared::<Verdict>::bytes(threads / LANES)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let place = (block.index() * block.threads() + block.thread(), LANES * block.threads());
        let (is_wrong, long_items) = self.bounds.survey(place, self.longest);
        let verdict = of_block(block, block.shared(block.warps()), [is_wrong, long_items > 0]);
        if block.thread() == 0 {
            self.verdicts.store(block.index().into(), verdict);
        }
    }
}

/// The verdict of all lanes together.
#[inline(always)]
pub fn of_warp(block: &Block, [is_wrong, is_long]: Verdict) -> Verdict {
    [block.warp().ballot(is_wrong) != 0, block.warp().ballot(is_long) != 0]
}

/// That of all threads. There is a place among the `votes` for each warp.
#[inline(always)]
pub fn of_block(block: &Block, votes: Shared<Verdict>, own: Verdict) -> Verdict {
    let (warp, own) = (block.warp(), of_warp(block, own));
    if warp.lane() == 0 {
        votes.store(warp.index(), own);
    }
    block.sync();
    of_warp(block, votes.load(warp.lane().min(block.warps() - 1)))
}
