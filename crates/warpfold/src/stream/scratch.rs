//! The memory that a stream keeps for its calls.

use std::sync::atomic::{Ordering::Acquire, fence};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::Stream;
use crate::heap::{Holder, lock};
use crate::memory::{Allocation, bytes_of};
use crate::{Buffer, Device, Result, Scalar};

/// A stream's scratch. Any thread that finds the card full may free what is idle here.
pub struct Scratch {
    device: Device,
    kept: Mutex<Kept>,
}

/// An allocation is idle when nothing else refers to it.
#[derive(Default)]
struct Kept {
    /// Zeroed once, and then used by look-backs alone.
    look_back: Option<Arc<Allocation>>,
    arrays: Vec<Arc<Allocation>>,
}

impl Kept {
    fn bytes(&self) -> u64 {
        self.arrays.iter().chain(&self.look_back).map(|kept| kept.bytes).sum()
    }
}

impl Scratch {
    pub fn new(device: &Device) -> Arc<Self> {
        let scratch = Arc::new(Self { device: device.clone(), kept: Mutex::default() });
        device.heap().register(Arc::<Self>::downgrade(&scratch));
        scratch
    }

    /// Makes a change, and keeps the card's count of scratch true. What `change` takes out, it
    /// returns, to be freed with no lock held.
    fn change<R>(&self, change: impl FnOnce(&mut Kept) -> R) -> R {
        let mut kept = lock(&self.kept);
        let (old, result) = (kept.bytes(), change(&mut kept));
        self.device.heap().count_scratch(old, kept.bytes());
        result
    }

    pub fn forget_look_back(&self) {
        self.change(|kept| kept.look_back.take());
    }

    /// Frees idle scratch, the largest first, while all streams together keep more than the limit.
    pub fn keep_within_limit(&self) {
        let heap = self.device.heap();
        let largest_idle = |kept: &mut Kept| {
            let idle = kept.arrays.iter().enumerate().filter(|(_, array)| is_idle(array));
            match idle.max_by_key(|(_, array)| array.bytes) {
                Some((index, _)) => Some(kept.arrays.swap_remove(index)),
                None => kept.look_back.take_if(|look_back| is_idle(look_back)),
            }
        };
        while heap.scratch() > heap.limit() && self.change(largest_idle).is_some() {}
    }
}

fn is_idle(allocation: &Arc<Allocation>) -> bool {
    Arc::strong_count(allocation) == 1
}

impl Holder for Scratch {
    fn free_idle(&self) {
        self.change(|Kept { look_back, arrays }| {
            let arrays = Vec::from_iter(arrays.extract_if(.., |array| is_idle(array)));
            (arrays, look_back.take_if(|look_back| is_idle(look_back)))
        });
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.change(std::mem::take);
    }
}

impl Stream {
    /// A buffer of `len` items with arbitrary values, which returns to this stream when dropped.
    /// Reusing one takes no allocation and no wait.
    ///
    /// In a graph, it may be memory that the earlier calls of each replay write.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// drop(stream.scratch::<u32>(1000)?);
    /// assert!(stream.scratch_bytes() >= 4000);
    /// stream.release_scratch();
    /// assert_eq!(stream.scratch_bytes(), 0);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scratch<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = bytes_of::<T>(len).max(256);
        // A small request leaves a much larger allocation for the request that made it.
        let fits = |size| size >= bytes && size / 4 <= bytes.max(4096);
        if let Some(allocation) = self.least_idle(fits) {
            return Ok(Buffer::new(allocation, len));
        }
        let outgrown = self.least_idle(|size| size < bytes && size > bytes / 4);
        let mut roomy = None;
        if let Some(outgrown) = outgrown {
            self.scratch.change(|kept| kept.arrays.retain(|other| !Arc::ptr_eq(other, &outgrown)));
            // A graph keeps all that it outgrows. Doubling bounds the sum.
            let doubled = self.captured.is_some().then(|| bytes.max(2 * outgrown.bytes));
            roomy = doubled.and_then(|bytes| self.allocation(bytes).ok());
        }
        let allocation = roomy.map_or_else(|| self.allocation(bytes), Ok)?;
        self.scratch.change(|kept| kept.arrays.push(allocation.clone()));
        Ok(Buffer::new(allocation, len))
    }

    /// The smallest array of a `wanted` size that nothing uses, but for the earlier calls of the
    /// graph that is being captured.
    fn least_idle(&self, wanted: impl Fn(u64) -> bool) -> Option<Arc<Allocation>> {
        let is_free = |array| Arc::strong_count(array) == 1 + usize::from(self.has_captured(array));
        let kept = lock(&self.scratch.kept);
        let idle = kept.arrays.iter().filter(|&array| wanted(array.bytes) && is_free(array));
        let least = idle.min_by_key(|array| array.bytes).cloned();
        // The count was read relaxed, and its last holder may have been on another thread.
        fence(Acquire);
        least
    }

    /// As [`scratch`](Self::scratch), for one value.
    pub fn scratch_scalar<T: Pod>(&self) -> Result<Scalar<T>> {
        self.scratch(1).map(Scalar)
    }

    /// The bytes of scratch that this stream keeps.
    pub fn scratch_bytes(&self) -> u64 {
        lock(&self.scratch.kept).bytes()
    }

    /// Frees this stream's scratch, after the work that uses it. Later calls allocate it again.
    pub fn release_scratch(&self) {
        self.scratch.change(std::mem::take);
    }

    /// The look-back scratch, grown to at least `words` 64-bit words.
    pub(super) fn look_back_scratch(&self, words: u64) -> Result<Arc<Allocation>> {
        let kept = lock(&self.scratch.kept).look_back.clone();
        if let Some(kept) = kept.filter(|kept| kept.bytes >= words * 8) {
            return Ok(kept);
        }
        self.scratch.forget_look_back();
        let allocation = self.allocation(words * 8)?;
        self.zero_allocation(&allocation)?;
        self.scratch.change(|kept| kept.look_back = Some(allocation.clone()));
        Ok(allocation)
    }
}
