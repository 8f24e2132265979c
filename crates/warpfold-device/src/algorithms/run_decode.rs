//! From the ends of runs to the run of each item.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use super::order::{Cuts, MovedValues};
use crate::block::BlockRunLengthDecode;
use crate::grid::{Indices, tasks};
use crate::simt::{keep_rolled, opaque, rolled};
use crate::thread::partition_point;
use crate::{Block, Global, Kernel};

/// The items of a thread.
pub const DECODED_ITEMS: usize = 8;

/// Writes at each item of a segment that segment's number, or its value. Any grid will do whose
/// blocks hold `cuts.part_items` items.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DecodeRuns {
    pub cuts: Cuts,
    pub numbers: Indices,
    pub values: MovedValues,
    /// If not null, it gets where the last segment ends, or 0 if an offset is wrong.
    pub total: Global<u64>,
}

impl Kernel for DecodeRuns {
    fn shared_bytes(&self, threads: u32) -> u32 {
        BlockRunLengthDecode::<DECODED_ITEMS>::shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let (are_wrong, pieces) = (self.cuts.are_wrong(), self.cuts.read());
        if !self.total.is_null() && block.index() == 0 && opaque(block.thread()) == 0 {
            let has_end = !are_wrong && pieces.segments() > 0;
            self.total.store(0, if has_end { pieces.start(pieces.count - 1) } else { 0 });
        }
        if are_wrong {
            return;
        }
        let decode = BlockRunLengthDecode::<DECODED_ITEMS>::new(block);
        let tile_items = self.cuts.part_items;
        for window in tasks::of_block(block, pieces.windows()) {
            keep_rolled();
            let (first, least, last) =
                (window * tile_items, pieces.covering(window), pieces.covering(window + 1));
            if least == last && pieces.is_gap(least) {
                continue;
            }
            let has_begun =
                |piece, position: u32| pieces.start(piece) <= first + u64::from(position);
            // Where nearly all of the segments are empty, a search passes over those.
            let is_searched = last - least >= 4 * tile_items;
            if !is_searched {
                let start = |run: u32| {
                    pieces.start(least + u64::from(run)).saturating_sub(first).min(tile_items)
                        as u32
                };
                decode.decode(block, (last - least + 1) as u32, start);
            }
            rolled(DECODED_ITEMS as u32, |row| {
                let position = row * block.threads() + block.thread();
                let piece = match is_searched {
                    true => {
                        partition_point(least + 1..last + 1, |piece| has_begun(piece, position)) - 1
                    }
                    false => least + u64::from(decode.run_at(position)),
                };
                let item = first + u64::from(position);
                if item < pieces.items && !pieces.is_gap(piece) {
                    self.write(item, pieces.segment_number(piece));
                }
            });
            block.sync();
        }
    }
}

impl DecodeRuns {
    #[inline(always)]
    fn write(&self, item: u64, segment: u64) {
        self.values.copy::<1>(|_| true, |_| segment, |_| item);
        if !self.numbers.is_none() {
            self.numbers.store(item, segment);
        }
    }
}
