//! The calling thread's block and warp.

use core::cell::Cell;

use super::{LANES, Shared, backend, opaque};

/// The calling thread's block. Blocks and grids are one-dimensional, and a block is whole warps.
#[derive(Debug)]
pub struct Block {
    next_shared: Cell<u32>,
}

impl Block {
    /// The block of the calling thread, for kernels that do not come from a table.
    ///
    /// # Safety
    /// Call it once a thread, inside a kernel whose dynamic shared memory is not otherwise used.
    #[inline(always)]
    pub unsafe fn current() -> Self {
        Self { next_shared: Cell::new(backend::shared_base()) }
    }

    /// This block's index in the grid.
    #[inline(always)]
    pub fn index(&self) -> u32 {
        backend::block_index()
    }

    /// Blocks in the grid.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        backend::block_count()
    }

    /// This thread's index in the block.
    #[inline(always)]
    pub fn thread(&self) -> u32 {
        backend::thread_index()
    }

    /// Threads in the block.
    #[inline(always)]
    pub fn threads(&self) -> u32 {
        backend::thread_count()
    }

    /// Warps in the block.
    #[inline(always)]
    pub fn warps(&self) -> u32 {
        self.threads() / LANES
    }

    /// This thread's warp.
    #[inline(always)]
    pub fn warp(&self) -> Warp {
        Warp { thread: self.thread() }
    }

    /// Takes `count` unwritten items of shared memory, aligned to 16 bytes.
    ///
    /// Every thread makes the same calls in the same order. Their [`Shared::bytes`] add up to
    /// [`Kernel::shared_bytes`](crate::Kernel::shared_bytes).
    #[inline(always)]
    pub fn shared<T: Copy>(&self, count: u32) -> Shared<T> {
        let address = self.next_shared.get();
        self.next_shared.set(address + Shared::<T>::bytes(count));
        Shared::at(address)
    }

    /// This block, taking its shared memory from `room`. So a loop can lay the same room out again.
    #[inline(always)]
    pub(crate) fn within(&self, room: Shared<u8>) -> Self {
        Self { next_shared: Cell::new(room.address()) }
    }

    /// Waits for every thread of the block, and orders their accesses to memory.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn sync(&self) {
        backend::sync_block();
    }
}

/// The calling thread's warp. All 32 lanes call a shuffle, a vote or [`sync`](Self::sync) together.
#[derive(Clone, Copy, Debug)]
pub struct Warp {
    thread: u32,
}

impl Warp {
    /// This warp's index in its block.
    #[inline(always)]
    pub fn index(self) -> u32 {
        self.thread / LANES
    }

    /// This thread's index in the warp. Already [`opaque`], so it may be tested anywhere.
    #[inline(always)]
    pub fn lane(self) -> u32 {
        opaque(self.thread % LANES)
    }

    /// A bit for each lane before this one, as [`ballot`](Self::ballot) numbers them.
    #[inline(always)]
    pub fn lanes_before(self) -> u32 {
        (1 << self.lane()) - 1
    }

    /// The `value` of lane `from`, taken modulo 32.
    #[inline(always)]
    pub fn shuffle<T: Copy>(self, value: T, from: u32) -> T {
        backend::shuffle(value, from)
    }

    /// The `value` of the lane `distance` below this one, or this lane's own if there is none.
    #[inline(always)]
    pub fn shuffle_up<T: Copy>(self, value: T, distance: u32) -> T {
        backend::shuffle_up(value, distance)
    }

    /// The `value` of the lane `distance` above this one, or this lane's own if there is none.
    #[inline(always)]
    pub fn shuffle_down<T: Copy>(self, value: T, distance: u32) -> T {
        backend::shuffle_down(value, distance)
    }

    /// Every lane's `vote`, with lane 0 in the lowest bit.
    #[inline(always)]
    pub fn ballot(self, vote: bool) -> u32 {
        backend::ballot(vote)
    }

    /// The lanes that pass the same `byte` as this one, with lane 0 in the lowest bit.
    #[inline(always)]
    pub fn peers(self, byte: u8) -> u32 {
        backend::peers(byte)
    }

    /// Waits for every lane, and orders their accesses to memory. Shuffles and votes do not.
    #[inline(always)]
    pub fn sync(self) {
        backend::sync_warp();
    }
}
