//! Pinned host memory that is kept for reuse, since freeing it waits for the whole card.

use std::ptr::NonNull;

/// Enough for the four staging buffers of a streamed call, in every size that they can have.
const KEPT_BYTES: usize = 512 << 20;
const LARGEST_KEPT: usize = 128 << 20;

/// The start and size of each idle block.
#[derive(Default)]
pub struct IdleBlocks(Vec<(NonNull<u8>, usize)>);

// SAFETY: nothing else refers to the blocks, and they belong to no thread.
unsafe impl Send for IdleBlocks {}

/// The size of the block that serves a request for `bytes`.
pub fn block_bytes(bytes: usize) -> usize {
    if bytes <= LARGEST_KEPT { bytes.next_power_of_two().max(4096) } else { bytes }
}

impl IdleBlocks {
    pub fn take(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        let index = self.0.iter().position(|&(_, size)| size == block_bytes(bytes))?;
        Some(self.0.swap_remove(index).0)
    }

    /// Keeps the block that served `bytes`, if there is room.
    pub fn keep(&mut self, start: NonNull<u8>, bytes: usize) -> bool {
        let (size, kept) = (block_bytes(bytes), self.0.iter().map(|(_, size)| size).sum::<usize>());
        let has_room = size <= LARGEST_KEPT && kept + size <= KEPT_BYTES;
        self.0.extend(has_room.then_some((start, size)));
        has_room
    }

    pub fn take_all(&mut self) -> Vec<NonNull<u8>> {
        self.0.drain(..).map(|(start, _)| start).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_reused_by_size_and_kept_within_a_bound() {
        let (mut idle, start) = (IdleBlocks::default(), NonNull::dangling());
        assert!(idle.keep(start, 5000) && !idle.keep(start, LARGEST_KEPT + 1));
        assert_eq!([4096, 8193, 8192, 8192].map(|n| idle.take(n)), [None, None, Some(start), None]);
        assert_eq!((0..20).filter(|_| idle.keep(start, 60 << 20)).count(), 8);
    }
}
