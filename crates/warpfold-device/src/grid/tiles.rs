//! The division of a sequence into tiles, one for each block.

use core::marker::PhantomData;

use super::Length;
use crate::sealed::Sealed;
use crate::simt::{Block, LANES};
use crate::warp::Stage;

/// The unsigned type in which a kernel counts items. This trait is sealed.
pub trait Offset: Copy + Ord + Sealed + 'static {
    /// The greatest value. A length plus one tile must not pass it.
    const MAX: u64;
    /// Cuts `value` to this type.
    fn narrow(value: u64) -> Self;
    /// The value as 64 bits.
    fn widen(self) -> u64;
    /// Adds, wrapping.
    #[inline(always)]
    #[must_use]
    fn plus(self, other: Self) -> Self {
        Self::narrow(self.widen().wrapping_add(other.widen()))
    }
}

macro_rules! offsets {
    ($($offset:ty),*) => {$(
        impl Offset for $offset {
            const MAX: u64 = <$offset>::MAX as u64;

            #[inline(always)]
            fn narrow(value: u64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widen(self) -> u64 {
                self.into()
            }
        }
    )*};
}

offsets!(u16, u32, u64);

/// One launch's share of the tiles of a sequence. A long sequence takes several launches, called
/// waves, so that the look-back's scratch has a fixed bound.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tiles<O = u64> {
    length: Length,
    first_tile: u64,
    wave: u32,
    quads: u32,
    prefetch_tiles: u32,
    offset: PhantomData<fn() -> O>,
}

impl<O: Offset> Tiles<O> {
    /// The tiles of one launch, from `first_tile` on, in which a thread takes `4 * quads` items.
    /// `wave` is 0 for the first launch, and then 1 and 2 in turn.
    ///
    /// `Call::launch_tiles` does this. It is for those who launch a kernel by other means.
    #[doc(hidden)]
    pub fn new(length: Length, quads: u32, first_tile: u64, wave: u32) -> Self {
        Self { length, first_tile, wave, quads, prefetch_tiles: 0, offset: PhantomData }
    }

    /// The same, with each tile prefetching the one that lies `tiles` further on.
    #[must_use]
    #[doc(hidden)]
    pub fn prefetching(self, tiles: u32) -> Self {
        Self { prefetch_tiles: tiles, ..self }
    }

    /// The items that one warp holds.
    #[inline(always)]
    pub fn warp_items(&self) -> u32 {
        Stage::capacity_for(self.quads)
    }

    /// The shared memory that [`Tile::stage`] takes when each warp needs `warp_bytes`.
    pub fn shared_bytes(&self, threads: u32, warp_bytes: u32) -> u32 {
        threads / LANES * warp_bytes.next_multiple_of(16)
    }

    /// The tiles that the capacity takes.
    #[inline(always)]
    pub(crate) fn count(&self, block: &Block) -> u64 {
        let items = u64::from(self.warp_items() * block.warps());
        self.length.capacity().div_ceil(items.max(1)).max(1)
    }

    /// Whether this launch has every tile.
    #[inline(always)]
    pub(super) fn are_all_here(&self, block: &Block) -> bool {
        let reach = u64::from(block.count()) * u64::from(self.warp_items() * block.warps());
        reach >= self.length.capacity() && self.wave == 0
    }

    /// This block's tile, unless the sequence ends before it. An empty sequence has one tile.
    ///
    /// Tiles follow the block index. A look-back therefore relies on the GPU starting blocks in
    /// order, as that of CUB's scan does.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn claim(&self, block: &Block) -> Option<Tile> {
        let index = self.first_tile + u64::from(block.index());
        let items = u64::from(self.warp_items() * block.warps());
        let (first, len) = (O::narrow(index * items), O::narrow(self.length.get()));
        if index > 0 && first >= len {
            return None;
        }
        let end = first.plus(O::narrow(items)).min(len);
        let ahead = items * u64::from(self.prefetch_tiles);
        Some(Tile {
            ahead: if ahead <= len.widen() - end.widen() { ahead } else { 0 },
            index,
            first: first.widen(),
            len: (end.widen() - first.widen()) as u32,
            is_last: end == len,
            wave: self.wave,
            quads: self.quads,
        })
    }
}

/// As [`Tiles::claim`], for tile number `ticket` of the launch. It prefetches nothing.
#[inline(always)]
pub(crate) fn tile_of_ticket(tiles: &Tiles, block: &Block, ticket: u32) -> Option<Tile> {
    let (index, len) = (tiles.first_tile + u64::from(ticket), tiles.length.get());
    let items = u64::from(tiles.warp_items() * block.warps());
    let (first, Tiles { wave, quads, .. }) = (index * items, *tiles);
    (index == 0 || first < len).then(|| {
        let (len, is_last) = (items.min(len - first) as u32, len - first <= items);
        Tile { index, first, len, is_last, wave, ahead: 0, quads }
    })
}

/// The consecutive items that one block works on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tile {
    /// The tile's index among all tiles of the sequence.
    pub index: u64,
    /// The index of its first item.
    pub first: u64,
    /// How many items it has.
    pub len: u32,
    /// Whether the sequence ends with it.
    pub is_last: bool,
    pub(super) wave: u32,
    /// How many items on lies the whole tile that this one prefetches; zero for none.
    ahead: u64,
    quads: u32,
}

impl Tile {
    /// The calling warp's part of the tile, with `warp_bytes` of shared memory to hold it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn stage(&self, block: &Block, warp_bytes: u32) -> Stage {
        let (warp, capacity) = (block.warp(), Stage::capacity_for(self.quads));
        let warp_bytes = (warp_bytes + 15) & !15;
        let start = self.len.min(warp.index() * capacity);
        Stage {
            warp,
            memory: block.shared(block.warps() * warp_bytes).skip(warp.index() * warp_bytes),
            first: self.first + u64::from(start),
            len: capacity.min(self.len - start),
            quads: self.quads,
            segment: 0,
        }
    }

    /// The part of a later tile that `stage` should prefetch, if any.
    ///
    /// That tile's loads then take a short and even time, so that look-backs wait less for them.
    #[inline(always)]
    pub fn ahead(&self, stage: &Stage) -> Option<Stage> {
        (self.ahead > 0).then(|| Stage { first: stage.first + self.ahead, ..*stage })
    }
}
