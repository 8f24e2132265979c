//! The part of a stream that allocations and other streams refer to.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::thread::{self, ThreadId};

use cudarc::driver::CudaStream;

use crate::heap::{Holder, lock};
use crate::runtime::{Event, Handle, PER_THREAD_STREAM};
use crate::{Device, Error, Result};

/// The other queues whose order a queue remembers. Forgetting one costs only a repeated wait.
const FOLLOWED: usize = 32;

/// Whose stream a queue is on.
pub enum Lender {
    /// Ours, to destroy.
    Nobody,
    Cudarc(#[allow(dead_code, reason = "it keeps the stream alive")] Arc<CudaStream>),
    /// A caller's, who may destroy it once it is given back.
    Caller {
        /// Read for as long as another thread uses the handle.
        given_back: RwLock<bool>,
    },
}

impl Lender {
    pub fn caller() -> Self {
        Self::Caller { given_back: RwLock::new(false) }
    }
}

/// The per-thread stream's handle means another stream in each thread, so other threads know such a
/// queue only by an event that follows its last call.
struct Trail {
    event: Event,
    /// The thread on whose stream that call is. Held while the event is recorded.
    thread: Mutex<ThreadId>,
}

/// A runtime's stream, and how far its calls have got. Calls are numbered from 1.
pub struct Queue {
    pub device: Device,
    pub handle: Handle,
    lender: Lender,
    trail: Option<Trail>,
    id: u64,
    issued: AtomicU64,
    finished: AtomicU64,
    last_free: AtomicU64,
    /// Other queues' ids, each with its last call that this queue already waits for.
    followed: Mutex<[(u64, u64); FOLLOWED]>,
}

/// The error for another library's stream that is being captured. Its graph could be replayed after
/// our scratch has gone to other uses.
pub fn foreign_capture(argument: &'static str, relation: &str) -> Error {
    let reason = "being captured by another library, whose graph would not keep warpfold's memory alive: use `Stream::capture`";
    Error::invalid(argument, format!("{relation} {reason}"))
}

impl Queue {
    /// A queue on a new stream.
    pub fn create(device: &Device) -> Result<Arc<Self>> {
        let handle = device.heap().with_room(|| device.backend().create_stream())?;
        Self::on(device, handle, Lender::Nobody)
    }

    pub fn on(device: &Device, handle: Handle, lender: Lender) -> Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let is_per_thread = handle == PER_THREAD_STREAM && !matches!(lender, Lender::Nobody);
        let trail = |event| Trail { event, thread: Mutex::new(thread::current().id()) };
        let queue = Arc::new(Self {
            device: device.clone(),
            handle,
            lender,
            trail: is_per_thread.then(|| device.event().map(trail)).transpose()?,
            id: NEXT_ID.fetch_add(1, SeqCst),
            issued: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            last_free: AtomicU64::new(0),
            followed: Mutex::default(),
        });
        device.heap().register(Arc::<Self>::downgrade(&queue));
        Ok(queue)
    }

    /// Whether the stream's owner is capturing it.
    pub fn is_captured(&self) -> bool {
        !matches!(self.lender, Lender::Nobody) && self.device.backend().is_capturing(self.handle)
    }

    /// Readies the handle for work from this thread, in order with the calls so far.
    pub fn enter(&self) -> Result<()> {
        if self.is_captured() {
            return Err(foreign_capture("stream", "is"));
        }
        if let Some(trail) = &self.trail {
            let (mut thread, current) = (lock(&trail.thread), thread::current().id());
            if *thread != current {
                trail.event.hold_up(self.handle)?;
                *thread = current;
            }
        }
        Ok(())
    }

    /// Numbers a call whose work has all been submitted, by the thread that last entered.
    pub fn issue(&self) -> u64 {
        let _thread = self.trail.as_ref().map(|trail| lock(&trail.thread));
        self.number_call()
    }

    fn number_call(&self) -> u64 {
        if self.trail.as_ref().is_some_and(|trail| trail.event.record(self.handle).is_err()) {
            _ = self.device.backend().wait(self.handle);
        }
        self.issued.fetch_add(1, SeqCst) + 1
    }

    pub fn has_finished(&self, call: u64) -> bool {
        self.finished.load(SeqCst) >= call
    }

    /// Notes it if all calls have run, on a stream that cannot have been destroyed.
    pub fn poll(&self) {
        let issued = self.issued.load(SeqCst);
        let is_idle = match (&self.trail, &self.lender) {
            (Some(trail), _) => trail.event.has_happened(),
            (None, Lender::Caller { .. }) => false,
            (None, _) => !self.is_captured() && self.device.backend().is_idle(self.handle),
        };
        if is_idle {
            self.finished.fetch_max(issued, SeqCst);
        }
    }

    pub fn wait(&self) -> Result<()> {
        self.wait_for_calls()?;
        self.device.heap().finish_postponed(false);
        Ok(())
    }

    fn wait_for_calls(&self) -> Result<()> {
        let issued = self.issued.load(SeqCst);
        match &self.trail {
            Some(trail) if *lock(&trail.thread) != thread::current().id() => trail.event.wait()?,
            _ if self.is_captured() => return Err(foreign_capture("stream", "is")),
            _ => self.device.backend().wait(self.handle)?,
        }
        self.finished.fetch_max(issued, SeqCst);
        Ok(())
    }

    /// Whether this is a queue on `stream` that may be used for as long as it lives.
    #[cfg(feature = "dlpack")]
    pub fn keeps_alive(&self, stream: Handle) -> bool {
        // Zero is another name of the legacy stream.
        let is_same = self.handle.max(crate::runtime::LEGACY_STREAM) == stream;
        is_same && !matches!(self.lender, Lender::Caller { .. })
    }

    /// Whether the last calls of both are on one stream.
    pub fn shares_stream_with(&self, other: &Self) -> bool {
        let thread = |queue: &Self| queue.trail.as_ref().map(|trail| *lock(&trail.thread));
        self.handle == other.handle && thread(self) == thread(other)
    }

    /// Makes later work on `stream` wait for this queue's calls so far.
    pub fn hold_up(&self, stream: Handle) -> Result<()> {
        match &self.trail {
            Some(trail) => trail.event.hold_up(stream),
            None if stream == self.handle => Ok(()),
            None if self.is_captured() => {
                Err(foreign_capture("a buffer", "is in use on a stream that is"))
            }
            None => self.device.backend().order(self.handle, stream),
        }
    }

    /// Makes later work on this queue wait for call number `call` of `other`.
    pub fn follow(&self, other: &Self, call: u64) -> Result<()> {
        let mut followed = lock(&self.followed);
        let (id, last) = &mut followed[other.id as usize % FOLLOWED];
        if other.has_finished(call) || *id == other.id && *last >= call {
            return Ok(());
        }
        let issued = other.issued.load(SeqCst);
        other.hold_up(self.handle)?;
        (*id, *last) = (other.id, issued);
        Ok(())
    }

    /// Frees memory of the pool after this queue's calls, unless this thread cannot use the handle.
    ///
    /// # Safety
    /// As [`Heap::free_on`](crate::heap::Heap::free_on).
    pub unsafe fn try_free(&self, address: u64, bytes: u64) -> bool {
        let free = || {
            let thread = self.trail.as_ref().map(|trail| lock(&trail.thread));
            let is_away = thread.as_ref().is_some_and(|thread| **thread != thread::current().id());
            if is_away || self.is_captured() {
                return false;
            }
            // SAFETY: the caller's promise.
            let freed = unsafe { self.device.heap().free_on(self.handle, address, bytes) }.is_ok();
            self.last_free.fetch_max(self.number_call(), SeqCst);
            freed
        };
        self.unless_given_back(free).unwrap_or(false)
    }

    /// Notes that the stream's owner may now destroy it, if nothing here keeps it alive.
    pub fn give_back(&self) {
        if let Lender::Caller { given_back } = &self.lender {
            *given_back.write().unwrap_or_else(PoisonError::into_inner) = true;
        }
    }

    /// Runs `work`, during which the stream is not given back. So `work` must drop no allocation.
    fn unless_given_back<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        let Lender::Caller { given_back } = &self.lender else { return Some(work()) };
        let given_back = given_back.read().unwrap_or_else(PoisonError::into_inner);
        (!*given_back).then(work)
    }

    fn is_freeing(&self) -> bool {
        !self.has_finished(self.last_free.load(SeqCst))
    }
}

impl Holder for Queue {
    fn wait_for_frees(&self) {
        if self.is_freeing() {
            self.unless_given_back(|| self.wait_for_calls());
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // From now on, whoever needs that memory waits for the reaper.
        if self.is_freeing() {
            self.unless_given_back(|| self.hold_up(self.device.heap().reaper));
        }
        if matches!(self.lender, Lender::Nobody) {
            self.device.backend().destroy_stream(self.handle);
        }
    }
}
