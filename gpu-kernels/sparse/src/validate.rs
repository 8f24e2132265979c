//! The checks that a matrix passes once, so that no later kernel needs any.

use warpfold_csr::{Rule, Span, is_within};
use warpfold_device::grid::{Faults, Indices, tasks};
use warpfold_device::simt::opaque;
use warpfold_device::warp::WarpReduce;
use warpfold_device::{Block, Global, Kernel};

/// The words, zero at first, in which the checks sum up what they saw.
#[derive(Debug)]
pub enum Summary {}

impl Summary {
    /// The most entries in a row.
    pub const LONGEST_ROW: usize = 0;
    /// Entries whose column is not above that of the entry before them.
    pub const DESCENTS: usize = 1;
    /// Those of them that start a row. If all do, each row is sorted and free of duplicates.
    pub const DESCENTS_AT_STARTS: usize = 2;
    /// What [`SampleColumns`](crate::SampleColumns) counts.
    pub const GROUPS: usize = 3;
    /// How many words there are.
    pub const WORDS: usize = 4;
}

/// Checks that the offsets rise from `base` to `base + nnz`. A thread a row.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of `Structure`, and a check each")]
pub struct CheckOffsets {
    pub offsets: Indices,
    pub indices: Indices,
    pub base: u64,
    pub rows: u64,
    pub nnz: u64,
    pub summary: Global<u64>,
    pub wrong_first: Faults,
    pub wrong_last: Faults,
    pub too_large: Faults,
    pub decreasing: Faults,
}

impl CheckOffsets {
    /// The fault at `position`, if there is one, and what was expected there.
    #[inline(always)]
    fn fault(&self, position: u64, before: u64, offset: u64) -> Option<(Faults, u64)> {
        let span = Span { lines: self.rows, base: self.base, nnz: self.nnz };
        let (rule, expected) = span.judge(position, before, offset)?;
        let faults = match rule {
            Rule::First => self.wrong_first,
            Rule::Last => self.wrong_last,
            Rule::Rising => self.decreasing,
            _ => self.too_large,
        };
        Some((faults, expected))
    }
}

impl Kernel for CheckOffsets {
    #[inline]
    fn run(&self, block: &Block) {
        let (mut longest, mut descents) = (0, 0);
        for position in tasks::of_thread(block, self.rows + 1) {
            let start = self.offsets.load(position.saturating_sub(1));
            let end = self.offsets.load(position);
            if let Some((faults, expected)) = self.fault(position, start, end) {
                faults.report(position, end, expected);
            } else if start < end {
                longest = longest.max(end - start);
                if start > self.base {
                    let first = start - self.base;
                    descents += u64::from(self.indices.load(first) <= self.indices.load(first - 1));
                }
            }
        }
        add_up(block, self.summary.skip(Summary::DESCENTS_AT_STARTS as u64), descents);
        raise(block, self.summary.skip(Summary::LONGEST_ROW as u64), longest);
    }
}

/// Checks that each index names one of `cols` columns. A thread an entry.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of `Structure`, and a check")]
pub struct CheckIndices {
    pub indices: Indices,
    pub base: u64,
    pub cols: u64,
    pub nnz: u64,
    pub summary: Global<u64>,
    pub out_of_range: Faults,
}

impl Kernel for CheckIndices {
    #[inline]
    fn run(&self, block: &Block) {
        let mut descents = 0;
        for entry in tasks::of_thread(block, self.nnz) {
            let (before, index) =
                (self.indices.load(entry.saturating_sub(1)), self.indices.load(entry));
            if !is_within(index, self.base, self.cols) {
                self.out_of_range.report(entry, index, self.cols);
            }
            descents += u64::from(entry > 0 && index <= before);
        }
        add_up(block, self.summary.skip(Summary::DESCENTS as u64), descents);
    }
}

/// Adds every lane's `count` to `total`.
#[inline(always)]
pub(crate) fn add_up(block: &Block, total: Global<u64>, count: u64) {
    let count = WarpReduce::reduce(block.warp(), opaque(count), |left, right| left + right);
    if block.warp().lane() == 0 && count > 0 {
        total.fetch_add(0, count);
    }
}

/// Raises `greatest` to every lane's `value`.
#[inline(always)]
pub(crate) fn raise(block: &Block, greatest: Global<u64>, value: u64) {
    let value = WarpReduce::reduce(block.warp(), opaque(value), u64::max);
    if block.warp().lane() == 0 && value > 0 {
        greatest.fetch_max(0, value);
    }
}
