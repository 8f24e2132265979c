//! A warp's share of the path.

use core::ops::Range;

use crate::grid::Offsets;
use crate::simt::{LANES, Warp, keep_rolled};
use crate::warp::partition_point;

/// Some items, and the segments that end among them.
pub struct Share {
    pub items: Range<u64>,
    pub segments: Range<u64>,
}

impl Share {
    /// Number `index` of `shares` equal ones.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn find(warp: Warp, offsets: &Offsets, index: u64, shares: u64) -> Self {
        let span = offsets.span();
        let path = span.end - span.start + offsets.count;
        let each = path.div_ceil(shares.max(1));
        let locate = |steps: u64| {
            let ends_before =
                |k| offsets.get(k + 1).saturating_sub(span.start).saturating_add(k) < steps;
            // Even if the offsets are wrong, every segment belongs to exactly one share.
            let from = if steps >= path { offsets.count } else { 0 };
            let segment = partition_point(warp, from..offsets.count, ends_before);
            (span.end.min(span.start + steps.saturating_sub(segment)), segment)
        };
        let (start, end) = (locate(index * each), locate((index + 1) * each));
        let share = Self { items: start.0..end.0.max(start.0), segments: start.1..end.1 };
        let steps = share.items.end - share.items.start + (end.1 - start.1);
        if steps <= each { share } else { share.first_wrong(warp, offsets) }
    }

    /// Only wrong offsets make a share too long, and then it may be the whole path. All that is left
    /// to do is to report the first of them, if that is here.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn first_wrong(mut self, warp: Warp, offsets: &Offsets) -> Self {
        let Range { start: mut next, end } = self.segments;
        self.items.end = self.items.start;
        while next < end {
            keep_rolled();
            let own = (end - 1).min(next + u64::from(warp.lane()));
            if warp.ballot(offsets.is_wrong(own)) != 0 {
                break;
            }
            next += u64::from(LANES);
        }
        Self { segments: next.min(end)..end.min(next + u64::from(LANES)), ..self }
    }
}
