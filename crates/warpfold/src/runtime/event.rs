//! A point in a stream's work.

use std::sync::Arc;

use super::{Backend, Handle};
use crate::Result;

/// Stands for the work that a stream had when it was last recorded; at first, for none.
pub struct Event {
    backend: Arc<dyn Backend>,
    handle: Handle,
}

impl Event {
    pub fn new(backend: &Arc<dyn Backend>) -> Result<Self> {
        Ok(Self { handle: backend.create_event()?, backend: backend.clone() })
    }

    pub fn record(&self, stream: Handle) -> Result<()> {
        self.backend.record_event(self.handle, stream)
    }

    /// Makes later work on `stream` wait for the event.
    pub fn hold_up(&self, stream: Handle) -> Result<()> {
        self.backend.follow_event(stream, self.handle)
    }

    pub fn has_happened(&self) -> bool {
        self.backend.has_happened(self.handle)
    }

    pub fn wait(&self) -> Result<()> {
        self.backend.wait_for_event(self.handle)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.backend.destroy_event(self.handle);
    }
}
