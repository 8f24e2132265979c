//! Reading a block's items into its threads.

use core::array::from_fn;

use super::BlockExchange;
use super::exchange::striped;
use crate::simt::{Block, Global};

/// Coalesced reads of `N` items a thread. Call [`Block::sync`] between two uses.
///
/// `len` is how many items there are at `from`, and may be more than the block takes. Nothing
/// beyond them is read, and `fill` takes the place of what is missing.
///
/// ```
/// # use warpfold_device::block::BlockLoad;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, BlockLoad::<u32, 2>::shared_bytes(32), |Example { block, input, output, len }| {
/// let [first, second] = BlockLoad::new(block).blocked(block, input, len.into(), 0);
/// if 2 * block.thread() < len {
///     output.store(block.thread().into(), first + second);
/// }
/// # }).maps(&[1, 2, 30, 40, 500], &[3, 70, 500]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BlockLoad<T, const N: usize> {
    exchange: BlockExchange<T, N>,
}

impl<T: Copy, const N: usize> BlockLoad<T, N> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        BlockExchange::<T, N>::shared_bytes(threads)
    }

    /// Takes its scratch from the block's shared memory.
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { exchange: BlockExchange::new(block) }
    }

    /// This thread's items, blocked.
    #[inline(always)]
    pub fn blocked(&self, block: &Block, from: Global<T>, len: u64, fill: T) -> [T; N] {
        self.exchange.striped_to_blocked(block, Self::striped(block, from, len, fill))
    }

    /// This thread's items, striped. That takes no shared memory and no barrier.
    #[inline(always)]
    pub fn striped(block: &Block, from: Global<T>, len: u64, fill: T) -> [T; N] {
        from_fn(|slot| {
            let index = u64::from(striped(block, slot));
            if index < len { from.load(index) } else { fill }
        })
    }
}

/// Shares scratch with an exchange or a store.
impl<T, const N: usize> From<BlockExchange<T, N>> for BlockLoad<T, N> {
    #[inline(always)]
    fn from(exchange: BlockExchange<T, N>) -> Self {
        Self { exchange }
    }
}
