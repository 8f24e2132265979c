//! A kernel made of the block primitives.

use warpfold_device::block::{BlockExchange, BlockLoad, BlockScan, BlockStore};
use warpfold_device::{Block, Global, Kernel};

/// Replaces each tile, of four items a thread, with its running sums.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BlockSums {
    pub items: Global<u32>,
    pub len: u64,
}

impl Kernel for BlockSums {
    fn shared_bytes(&self, threads: u32) -> u32 {
        BlockExchange::<u32, 4>::shared_bytes(threads) + BlockScan::<u32>::shared_bytes(threads)
    }

    fn run(&self, block: &Block) {
        let first = u64::from(block.index()) * u64::from(4 * block.threads());
        let (tile, len) = (self.items.skip(first), self.len.saturating_sub(first));
        let scratch = BlockExchange::<u32, 4>::new(block);
        let mut items = BlockLoad::from(scratch).blocked(block, tile, len, 0);
        let own: u32 = items.iter().sum();
        let mut sum = BlockScan::new(block).inclusive(block, own, |a, b| a + b) - own;
        for item in &mut items {
            sum += *item;
            *item = sum;
        }
        BlockStore::from(scratch).blocked(block, tile, len, items);
    }
}
