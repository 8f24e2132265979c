//! Radix selection: the key of a given rank, from the counts of one digit after another.

use core::ops::Range;

use super::chores::{Seen, Turn, chore_bytes, each_chore};
use super::cuts::LongPart;
use super::ranks::Neighbours;
use super::{Cuts, OrderedKeys, Radix, WantedRanks};
use crate::algorithms::merge_tiles::first_position;
use crate::block::{BlockHistogram, BlockSums};
use crate::simt::{LANES, keep_rolled, limit_registers, opaque, rolled};
use crate::thread::{div_rem, each};
use crate::warp::WarpReduce;
use crate::{Block, Global, Kernel, Shared};

const DIGIT_BITS: u32 = 11;
const SELECT_BINS: u32 = 1 << DIGIT_BITS;
/// The keys that a thread reads at a time.
const BATCH: usize = 16;

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectStage {
    /// Counts the digit of `pass` in each part of a long segment.
    Count,
    /// Writes the results. A block counts all digits of a segment that is not long.
    Finish,
}

/// Any grid will do. A part has fewer than 2^32 items.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SelectRanks<W> {
    pub stage: SelectStage,
    pub pass: u32,
    pub cuts: Cuts,
    pub keys: OrderedKeys<W>,
    pub ranks: WantedRanks,
    /// Zeros: [`tally_words`](Self::tally_words) for each rank of each long segment. Those of a segment
    /// are found by its first window, or by its number if all have one length.
    pub tallies: Global<u64>,
}

/// One rank of one segment.
#[derive(Clone, Copy)]
struct Quest {
    segment: u64,
    nth: u32,
    start: u64,
    len: u64,
    /// Where the items that this block counts start and end.
    own: (u64, u64),
}

struct Counters {
    /// With one more for the keys that do not count, so that no addition has a condition.
    bins: BlockHistogram,
    sums: BlockSums<u64>,
    /// The complement of the least radix past the counted ones, and the greatest of all. Then a
    /// bin, and a rank within it.
    notes: Shared<u64>,
}

impl<W: Radix> Kernel for SelectRanks<W> {
    fn shared_bytes(&self, _: u32) -> u32 {
        BlockHistogram::shared_bytes(SELECT_BINS + 1, 1)
            + BlockSums::<u64>::SHARED_BYTES
            + Shared::<u64>::bytes(4)
            + chore_bytes::<Quest>()
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        limit_registers::<72>();
        if !self.cuts.check() {
            return;
        }
        let (bins, sums) = (BlockHistogram::new(block, SELECT_BINS + 1, 1), BlockSums::new(block));
        let counters = Counters { bins, sums, notes: block.shared(4) };
        let look = |kernel: &Self, turn: &mut Turn| kernel.look(block, turn.task);
        each_chore(block, self, look, |kernel, quest| kernel.pursue(block, &counters, &quest));
    }
}

impl<W: Radix> SelectRanks<W> {
    #[inline(always)]
    pub fn passes(&self) -> u32 {
        (8 * self.keys.bytes).div_ceil(DIGIT_BITS)
    }

    /// The first two notes, and the counts of each pass.
    #[inline(always)]
    pub fn tally_words(&self) -> u64 {
        (2 + self.passes() * SELECT_BINS).into()
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn look(&self, block: &Block, task: u64) -> Seen<Quest> {
        let (pieces, lane) = (self.cuts.reread(), block.warp().lane());
        let (unit, nth) = div_rem(task, self.ranks.count.into());
        let (nth, finishes) = (nth as u32, self.stage == SelectStage::Finish);
        let is_past = unit >= if finishes { pieces.segments() } else { pieces.windows() };
        let (work, exists) = if is_past {
            (Quest { segment: 0, nth, start: 0, len: 0, own: (0, 0) }, false)
        } else if finishes {
            let Range { start, end } = pieces.segment(unit);
            (Quest { segment: unit, nth, start, len: end - start, own: (start, end) }, lane == 0)
        } else {
            let part @ LongPart { start, len, .. } = pieces.segment_part(unit, lane == 0);
            let (segment, own) =
                (pieces.segment_number(part.piece), part.items(self.cuts.part_items));
            let own = (start + own.start, start + own.end);
            (Quest { segment, nth, start, len, own }, part.exists && lane < 2)
        };
        Seen { work, exists, is_past }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn pursue(&self, block: &Block, counters: &Counters, quest: &Quest) {
        let (len, result) = (quest.len, (quest.segment, quest.nth));
        let writes = || opaque(block.thread()) == 0 && self.stage == SelectStage::Finish;
        let Some(place) = self.ranks.place(len, quest.nth) else {
            if writes() {
                self.ranks.write_missing(result, len);
            }
            return;
        };
        let (is_long, tally) = (len > self.cuts.part_items, self.tally(quest));
        let (mut rank, mut low, mut high) = (place.rank, W::ZERO, None);
        let mut pass = 0;
        while pass < self.passes() {
            keep_rolled();
            let above = W::BITS - DIGIT_BITS * pass;
            let shift = above.saturating_sub(DIGIT_BITS).max(self.keys.unused_bits());
            let is_last = pass + 1 == self.passes();
            let totals = tally.skip((2 + pass * SELECT_BINS).into());
            if !is_long || self.stage == SelectStage::Count && pass == self.pass {
                self.count(block, counters, quest.own.0..quest.own.1, (low, shift..above));
                if is_long {
                    return counters.add_to(block, totals, is_last.then_some(tally));
                }
            }
            let count_of = |bin: u32| match is_long {
                true => totals.load(bin.into()),
                false => counters.bins.count(bin).into(),
            };
            // The last pass also finds the key after this one, if that has the same earlier digits.
            let (prefix, first_rank) = (low, rank);
            rolled(1 + u32::from(is_last && place.beyond > 0.0), |later| {
                let found = counters.find(block, first_rank + u64::from(later), count_of);
                let radix = |bin| prefix | W::low(bin) << shift;
                match found {
                    Some((bin, within)) if later == 0 => (low, rank) = (radix(bin), within),
                    _ => high = found.map(|(bin, _)| radix(bin)),
                }
            });
            pass += 1;
        }
        if writes() {
            let note =
                |nth: u32| if is_long { tally.load(nth.into()) } else { counters.notes.load(nth) };
            let (high, last) = (high.unwrap_or(W::low(!note(0))), W::low(note(1)));
            self.ranks.write(&self.keys, result, place.beyond, Neighbours { low, high, last });
        }
    }

    #[inline(always)]
    fn tally(&self, quest: &Quest) -> Global<u64> {
        let slot = match self.cuts.survey.is_null() {
            true => quest.segment,
            false => div_rem(quest.start, self.cuts.part_items).0,
        };
        let nth = slot * u64::from(self.ranks.count) + u64::from(quest.nth);
        self.tallies.skip(nth * self.tally_words())
    }

    /// Counts the `bits` of the radixes whose higher bits are those of `prefix`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn count(
        &self,
        block: &Block,
        counters: &Counters,
        items: Range<u64>,
        (prefix, bits): (W, Range<u32>),
    ) {
        counters.bins.clear(block);
        if opaque(block.thread()) < 2 {
            counters.notes.store(block.thread(), 0);
        }
        block.sync();
        let (warp, free) = (block.warp(), !W::ZERO >> (W::BITS - bits.end));
        let (mut next, mut greatest) = (!W::ZERO, W::ZERO);
        let wants_neighbours = !self.ranks.is_kth && bits.start == self.keys.unused_bits();
        let mut own = items.start + u64::from(first_position::<BATCH>(block));
        while own < items.end {
            keep_rolled();
            let len = (items.end - own).min(u32::MAX.into()) as u32;
            let radixes = self.keys.radixes::<BATCH, LANES>(own, len);
            let len = opaque(len);
            each(&radixes, |step, radix| {
                let (rest, exists) = (radix ^ prefix, step * LANES < len);
                let digit = (rest >> bits.start).into() as u32;
                counters.bins.add(if exists & (rest <= free) { digit } else { SELECT_BINS });
            });
            // A key past the end is the last again.
            if wants_neighbours {
                each(&radixes, |_, radix| {
                    next = if radix > prefix | free { next.min(radix) } else { next };
                    greatest = greatest.max(radix);
                });
            }
            own += u64::from(block.threads() * BATCH as u32);
        }
        let (next, greatest) = WarpReduce::reduce(warp, (next, greatest), |left, right| {
            (left.0.min(right.0), left.1.max(right.1))
        });
        if warp.lane() == 0 {
            counters.notes.fetch_max(0, !next.into());
            counters.notes.fetch_max(1, greatest.into());
        }
        block.sync();
    }
}

impl Counters {
    #[inline(always)]
    fn add_to(&self, block: &Block, totals: Global<u64>, notes: Option<Global<u64>>) {
        let mut bin = block.thread();
        while bin < SELECT_BINS {
            keep_rolled();
            let count = self.bins.count(bin);
            if count > 0 {
                totals.fetch_add(bin.into(), count.into());
            }
            bin += block.threads();
        }
        if let Some(notes) = notes.filter(|_| block.thread() < 2) {
            notes.fetch_max(block.thread().into(), self.notes.load(block.thread()));
        }
    }

    /// The bin that holds `rank`, and the rank within that.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn find(&self, block: &Block, rank: u64, count_of: impl Fn(u32) -> u64) -> Option<(u64, u64)> {
        let each_has = SELECT_BINS.div_ceil(block.threads().max(1));
        let first = SELECT_BINS.min(block.thread() * each_has);
        let own: u64 = (first..SELECT_BINS.min(first + each_has)).map(&count_of).sum();
        let (before, total) = self.sums.scan(block, own);
        let (mut bin, mut within) = (first, rank.wrapping_sub(before));
        if opaque(within < own) {
            while let Some(rest) = within.checked_sub(count_of(bin)) {
                keep_rolled();
                (bin, within) = (bin + 1, rest);
            }
            self.notes.store(2, bin.into());
            self.notes.store(3, within);
        }
        block.sync();
        (rank < total).then(|| (self.notes.load(2), self.notes.load(3)))
    }
}
