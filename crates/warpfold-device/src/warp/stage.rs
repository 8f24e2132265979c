//! Consecutive items that a warp holds in shared memory.

use core::ops::Range;

use crate::simt::{LANES, Shared, Warp};

/// Consecutive items that a warp holds in shared memory.
///
/// Items wait here and not in registers, so that many more bytes are in flight. Each lane owns a
/// run of `4 * quads` of them, which it reads a quad (four items) at a time. With an odd number of
/// quads, the lanes' reads fall in different banks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stage {
    /// The warp that holds the items.
    pub warp: Warp,
    /// Where they are held.
    pub memory: Shared<u8>,
    /// The index of the first item in the whole sequence.
    pub first: u64,
    /// How many items there are: at most [`capacity`](Self::capacity).
    pub len: u32,
    /// Quads a lane.
    pub quads: u32,
    /// Where to start looking for the segment of the first item.
    pub(crate) segment: u64,
}

impl Stage {
    /// The items that a warp holds when each lane has `quads` quads.
    #[inline(always)]
    pub const fn capacity_for(quads: u32) -> u32 {
        quads * 4 * LANES
    }

    /// The most items that this stage holds.
    #[inline(always)]
    pub fn capacity(&self) -> u32 {
        Self::capacity_for(self.quads)
    }

    /// The positions that this lane owns. Its start is a multiple of 4.
    #[inline(always)]
    pub fn own(&self) -> Range<u32> {
        let start = self.warp.lane() * self.quads * 4;
        start..self.len.min(start + self.quads * 4).max(start)
    }

    /// The index in the whole sequence of the item at `position`.
    #[inline(always)]
    pub fn index(&self, position: u32) -> u64 {
        self.first.wrapping_add(position.into())
    }

    /// The same items, in the memory that starts `bytes` later.
    #[inline(always)]
    #[must_use]
    pub fn skip_bytes(&self, bytes: u32) -> Self {
        Self { memory: self.memory.skip(bytes), ..*self }
    }

    /// Calls `visit` with this lane's share of `0..len`, neighbours going to neighbouring lanes.
    #[inline(always)]
    pub fn striped(&self, mut visit: impl FnMut(u32)) {
        let mut position = self.warp.lane();
        while position < self.len {
            visit(position);
            position += LANES;
        }
    }
}
