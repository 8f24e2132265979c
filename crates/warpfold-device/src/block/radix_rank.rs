//! The stable order of a block's items by an 8-bit digit.

use core::ops::Range;

use crate::simt::{Block, LANES, Shared, Warp, keep_rolled, opaque, rolled, unroll};
use crate::warp::WarpScan;

/// The values that a digit can take.
pub const DIGITS: u32 = 256;

/// The warps whose threads each look after one digit.
const DIGIT_WARPS: u32 = DIGITS / LANES;

/// The ranks of the items that have one digit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Bucket {
    /// The first rank: how many items have a lower digit.
    pub start: u32,
    /// How many items have the digit.
    pub len: u32,
}

/// Ranks up to 65,536 items by a digit below [`DIGITS`], keeping equal digits in their order.
///
/// The block has at least [`DIGITS`] threads, which call [`count`](Self::count) and then
/// [`place`](Self::place). Items are named by their position. They stay wherever the caller keeps
/// them, and a warp asks only for the digits of its [`own`](Self::own).
///
/// ```
/// # use warpfold_device::block::BlockRadixRank;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(256, BlockRadixRank::shared_bytes(256, 4 * 32), |Example { block, input, output, len }| {
/// // Sorts `len` items below 256, up to four for each thread.
/// let digit_at = |position: u32| input.load(position.into());
/// let rank = BlockRadixRank::new(block, 4 * 32, len);
/// rank.count(block, digit_at);
/// let order = rank.place(digit_at);
/// block.sync();
/// for place in (block.thread()..len).step_by(block.threads() as usize) {
///     output.store(place.into(), input.load(order.load(place).into()));
/// }
/// # }).maps(&[200, 7, 31], &[7, 31, 200]);
/// ```
#[derive(Clone, Debug)]
pub struct BlockRadixRank {
    warp: Warp,
    own: Range<u32>,
    /// For each warp and digit: first the number of items, then the next rank to give out.
    counters: Shared<u32>,
    /// The items counted by each of the [`DIGIT_WARPS`].
    totals: Shared<u32>,
    order: Shared<u16>,
}

impl BlockRadixRank {
    /// The most items that a block can rank.
    pub const MAX_ITEMS: u32 = 1 << 16;

    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32, warp_items: u32) -> u32 {
        Shared::<u32>::bytes(threads / LANES * DIGITS)
            + Shared::<u32>::bytes(DIGIT_WARPS)
            + Shared::<u16>::bytes(threads / LANES * warp_items)
    }

    /// Prepares to rank `len` items, of which each warp takes the next `warp_items`.
    #[inline(always)]
    pub fn new(block: &Block, warp_items: u32, len: u32) -> Self {
        let warp = block.warp();
        let start = len.min(warp.index() * warp_items);
        Self {
            warp,
            own: start..len.min(start + warp_items),
            counters: block.shared(block.warps() * DIGITS),
            totals: block.shared(DIGIT_WARPS),
            order: block.shared(block.warps() * warp_items),
        }
    }

    /// The positions of this warp's items.
    #[inline(always)]
    pub fn own(&self) -> Range<u32> {
        self.own.clone()
    }

    /// Counts the digits. Thread `d` gets the bucket of digit `d`, and later threads an empty one.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn count(&self, block: &Block, digit_at: impl Fn(u32) -> u32) -> Bucket {
        self.count_own(digit_at);
        block.sync();
        self.counts_to_ranks(block)
    }

    /// As [`count`](Self::count), and also how many of this warp's items have the digit of its first.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn count_and_compare(
        &self,
        block: &Block,
        digit_at: impl Fn(u32) -> u32,
    ) -> (Bucket, u32) {
        let first = opaque(if self.own.is_empty() { 0 } else { digit_at(self.own.start) });
        self.count_own(digit_at);
        self.warp.sync();
        let alike = self.own_counters().load(first);
        block.sync();
        (self.counts_to_ranks(block), alike)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn count_own(&self, digit_at: impl Fn(u32) -> u32) {
        let (warp, counters) = (self.warp, self.own_counters());
        counters.cast().store(warp.lane(), [0_u32; 4]);
        counters.cast().store(warp.lane() + LANES, [0_u32; 4]);
        warp.sync();
        let mut next = self.own.start + warp.lane();
        while next + 3 * LANES < self.own.end {
            let digits: [_; 4] = unroll(|row| digit_at(next + row as u32 * LANES));
            unroll::<_, 4>(|row| counters.fetch_add(digits[row], 1));
            next += 4 * LANES;
        }
        while next < self.own.end {
            counters.fetch_add(digit_at(next), 1);
            next += LANES;
        }
    }

    /// Scans the counters by digit, and within a digit by warp.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn counts_to_ranks(&self, block: &Block) -> Bucket {
        let (warp, column) = (self.warp, self.counters.skip(block.thread()));
        let mut bucket = Bucket { start: 0, len: 0 };
        // Every block has this many warps, so their counts can wait in registers.
        let mut first_counts = [0; DIGIT_WARPS as usize];
        let (later, later_warps) = (column.skip(DIGIT_WARPS * DIGITS), block.warps() - DIGIT_WARPS);
        if opaque(warp.index()) < DIGIT_WARPS {
            first_counts = unroll(|row| column.load(row as u32 * DIGITS));
            bucket.len = first_counts.iter().sum();
            rolled(later_warps, |row| bucket.len += later.load(row * DIGITS));
            let end = WarpScan::inclusive(warp, bucket.len, |left, right| left + right);
            bucket.start = end - bucket.len;
            if warp.lane() == LANES - 1 {
                self.totals.store(warp.index(), end);
            }
        }
        block.sync();
        if opaque(warp.index()) < DIGIT_WARPS {
            let totals: [u32; DIGIT_WARPS as usize] = self.totals.cast().load(0);
            for (earlier, &total) in (0..).zip(&totals) {
                bucket.start += if earlier < warp.index() { total } else { 0 };
            }
            let mut rank = bucket.start;
            let mut replace = |counter: Shared<u32>, count: u32| {
                counter.store(0, rank);
                rank += count;
            };
            for (row, &count) in (0..).zip(&first_counts) {
                replace(column.skip(row * DIGITS), count);
            }
            rolled(later_warps, |row| replace(later.skip(row * DIGITS), later.load(row * DIGITS)));
        }
        block.sync();
        bucket
    }

    /// Ranks this warp's items, whose digits are those that were counted. After a
    /// [`Block::sync`], the result holds the position of the item that has each rank.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn place(&self, digit_at: impl Fn(u32) -> u32) -> Shared<u16> {
        self.place_shifted(digit_at, 0)
    }

    /// As [`place`](Self::place), with `shift` added to this warp's positions in the result.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn place_shifted(&self, digit_at: impl Fn(u32) -> u32, shift: u32) -> Shared<u16> {
        let (warp, counters, lane) = (self.warp, self.own_counters(), self.warp.lane());
        let mut first = self.own.start;
        while first < self.own.end {
            let positions: [u32; 4] = unroll(|row| first + row as u32 * LANES + lane);
            // Lanes past the end repeat the last item, so they rank after every real one.
            let digits: [_; 4] = unroll(|row| digit_at(positions[row].min(self.own.end - 1)));
            unroll::<_, 4>(|row| {
                let peers = warp.peers(digits[row] as u8);
                let rank = counters.load(digits[row]) + (peers & ((1 << lane) - 1)).count_ones();
                warp.sync();
                if peers >> lane == 1 {
                    counters.store(digits[row], rank + 1);
                }
                if opaque(positions[row]) < self.own.end {
                    self.order.store(rank, (positions[row] + shift) as u16);
                }
                warp.sync();
            });
            first += 4 * LANES;
        }
        self.order
    }

    /// As [`place_shifted`](Self::place_shifted), for a warp whose items all have one digit.
    #[inline(always)]
    pub(crate) fn place_alike(&self, digit_at: impl Fn(u32) -> u32, shift: u32) -> Shared<u16> {
        let ranks = self.order.skip(self.own_counters().load(digit_at(self.own.start)));
        let mut nth = self.warp.lane();
        while self.own.start + nth < self.own.end {
            keep_rolled();
            ranks.store(nth, (self.own.start + nth + shift) as u16);
            nth += LANES;
        }
        self.order
    }

    #[inline(always)]
    fn own_counters(&self) -> Shared<u32> {
        self.counters.skip(self.warp.index() * DIGITS)
    }
}
