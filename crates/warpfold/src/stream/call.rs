//! One call: what it uses, and its order with other streams' work on the same memory.

use std::cell::RefCell;
use std::fmt;
use std::mem::transmute;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use warpfold_emulator::internal::Region;

use super::{Stream, Uses};
use crate::Result;
use crate::memory::{Access, Allocation, Captured, CudarcOrder};
use crate::queue::foreign_capture;
use crate::runtime::{Bound, Command, Handle};

/// Turns slices into the addresses that kernels take, and launches those kernels.
///
/// Naming a slice here checks its device, refuses overlaps, makes the stream wait for other streams
/// that use it, and tells the emulator that kernels may touch it.
pub struct Call<'a> {
    pub(super) stream: &'a Stream,
    pub(super) id: u64,
    pub(super) arguments: RefCell<Arguments>,
    /// What fills the templates that it launches.
    pub(super) bound: RefCell<Option<Bound>>,
}

#[derive(Default)]
pub(super) struct Arguments {
    pub names: Vec<&'static str>,
    pub regions: Vec<Region>,
    pub allocations: Uses,
    /// The names of the indices that have an unsigned type.
    pub unsigned: Vec<&'static str>,
    /// Whether a kernel has been given the fault record.
    pub may_fault: bool,
    /// Held until the call's uses have been noted.
    pub captured: Vec<Captured>,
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
        self.queue.enter()?;
        let (id, arguments) = (NEXT_ID.fetch_add(1, Relaxed), self.spare_arguments.take().into());
        let call = Call { stream: self, id, arguments, bound: RefCell::new(None) };
        let result = body(&call);
        if self.queue.is_captured() {
            // Another thread began the capture meanwhile, and its graph may hold these addresses.
            std::mem::forget(call.arguments.borrow().allocations.clone());
            self.release_scratch();
            return Err(foreign_capture("stream", "is"));
        }
        result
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
        let device = self.stream.device();
        // SAFETY: the promise of `enqueue`, and named memory is kept alive and ordered.
        let submit = || unsafe { device.backend().submit(self.stream.queue.handle, command) };
        // A kernel's code and stack take memory, and a launch that finds none has not begun.
        if let Command::Launch(_) = command { device.heap().with_room(submit) } else { submit() }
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
    pub(super) fn track_foreign(&self, name: &'static str, memory: CudarcOrder) -> Result<()> {
        if self.stream.captured.is_some() {
            return Ok(());
        }
        let (theirs, ours) = (memory.handle(), self.stream.queue.handle);
        if theirs != ours && self.stream.device().backend().is_capturing(theirs) {
            return Err(foreign_capture(name, "belongs to a stream that is"));
        }
        self.order(theirs, ours)?;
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
            _ = self.order(queue.handle, memory.handle()).or_else(|_| queue.wait());
            memory.note_use();
        }
        if let Some(capture) = &self.stream.captured {
            let mut uses = capture.uses.borrow_mut();
            for (allocation, access) in arguments.allocations.drain(..) {
                let known =
                    uses.entry(Arc::as_ptr(&allocation).addr()).or_insert((allocation, access));
                known.1 = known.1.max(access);
            }
        } else {
            let call = queue.issue();
            for (allocation, access) in arguments.allocations.drain(..) {
                allocation.note_use(queue, access, call);
            }
        }
        arguments.captured.clear();
        arguments.names.clear();
        arguments.regions.clear();
        arguments.unsigned.clear();
        arguments.may_fault = false;
        self.stream.spare_arguments.set(arguments);
        self.stream.scratch.keep_within_limit();
    }
}
