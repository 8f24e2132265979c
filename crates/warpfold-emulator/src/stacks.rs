//! A process-wide pool of coroutine stacks: each takes microseconds to map, and two of the
//! roughly 65,000 mappings that a process may have.

use std::sync::{Condvar, Mutex, PoisonError};

use corosensei::stack::DefaultStack;

use crate::host_memory::host_can_give;

/// The most stacks that one launch takes.
pub const LAUNCH_LIMIT: u32 = 8192;
const PROCESS_LIMIT: usize = 2 * LAUNCH_LIMIT as usize;
/// Enough for unoptimised code and a panic's backtrace. Pages are committed only when touched.
const STACK_BYTES: usize = 256 << 10;
const GUARD_BYTES: usize = 4096;

struct Pool {
    idle: Vec<DefaultStack>,
    leased: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), leased: 0 });
static RETURNED: Condvar = Condvar::new();

/// The stacks of one launch, which go back to the pool when this is dropped.
pub struct Lease {
    pub idle: Vec<DefaultStack>,
    count: usize,
}

impl Lease {
    /// Takes `count` stacks, waiting for other launches if too many are out. The host must have
    /// `spare_bytes` left besides. If not, this gives the bytes that were needed in all.
    pub fn new(count: usize, spare_bytes: usize) -> Result<Self, u64> {
        let pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = RETURNED.wait_while(pool, |pool| pool.leased + count > PROCESS_LIMIT);
        let mut pool = pool.unwrap_or_else(PoisonError::into_inner);
        pool.leased += count;
        let kept = pool.idle.len().saturating_sub(count);
        let mut lease = Self { idle: pool.idle.split_off(kept), count };
        drop(pool);
        if lease.idle.len() == count {
            return Ok(lease);
        }
        let new_stacks = std::iter::from_fn(|| DefaultStack::new(STACK_BYTES).ok());
        lease.idle.extend(new_stacks.take(count - lease.idle.len()));
        if lease.idle.len() == count && host_can_give(spare_bytes) {
            return Ok(lease);
        }
        // Kept for later, they would leave the rest of the program no memory.
        lease.idle.clear();
        Err((count * (STACK_BYTES + GUARD_BYTES) + spare_bytes) as u64)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        pool.idle.append(&mut self.idle);
        pool.leased -= self.count;
        RETURNED.notify_all();
    }
}
