//! One allocation, and the streams that use it.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

use super::release::{Origin, Use, release};
use crate::heap::lock;
use crate::queue::Queue;
use crate::{Device, Result};

/// Where an empty allocation claims to be: aligned, and not null, which means "left out".
const NOWHERE: u64 = 256;

/// Nothing here waits for a dropped wrap, so its use would keep its stream for as long as the memory
/// lives. From so many uses on, the driver is asked which have run.
const UNPOLLED_USES: usize = 16;

/// The bytes of `len` items, or `u64::MAX`, which no device has, if there are more.
pub fn bytes_of<T>(len: usize) -> u64 {
    const {
        assert!(
            size_of::<T>() > 0 && align_of::<T>() <= 16,
            "an item has a size, and is aligned to at most 16"
        )
    };
    (len as u64).saturating_mul(size_of::<T>() as u64)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

pub struct Allocation {
    pub device: Device,
    pub address: u64,
    pub bytes: u64,
    /// `None` if there is nothing to free.
    origin: Option<Origin>,
    uses: Mutex<Vec<Use>>,
    /// How many [`Captured`] there are of it.
    captures: AtomicUsize,
}

/// Stands for a closure's borrow of an allocation, which can end before the call has noted its read:
/// the closure may have taken it from a lock. While this lives, no call may write the allocation.
pub struct Captured(Arc<Allocation>);

impl Captured {
    pub fn new(allocation: &Arc<Allocation>) -> Self {
        allocation.captures.fetch_add(1, SeqCst);
        Self(allocation.clone())
    }

    pub fn allocation(&self) -> &Arc<Allocation> {
        &self.0
    }
}

impl Drop for Captured {
    fn drop(&mut self) {
        self.0.captures.fetch_sub(1, SeqCst);
    }
}

impl Allocation {
    /// Memory that is there for later work on `queue`, and on whatever follows that.
    pub fn new(queue: &Arc<Queue>, bytes: u64) -> Result<Arc<Self>> {
        let (device, heap) = (&queue.device, queue.device.heap());
        if bytes == 0 {
            return Ok(Self::at(device, NOWHERE, 0, None));
        }
        queue.enter()?;
        heap.finish_postponed(false);
        let pooled = if device.uses_pool() { heap.allocate_on(queue.handle, bytes)? } else { None };
        let allocation = if let Some(address) = pooled {
            let allocation = Self::at(device, address, bytes, Some(Origin::Pool));
            allocation.note_use(queue, Access::Write, queue.issue());
            allocation
        } else {
            let address = heap.with_room(|| device.backend().allocate(bytes))?;
            Self::at(device, address, bytes, Some(Origin::Plain))
        };
        device.count_allocation(bytes);
        Ok(allocation)
    }

    /// Memory that `owner` keeps alive, which is dropped after the last work that uses it.
    #[cfg(feature = "dlpack")]
    pub fn lent(
        device: &Device,
        address: u64,
        bytes: u64,
        owner: Box<dyn Send + Sync>,
    ) -> Arc<Self> {
        let address = if bytes == 0 { NOWHERE } else { address };
        Self::at(device, address, bytes, Some(Origin::Lent(owner)))
    }

    fn at(device: &Device, address: u64, bytes: u64, origin: Option<Origin>) -> Arc<Self> {
        let (uses, captures) = Default::default();
        Arc::new(Self { device: device.clone(), address, bytes, origin, uses, captures })
    }

    pub fn is_captured(&self) -> bool {
        self.captures.load(SeqCst) > 0
    }

    fn uses(&self) -> MutexGuard<'_, Vec<Use>> {
        lock(&self.uses)
    }

    /// Makes `queue` wait for the other streams' work that `access` conflicts with.
    pub fn order_before(&self, queue: &Arc<Queue>, access: Access) -> Result<()> {
        self.uses().iter().filter(|other| !Arc::ptr_eq(&other.queue, queue)).try_for_each(|other| {
            queue.follow(
                &other.queue,
                if access == Access::Write { other.last_access } else { other.last_write },
            )
        })
    }

    /// Notes that call number `call`, which is now on `queue`, makes `access`.
    pub fn note_use(&self, queue: &Arc<Queue>, access: Access, call: u64) {
        let mut uses = self.uses();
        if let Some(known) = uses.iter_mut().find(|known| Arc::ptr_eq(&known.queue, queue)) {
            // A merge, below, may have numbered an earlier argument of the same call higher.
            known.last_access = known.last_access.max(call);
            if access == Access::Write {
                known.last_write = known.last_access;
            }
            return;
        }
        if uses.len() >= UNPOLLED_USES {
            uses.iter().for_each(|used| used.queue.poll());
        }
        uses.retain(Use::may_be_running);
        // Wraps of one stream come and go with no wait, so the newest stands for the others.
        let (mut call, mut has_written) = (call, access == Access::Write);
        for earlier in uses.extract_if(.., |other| queue.shares_stream_with(&other.queue)) {
            (call, has_written) = (queue.issue(), has_written || earlier.last_write > 0);
        }
        let last_write = if has_written { call } else { 0 };
        uses.push(Use { queue: queue.clone(), last_access: call, last_write });
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(origin) = self.origin.take() {
            let uses = std::mem::take(&mut *self.uses());
            // SAFETY: these are the allocation's, and every call has noted its use.
            unsafe { release(&self.device, (self.address, self.bytes), origin, uses) };
        }
    }
}
