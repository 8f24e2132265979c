//! The whole sort of a short input, by one block.

use super::ranked::Ranked;
use super::{Column, Digit, Digits, RadixKey};
use crate::block::BlockRadixRank;
use crate::grid::Length;
use crate::simt::{LANES, keep_rolled, opaque, rolled, unroll};
use crate::warp::WarpCopy;
use crate::{Block, Global, Kernel, Shared};

/// Sorts keys and their values in one launch of one block. An output may be its input.
///
/// They stay where they landed in shared memory, and each pass reorders only their positions.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SortTile<K> {
    pub length: Length,
    pub keys: Global<K>,
    /// Null if only the values are wanted.
    pub keys_out: Global<K>,
    pub columns: [Column; 2],
    pub digits: Digits,
    /// The most items that a warp takes: a multiple of 32.
    pub warp_items: u32,
    /// Needed unless that is enough for the capacity.
    pub fallback: Fallback,
}

/// How a [`SortTile`] leaves the work to the passes that follow, if a length on the device is too great for it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Fallback {
    /// Takes the number of keys that are left to them: all or none.
    pub len: Global<u64>,
    /// Their counters, which it clears.
    pub counters: Global<u64>,
    pub words: u32,
}

impl Fallback {
    pub const NONE: Self = Self { len: Global::at(0), counters: Global::at(0), words: 0 };

    #[inline(always)]
    fn leave(&self, block: &Block, len: u64) {
        let mut word = block.thread();
        while word < self.words {
            keep_rolled();
            self.counters.store(word.into(), 0);
            word += block.threads();
        }
        if block.thread() == 0 && !self.len.is_null() {
            self.len.store(0, len);
        }
    }
}

/// The keys in their order so far: where each is, and its digit for the next pass.
#[derive(Clone, Copy)]
struct Line {
    positions: Shared<u16>,
    digits: Shared<u8>,
}

impl<K: RadixKey> Kernel for SortTile<K> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        let values = self.columns[0].bytes + self.columns[1].bytes;
        let lines = 2 * size_of::<u16>() + size_of::<u8>();
        threads / LANES * self.warp_items * ((size_of::<K>() + lines) as u32 + values)
            + Shared::<u64>::bytes(1)
            + BlockRadixRank::shared_bytes(threads, self.warp_items)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let len = self.length.get();
        let fits = len <= u64::from(self.warp_items * block.warps());
        self.fallback.leave(block, if fits { 0 } else { len });
        if !fits {
            return;
        }
        let len = len as u32;
        let warp_items = len.div_ceil(block.threads().max(1)).max(1) * LANES;
        let capacity = warp_items * block.warps();
        let (keys, no_shift) = (block.shared::<K>(capacity), block.shared::<u64>(1));
        let rank = BlockRadixRank::new(block, warp_items, len);
        let own = rank.own();
        let from = self.keys.skip(own.start.into());
        WarpCopy::fetch_items(block.warp(), keys.skip(own.start), from, own.end - own.start);
        let stage = |column: Column| column.stage(block, capacity, 0, (rank.own(), 0));
        let values = [stage(self.columns[0]), stage(self.columns[1])];
        let mut line = Line { positions: block.shared(capacity), digits: block.shared(capacity) };
        let mut spare = block.shared(capacity);
        if block.thread() == 0 {
            no_shift.store(0, 0);
        }
        WarpCopy::wait(block.warp());

        line.fill(block, &rank, (keys, self.digits.of_pass(0)), |place| place);
        rolled(self.digits.passes, |pass| {
            let Line { positions, digits } = line;
            let digit_at = |place| digits.load(place).into();
            rank.count(block, digit_at);
            let order = rank.place(digit_at);
            block.sync();
            (line.positions, spare) = (spare, positions);
            let next = (keys, self.digits.of_pass(pass + 1));
            line.fill(block, &rank, next, |place| positions.load(order.load(place).into()).into());
        });
        block.sync();

        let (digit, order) = (Digit::NONE, line.positions);
        let ranked = Ranked { block, len, keys, digit, order, shifts: no_shift };
        if !self.keys_out.is_null() {
            ranked.write_keys(self.keys_out);
        }
        ranked.write_columns(self.columns, values);
    }
}

impl Line {
    /// Puts at each of this warp's places the key that is at `position(place)`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn fill<K: RadixKey>(
        self,
        block: &Block,
        rank: &BlockRadixRank,
        (keys, digit): (Shared<K>, Digit),
        position: impl Fn(u32) -> u32,
    ) {
        let own = rank.own();
        let mut first = own.start + block.warp().lane();
        // Four at a time, so that their reads overlap. The first stands in for those past the end.
        while opaque(first) < own.end {
            keep_rolled();
            let places: [u32; 4] = unroll(|row| {
                Some(first + row as u32 * LANES).filter(|&it| it < own.end).unwrap_or(first)
            });
            let positions: [u32; 4] = unroll(|row| position(places[row]));
            let keys: [K; 4] = unroll(|row| keys.load(positions[row]));
            unroll::<_, 4>(|row| {
                self.positions.store(places[row], positions[row] as u16);
                self.digits.store(places[row], digit.of(keys[row].radix()) as u8);
            });
            first += 4 * LANES;
        }
        block.warp().sync();
    }
}
