//! Host memory that a GPU can copy to and from by itself.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bytemuck::Pod;

use crate::memory::bytes_of;
use crate::queue::Queue;
use crate::{Device, Error, Result};

/// One allocation of pinned memory.
pub(super) struct Pinned {
    device: Device,
    start: NonNull<u8>,
    bytes: usize,
    /// The queues that may still be copying from it.
    readers: Mutex<Vec<Weak<Queue>>>,
}

// SAFETY: it owns plain bytes, and hands out no access to them.
unsafe impl Send for Pinned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pinned {}

/// Every live allocation, by its address.
fn registry() -> MutexGuard<'static, BTreeMap<usize, Weak<Pinned>>> {
    static REGISTRY: Mutex<BTreeMap<usize, Weak<Pinned>>> = Mutex::new(BTreeMap::new());
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pinned {
    fn new(device: &Device, bytes: u64) -> Result<Arc<Self>> {
        let size = usize::try_from(bytes.max(1)).unwrap_or(usize::MAX);
        let start = device.backend().allocate_pinned(size)?.ok_or_else(|| {
            Error::invalid(
                "a pinned buffer",
                format!("takes {bytes} bytes, which the host cannot allocate"),
            )
        })?;
        let pinned = Arc::new(Self {
            device: device.clone(),
            start,
            bytes: size,
            readers: Mutex::default(),
        });
        registry().insert(start.addr().get(), Arc::downgrade(&pinned));
        Ok(pinned)
    }

    /// The allocation that `bytes` lie in, if they are pinned.
    pub fn holding(bytes: &[u8]) -> Option<Arc<Self>> {
        let addresses = bytes.as_ptr_range();
        let nearest = registry().range(..=addresses.start.addr()).next_back()?.1.upgrade();
        nearest.filter(|pinned| addresses.end.addr() <= pinned.start.addr().get() + pinned.bytes)
    }

    /// Notes that `queue` is about to copy from this memory.
    pub fn lend_to(&self, queue: &Arc<Queue>) {
        let mut readers = self.readers();
        readers.retain(|other| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(queue));
        readers.push(Arc::downgrade(queue));
    }

    /// Waits for the copies from this memory. Only a queue that was leaked can have any left.
    #[cold]
    fn wait_for_readers(&self) {
        for queue in self.readers().drain(..).filter_map(|queue| queue.upgrade()) {
            // A queue that has failed copies no more.
            _ = queue.wait();
        }
    }

    fn readers(&self) -> MutexGuard<'_, Vec<Weak<Queue>>> {
        self.readers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        registry().remove(&self.start.addr().get());
        // SAFETY: whatever copies from or to the memory holds a reference until the copy is done.
        unsafe { self.device.backend().free_pinned(self.start, self.bytes) };
    }
}

/// An array in page-locked host memory, which crosses the link at its full rate. It is used as a
/// slice. The system cannot page it out, so keep it to what is needed.
///
/// ```
/// # use warpfold::*;
/// # let stream = Device::emulator()?.stream()?;
/// let mut items = PinnedBuffer::<u32>::zeroed(stream.device(), 1000)?;
/// items[10..20].fill(3);
/// assert_eq!(Streaming::new(&stream).reduce::<_, u32, _>(&items, Sum)?, 30);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub struct PinnedBuffer<T> {
    memory: Arc<Pinned>,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Pod> PinnedBuffer<T> {
    /// `len` zeros, pinned through `device`. Every GPU can use them.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { memory: Pinned::new(device, bytes_of::<T>(len))?, len, items: PhantomData })
    }
}

impl<T: Pod> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is aligned and initialised, and only this buffer hands it out.
        unsafe { std::slice::from_raw_parts(self.memory.start.cast().as_ptr(), self.len) }
    }
}

impl<T: Pod> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // The borrow of an `Uploads` ends without its drop if it is forgotten.
        if Arc::strong_count(&self.memory) > 1 {
            self.memory.wait_for_readers();
        }
        // SAFETY: as for `deref`, and no copy reads the memory.
        unsafe { std::slice::from_raw_parts_mut(self.memory.start.cast().as_ptr(), self.len) }
    }
}

impl<T> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PinnedBuffer<{}>({} items)", std::any::type_name::<T>(), self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bytes_within_a_live_buffer_count_as_pinned() {
        let buffer = PinnedBuffer::<u8>::zeroed(&Device::emulator().unwrap(), 100).unwrap();
        assert!(Pinned::holding(&buffer).is_some() && Pinned::holding(&buffer[99..]).is_some());
        let pageable = buffer.to_vec();
        assert!(Pinned::holding(&pageable).is_none());
        let address = buffer.as_ptr().addr();
        drop(buffer);
        assert!(!registry().contains_key(&address));
    }
}
