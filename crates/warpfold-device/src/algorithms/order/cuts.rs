//! An array as a row of *pieces*: its segments, and the gaps around them.
//!
//! A piece of more than `part_items` items is *long*, and is cut into *parts* of that many. The
//! array is cut into *windows* of that many too. At most two parts start in a window, the first of
//! one piece and a later one of another, so a block for each window needs no list of parts.

use core::ops::Range;

use super::COUNTED;
use crate::grid::{Indices, Length, Segments, tasks};
use crate::simt::{Global, keep_rolled, opaque};
use crate::thread::{div_rem, partition_point};
use crate::{Block, Kernel};

/// The words of a survey before its table: whether an offset is wrong, the longest long segment, and
/// whether any piece has more than [`COUNTED`] items.
pub const SURVEY_WORDS: u64 = 3;

/// How many pieces weigh as much as an item, where short ones are shared out.
pub const PIECES_AN_ITEM: u64 = 16;

/// Segments that ascend and are disjoint.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Cuts {
    pub segments: Segments,
    pub items: Length,
    pub part_items: u64,
    /// Null for segments of one length. Else [`SURVEY_WORDS`], and the piece at each window's start.
    pub survey: Global<u64>,
}

/// [`Cuts`] with their lengths read.
#[derive(Clone, Copy)]
pub(crate) struct CutPieces {
    offsets: Indices,
    begins: Indices,
    fixed_len: u64,
    part_items: u64,
    survey: Global<u64>,
    segments: u64,
    pub items: u64,
    pub count: u64,
}

/// The first piece of a batch, where it starts, and where the one before it does.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Border {
    pub(super) piece: u64,
    pub(super) at: u64,
    pub(super) before: u64,
}

/// A part of a long piece.
#[derive(Clone, Copy)]
pub(super) struct LongPart {
    /// In place of an `Option`, whose unwritten payload would hold registers through every loop around it.
    pub exists: bool,
    pub piece: u64,
    /// Where the piece starts, and its length.
    pub start: u64,
    pub len: u64,
    /// Where the part starts in the piece.
    pub offset: u64,
    pub number: u64,
}

impl LongPart {
    /// Its items within the piece: none unless it exists.
    #[inline(always)]
    pub fn items(&self, part_items: u64) -> Range<u64> {
        if self.exists { self.offset..self.len.min(self.offset + part_items) } else { 0..0 }
    }
}

impl Cuts {
    /// Whether the survey found a wrong offset, so that no piece may be used.
    #[inline(always)]
    pub(crate) fn are_wrong(&self) -> bool {
        !self.survey.is_null() && self.survey.load(0) != 0
    }

    /// Whether no piece has more than [`COUNTED`] items.
    #[inline(always)]
    pub(super) fn are_all_short(&self) -> bool {
        match self.survey.is_null() {
            true => self.segments.fixed_len <= COUNTED.into(),
            false => self.survey.load(2) == 0,
        }
    }

    /// Reports lengths beyond their capacities, which [`reread`](Self::reread) does not. Returns whether
    /// the pieces may be used.
    #[inline(always)]
    pub(crate) fn check(&self) -> bool {
        self.read();
        !self.are_wrong()
    }

    #[inline(always)]
    pub(crate) fn read(&self) -> CutPieces {
        self.pieces(self.segments.read().count, self.items.get())
    }

    #[inline(always)]
    pub(crate) fn reread(&self) -> CutPieces {
        let Segments { entries, extra_entries, .. } = self.segments;
        self.pieces(entries.reread().saturating_sub(extra_entries), self.items.reread())
    }

    #[inline(always)]
    fn pieces(&self, segments: u64, items: u64) -> CutPieces {
        let Self { part_items, survey, .. } = *self;
        let Segments { offsets, begins, fixed_len, .. } = self.segments;
        let count = match (self.survey.is_null(), self.segments.begins.is_none()) {
            (true, _) => segments,
            (false, true) => segments + 2,
            (false, false) => 2 * segments + 1,
        };
        CutPieces { offsets, begins, fixed_len, part_items, survey, segments, items, count }
    }

    pub fn windows(&self) -> u64 {
        self.items.capacity().div_ceil(self.part_items.max(1))
    }
}

impl CutPieces {
    #[inline(always)]
    fn is_fixed(&self) -> bool {
        self.survey.is_null()
    }

    #[inline(always)]
    fn are_ranges(&self) -> bool {
        !self.begins.is_none()
    }

    #[inline(always)]
    pub fn segments(&self) -> u64 {
        self.segments
    }

    /// No segment is longer, unless it is not long.
    #[inline(always)]
    pub fn longest(&self) -> u64 {
        if self.is_fixed() { self.fixed_len } else { self.survey.load(1) }
    }

    /// The windows that hold items.
    #[inline(always)]
    pub fn windows(&self) -> u64 {
        div_rem(self.items + self.part_items - 1, self.part_items).0
    }

    /// Where a piece starts. The one after the last starts at the array's end.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn start(&self, piece: u64) -> u64 {
        let Self { offsets, begins, fixed_len, .. } = *self;
        if self.is_fixed() {
            self.items.min(piece * fixed_len)
        } else if piece == 0 {
            0
        } else if piece >= self.count || self.segments() == 0 {
            self.items
        } else if self.are_ranges() {
            let (range, past_end) = ((piece - 1) / 2, (piece - 1) % 2);
            begins.load(range).wrapping_add(offsets.load(range + past_end) - offsets.load(range))
        } else {
            offsets.load(piece - 1)
        }
    }

    #[inline(always)]
    pub fn border(&self, piece: u64) -> Border {
        Border { piece, at: self.start(piece), before: self.start(piece.saturating_sub(1)) }
    }

    #[inline(always)]
    pub fn is_gap(&self, piece: u64) -> bool {
        match self.are_ranges() {
            true => piece.is_multiple_of(2),
            false => !self.is_fixed() && (piece == 0 || piece == self.count - 1),
        }
    }

    /// The number of a piece that is no gap among the segments.
    #[inline(always)]
    pub fn segment_number(&self, piece: u64) -> u64 {
        if self.are_ranges() { piece / 2 } else { piece.wrapping_sub((!self.is_fixed()).into()) }
    }

    #[inline(always)]
    pub fn segment(&self, number: u64) -> Range<u64> {
        let piece = if self.are_ranges() { 2 * number } else { number };
        let piece = piece + u64::from(!self.is_fixed());
        self.start(piece)..self.start(piece + 1)
    }

    /// The last piece that starts at or before `position`.
    #[inline(always)]
    pub fn piece_at(&self, position: u64) -> u64 {
        if self.is_fixed() {
            return div_rem(position, self.fixed_len).0.min(self.count);
        }
        partition_point(1..self.count, |piece| self.start(piece) <= position) - 1
    }

    /// The piece at the start of a window, or at the end of the last.
    #[inline(always)]
    pub fn covering(&self, window: u64) -> u64 {
        match self.is_fixed() {
            true => self.piece_at(window * self.part_items),
            false => self.survey.load(SURVEY_WORDS + window),
        }
    }

    /// The first part of a piece, or a later one, that starts in `window`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn part(&self, window: u64, is_first: bool) -> LongPart {
        let part_items = self.part_items;
        // A long piece that starts in this window reaches the next.
        let piece = self.covering(window + u64::from(is_first));
        let (start, end) = (self.start(piece), self.start(piece + 1));
        let number = window.wrapping_sub(div_rem(start, part_items).0);
        let (len, offset) = (end - start, number.wrapping_mul(part_items));
        let exists = len > part_items && is_first == (number == 0) && offset < len;
        LongPart { exists, piece, start, len, offset, number }
    }

    /// The same, unless the piece is a gap.
    #[inline(always)]
    pub(super) fn segment_part(&self, window: u64, is_first: bool) -> LongPart {
        let part = self.part(window, is_first);
        LongPart { exists: part.exists && !self.is_gap(part.piece), ..part }
    }
}

/// Checks the offsets, and fills the survey. Any grid will do. Unless that is one block, the survey
/// starts as zeros.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SurveyCuts {
    pub cuts: Cuts,
    /// For separate ranges: what their own check found.
    pub any_wrong: Global<u64>,
    /// Gets the first piece at or after each of `batches` multiples of `batch_weight`.
    pub firsts: Global<Border>,
    pub batches: u64,
    pub batch_weight: u64,
}

impl SurveyCuts {
    /// Fills the words before the table.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn check_offsets(&self, block: &Block) {
        let (offsets, survey) = (self.cuts.segments.read(), self.cuts.survey);
        if block.count() == 1 {
            tasks::of_thread(block, SURVEY_WORDS).for_each(|word| survey.store(word, 0));
            block.sync();
        }
        let mut is_wrong = !self.any_wrong.is_null() && self.any_wrong.load(0) != 0;
        let mut longest = 0;
        for segment in tasks::of_thread(block, offsets.count) {
            keep_rolled();
            let items = offsets.segment(segment);
            longest = longest.max(items.end - items.start);
            is_wrong |= items.is_empty() && offsets.is_wrong(segment);
        }
        if longest > self.cuts.part_items {
            survey.fetch_max(1, longest);
        }
        let pieces = opaque(self.cuts).reread();
        for gap in tasks::of_thread(block, if pieces.are_ranges() { offsets.count + 1 } else { 2 })
        {
            keep_rolled();
            let piece = gap * if pieces.are_ranges() { 2 } else { pieces.count - 1 };
            longest = longest.max(pieces.start(piece + 1).wrapping_sub(pieces.start(piece)));
        }
        if block.warp().ballot(longest > COUNTED.into()) != 0
            && block.warp().lane() == 0
            && survey.load_relaxed(2) == 0
        {
            survey.store_relaxed(2, 1);
        }
        if is_wrong {
            survey.store_relaxed(0, 1);
        }
    }
}

impl Kernel for SurveyCuts {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        self.check_offsets(block);
        let (pieces, survey) = (opaque(self.cuts).read(), self.cuts.survey);
        for task in tasks::of_thread(block, pieces.windows() + 1 + self.batches) {
            if let Some(window) = task.checked_sub(self.batches) {
                survey.store(SURVEY_WORDS + window, pieces.piece_at(window * self.cuts.part_items));
            } else {
                let weight = |piece| pieces.start(piece).saturating_add(piece / PIECES_AN_ITEM);
                let is_before = |piece| weight(piece) < task * self.batch_weight;
                self.firsts.store(task, pieces.border(partition_point(0..pieces.count, is_before)));
            }
        }
    }
}
