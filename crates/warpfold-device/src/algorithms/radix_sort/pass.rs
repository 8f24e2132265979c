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
        threads / LANES * self.tiles.warp_items() * (size_of::<K>() as u32 + values)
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
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn move_tile(
        &self,
        block: &Block,
        tile: &Tile,
        join: impl FnOnce() -> Chain<[u32; DIGITS as usize]>,
    ) {
        let (warp, capacity) = (block.warp(), self.tiles.warp_items() * block.warps());
        let shifts = block.shared::<u64>(DIGITS);
        let keys = block.shared::<K>(capacity);
        let rank = BlockRadixRank::new(block, self.tiles.warp_items(), tile.len);
        let own = rank.own();
        let from = self.keys.skip(tile.first + u64::from(own.start)).cast();
        let bytes = (own.end - own.start) * size_of::<K>() as u32;
        WarpCopy::fetch(warp, keys.skip(own.start).cast(), from, bytes);
        let chain = DigitChain::new(join(), block.thread(), self.starts);
        let later = tile.first + u64::from(self.ahead * capacity);
        if self.ahead > 0 && block.thread() == 0 && later + u64::from(capacity) <= self.len {
            let aligned = Global::<u8>::at(self.keys.skip(later).address() & !15);
            aligned.prefetch(capacity * size_of::<K>() as u32);
        }
        WarpCopy::wait(warp);
        // The values arrive while the keys are ranked.
        let stage = |column: Column| column.stage(block, capacity, tile.first, rank.own());
        let values = [stage(self.columns[0]), stage(self.columns[1])];

        let digit_at = |position| self.digit.of(keys.load(position).radix());
        let bucket = rank.count(block, digit_at);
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
        let order = rank.place(digit_at);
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
