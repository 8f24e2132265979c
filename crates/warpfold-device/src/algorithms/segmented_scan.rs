//! The segmented scan: one kernel marks the first item of each segment, and a plain scan restarts
//! at the marks. The first is balanced by segments and the second by items.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use super::Scan;
use crate::folds::Segmented;
use crate::grid::Segments;
use crate::simt::{Block, Global};
use crate::sources::{Heads, Ragged, Zip};
use crate::{Fold, Kernel};

/// The kernel that scans an array with `F` in segments of any form, or by keys of any shipped type.
pub type SegmentedScanOf<F, O = u64> =
    Scan<Zip<Heads, Ragged<<F as Fold>::Input>>, Ragged<<F as Fold>::Output>, Segmented<F>, O>;

/// Checks the segments, and sets the bit of each one's first item. A thread takes four at a time, and
/// any grid will do.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MarkHeads {
    pub segments: Segments,
    /// Zeroed, with a bit for each item.
    pub marks: Global<u32>,
    /// Where the number of items to scan goes.
    pub len: Global<u64>,
    /// Null, or not zero if the ranges were wrong. They might then overlap, so nothing is scanned.
    pub any_wrong: Global<u64>,
}

impl Kernel for MarkHeads {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let offsets = self.segments.read();
        let wrong = !self.any_wrong.is_null() && self.any_wrong.load(0) != 0;
        if block.index() == 0 && block.thread() == 0 {
            self.len.store(0, if wrong { 0 } else { offsets.span().end });
        }
        let threads = u64::from(block.threads());
        let mut first = 4 * (u64::from(block.index()) * threads + u64::from(block.thread()));
        while first < offsets.count && !wrong {
            // Short segments share a word. Joining their bits first saves most of the atomics.
            let (mut word, mut bits) = (0, 0);
            offsets.visit_four(first, |segment| {
                if !segment.is_empty() {
                    if segment.start / 32 != word && bits != 0 {
                        self.marks.fetch_or(word, core::mem::take(&mut bits));
                    }
                    (word, bits) = (segment.start / 32, bits | 1 << (segment.start % 32));
                }
            });
            if bits != 0 {
                self.marks.fetch_or(word, bits);
            }
            first += 4 * u64::from(block.count()) * threads;
        }
    }
}
