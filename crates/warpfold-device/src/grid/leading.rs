//! A look-back among the first few blocks of a launch, in which each reads the totals of all before it.

use super::states::Status;
use super::{Chain, LookBack};
use crate::simt::{Block, keep_rolled, opaque, pause};

/// One thread's part in it. It does nothing in the other blocks.
pub(crate) struct Leading<T> {
    chain: Chain<T>,
    is_last: bool,
}

impl<T: Copy> Leading<T> {
    /// Among the first `blocks`. It starts a load.
    #[inline(always)]
    pub fn new(look_back: &LookBack<T>, block: &Block, blocks: u32) -> Self {
        let chain = look_back.join_any(block, block.index() >= blocks);
        Self { chain, is_last: block.index() + 1 == blocks }
    }

    /// The barrier that must come before [`publish`](Self::publish), since the epoch may end soon after that.
    #[inline(always)]
    pub fn meet(&self, block: &Block) {
        self.chain.receive_epoch();
        block.sync();
    }

    /// One thread calls this.
    #[inline(always)]
    pub fn publish(&self, total: T) {
        if !self.is_last {
            self.chain.tile_state(self.chain.tile).publish(Status::Aggregate, total);
        }
    }

    /// The total of block `index`, if that comes before this one.
    #[inline(always)]
    pub fn wait_for(&self, index: u32) -> Option<T> {
        let mut total = None;
        while opaque(index) < self.chain.tile {
            keep_rolled();
            total = self.chain.tile_state(index).read().map(|(_, total)| total);
            if total.is_some() {
                break;
            }
            pause();
        }
        opaque(total)
    }

    /// All threads call this once the block has waited for every total before it.
    #[inline(always)]
    pub fn close(&self, block: &Block) {
        if self.is_last && opaque(block.thread()) == 0 {
            let status = |word| self.chain.state(word).read_count().1;
            self.chain.start_next_epoch(|word| status(word) == Status::Aggregate as u32);
        }
    }
}
