//! Writing the items that a block's threads hold.

use super::BlockExchange;
use super::exchange::striped;
use crate::simt::{Block, Global};

/// Coalesced writes of `N` items a thread. Call [`Block::sync`] between two uses.
///
/// `len` is how many items there is room for at `to`, and may be more than the block holds.
/// Nothing beyond them is written.
///
/// ```
/// # use warpfold_device::block::BlockStore;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, BlockStore::<u32, 2>::shared_bytes(32), |Example { block, output, .. }| {
/// let twice = [block.thread(); 2];
/// BlockStore::new(block).blocked(block, output, 5, twice);
/// # }).maps(&[], &[0, 0, 1, 1, 2]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BlockStore<T, const N: usize> {
    exchange: BlockExchange<T, N>,
}

impl<T: Copy, const N: usize> BlockStore<T, N> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        BlockExchange::<T, N>::shared_bytes(threads)
    }

    /// Takes its scratch from the block's shared memory.
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { exchange: BlockExchange::new(block) }
    }

    /// Writes blocked items.
    #[inline(always)]
    pub fn blocked(&self, block: &Block, to: Global<T>, len: u64, items: [T; N]) {
        Self::striped(block, to, len, self.exchange.blocked_to_striped(block, items));
    }

    /// Writes striped items. That takes no shared memory and no barrier.
    #[inline(always)]
    pub fn striped(block: &Block, to: Global<T>, len: u64, items: [T; N]) {
        for (slot, &item) in items.iter().enumerate() {
            let index = u64::from(striped(block, slot));
            if index < len {
                to.store(index, item);
            }
        }
    }
}

/// Shares scratch with an exchange or a load.
impl<T, const N: usize> From<BlockExchange<T, N>> for BlockStore<T, N> {
    #[inline(always)]
    fn from(exchange: BlockExchange<T, N>) -> Self {
        Self { exchange }
    }
}
