//! Recording calls once, to replay them many times.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Capture, Stream, Uses};
use crate::queue::Queue;
use crate::runtime::{Command, Filled, Handle};
use crate::{Error, Result};

/// Calls that [`Stream::capture`] recorded. It keeps their buffers alive, and one scratch that they
/// all share.
pub struct Graph {
    handle: Handle,
    /// The stream that it was captured from, whose fault record its kernels hold.
    queue: Arc<Queue>,
    uses: Uses,
    /// Keeps the modules of its closures loaded.
    _filled: Vec<Filled>,
    may_fault: bool,
    /// Whether a replay failed halfway, and so left states in its scratch that would look fresh.
    spoilt: AtomicBool,
}

impl Stream {
    /// Records the calls that `record` makes on the stream that it is given, without running them.
    ///
    /// Those calls cannot wait or touch host memory. Values and lengths on the host are fixed by
    /// the capture; those on the device are read by each replay. As with any CUDA capture, it fails if
    /// another thread waits for the whole context meanwhile, as `cudarc`'s first `new_stream` does.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceScan};
    /// # let stream = Device::emulator()?.stream()?;
    /// let (mut input, mut output) = (stream.zeroed::<u32>(3)?, stream.allocate::<u32>(3)?);
    /// // SAFETY: only this thread uses the buffers.
    /// let graph = unsafe { stream.capture(|stream| DeviceScan::inclusive_sum(stream, &input, &mut output)) }?;
    /// stream.copy_from_host(&[1, 2, 3], &mut input)?;
    /// stream.replay(&graph)?;
    /// assert_eq!(stream.download(&output)?, [1, 3, 6]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    ///
    /// # Safety
    /// A replay uses the recorded memory without borrowing it. While [`replay`](Self::replay) is
    /// called, no other thread may make a call that conflicts with it, and nothing may rely on what
    /// the graph writes staying as it was. Memory of other crates must outlive every replay, and be
    /// ordered with it by the caller.
    ///
    /// Nothing is checked again, so the offsets and indices of a sparse matrix stay as they are for
    /// every replay. A matrix that a recorded call makes is not used until a replay has filled it.
    pub unsafe fn capture(&self, record: impl FnOnce(&Self) -> Result<()>) -> Result<Graph> {
        self.refuse_in_capture()?;
        let backend = self.device().backend();
        // A stream of its own keeps the graph's scratch apart, and this stream usable.
        let queue = Queue::create(self.device())?;
        let mut recorder = Self::with_faults(queue, self.faults.clone());
        recorder.tuning.set(self.tuning.get());
        backend.begin_capture(recorder.queue.handle)?;
        recorder.captured = Some(Capture { home: self.queue.clone(), uses: Default::default() });
        let recorded = record(&recorder);
        let uses = recorder.captured.take().map(|capture| capture.uses.take()).unwrap_or_default();
        let graph = backend.end_capture(recorder.queue.handle).map(|handle| Graph {
            handle,
            queue: self.queue.clone(),
            uses: uses.into_values().collect(),
            _filled: recorder.filled.take(),
            may_fault: recorder.may_have_fault.get(),
            spoilt: AtomicBool::new(false),
        });
        recorded.and(graph)
    }

    /// Enqueues the calls of a graph that was captured from this stream.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        if !Arc::ptr_eq(&graph.queue, &self.queue) {
            return Err(Error::invalid("graph", "was captured from another stream"));
        }
        if graph.spoilt.load(Relaxed) {
            let reason = "failed halfway through an earlier replay: capture it again";
            return Err(Error::invalid("graph", reason));
        }
        self.may_have_fault.update(|earlier| earlier || graph.may_fault);
        self.waits_when_dropped.set(true);
        // SAFETY: the graph keeps its allocations alive, and its capture vouched for the rest.
        unsafe {
            self.enqueue(|call| {
                graph
                    .uses
                    .iter()
                    .try_for_each(|(allocation, access)| call.track(allocation, *access))?;
                call.submit(1, Command::Replay(graph.handle)).inspect_err(|error| {
                    graph.spoilt.store(matches!(error, Error::Kernel(_)), Relaxed);
                })
            })
        }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        self.queue.device.backend().destroy_graph(self.handle);
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph(on {})", self.queue.device)
    }
}
