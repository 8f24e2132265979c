//! Whose memory a slice lies in.

use std::sync::Arc;
use std::thread::{self, ThreadId};

use cudarc::driver::{CudaEvent, CudaStream};

use super::Allocation;
use crate::Device;
use crate::runtime::{Handle, LEGACY_STREAM, PER_THREAD_STREAM};

#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Allocation(&'a Arc<Allocation>),
    /// Memory of `cudarc`, starting at address zero.
    Cudarc(CudarcOrder<'a>),
    /// Memory whose lifetime and ordering the caller vouches for, starting at address zero.
    Raw(&'a Device),
}

/// A byte within some owner's memory.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub owner: Owner<'a>,
    pub offset: u64,
}

impl Place<'_> {
    pub fn address(&self) -> u64 {
        match self.owner {
            Owner::Allocation(allocation) => allocation.address + self.offset,
            Owner::Cudarc(_) | Owner::Raw(_) => self.offset,
        }
    }
}

/// How `cudarc` orders the uses of a borrowed slice or view.
///
/// The memory is asked for its address once, when it is borrowed, which makes its stream wait for
/// earlier uses. So copies and halves of a slice share only what is here.
#[derive(Clone, Copy)]
pub struct CudarcOrder<'a> {
    pub stream: &'a CudaStream,
    /// What later uses wait for, if the memory has events.
    pub(super) event: Option<&'a CudaEvent>,
    pub(super) borrower: ThreadId,
}

impl CudarcOrder<'_> {
    /// The stream to order with. In another thread than the borrower, the per-thread stream's handle
    /// means another stream; but the legacy one is in order with every thread's own.
    pub fn handle(self) -> Handle {
        match self.stream.cu_stream().expose_provenance() {
            PER_THREAD_STREAM if thread::current().id() != self.borrower => LEGACY_STREAM,
            handle => handle,
        }
    }

    /// Makes later uses through `cudarc` wait for the work that is now on the memory's stream.
    pub fn note_use(self) {
        let context = self.stream.context();
        if let Some(event) = self.event.filter(|_| context.is_managing_stream_synchronization()) {
            // All readers share one event, and so do all views that write. Recording it anew must
            // not lose what it stood for.
            context.record_err(self.stream.wait(event));
            context.record_err(event.record(self.stream));
        }
    }
}
