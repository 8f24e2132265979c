//! The segments of a sequence, in a form chosen at run time.

use core::ops::Range;

use super::{Faults, Indices, Length};
use crate::Source;
use crate::simt::{Global, keep_rolled, opaque};

/// Segments that lie end to end: segment `k` is `offset(k)..offset(k + 1)`.
///
/// Segments given as separate ranges are first laid end to end by a scan of their lengths. Their
/// offsets then count the items of that packed sequence, and `begins` says where each really is.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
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

    /// Segment `k`. If its offsets are wrong, that is reported and it counts as empty.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn segment(&self, k: u64) -> Range<u64> {
        let (start, end) = (self.get(k), self.get(k + 1));
        if start <= end && end <= self.limit {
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

/// The lengths of separate ranges. One that is wrong is reported, and counts as empty.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct RangeLengths {
    pub begins: Indices,
    pub ends: Indices,
    pub items: Length,
    /// Null if ranges may overlap. Otherwise they must ascend, and this is set to 1 if any is wrong.
    pub any_wrong: Global<u64>,
    pub past_the_end: Faults,
    pub reversed: Faults,
    pub overlapping: Faults,
}

// SAFETY: reads the two arrays at or before the index, and sets `any_wrong` atomically.
unsafe impl Source for RangeLengths {
    type Item = u64;

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn get(&self, k: u64) -> u64 {
        let (begin, end, len) = (self.begins.load(k), self.ends.load(k), self.items.get());
        let ascending = !self.any_wrong.is_null();
        let earliest = if ascending && k > 0 { self.ends.load(k - 1) } else { 0 };
        // Hidden, or the handle would be picked by its address, and all parameters put on the stack.
        let (faults, found, expected) = if end > len {
            (opaque(self.past_the_end), end, len)
        } else if begin > end {
            (opaque(self.reversed), begin, end)
        } else if begin < earliest {
            (self.overlapping, begin, earliest)
        } else {
            return end - begin;
        };
        faults.report(k, found, expected);
        if ascending {
            self.any_wrong.store_relaxed(0, 1);
        }
        0
    }
}
