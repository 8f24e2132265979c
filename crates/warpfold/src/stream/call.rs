//! One call: what it uses, and its order with other streams' work on the same memory.

use std::cell::RefCell;
use std::fmt;
use std::mem::transmute;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use warpfold_emulator::Region;

use super::{Stream, Uses};
use crate::Result;
use crate::memory::{Access, Allocation, CudarcOrder};
use crate::runtime::{Command, Handle};

/// Turns slices into the addresses that kernels take, and launches those kernels.
///
/// Naming a slice here checks its device, refuses overlaps, makes the stream wait for other streams
/// that use it, and tells the emulator that kernels may touch it.
pub struct Call<'a> {
    pub(super) stream: &'a Stream,
    pub(super) id: u64,
    pub(super) arguments: RefCell<Arguments>,
}

#[derive(Default)]
pub(super) struct Arguments {
    pub names: Vec<&'static str>,
    pub regions: Vec<Region>,
    pub allocations: Uses,
    /// Borrowed for as long as the call lasts, by the promise of `enqueue`.
    foreign: Vec<CudarcOrder<'static>>,
}

impl Stream {
    /// Makes a call of your own.
    ///
    /// # Safety
    /// The kernels that `body` launches touch only the slices named through the [`Call`], write
    /// only those named as outputs, are free of races, and end. No kernel is given an address
    /// from an earlier call. Memory of other crates stays borrowed until `enqueue` itself returns,
    /// so `body` does not own it.
    pub unsafe fn enqueue<R>(&self, body: impl FnOnce(&Call) -> Result<R>) -> Result<R> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        body(&Call {
            stream: self,
            id: NEXT_ID.fetch_add(1, Relaxed),
            arguments: RefCell::new(self.spare_arguments.take()),
        })
    }
}

impl Call<'_> {
    /// The stream that the call is on.
    pub fn stream(&self) -> &Stream {
        self.stream
    }

    /// Submits a command, unless its `size` is zero.
    pub(super) fn submit(&self, size: usize, command: Command) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        // SAFETY: the promise of `enqueue`, and named memory is kept alive and ordered.
        unsafe { self.stream.device().backend().submit(self.stream.queue.handle, command) }
    }

    /// Orders the stream after other users of `allocation`, and remembers to note this use.
    pub(super) fn track(&self, allocation: &Arc<Allocation>, access: Access) -> Result<()> {
        if self.stream.captured.is_none() {
            allocation.order_before(&self.stream.queue, access)?;
        }
        self.arguments.borrow_mut().allocations.push((allocation.clone(), access));
        Ok(())
    }

    /// Orders the stream after the one on which `cudarc` orders `memory`, and remembers to do the
    /// reverse.
    pub(super) fn track_foreign(&self, memory: CudarcOrder) -> Result<()> {
        if self.stream.captured.is_some() {
            return Ok(());
        }
        self.order(memory.stream.cu_stream().expose_provenance(), self.stream.queue.handle)?;
        // SAFETY: only the lifetime changes, and by the promise of `enqueue` the borrow outlasts
        // the call, which alone holds the result.
        let memory = unsafe { transmute::<CudarcOrder<'_>, CudarcOrder<'static>>(memory) };
        self.arguments.borrow_mut().foreign.push(memory);
        Ok(())
    }

    fn order(&self, first: Handle, then: Handle) -> Result<()> {
        if first == then { Ok(()) } else { self.stream.device().backend().order(first, then) }
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("stream", self.stream).finish_non_exhaustive()
    }
}

impl Arguments {
    pub fn add(&mut self, name: &'static str, start: u64, bytes: u64, access: Access) {
        self.names.push(name);
        self.regions
            .push(Region { addresses: start..start + bytes, writable: access == Access::Write });
    }
}

// In `drop`, so that work submitted before an error or a panic is still accounted for.
impl Drop for Call<'_> {
    fn drop(&mut self) {
        let (queue, mut arguments) = (&self.stream.queue, self.arguments.take());
        for memory in std::mem::take(&mut arguments.foreign) {
            let theirs = memory.stream.cu_stream().expose_provenance();
            _ = self.order(queue.handle, theirs).or_else(|_| queue.wait());
            memory.note_use();
        }
        if let Some(captured) = &self.stream.captured {
            captured.borrow_mut().append(&mut arguments.allocations);
        } else {
            let call = queue.issue();
            for (allocation, access) in arguments.allocations.drain(..) {
                allocation.note_use(queue, access, call);
            }
        }
        arguments.names.clear();
        arguments.regions.clear();
        self.stream.spare_arguments.set(arguments);
    }
}
