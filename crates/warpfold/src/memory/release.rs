//! Letting go of memory that streams may still be using, without waiting for them.

use std::sync::Arc;

use crate::queue::Queue;
use crate::runtime::Event;
use crate::{Device, Result};

/// The numbers of the last calls with which one stream touched an allocation; zero for never.
pub struct Use {
    pub queue: Arc<Queue>,
    pub last_access: u64,
    pub last_write: u64,
}

impl Use {
    pub fn may_be_running(&self) -> bool {
        !self.queue.has_finished(self.last_access)
    }
}

/// Where memory came from.
pub enum Origin {
    Pool,
    Plain,
    #[cfg_attr(not(feature = "dlpack"), allow(dead_code))]
    Lent(Box<dyn Send + Sync>),
}

/// Frees memory after its `uses`. While another library captures one of their streams, nothing can
/// be ordered after that one, so the free is postponed.
///
/// # Safety
/// The memory is that of one allocation from `origin`, and nothing else uses it.
pub unsafe fn release(device: &Device, memory: (u64, u64), origin: Origin, uses: Vec<Use>) {
    let ((address, bytes), heap, owner) = (memory, device.heap(), device.clone());
    match origin {
        Origin::Lent(lender) => return drop_after(device, uses, lender),
        // SAFETY: the caller's promise.
        Origin::Pool => heap.finish_or_postpone(move |_| unsafe { to_pool(&owner, memory, &uses) }),
        Origin::Plain => heap.finish_or_postpone(move |_| {
            let is_done = running(&uses).all(|queue| queue.wait().is_ok());
            // SAFETY: the caller's promise, and every stream is done with the memory.
            is_done.then(|| unsafe { owner.backend().free(address, bytes) }).is_some()
        }),
    }
    device.count_free(bytes);
}

fn running(uses: &[Use]) -> impl Iterator<Item = &Arc<Queue>> {
    uses.iter().filter(|used| used.may_be_running()).map(|used| &used.queue)
}

/// A stream that alone uses the memory frees it, and can have it again at once. Several are not
/// made to wait for each other: the reaper waits for them all.
///
/// # Safety
/// As [`release`].
unsafe fn to_pool(device: &Device, (address, bytes): (u64, u64), uses: &[Use]) -> bool {
    let (heap, mut queues) = (device.heap(), running(uses));
    let first = queues.next().or(uses.last().map(|used| &used.queue));
    // SAFETY: the caller's promise, and either stream follows all uses.
    unsafe {
        queues.next().is_none() && first.is_some_and(|queue| queue.try_free(address, bytes))
            || running(uses).all(|queue| queue.hold_up(heap.reaper).is_ok())
                && heap.free_on(heap.reaper, address, bytes).is_ok()
    }
}

/// Drops `value` at the first allocation or wait that finds `uses` to have run.
pub fn drop_after(device: &Device, uses: Vec<Use>, value: impl Send + 'static) {
    let (owner, mut end) = (device.clone(), None);
    device.heap().finish_or_postpone(move |may_wait| {
        let _kept = &value;
        if running(&uses).next().is_none() {
            return true;
        }
        end = end.take().or_else(|| end_of(&owner, &uses).ok());
        end.as_ref()
            .is_some_and(|end| if may_wait { end.wait().is_ok() } else { end.has_happened() })
    });
}

fn end_of(device: &Device, uses: &[Use]) -> Result<Event> {
    let (event, reaper) = (device.event()?, device.heap().reaper);
    running(uses).try_for_each(|queue| queue.hold_up(reaper))?;
    event.record(reaper).map(|()| event)
}
