//! The long segments, laid end to end and shared out among the helpers' warps.

use core::ops::Range;

use super::bounds::SegmentBounds;
use crate::block::BlockScan;
use crate::simt::{Block, LANES, Shared, keep_rolled, opaque, probe};
use crate::warp::{WarpScan, partition_point};

/// Consecutive items of one segment, which one warp works on.
#[derive(Clone, Copy)]
pub struct Portion {
    pub segment: u32,
    /// The segment's first item.
    pub origin: u32,
    pub first: u32,
    pub end: u32,
    /// Whether no portion of the segment comes before this one, and whether none comes after.
    pub is_first: bool,
    pub is_last: bool,
}

/// They lie in the order of the threads that [survey](SegmentBounds::survey) them.
#[derive(Clone, Copy)]
pub struct LongSegments {
    /// Where those of each thread end.
    ends: Shared<u64>,
    sums: BlockScan<u64>,
    longest_short: u32,
}

impl LongSegments {
    pub const fn shared_bytes(threads: u32) -> u32 {
        Shared::<u64>::bytes(threads) + BlockScan::<u64>::shared_bytes(threads)
    }

    #[inline(always)]
    pub fn new(block: &Block, longest_short: u32) -> Self {
        Self { ends: block.shared(block.threads()), sums: BlockScan::new(block), longest_short }
    }

    /// Lays them out from each thread's `items`, and returns this warp's share among `helpers` blocks.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn share_out(&self, block: &Block, items: u64, helpers: u32) -> Range<u64> {
        self.ends
            .store(block.thread(), self.sums.inclusive(block, items, |left, right| left + right));
        block.sync();
        let total = self.ends.load(block.threads() - 1);
        probe("items of long segments", total);
        let each = total.div_ceil(u64::from(helpers * block.warps()).max(1));
        let start = u64::from(block.index() * block.warps() + block.warp().index()) * each;
        total.min(start)..total.min(start + each)
    }

    /// The part within `share` of the segment that lies at `place`. All lanes call this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn portion(
        &self,
        block: &Block,
        bounds: &SegmentBounds,
        share: &Range<u64>,
        place: u64,
    ) -> Portion {
        let (warp, threads) = (block.warp(), block.threads());
        let is_before = |thread| self.ends.load(thread as u32) <= place;
        let thread = partition_point(warp, 0..threads.into(), is_before) as u32;
        let mut k = thread + warp.lane() * threads;
        let mut earlier = if thread == 0 { 0 } else { self.ends.load(thread - 1) };
        let (segment, origin, len, end) = loop {
            keep_rolled();
            let items = if k < bounds.count { bounds.get(k).unwrap_or(0..0) } else { 0..0 };
            let len = items.end - items.start;
            let len = opaque(if len > self.longest_short { len } else { 0 });
            let end =
                earlier + WarpScan::inclusive(warp, u64::from(len), |left, right| left + right);
            let lanes = warp.ballot(end > place);
            if lanes != 0 {
                break warp.shuffle((k, items.start, len, end), lanes.trailing_zeros());
            }
            (k, earlier) = (k + LANES * threads, warp.shuffle(end, LANES - 1));
        };
        let start = end - u64::from(len);
        Portion {
            segment,
            origin,
            first: origin + (share.start.max(start) - start) as u32,
            end: origin + (share.end.min(end) - start) as u32,
            is_first: share.start <= start,
            is_last: end <= share.end,
        }
    }
}
