//! The memory that a stream keeps for its calls.

use std::sync::Arc;
use std::sync::atomic::{Ordering::Acquire, fence};

use bytemuck::Pod;

use super::Stream;
use super::transfer::bytes_of;
use crate::memory::Allocation;
use crate::{Buffer, Result, Scalar};

#[derive(Default)]
pub struct Scratch {
    /// Zeroed once, and then used by look-backs alone.
    pub look_back: Option<Arc<Allocation>>,
    /// An allocation is idle when nothing else refers to it.
    pool: Vec<Arc<Allocation>>,
}

impl Stream {
    /// A buffer of `len` items with arbitrary values, which returns to this stream when dropped.
    /// Reusing one takes no allocation and no wait.
    pub fn scratch<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = bytes_of::<T>(len);
        let pool = &mut self.scratch.borrow_mut().pool;
        let idle = || pool.iter().enumerate().filter(|(_, kept)| Arc::strong_count(kept) == 1);
        // A small request leaves a much larger allocation for the request that made it.
        let fits = |kept: &Allocation| kept.bytes >= bytes && kept.bytes / 4 <= bytes.max(4096);
        if let Some((_, kept)) =
            idle().filter(|(_, kept)| fits(kept)).min_by_key(|(_, kept)| kept.bytes)
        {
            // The count was read relaxed, and its last holder may have been on another thread.
            fence(Acquire);
            return Ok(Buffer::new(kept.clone(), len));
        }
        let outgrown = idle().filter(|(_, kept)| kept.bytes < bytes && kept.bytes > bytes / 4);
        if let Some((index, _)) = outgrown.max_by_key(|(_, kept)| kept.bytes) {
            pool.swap_remove(index);
        }
        let allocation = Allocation::new(self.device(), bytes.max(256)).or_else(|_| {
            pool.retain(|kept| Arc::strong_count(kept) > 1);
            Allocation::new(self.device(), bytes.max(256))
        })?;
        pool.push(allocation.clone());
        Ok(Buffer::new(allocation, len))
    }

    /// As [`scratch`](Self::scratch), for one value.
    pub fn scratch_scalar<T: Pod>(&self) -> Result<Scalar<T>> {
        self.scratch(1).map(Scalar)
    }

    /// The bytes of scratch that this stream keeps.
    pub fn scratch_bytes(&self) -> u64 {
        let scratch = self.scratch.borrow();
        scratch.pool.iter().chain(&scratch.look_back).map(|kept| kept.bytes).sum()
    }

    /// Frees this stream's scratch, after the work that uses it. Later calls allocate it again.
    pub fn release_scratch(&self) {
        self.scratch.take();
    }

    /// The look-back scratch, grown to at least `words` 64-bit words.
    pub(super) fn look_back_scratch(&self, words: u64) -> Result<Arc<Allocation>> {
        let kept =
            self.scratch.borrow_mut().look_back.take().filter(|kept| kept.bytes >= words * 8);
        let allocation = match kept {
            Some(kept) => kept,
            None => {
                let allocation = Allocation::new(self.device(), words * 8)?;
                self.zero_allocation(&allocation)?;
                allocation
            }
        };
        Ok(self.scratch.borrow_mut().look_back.insert(allocation).clone())
    }
}
