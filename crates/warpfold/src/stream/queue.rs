//! The part of a stream that allocations and other streams refer to.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use crate::runtime::Handle;
use crate::{Device, Result};

/// The other queues whose order a queue remembers. Forgetting one costs only a repeated wait.
const FOLLOWED: usize = 32;

/// A runtime's stream, and how far its calls have got. Calls are numbered from 1.
pub struct Queue {
    pub device: Device,
    pub handle: Handle,
    /// What keeps another crate's stream alive. `None` if the stream is ours to destroy.
    foreign: Option<Box<dyn Any + Send + Sync>>,
    id: u64,
    issued: AtomicU64,
    finished: AtomicU64,
    /// Other queues' ids, each with its last call that this queue already waits for.
    followed: Mutex<[(u64, u64); FOLLOWED]>,
}

impl Queue {
    pub fn new(
        device: &Device,
        handle: Handle,
        foreign: Option<Box<dyn Any + Send + Sync>>,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            device: device.clone(),
            handle,
            foreign,
            id: NEXT_ID.fetch_add(1, SeqCst),
            issued: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            followed: Mutex::default(),
        }
    }

    /// Numbers a call whose work has all been submitted.
    pub fn issue(&self) -> u64 {
        self.issued.fetch_add(1, SeqCst) + 1
    }

    pub fn has_finished(&self, call: u64) -> bool {
        self.finished.load(SeqCst) >= call
    }

    pub fn wait(&self) -> Result<()> {
        let issued = self.issued.load(SeqCst);
        self.device.backend().wait(self.handle)?;
        self.finished.fetch_max(issued, SeqCst);
        Ok(())
    }

    /// Makes later work on this queue wait for call number `call` of `other`.
    pub fn follow(&self, other: &Self, call: u64) -> Result<()> {
        let mut followed = self.followed.lock().unwrap_or_else(PoisonError::into_inner);
        let (id, last) = &mut followed[other.id as usize % FOLLOWED];
        if other.has_finished(call) || *id == other.id && *last >= call {
            return Ok(());
        }
        let issued = other.issued.load(SeqCst);
        self.device.backend().order(other.handle, self.handle)?;
        (*id, *last) = (other.id, issued);
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.foreign.is_none() {
            self.device.backend().destroy_stream(self.handle);
        }
    }
}
