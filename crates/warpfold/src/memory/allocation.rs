//! One allocation, and the streams that use it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::stream::Queue;
use crate::{Device, Result};

/// Where an empty allocation claims to be: aligned, and not null, which means "left out".
const NOWHERE: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// The numbers of the last calls with which one stream touched an allocation; zero for never.
struct Use {
    queue: Arc<Queue>,
    last_access: u64,
    last_write: u64,
}

pub struct Allocation {
    pub device: Device,
    pub address: u64,
    pub bytes: u64,
    uses: Mutex<Vec<Use>>,
}

impl Allocation {
    pub fn new(device: &Device, bytes: u64) -> Result<Arc<Self>> {
        let address = if bytes == 0 { NOWHERE } else { device.allocate(bytes)? };
        Ok(Arc::new(Self { device: device.clone(), address, bytes, uses: Mutex::default() }))
    }

    fn uses(&self) -> MutexGuard<'_, Vec<Use>> {
        self.uses.lock().unwrap_or_else(PoisonError::into_inner)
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
        let index =
            uses.iter().position(|known| Arc::ptr_eq(&known.queue, queue)).unwrap_or_else(|| {
                uses.retain(|other| !other.queue.has_finished(other.last_access));
                uses.push(Use { queue: queue.clone(), last_access: 0, last_write: 0 });
                uses.len() - 1
            });
        uses[index].last_access = call;
        if access == Access::Write {
            uses[index].last_write = call;
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.bytes == 0 {
            return;
        }
        let is_done =
            |used: &Use| used.queue.has_finished(used.last_access) || used.queue.wait().is_ok();
        // The driver also refuses a wait during another library's capture, while the work goes on.
        // Then a leak is the lesser harm.
        if self.uses().iter().all(is_done) {
            // SAFETY: every stream that used the memory is done with it.
            unsafe { self.device.free(self.address, self.bytes) };
        }
    }
}
