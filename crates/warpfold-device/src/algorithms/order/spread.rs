//! The one pass that joins the sorted parts of long segments, if keys differ in one digit only.
//!
//! Before a row come those of earlier parts with no greater digit, those before it in its own part, and
//! those of later parts with a lesser digit.

use core::ops::Range;

use super::results::{Placed, Span};
use super::{Cuts, KeyRow, OrderResults, OrderedKeys};
use crate::block::DIGITS;
use crate::grid::tasks;
use crate::simt::{keep_rolled, limit_registers, opaque, probe};
use crate::thread::{div_rem, each, partition_point, unrolled};
use crate::{Block, Global, Kernel, Shared};

/// The parts whose buckets a thread loads at once.
const BATCH: usize = 8;

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpreadStage {
    /// Replaces each bucket with the number of rows that other parts put before its rows.
    Place,
    Write,
}

/// One stage of that pass, for segments of fewer than 2^32 items. Any grid will do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SpreadParts<R: KeyRow> {
    pub stage: SpreadStage,
    pub cuts: Cuts,
    pub keys: OrderedKeys<R::Radix>,
    pub results: OrderResults,
    pub rows: Global<R>,
    /// For both parts of each window and each digit, where its rows start and end in the part.
    pub buckets: Global<u32>,
}

#[inline(always)]
pub(super) fn buckets_of(table: Global<u32>, window: u64, is_first: bool) -> Global<u32> {
    table.skip((2 * window + u64::from(is_first)) * u64::from(DIGITS))
}

#[inline(always)]
fn digit_of<R: KeyRow>(keys: &OrderedKeys<R::Radix>, row: R) -> u32 {
    let radix: u64 = row.parts(keys.mask).0.into();
    (radix >> keys.compared_bits().start) as u32
}

/// Writes the `buckets` of a part whose `len` rows are in order.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn find_buckets<R: KeyRow>(
    block: &Block,
    keys: &OrderedKeys<R::Radix>,
    (rows, len): (Shared<R>, u32),
    buckets: Global<u32>,
) {
    let below = |digit| {
        partition_point(0..len.into(), |at| digit_of(keys, rows.load(at as u32)) < digit) as u32
    };
    let mut digit = opaque(block.thread());
    while digit < DIGITS {
        keep_rolled();
        buckets.store(digit.into(), below(digit) | below(digit + 1) << 16);
        digit += block.threads();
    }
}

impl<R: KeyRow> Kernel for SpreadParts<R> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        limit_registers::<72>();
        let (pieces, part_items) = (self.cuts.reread(), self.cuts.part_items);
        if self.cuts.are_wrong() || pieces.longest() <= part_items {
            return;
        }
        if self.stage == SpreadStage::Place {
            for task in tasks::of_thread(block, pieces.windows() * u64::from(DIGITS)) {
                let (window, digit) = (task / u64::from(DIGITS), task % u64::from(DIGITS));
                let part = pieces.segment_part(window, true);
                if part.exists {
                    self.place(window, digit, div_rem(part.len - 1, part_items).0 as u32 + 1);
                }
            }
            return;
        }
        for slot in tasks::of_block(block, 2 * pieces.windows()) {
            let (window, is_first) = (slot / 2, !slot.is_multiple_of(2));
            let part = pieces.segment_part(window, is_first);
            let Range { start, end } = part.items(part_items);
            let (rows, before) =
                (self.rows.skip(part.start + start), buckets_of(self.buckets, window, is_first));
            let span = Span { source: part.start, first: part.start, len: (end - start) as u32 };
            self.results.write_all(block, &self.keys, span, |position, _| {
                let row = rows.load(position.into());
                let (radix, index) = row.parts(self.keys.mask);
                let rank = before.load(digit_of(&self.keys, row).into()) + position;
                Placed { radix, source: index, index, rank }
            });
        }
    }
}

impl<R: KeyRow> SpreadParts<R> {
    /// For one digit of the segment that starts in `window`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn place(&self, window: u64, digit: u64, parts: u32) {
        probe("parts that were spread", parts.into());
        let bucket =
            |part| buckets_of(self.buckets, window + u64::from(part), part == 0).skip(digit);
        // The first round counts the rows of all lesser digits.
        let (mut before, mut first, mut is_second) = (0, 0, false);
        while first < parts {
            keep_rolled();
            let buckets: [u32; BATCH] =
                unrolled(|nth| bucket((first + nth).min(parts - 1)).load(0));
            each(&buckets, |nth, both| {
                let (start, end) = (both & 0xffff, both >> 16);
                if first + nth < parts && is_second {
                    bucket(first + nth).store(0, before - start);
                    before += end - start;
                } else if first + nth < parts {
                    before += start;
                }
            });
            first += BATCH as u32;
            if first >= parts && !is_second {
                (first, is_second) = (0, true);
            }
        }
    }
}
