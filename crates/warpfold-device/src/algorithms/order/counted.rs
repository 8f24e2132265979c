//! Orders so few rows that the whole card can compare each with all others of its segment.
//!
//! The rows lie in *stretches* of whole segments. Each of a stretch's blocks holds all of it, and a *team*
//! of lanes finds a row's place by counting those before it. So no block waits for another, and few
//! instructions follow one another.

use core::ops::Range;

use super::cuts::CutPieces;
use super::results::{Placed, Span};
use super::{KeyRow, OrderResults, OrderedKeys, RowLists, SurveyCuts};
use crate::grid::Length;
use crate::simt::{LANES, Warp, keep_rolled, opaque, probe};
use crate::thread::{div_rem, each, unrolled};
use crate::{Block, Kernel, Shared};

/// The rows that a lane loads or compares at a time.
const BATCH: usize = 8;

/// What the rows of a stretch are.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stretches {
    /// Keys in segments of one length, which divides the room.
    Even,
    /// All keys. The offsets are checked here, and the survey gets its first word.
    Ragged,
    /// The list of one segment.
    Lists,
    /// The candidates of one segment's parts.
    Candidates,
}

/// The grid has `sharers` blocks for each stretch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountPlaces<R: KeyRow> {
    pub stretches: Stretches,
    pub survey: SurveyCuts,
    pub keys: OrderedKeys<R::Radix>,
    pub results: OrderResults,
    pub lists: RowLists<R>,
    /// Whether only the first `k` of each segment are written, as far apart as its capacity.
    pub is_top: bool,
    pub k: Length,
    /// The most rows in a stretch, and the most borders of ragged pieces. Both are below 2^16.
    pub room: u32,
    pub borders: u32,
    pub sharers: u32,
    /// The base-2 logarithm of a team's lanes.
    pub team_shift: u32,
}

/// A stretch in shared memory.
#[derive(Clone, Copy)]
struct Held<R> {
    number: u32,
    len: u32,
    rows: Shared<R>,
    /// Where each ragged piece starts.
    borders: Shared<u16>,
}

/// A row's segment.
struct Home {
    number: u64,
    /// Where it starts among the keys.
    start: u64,
    /// Its rows in the stretch: none for a row that is not written.
    rows: Range<u32>,
}

impl<R: KeyRow> Kernel for CountPlaces<R> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        Shared::<R>::bytes(self.room)
            + Shared::<u16>::bytes(self.borders)
            + Shared::<u32>::bytes(threads / LANES)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if self.is_listed() && self.survey.cuts.are_wrong() {
            return;
        }
        let (warp, pieces, sharers) = (block.warp(), self.survey.cuts.read(), self.sharers.max(1));
        let (number, sharer) = (block.index() / sharers, block.index() % sharers);
        let (rows, borders) = (block.shared(self.room), block.shared(self.borders));
        let held =
            Held { number, len: self.hold_rows(block, &pieces, number, rows), rows, borders };
        if self.stretches != Stretches::Ragged {
            block.sync();
        } else if !self.hold_borders(block, &pieces, borders) {
            return;
        }
        probe("rows placed by counting", held.len.into());
        let limit = if self.is_top { self.k.get().min(u32::MAX.into()) as u32 } else { u32::MAX };

        // Neighbouring rows go to different blocks, since those of a long segment take longest.
        let mut first = sharer + sharers * ((warp.index() * LANES) >> self.team_shift);
        while first < held.len {
            keep_rolled();
            let position = first + sharers * (warp.lane() >> self.team_shift);
            opaque(*self).place(warp, &held, position, limit);
            first += sharers * (block.threads() >> self.team_shift);
        }
    }
}

impl<R: KeyRow> CountPlaces<R> {
    #[inline(always)]
    fn is_listed(&self) -> bool {
        matches!(self.stretches, Stretches::Lists | Stretches::Candidates)
    }

    /// Starts to fill `rows` with stretch `number`, and returns its length.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn hold_rows(&self, block: &Block, pieces: &CutPieces, number: u32, rows: Shared<R>) -> u32 {
        let (number, room) = (u64::from(number), u64::from(self.room));
        let (first, len) = match self.stretches {
            Stretches::Even | Stretches::Ragged => {
                (number * room, pieces.items.saturating_sub(number * room))
            }
            Stretches::Lists => (number * self.lists.room, self.lists.counts.load(number)),
            Stretches::Candidates => {
                let (Range { start, end }, k) = (pieces.segment(number), self.k.get());
                let parts = |items| div_rem(items, self.survey.cuts.part_items).0;
                (2 * k * parts(start), k * parts(end - start + self.survey.cuts.part_items - 1))
            }
        };
        let (warp, len) = (block.warp(), len.min(room) as u32);
        let mut own = warp.index() * LANES * BATCH as u32 + warp.lane();
        while own < len {
            keep_rolled();
            let (from, left) = (first + u64::from(own), len - own);
            let batch: [R; BATCH] = if self.is_listed() {
                let listed = opaque(self.lists.rows.skip(from));
                unrolled(|step| listed.load((step * LANES).min(left - 1).into()))
            } else {
                let radixes = self.keys.radixes::<BATCH, LANES>(from, left);
                unrolled(|step| R::new(radixes[step as usize], (own + step * LANES).into()))
            };
            each(&batch, |step, row| {
                if step * LANES < left {
                    rows.store(own + step * LANES, row);
                }
            });
            own += block.threads() * BATCH as u32;
        }
        len
    }

    /// Waits for the block, and returns whether all offsets are right. The first block reports any other.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn hold_borders(&self, block: &Block, pieces: &CutPieces, borders: Shared<u16>) -> bool {
        let (warp, votes, any_wrong) =
            (block.warp(), block.shared::<u32>(block.warps()), self.survey.any_wrong);
        let mut is_wrong = !any_wrong.is_null() && any_wrong.load(0) != 0;
        // The last threads begin, which have no rows to load if those are few.
        let mut piece = block.threads() - 1 - block.thread();
        while u64::from(piece) <= pieces.count {
            keep_rolled();
            let (start, end) = (pieces.start(piece.into()), pieces.start(u64::from(piece) + 1));
            is_wrong |= start > end;
            borders.store(piece, start as u16);
            piece += block.threads();
        }
        let wrong_lanes = warp.ballot(is_wrong);
        if warp.lane() == 0 {
            votes.store(warp.index(), wrong_lanes);
        }
        block.sync();
        let are_right = warp.ballot(votes.load(warp.lane().min(block.warps() - 1)) != 0) == 0;
        if block.index() == 0 && block.thread() == 0 {
            self.survey.cuts.survey.store(0, (!are_right).into());
        }
        if block.index() == 0 && !are_right {
            let (offsets, mut segment) = (self.survey.cuts.segments.read(), block.thread().into());
            while segment < offsets.count {
                keep_rolled();
                offsets.segment(segment);
                segment += u64::from(block.threads());
            }
        }
        are_right
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn home(&self, held: &Held<R>, position: u32) -> Home {
        let pieces = self.survey.cuts.reread();
        match self.stretches {
            Stretches::Even => {
                let len = (self.survey.cuts.segments.fixed_len as u32).max(1);
                let (before, first) = (held.number * self.room, position / len * len);
                let (number, start) = (((before + first) / len).into(), (before + first).into());
                Home { number, start, rows: first..held.len.min(first + len) }
            }
            Stretches::Ragged => {
                let border = |piece| u32::from(held.borders.load(piece));
                let (mut piece, mut later) = (0, pieces.count as u32);
                while later - piece > 1 {
                    keep_rolled();
                    let middle = (piece + later) / 2;
                    let is_reached = border(middle) <= position;
                    (piece, later) = if is_reached { (middle, later) } else { (piece, middle) };
                }
                // To a sort, every item of a gap is a segment.
                let rows = match pieces.is_gap(piece.into()) {
                    true => position..position + u32::from(!self.is_top),
                    false => border(piece)..border(later),
                };
                Home { number: pieces.segment_number(piece.into()), start: rows.start.into(), rows }
            }
            Stretches::Lists | Stretches::Candidates => {
                let number = held.number.into();
                Home { number, start: pieces.segment(number).start, rows: 0..held.len }
            }
        }
    }

    /// Writes the row at `position`, if there is one and its rank is below `limit`. All lanes call this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn place(&self, warp: Warp, held: &Held<R>, position: u32, limit: u32) {
        let real = position.min(held.len - 1);
        let (Home { number, start, rows }, row) = (self.home(held, real), held.rows.load(real));
        let rows = rows.start..if position == real { rows.end } else { rows.start };
        let rank = self.rank(warp, row, held.rows, &rows);
        let leads = warp.lane() & ((1 << self.team_shift) - 1) == 0;
        if opaque(leads & (rank < limit) & !rows.is_empty()) {
            let (radix, index) = row.parts(self.keys.mask);
            let index = index - u64::from(rows.start);
            let first = if self.is_top { number * self.k.capacity() } else { start };
            let placed = Placed { radix, source: index, index, rank };
            let span = Span { source: start, first, len: 1 };
            self.results.write(&self.keys, span, &[placed], |_| true);
        }
    }

    /// How many of the rows `among` precede `row`. All lanes call this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn rank(&self, warp: Warp, row: R, rows: Shared<R>, among: &Range<u32>) -> u32 {
        let lanes = 1 << self.team_shift;
        let (mut next, mut rank) = (among.start + (warp.lane() & (lanes - 1)), 0);
        while next + (BATCH as u32 - 1) * lanes < among.end {
            keep_rolled();
            let others: [R; BATCH] = unrolled(|nth| rows.load(next + nth * lanes));
            each(&others, |_, other| rank += u32::from(other.precedes(row)));
            next += BATCH as u32 * lanes;
        }
        while next < among.end {
            keep_rolled();
            (rank, next) = (rank + u32::from(rows.load(next).precedes(row)), next + lanes);
        }
        let mut distance = 1;
        while distance < lanes {
            keep_rolled();
            rank += warp.shuffle(rank, warp.lane() ^ distance);
            distance *= 2;
        }
        rank
    }
}
