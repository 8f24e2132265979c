//! Where each segment begins and ends, read straight from the caller's arrays.

use core::ops::Range;

use crate::grid::{Faults, Indices};
use crate::simt::{keep_rolled, opaque};
use crate::sources::map_quad;

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentForm {
    /// `begins` and `ends` are one array, which has an entry more than there are segments.
    Offsets,
    /// In any order.
    Ranges,
    /// Ranges that must ascend and be disjoint.
    Disjoint,
    /// Of `row_len` items each. There are no arrays, and only a short scan takes these.
    Rows,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SegmentBounds {
    pub form: SegmentForm,
    pub count: u32,
    /// Fewer than 2^31.
    pub items: u32,
    pub row_len: u32,
    pub begins: Indices,
    pub ends: Indices,
    pub past_the_end: Faults,
    pub reversed: Faults,
    pub overlapping: Faults,
}

/// The low and the high word of index `at`, whose sign is not extended. With no branch, several of
/// these are in flight together.
#[inline(always)]
fn load_small(indices: &Indices, at: u32) -> [u32; 2] {
    let (words, wide) = (indices.address.cast::<u32>(), u32::from(indices.wide));
    let low = words.skip((at << wide).into());
    [low.load(0), low.load(wide.into()) & wide.wrapping_neg()]
}

impl SegmentBounds {
    /// From a segment's entry in `begins` to that in `ends`.
    #[inline(always)]
    fn step(&self) -> u32 {
        (self.form == SegmentForm::Offsets).into()
    }

    /// The entry in `ends` that the begin of segment `k` must not be below, if any.
    #[inline(always)]
    fn predecessor(&self, k: u32) -> Option<u32> {
        (self.form == SegmentForm::Disjoint && k > 0).then(|| k - 1)
    }

    /// Segment `k` of the arrays, unless it is wrong.
    #[inline(always)]
    pub(super) fn get(&self, k: u32) -> Option<Range<u32>> {
        let ([begin, begin_high], [end, end_high]) =
            (load_small(&self.begins, k), load_small(&self.ends, k + self.step()));
        // If its high word is not zero, the segment before is wrong too, and is reported first.
        let earliest = self.predecessor(k).map_or(0, |at| load_small(&self.ends, at)[0]);
        let ascend = (earliest <= begin) & (begin <= end) & (end <= self.items);
        (ascend & (begin_high | end_high == 0)).then_some(begin..end)
    }

    /// Segment `k`. A wrong one counts as empty, and is reported if this thread `reports`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn get_or_report(&self, k: u32, reports: bool) -> Range<u32> {
        let items = self.get(k);
        if items.is_none() && reports {
            self.report(k);
        }
        let items = items.unwrap_or(0..0);
        opaque(items.start)..opaque(items.end)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn report(&self, k: u32) {
        let (own, next, limit) = (u64::from(k), u64::from(k + self.step()), self.items.into());
        let (begin, end, are_offsets) = (self.begins.load(own), self.ends.load(next), own != next);
        // Hidden, or the handle would be picked by its address, and all parameters put on the stack.
        let (faults, position, found, expected) = if are_offsets && begin > limit {
            (opaque(self.past_the_end), own, begin, limit)
        } else if end > limit {
            (opaque(self.past_the_end), next, end, limit)
        } else if begin > end {
            let (found, expected) = if are_offsets { (end, begin) } else { (begin, end) };
            (opaque(self.reversed), next, found, expected)
        } else {
            (self.overlapping, own, begin, self.ends.load(own - 1))
        };
        faults.report(position, found, expected);
    }

    /// Whether any of this thread's segments is wrong, and the items of those that are longer than
    /// `longest`. A thread has every segment whose number is its own, modulo the `threads`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn survey(&self, (thread, threads): (u32, u32), longest: u32) -> (bool, u64) {
        let (mut first, mut any_wrong, mut long_items) = (thread, false, 0);
        while first < self.count {
            keep_rolled();
            let own = map_quad([0, 1, 2, 3], |row| first + row * threads);
            let lens =
                map_quad(own, |k| self.get(k.min(self.count - 1)).map(|it| it.end - it.start));
            map_quad([0, 1, 2, 3], |row| {
                any_wrong |= lens[row].is_none();
                let long = lens[row].filter(|&len| (own[row] < self.count) & (len > longest));
                long_items += u64::from(long.unwrap_or(0));
            });
            first += 4 * threads;
        }
        (opaque(any_wrong), opaque(long_items))
    }
}
