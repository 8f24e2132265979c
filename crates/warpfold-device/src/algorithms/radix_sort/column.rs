//! The values that move with the keys. They go by size alone, so one kernel serves every type.

use core::ops::Range;

use crate::simt::{LANES, keep_rolled};
use crate::warp::WarpCopy;
use crate::{Block, Global, Shared};

/// An array with one value for each key.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Null if each value is its key's index, in 4 or 8 bytes.
    from: Global<u8>,
    pub(super) to: Global<u8>,
    /// The size of a value; zero if there is no array.
    pub(super) bytes: u32,
    /// The widest access that the size and the output's address allow, up to 8 bytes.
    pub(super) piece: u32,
}

impl Column {
    /// No array.
    pub const NONE: Self = Self { from: Global::at(0), to: Global::at(0), bytes: 0, piece: 0 };

    /// Moves values of `bytes` bytes. Without `from`, the values are the keys' indices.
    pub fn new(from: Option<Global<u8>>, to: Global<u8>, bytes: u32) -> Self {
        let piece = 1 << (to.address() as u32 | bytes | 8).trailing_zeros();
        Self { from: from.unwrap_or(Global::at(0)), to, bytes, piece }
    }

    /// Takes room for a tile of `capacity` values from index `first`, and starts fetching `own`, which
    /// land `shift` places later.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn stage(
        &self,
        block: &Block,
        capacity: u32,
        first: u64,
        (own, shift): (Range<u32>, u32),
    ) -> Shared<u8> {
        let (warp, tile) = (block.warp(), block.shared(capacity * self.bytes));
        let memory = tile.skip(shift * self.bytes);
        if !self.from.is_null() {
            let from = self.from.skip((first + u64::from(own.start)) * u64::from(self.bytes));
            let bytes = (own.end - own.start) * self.bytes;
            WarpCopy::fetch(warp, memory.skip(own.start * self.bytes), from, bytes);
        } else if self.bytes > 0 {
            let mut position = own.start + warp.lane();
            while position < own.end {
                keep_rolled();
                let index = first + u64::from(position);
                if self.bytes == 4 {
                    memory.cast().store(position, index as u32);
                } else {
                    memory.cast().store(position, index);
                }
                position += LANES;
            }
        }
        tile
    }
}
