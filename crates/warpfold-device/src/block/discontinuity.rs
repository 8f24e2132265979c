//! Finding where runs start and end among a block's items.

use core::array::from_fn;

use super::exchange::blocked;
use crate::simt::{Block, LANES, Shared, opaque};

/// Flags the ends of runs among `N` blocked items a thread. Call [`Block::sync`] between two uses.
///
/// Only the block's first `len` items are real, and `len` may be more than it holds. The others get
/// `false`. `differ` is given two real neighbours, the earlier first.
///
/// ```
/// # use warpfold_device::block::{BlockDiscontinuity, BlockLoad, BlockStore};
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, BlockDiscontinuity::<u32>::shared_bytes(32), |Example { block, input, output, len }| {
/// let item = BlockLoad::<u32, 1>::striped(block, input, len.into(), 0);
/// let starts = BlockDiscontinuity::new(block).heads(block, &item, len.into(), None, |a, b| a != b);
/// BlockStore::striped(block, output, len.into(), starts.map(u32::from));
/// # }).maps(&[7, 7, 2, 7], &[1, 0, 1, 1]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BlockDiscontinuity<T> {
    /// The item at one end of each warp.
    edges: Shared<T>,
}

impl<T: Copy> BlockDiscontinuity<T> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        Shared::<T>::bytes(threads / LANES)
    }

    /// Takes its scratch from the block's shared memory.
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { edges: block.shared(block.warps()) }
    }

    /// Whether each item starts a run. The block's first item does, unless it is like the item
    /// `before` the block, which thread 0 gives.
    #[inline(always)]
    pub fn heads<const N: usize>(
        &self,
        block: &Block,
        items: &[T; N],
        len: u64,
        before: Option<T>,
        differ: impl Fn(T, T) -> bool,
    ) -> [bool; N] {
        let (warp, last) = (block.warp(), items[const { N - 1 }]);
        let below = warp.shuffle_up(last, 1);
        if warp.lane() == LANES - 1 {
            self.edges.store(warp.index(), last);
        }
        block.sync();
        let previous = match opaque(block.thread()) {
            0 => before,
            _ if warp.lane() == 0 => Some(self.edges.load(warp.index() - 1)),
            _ => Some(below),
        };
        from_fn(|slot| {
            let previous = if slot == 0 { previous } else { Some(items[slot - 1]) };
            u64::from(blocked::<N>(block, slot)) < len
                && previous.is_none_or(|previous| differ(previous, items[slot]))
        })
    }

    /// Whether each item ends a run. The block's last real item does, unless it is like the item
    /// `after` it, which every thread gives.
    #[inline(always)]
    pub fn tails<const N: usize>(
        &self,
        block: &Block,
        items: &[T; N],
        len: u64,
        after: Option<T>,
        differ: impl Fn(T, T) -> bool,
    ) -> [bool; N] {
        let (warp, first) = (block.warp(), items[0]);
        let mut above = warp.shuffle_down(first, 1);
        if warp.lane() == 0 {
            self.edges.store(warp.index(), first);
        }
        block.sync();
        if warp.lane() == LANES - 1 && warp.index() + 1 < block.warps() {
            above = self.edges.load(warp.index() + 1);
        }
        let len = len.min(u64::from(block.threads() * N as u32)) as u32;
        from_fn(|slot| {
            let position = blocked::<N>(block, slot);
            let next = if slot + 1 < N { items[slot + 1] } else { above };
            let next = if position + 1 < len { Some(next) } else { after };
            position < len && next.is_none_or(|next| differ(items[slot], next))
        })
    }
}
