//! A card's memory: the pool that allocations come from, and all that is kept for later.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::runtime::{Backend, Handle};
use crate::{Error, Result};

/// By default, one part in so many of a card's memory may be kept.
const KEPT_SHARE: u64 = 8;

/// Something that holds memory which could go back to the driver.
pub trait Holder: Send + Sync {
    /// Frees what is idle.
    fn free_idle(&self) {}
    /// Waits until what it has freed is no longer in use.
    fn wait_for_frees(&self) {}
}

/// The rest of a drop that could not finish. It is told whether it may wait, and says whether it
/// is done.
pub type Postponed = Box<dyn FnMut(bool) -> bool + Send>;

/// One for each GPU, for as long as the process lasts, and one for each emulator.
pub struct Heap {
    backend: Arc<dyn Backend>,
    /// Our own, so that the settings of the driver's default pool stay its user's.
    pool: Option<Handle>,
    /// The stream for frees that no one stream of the user's can order.
    pub reaper: Handle,
    total: u64,
    limit: AtomicU64,
    /// The bytes of the pool's live allocations, and those of all streams' scratch.
    in_pool: AtomicU64,
    scratch: AtomicU64,
    /// The size to which the driver shrinks the pool at a wait.
    threshold: Mutex<u64>,
    holders: Mutex<Vec<Weak<dyn Holder>>>,
    postponed: Mutex<Vec<Postponed>>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Heap {
    pub fn of(backend: &Arc<dyn Backend>) -> Result<Arc<Self>> {
        static GPUS: Mutex<BTreeMap<u32, Arc<Heap>>> = Mutex::new(BTreeMap::new());
        let Some(ordinal) = backend.info().ordinal else { return Self::new(backend) };
        let mut gpus = lock(&GPUS);
        let heap = gpus.get(&ordinal).cloned().map_or_else(|| Self::new(backend), Ok)?;
        Ok(gpus.entry(ordinal).or_insert(heap).clone())
    }

    fn new(backend: &Arc<dyn Backend>) -> Result<Arc<Self>> {
        let (_, total) = backend.free_and_total()?;
        Ok(Arc::new(Self {
            backend: backend.clone(),
            reaper: backend.create_stream()?,
            pool: backend.create_pool(),
            total,
            limit: AtomicU64::new(total / KEPT_SHARE),
            in_pool: AtomicU64::new(0),
            scratch: AtomicU64::new(0),
            threshold: Mutex::new(0),
            holders: Mutex::default(),
            postponed: Mutex::default(),
        }))
    }

    /// Memory of the pool for later work on `stream`, or `None` if the pool cannot give it.
    pub fn allocate_on(&self, stream: Handle, bytes: u64) -> Result<Option<u64>> {
        let Some(pool) = self.pool.filter(|_| bytes <= self.total) else { return Ok(None) };
        match self.with_room(|| self.backend.allocate_on(pool, stream, bytes)) {
            Err(Error::OutOfMemory { .. }) => Ok(None),
            Err(error) => Err(error),
            Ok(address) => {
                self.in_pool.fetch_add(bytes, Relaxed);
                self.bound_pool();
                Ok(Some(address))
            }
        }
    }

    /// # Safety
    /// The memory is that of one [`allocate_on`](Self::allocate_on), and only work that `stream`
    /// follows uses it.
    pub unsafe fn free_on(&self, stream: Handle, address: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.backend.free_on(stream, address, bytes) }?;
        self.in_pool.fetch_sub(bytes, Relaxed);
        self.bound_pool();
        Ok(())
    }

    /// Makes `attempt`, and if that finds no memory, makes it again after giving all back.
    pub fn with_room<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(Error::OutOfMemory { .. }) => {
                self.give_back();
                attempt()
            }
            outcome => outcome,
        }
    }

    /// Returns to the driver all idle scratch, and all of the pool that is not allocated.
    ///
    /// It waits for streams one by one: a wait for the context would end other threads' captures.
    pub fn give_back(&self) {
        self.finish_postponed(true);
        let holders = self.holders();
        holders.iter().for_each(|holder| holder.free_idle());
        holders.iter().for_each(|holder| holder.wait_for_frees());
        drop(holders);
        // A card that has failed reports that at its next use.
        _ = self.backend.wait(self.reaper);
        self.pool.inspect(|&pool| self.backend.trim_pool(pool, 0));
    }

    /// The bytes that the pool holds beyond its allocations.
    pub fn pooled(&self) -> Result<u64> {
        let held = self.pool.map_or(Ok(0), |pool| self.backend.pool_bytes(pool))?;
        Ok(held.saturating_sub(self.in_pool.load(Relaxed)))
    }

    pub fn scratch(&self) -> u64 {
        self.scratch.load(Relaxed)
    }

    /// Notes that a stream's scratch has gone from `old` to `new` bytes.
    pub fn count_scratch(&self, old: u64, new: u64) {
        self.scratch.fetch_add(new.wrapping_sub(old), Relaxed);
        self.bound_pool();
    }

    pub fn limit(&self) -> u64 {
        self.limit.load(Relaxed)
    }

    pub fn set_limit(&self, bytes: u64) {
        self.limit.store(bytes, Relaxed);
        self.bound_pool();
        if self.scratch() > bytes {
            self.holders().iter().for_each(|holder| holder.free_idle());
        }
        self.pool.inspect(|&pool| self.backend.trim_pool(pool, *lock(&self.threshold)));
    }

    /// The driver's threshold counts live allocations too, so it moves with the buffers: in steps,
    /// so that small ones cost no call.
    fn bound_pool(&self) {
        let Some(pool) = self.pool else { return };
        let (mut threshold, limit) = (lock(&self.threshold), self.limit());
        let buffers = self.in_pool.load(Relaxed).saturating_sub(self.scratch());
        let wanted = (buffers - buffers % (limit / 8).max(1)).saturating_add(limit);
        if std::mem::replace(&mut *threshold, wanted) != wanted {
            self.backend.bound_pool(pool, wanted);
        }
    }

    pub fn register(&self, holder: Weak<dyn Holder>) {
        let mut holders = lock(&self.holders);
        holders.retain(|holder| holder.strong_count() > 0);
        holders.push(holder);
    }

    fn holders(&self) -> Vec<Arc<dyn Holder>> {
        lock(&self.holders).iter().filter_map(Weak::upgrade).collect()
    }

    /// Does `rest` now if it can be done, and else at a later allocation or wait.
    pub fn finish_or_postpone(&self, mut rest: impl FnMut(bool) -> bool + Send + 'static) {
        if !rest(false) {
            lock(&self.postponed).push(Box::new(rest));
        }
    }

    pub fn finish_postponed(&self, may_wait: bool) {
        // With no lock held, since another library's deleter may drop a buffer of ours.
        let mut postponed = std::mem::take(&mut *lock(&self.postponed));
        postponed.retain_mut(|rest| !rest(may_wait));
        if !postponed.is_empty() {
            lock(&self.postponed).append(&mut postponed);
        }
    }
}
