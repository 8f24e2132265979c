//! Moving items between the threads of a block.

use core::array::from_fn;

use crate::simt::{Block, LANES, Shared};

/// Rearranges `N` items a thread through shared memory. Call [`Block::sync`] between two uses.
///
/// ```
/// # use warpfold_device::block::{BlockExchange, BlockStore};
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, BlockExchange::<u32, 2>::shared_bytes(32), |Example { block, output, .. }| {
/// let positions = [2 * block.thread(), 2 * block.thread() + 1];
/// let reversed = BlockExchange::new(block).scatter_to_striped(block, positions, positions.map(|it| 63 - it));
/// BlockStore::striped(block, output, 3, reversed);
/// # }).maps(&[], &[63, 62, 61]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BlockExchange<T, const N: usize> {
    items: Shared<T>,
}

/// The position in the block of this thread's item `slot`, when `N` items a thread are blocked.
#[inline(always)]
pub(super) fn blocked<const N: usize>(block: &Block, slot: usize) -> u32 {
    block.thread() * N as u32 + slot as u32
}

/// The position in the block of this thread's item `slot`, when the items are striped.
#[inline(always)]
pub(super) fn striped(block: &Block, slot: usize) -> u32 {
    slot as u32 * block.threads() + block.thread()
}

impl<T: Copy, const N: usize> BlockExchange<T, N> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        Shared::<T>::bytes(Self::padded(threads * N as u32))
    }

    /// Takes its scratch from the block's shared memory.
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { items: block.shared(Self::padded(block.threads() * N as u32)) }
    }

    /// Turns blocked items into striped ones.
    #[inline(always)]
    pub fn blocked_to_striped(&self, block: &Block, items: [T; N]) -> [T; N] {
        self.scatter_to_striped(block, items, from_fn(|slot| blocked::<N>(block, slot)))
    }

    /// Turns striped items into blocked ones.
    #[inline(always)]
    pub fn striped_to_blocked(&self, block: &Block, items: [T; N]) -> [T; N] {
        self.scatter_to_blocked(block, items, from_fn(|slot| striped(block, slot)))
    }

    /// Moves each item to the position that is its rank, and returns the items blocked. The
    /// block's ranks are the numbers below `N * threads`, each once.
    #[inline(always)]
    pub fn scatter_to_blocked(&self, block: &Block, items: [T; N], ranks: [u32; N]) -> [T; N] {
        self.scatter(block, items, ranks);
        from_fn(|slot| self.items.load(Self::padded(blocked::<N>(block, slot))))
    }

    /// As [`scatter_to_blocked`](Self::scatter_to_blocked), but returns the items striped.
    #[inline(always)]
    pub fn scatter_to_striped(&self, block: &Block, items: [T; N], ranks: [u32; N]) -> [T; N] {
        self.scatter(block, items, ranks);
        from_fn(|slot| self.items.load(Self::padded(striped(block, slot))))
    }

    #[inline(always)]
    fn scatter(&self, block: &Block, items: [T; N], ranks: [u32; N]) {
        for slot in 0..N {
            self.items.store(Self::padded(ranks[slot]), items[slot]);
        }
        block.sync();
    }

    /// With an even `N`, the lanes' blocked items would share banks: a gap after every 32 parts them.
    #[inline(always)]
    const fn padded(position: u32) -> u32 {
        if N.is_multiple_of(2) { position + position / LANES } else { position }
    }
}
