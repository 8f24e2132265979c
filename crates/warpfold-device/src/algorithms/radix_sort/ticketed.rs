//! A pass whose time follows a length that is on the device, and not its capacity.

use super::{RadixKey, SortPass};
use crate::grid::{join_by_ticket, tile_of_ticket};
use crate::{Block, Global, Kernel, Shared};

/// A ticket's room: a whole sector, so that the tile after it stays aligned to one.
const TICKET_WORDS: u32 = 8;

/// Each block moves one tile after another, in the order of tickets, until the keys end. Any grid
/// will do.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TicketedPass<K> {
    pub pass: SortPass<K>,
    /// The tiles of this launch.
    pub tickets: u32,
    /// How many were taken: zero at first.
    pub taken: Global<u32>,
}

impl<K: RadixKey> TicketedPass<K> {
    /// The shared memory that it takes beyond a [`SortPass`].
    pub const MORE_BYTES: u32 = Shared::<u32>::bytes(TICKET_WORDS);

    /// Takes a ticket, and says whether it was for a tile.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn take_turn(&self) -> bool {
        // SAFETY: turns follow each other with a barrier between, and only they use shared memory.
        let block = &unsafe { Block::current() };
        let drawn = block.shared::<u32>(TICKET_WORDS);
        if block.thread() == 0 {
            drawn.store(0, self.taken.fetch_add(0, 1));
        }
        block.sync();
        let ticket = drawn.load(0);
        let tile = tile_of_ticket(&self.pass.tiles, block, ticket);
        let Some(tile) = tile.filter(|_| ticket < self.tickets) else { return false };
        let join = || join_by_ticket(&self.pass.look_back, block, &tile, ticket, self.tickets);
        self.pass.move_tile(block, &tile, join);
        true
    }
}

impl<K: RadixKey> Kernel for TicketedPass<K> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        Self::MORE_BYTES + self.pass.shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        // There need be no more blocks than tiles.
        if self.pass.tiles.claim(block).is_none() {
            return;
        }
        while self.take_turn() {
            block.sync();
        }
    }
}
