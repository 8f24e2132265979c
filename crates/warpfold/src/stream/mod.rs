//! Streams: the order in which work runs.

mod arguments;
mod call;
mod graph;
mod launch;
mod queue;
mod scratch;
mod tiled;
mod transfer;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;

use cudarc::driver::CudaStream;
use warpfold_device::grid::FaultRecord;

pub use call::Call;
pub use graph::Graph;
pub use launch::Grid;
pub(crate) use queue::Queue;
pub(crate) use transfer::{bytes_of, expect_len};

use crate::memory::{Access, Allocation};
use crate::tuning::Tuning;
use crate::{Device, Error, Fault, Result, Slice};

/// Allocations, and what is done to each.
type Uses = Vec<(Arc<Allocation>, Access)>;

const FAULT_WORDS: usize = size_of::<FaultRecord>() / 8;

/// A queue of work on one device, with the scratch memory that its calls need.
///
/// Calls run in the order they were made. A stream can move between threads, but not be shared:
/// give each thread its own. Dropping it waits for its work.
pub struct Stream {
    queue: Arc<Queue>,
    scratch: RefCell<scratch::Scratch>,
    faults: Arc<Allocation>,
    /// Whether a call that can fault was made since the record was last read.
    may_have_fault: Cell<bool>,
    tuning: Cell<Option<Tuning>>,
    /// While a graph is captured, what it uses.
    captured: Option<RefCell<Uses>>,
}

impl Stream {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        Self::on(Queue::new(device, device.backend().create_stream()?, None))
    }

    fn on(queue: Queue) -> Result<Self> {
        let faults = Allocation::new(&queue.device, size_of::<FaultRecord>() as u64)?;
        let stream = Self::with_faults(queue, faults);
        stream.zero_allocation(&stream.faults)?;
        Ok(stream)
    }

    fn with_faults(queue: Queue, faults: Arc<Allocation>) -> Self {
        let (scratch, may_have_fault, tuning) = Default::default();
        Self { queue: Arc::new(queue), scratch, faults, may_have_fault, tuning, captured: None }
    }

    /// Puts calls on a stream of `cudarc`, in order with that stream's other work.
    ///
    /// `cudarc`'s slices and views convert to [`Slice`] and [`SliceMut`](crate::SliceMut). To make
    /// a graph, use [`capture`](Self::capture): one of `cudarc`'s would not keep scratch alive.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        // The per-thread stream's handle means another stream in each thread.
        if stream.cu_stream().addr() == 2 {
            return Err(Error::invalid(
                "stream",
                "is the per-thread stream, which cannot move between threads",
            ));
        }
        if !stream.context().is_primary() {
            return Err(Error::invalid("stream", "is not of its GPU's primary context"));
        }
        let device = Device::gpu(stream.context().ordinal() as u32)?;
        Self::on(Queue::new(
            &device,
            stream.cu_stream().expose_provenance(),
            Some(Box::new(stream.clone())),
        ))
    }

    /// Puts calls on a `CUstream` that something else owns, such as `cust`'s `Stream::as_inner`.
    ///
    /// # Safety
    /// `handle` is a stream of the primary context of `device`, a GPU, and not the per-thread one.
    /// It outlives the result and any use of a buffer that began before the result was dropped.
    /// Its owner does not capture calls made on the result: the graph would outlive their scratch.
    pub unsafe fn from_raw(device: &Device, handle: *mut std::ffi::c_void) -> Result<Self> {
        if device.info().ordinal.is_none() {
            return Err(Error::invalid("device", "is the emulator, which has no CUDA streams"));
        }
        Self::on(Queue::new(device, handle.expose_provenance(), Some(Box::new(()))))
    }

    /// The `CUstream`, or `None` on the emulator.
    pub fn as_raw(&self) -> Option<*mut std::ffi::c_void> {
        self.device()
            .info()
            .ordinal
            .map(|_| std::ptr::with_exposed_provenance_mut(self.queue.handle))
    }

    /// The device that runs this stream.
    pub fn device(&self) -> &Device {
        &self.queue.device
    }

    /// Waits for all work so far. Returns the first [`Fault`] since the last wait, and clears it.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_in_capture()?;
        if !self.may_have_fault.get() {
            return self.queue.wait();
        }
        let mut words = [0_u64; FAULT_WORDS];
        self.download_now(Self::whole(&self.faults), &mut words)?;
        // SAFETY: the record is `repr(C)`, and all its fields are `u64`.
        let record = unsafe { std::mem::transmute::<[u64; FAULT_WORDS], FaultRecord>(words) };
        // A launch that the emulator stopped may have left the lock held, and no call.
        if words != [0; FAULT_WORDS] {
            self.zero_allocation(&self.faults)?;
        }
        self.may_have_fault.set(false);
        if record.call == 0 {
            return Ok(());
        }
        // SAFETY: kernels reach the record only through `Call::faults`.
        Err(Error::Fault(unsafe { Fault::from_record(&record) }))
    }

    /// Makes every tiled algorithm use `tuning`, or with `None` its own. For tuning and for tests.
    pub fn set_tuning(&self, tuning: Option<Tuning>) {
        self.tuning.set(tuning);
    }

    fn whole<T: bytemuck::Pod>(allocation: &Arc<Allocation>) -> Slice<'_, T> {
        let place =
            crate::memory::Place { owner: crate::memory::Owner::Allocation(allocation), offset: 0 };
        Slice::new(place, allocation.bytes as usize / size_of::<T>())
    }

    fn zero_allocation(&self, allocation: &Arc<Allocation>) -> Result<()> {
        self.zero(crate::SliceMut::new(Self::whole::<u8>(allocation)))
    }

    fn refuse_in_capture(&self) -> Result<()> {
        match self.captured {
            None => Ok(()),
            Some(_) => Err(Error::invalid(
                "stream",
                "is capturing a graph, so it cannot wait or reach host memory",
            )),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let (backend, handle) = (self.device().backend(), self.queue.handle);
        match self.captured {
            None => _ = self.queue.wait(),
            // A panic cut the capture short. While one is open, nothing can wait for the context.
            Some(_) => _ = backend.end_capture(handle).map(|graph| backend.destroy_graph(graph)),
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream(on {})", self.device())
    }
}
