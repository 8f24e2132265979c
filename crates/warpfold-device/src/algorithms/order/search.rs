//! Searches of sorted segments.

use core::ops::Range;

use super::{Cuts, OrderedKeys};
use crate::grid::{Indices, tasks};
use crate::thread::partition_point;
use crate::{Block, Kernel};

/// Looks for each query in the segment of `sorted` that has its own segment's number. Any grid will do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SearchSegments {
    pub sorted: OrderedKeys<u64>,
    pub sorted_cuts: Cuts,
    pub queries: OrderedKeys<u64>,
    pub query_cuts: Cuts,
    /// Whether a query goes after the items that equal it.
    pub upper: bool,
    pub output: Indices,
}

impl Kernel for SearchSegments {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if self.sorted_cuts.are_wrong() || self.query_cuts.are_wrong() {
            return;
        }
        let (sorted, queries) = (self.sorted_cuts.read(), self.query_cuts.read());
        for query in tasks::of_thread(block, queries.items) {
            let piece = queries.piece_at(query);
            if queries.is_gap(piece) {
                continue;
            }
            let segment = queries.segment_number(piece);
            let Range { start, end } =
                if segment < sorted.segments() { sorted.segment(segment) } else { 0..0 };
            let sought = self.queries.radix(query);
            let place = partition_point(start..end, |index| {
                let radix = self.sorted.radix(index);
                radix < sought || self.upper && radix == sought
            });
            self.output.store(query, place - start);
        }
    }
}
