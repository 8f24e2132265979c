//! Results that are read off the order of whole segments.

use core::ops::Range;

use super::ranks::Neighbours;
use super::results::{Placed, Span};
use super::{Cuts, OrderResults, OrderedKeys, WantedRanks};
use crate::grid::{Indices, tasks};
use crate::thread::div_rem;
use crate::{Block, Kernel};

/// Writes the `ranks` of each segment or, if their count is zero, its first `ranks.k` items. Any
/// grid will do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PickSorted {
    pub cuts: Cuts,
    pub keys: OrderedKeys<u64>,
    /// The indices that sort each segment.
    pub order: Indices,
    /// From those of one segment to the next one's, or zero if they lie as the keys do.
    pub order_stride: u64,
    pub ranks: WantedRanks,
    pub results: OrderResults,
}

impl Kernel for PickSorted {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if self.cuts.are_wrong() {
            return;
        }
        let pieces = self.cuts.read();
        let is_top = self.ranks.count == 0;
        let each_has = if is_top { self.ranks.k.get() } else { self.ranks.count.into() };
        for task in tasks::of_thread(block, pieces.segments() * each_has) {
            let (segment, nth) = div_rem(task, each_has);
            let Range { start, end } = pieces.segment(segment);
            let first = if self.order_stride == 0 { start } else { segment * self.order_stride };
            let placed = |rank: u64| {
                let index = self.order.load(first + rank);
                Placed { radix: self.keys.radix(start + index), source: index, index, rank: 0 }
            };
            let (len, result) = (end - start, (segment, nth as u32));
            if is_top {
                if nth < len {
                    let first = segment * self.ranks.k.capacity() + nth;
                    let span = Span { source: start, first, len: 1 };
                    self.results.write(&self.keys, span, &[placed(nth)], |_| true);
                }
            } else if let Some(place) = self.ranks.place(len, nth as u32) {
                let low = placed(place.rank).radix;
                let high = if place.beyond > 0.0 { placed(place.rank + 1).radix } else { low };
                let last = if self.ranks.is_kth { low } else { placed(len - 1).radix };
                self.ranks.write(&self.keys, result, place.beyond, Neighbours { low, high, last });
            } else {
                self.ranks.write_missing(result, len);
            }
        }
    }
}
