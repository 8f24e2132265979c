//! One pass: a stable partition of all keys by one digit.

use super::ranked::Ranked;
use super::{Column, Digit, RadixKey};
use crate::block::{BlockRadixRank, DIGITS};
use crate::grid::{Chain, DigitChain, LookBack, Tile, Tiles};
use crate::simt::{LANES, opaque};
use crate::warp::WarpCopy;
use crate::{Block, Global, Kernel, Shared};

/// Moves keys, and the values that go with them, into the order of one digit.
///
/// A tile stays where it landed in shared memory. Only 16-bit positions are put in order, and the
/// keys and values are read through them on their way out.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SortPass<K> {
    pub tiles: Tiles,
    pub look_back: LookBack<[u32; DIGITS as usize]>,
    pub keys: Global<K>,
    /// The capacity of `keys`.
    pub len: u64,
    /// Null if only the values are wanted.
    pub keys_out: Global<K>,
    pub columns: [Column; 2],
    /// This pass's two rows from [`DigitHistogram`](super::DigitHistogram).
    pub starts: Global<u64>,
    pub digit: Digit,
    /// How many tiles ahead the keys are fetched into the L2 cache; zero for not at all.
    pub ahead: u32,
}

impl<K: RadixKey> Kernel for SortPass<K> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        let values = self.columns[0].bytes + self.columns[1].bytes;
        threads / LANES * (self.tiles.warp_items() + self.gap()) * (size_of::<K>() as u32 + values)
            + Shared::<u64>::bytes(DIGITS)
            + BlockRadixRank::shared_bytes(threads, self.tiles.warp_items())
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if let Some(tile) = self.tiles.claim(block) {
            self.move_tile(block, &tile, || self.look_back.join(block, &tile));
        }
    }
}

impl<K: RadixKey> SortPass<K> {
    /// The most items that are left unused after each warp's.
    pub const MOST_GAP: u32 = 32;

    /// Keys that count upwards have one digit at every 256th position, and so all in one bank. A gap of
    /// a sector, or the least multiple of that which suits every array, moves each warp's to other banks.
    #[inline(always)]
    fn gap(&self) -> u32 {
        let sizes = size_of::<K>() as u32 | self.columns[0].bytes | self.columns[1].bytes;
        Self::MOST_GAP >> sizes.trailing_zeros()
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn move_tile(
        &self,
        block: &Block,
        tile: &Tile,
        join: impl FnOnce() -> Chain<[u32; DIGITS as usize]>,
    ) {
        let (warp, capacity) = (block.warp(), self.tiles.warp_items() * block.warps());
        let shifts = block.shared::<u64>(DIGITS);
        let (room, shift) = (capacity + block.warps() * self.gap(), warp.index() * self.gap());
        let keys = block.shared::<K>(room);
        let own_keys = opaque(keys.skip(shift));
        let rank = BlockRadixRank::new(block, self.tiles.warp_items(), tile.len);
        let own = rank.own();
        let from = self.keys.skip(tile.first + u64::from(own.start));
        WarpCopy::fetch_items(warp, own_keys.skip(own.start), from, own.end - own.start);
        let chain = DigitChain::new(join(), block.thread(), self.starts);
        let later = tile.first + u64::from(self.ahead * capacity);
        if self.ahead > 0 && block.thread() == 0 && later + u64::from(capacity) <= self.len {
            let aligned = Global::<u8>::at(self.keys.skip(later).address() & !15);
            aligned.prefetch(capacity * size_of::<K>() as u32);
        }
        WarpCopy::wait(warp);
        // The values arrive while the keys are ranked.
        let stage = |column: Column| column.stage(block, room, tile.first, (rank.own(), shift));
        let values = [stage(self.columns[0]), stage(self.columns[1])];

        let digit_at = |position| self.digit.of(own_keys.load(position).radix());
        let (bucket, alike) = rank.count_and_compare(block, digit_at);
        let has_digit = || opaque(block.thread()) < DIGITS;
        let look_back = || {
            shifts.store(block.thread(), chain.start(bucket.len).wrapping_sub(bucket.start.into()));
        };
        if has_digit() {
            chain.publish(bucket.len);
            // Others wait for the end of a group, so it looks back first. They do so last.
            if chain.ends_group() {
                look_back();
            }
        }
        // The high digits of small keys and of sorted ones seldom change.
        let order = match opaque(alike) == (own.end - own.start).max(1) {
            true => rank.place_alike(digit_at, shift),
            false => rank.place_shifted(digit_at, shift),
        };
        if has_digit() && !chain.ends_group() {
            look_back();
        }
        WarpCopy::wait(warp);
        block.sync();
        chain.close();

        let ranked = Ranked { block, len: tile.len, keys, digit: self.digit, order, shifts };
        if !self.keys_out.is_null() {
            ranked.write_keys(self.keys_out);
        }
        ranked.write_columns(self.columns, values);
    }
}
