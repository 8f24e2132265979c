//! The segments of a sequence, in a form chosen at run time.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use core::ops::Range;

use super::{Faults, Indices, Length, RawIndex};
use crate::simt::keep_rolled;

/// Segments that lie end to end: segment `k` is `offset(k)..offset(k + 1)`.
///
/// Segments given as separate ranges are first laid end to end by a scan of their lengths. Their
/// offsets then count the items of that packed sequence, and `begins` says where each really is.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Segments {
    /// None if every segment has `fixed_len` items.
    pub offsets: Indices,
    /// None unless the segments are separate ranges.
    pub begins: Indices,
    pub fixed_len: u64,
    /// The number of segments, plus `extra_entries`.
    pub entries: Length,
    pub extra_entries: u64,
    /// The items that the offsets may reach.
    pub items: Length,
    pub decreasing: Faults,
    pub out_of_range: Faults,
}

/// [`Segments`] with their lengths read.
pub(crate) struct Offsets<'a> {
    segments: &'a Segments,
    pub count: u64,
    limit: u64,
}

impl Segments {
    #[inline(always)]
    pub(crate) fn read(&self) -> Offsets<'_> {
        let count = self.entries.get().saturating_sub(self.extra_entries);
        Offsets { segments: self, count, limit: self.items.get() }
    }
}

impl Offsets<'_> {
    /// Offset `k`, up to `count`, unchecked.
    #[inline(always)]
    pub fn get(&self, k: u64) -> u64 {
        let Segments { offsets, fixed_len, .. } = self.segments;
        if offsets.is_none() { self.limit.min(k * fixed_len) } else { offsets.load(k) }
    }

    /// Starts reading offset `k`, for [`receive`](Self::receive). The offsets must be an array.
    #[inline(always)]
    pub fn request(&self, k: u64) -> RawIndex {
        if self.count == 0 { RawIndex([0; 2]) } else { self.segments.offsets.load_raw(k) }
    }

    #[inline(always)]
    pub fn receive(&self, requested: RawIndex) -> u64 {
        self.segments.offsets.widen(requested)
    }

    /// The offsets of segment `k`, unchecked.
    #[inline(always)]
    pub fn get_both(&self, k: u64) -> Range<u64> {
        let [start, end, ..] = self.get_four([k, k + 1, k, k]);
        start..end
    }

    /// Four offsets, unchecked.
    #[inline(always)]
    pub fn get_four(&self, ks: [u64; 4]) -> [u64; 4] {
        let (Segments { offsets, fixed_len, .. }, limit) = (self.segments, self.limit);
        let fixed = |row: usize| limit.min(ks[row] * fixed_len);
        if offsets.is_none() {
            [fixed(0), fixed(1), fixed(2), fixed(3)]
        } else {
            offsets.load_four(ks)
        }
    }

    /// The items from the first segment to the last, cut to those that exist.
    #[inline(always)]
    pub fn span(&self) -> Range<u64> {
        if self.count == 0 {
            return 0..0;
        }
        let end = self.get(self.count).min(self.limit);
        self.get(0).min(end)..end
    }

    /// Calls `visit` with each of the four [segments](Self::segment) from `k` on. Those past the
    /// last are empty, or left out.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn visit_four(&self, k: u64, mut visit: impl FnMut(Range<u64>)) {
        let after = |step: u64| self.count.min(k + step);
        let (a, [b, c, d, e]) = (self.get(k), self.get_four([k + 1, after(2), after(3), after(4)]));
        if a <= b && b <= c && c <= d && d <= e && e <= self.limit {
            visit(a..b);
            visit(b..c);
            visit(c..d);
            return visit(d..e);
        }
        let mut next = k;
        while next < after(4) {
            keep_rolled();
            visit(self.segment(next));
            next += 1;
        }
    }

    /// Whether [`segment`](Self::segment) would report `k`.
    #[inline(always)]
    pub fn is_wrong(&self, k: u64) -> bool {
        !self.are_right(self.get(k), self.get(k + 1))
    }

    #[inline(always)]
    pub fn are_right(&self, start: u64, end: u64) -> bool {
        start <= end && end <= self.limit
    }

    /// Segment `k`. If its offsets are wrong, that is reported and it counts as empty.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn segment(&self, k: u64) -> Range<u64> {
        let (start, end) = (self.get(k), self.get(k + 1));
        if self.are_right(start, end) {
            return start..end;
        }
        let Segments { decreasing, out_of_range, .. } = *self.segments;
        let (faults, position, found, expected) = if start > self.limit {
            (out_of_range, k, start, self.limit)
        } else if end > self.limit {
            (out_of_range, k + 1, end, self.limit)
        } else {
            (decreasing, k + 1, end, start)
        };
        faults.report(position, found, expected);
        0..0
    }
}
