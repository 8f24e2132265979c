//! Streams: the order in which work runs.

mod arguments;
mod call;
mod foreign;
mod graph;
mod host_addresses;
mod launch;
mod length;
mod scratch;
mod tiled;
mod transfer;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use warpfold_device::internal::FaultRecord;

pub use arguments::null;
pub use call::Call;
pub use graph::Graph;
pub use length::COUNT_TOO_LARGE;
pub use tiled::most_tile_items;

use self::scratch::Scratch;
use crate::memory::{Access, Allocation};
use crate::queue::Queue;
use crate::runtime::Filled;
use crate::tuning::Tuning;
use crate::{Device, Error, Fault, Result, Slice};

/// Allocations, and what is done to each.
type Uses = Vec<(Arc<Allocation>, Access)>;

/// A graph that is being captured.
struct Capture {
    /// The queue that will replay it, and on which its memory is therefore allocated.
    home: Arc<Queue>,
    /// What it uses, by address.
    uses: RefCell<BTreeMap<usize, (Arc<Allocation>, Access)>>,
}

const FAULT_WORDS: usize = size_of::<FaultRecord>() / 8;

/// A queue of work on one device, with the scratch memory that its calls need.
///
/// Calls run in the order they were made. A stream can move between threads, but not be shared:
/// give each thread its own. Dropping it waits for its own work, unless it [wraps](Self::from_cudarc)
/// a stream of `cudarc`.
pub struct Stream {
    pub(crate) queue: Arc<Queue>,
    scratch: Arc<Scratch>,
    faults: Arc<Allocation>,
    /// Whether a call that can fault was made since the record was last read.
    may_have_fault: Cell<bool>,
    tuning: Cell<Option<Tuning>>,
    /// Empty, with the room that the last call had, so that a short call allocates nothing.
    spare_arguments: Cell<call::Arguments>,
    captured: Option<Capture>,
    /// Whether the drop waits. It must once the stream has used memory that nothing tracks.
    waits_when_dropped: Cell<bool>,
    /// The templates that it has launched.
    filled: RefCell<Vec<Filled>>,
}

impl Device {
    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        Stream::on(Queue::create(self)?)
    }
}

impl Stream {
    fn on(queue: Arc<Queue>) -> Result<Self> {
        let faults = Allocation::new(&queue, size_of::<FaultRecord>() as u64)?;
        let stream = Self::with_faults(queue, faults);
        stream.zero_allocation(&stream.faults)?;
        Ok(stream)
    }

    fn with_faults(queue: Arc<Queue>, faults: Arc<Allocation>) -> Self {
        Self {
            scratch: Scratch::new(&queue.device),
            queue,
            faults,
            may_have_fault: Cell::new(false),
            tuning: Cell::new(None),
            spare_arguments: Cell::default(),
            captured: None,
            waits_when_dropped: Cell::new(true),
            filled: RefCell::default(),
        }
    }

    /// The device that runs this stream.
    pub fn device(&self) -> &Device {
        &self.queue.device
    }

    /// Waits for all work so far. Returns the first [`Fault`] since the last wait, and clears it.
    ///
    /// ```
    /// # use warpfold::{DeviceTransform, Error};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (table, indices) = (stream.upload(&[7, 8])?, stream.upload(&[0_u32, 2])?);
    /// DeviceTransform::gather(&stream, &table, &indices, &mut stream.allocate(2)?)?;
    /// assert!(matches!(stream.synchronize(), Err(Error::Fault(_))));
    /// stream.synchronize()?;
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn synchronize(&self) -> Result<()> {
        self.enter_outside_capture()?;
        self.scratch.keep_within_limit();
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

    fn allocation(&self, bytes: u64) -> Result<Arc<Allocation>> {
        Allocation::new(self.captured.as_ref().map_or(&self.queue, |capture| &capture.home), bytes)
    }

    fn has_captured(&self, allocation: &Arc<Allocation>) -> bool {
        let key = Arc::as_ptr(allocation).addr();
        self.captured.as_ref().is_some_and(|capture| capture.uses.borrow().contains_key(&key))
    }

    fn whole<T: bytemuck::Pod>(allocation: &Arc<Allocation>) -> Slice<'_, T> {
        let place =
            crate::memory::Place { owner: crate::memory::Owner::Allocation(allocation), offset: 0 };
        Slice::new(place, allocation.bytes as usize / size_of::<T>())
    }

    /// The count in a scalar's allocation, which is larger if it is scratch.
    fn first_word(allocation: &Arc<Allocation>) -> Slice<'_, u64> {
        Slice::new(Self::whole::<u64>(allocation).place, 1)
    }

    fn zero_allocation(&self, allocation: &Arc<Allocation>) -> Result<()> {
        self.zero(crate::SliceMut::new(Self::whole::<u8>(allocation)))
    }

    pub(crate) fn enter_outside_capture(&self) -> Result<()> {
        self.refuse_in_capture().and_then(|()| self.queue.enter())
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
        if self.captured.is_some() {
            // A panic cut the capture short. While one is open, nothing can wait for the context.
            _ = backend.end_capture(handle).map(|graph| backend.destroy_graph(graph));
        }
        self.release_scratch();
        if self.waits_when_dropped.get() {
            _ = self.queue.wait();
        }
        self.queue.give_back();
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream(on {})", self.device())
    }
}
