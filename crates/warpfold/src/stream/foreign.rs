//! Streams that other libraries own.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::driver::CudaStream;

use super::Stream;
use crate::queue::{Lender, Queue};
use crate::{Device, Error, Result};

impl Stream {
    /// Puts calls on a stream of `cudarc`, in order with that stream's other work. `cudarc`'s slices
    /// and views convert to [`Slice`](crate::Slice) and [`SliceMut`](crate::SliceMut).
    ///
    /// The stream may be a created one, the default one or the per-thread one. With the last, a call
    /// goes on the stream of the thread that makes it, after the calls before it.
    ///
    /// A wrap is cheap enough to make for one call. Dropping it does not wait, unless it was given
    /// raw slices or replayed a graph; a fault that no wait has returned is then lost.
    ///
    /// While `cudarc` captures the stream, calls are refused, since its graph would not keep their
    /// scratch alive. Use [`capture`](Self::capture).
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        if !stream.context().is_primary() {
            return Err(Error::invalid("stream", "is not of its GPU's primary context"));
        }
        let device = Device::gpu(stream.context().ordinal() as u32)?;
        let (handle, lender) =
            (stream.cu_stream().expose_provenance(), Lender::Cudarc(stream.clone()));
        Self::on(Queue::on(&device, handle, lender)?)
            .inspect(|wrap| wrap.waits_when_dropped.set(false))
    }

    /// Puts calls on a `CUstream` that something else owns, such as `cust`'s `Stream::as_inner`.
    /// It is as [`from_cudarc`](Self::from_cudarc), but dropping the result waits for its work.
    ///
    /// # Safety
    /// `handle` is a stream of the primary context of `device`, a GPU, or one of the default streams.
    /// It outlives the result and any use of a buffer that began before the result was dropped.
    /// It is not being captured when the result is dropped.
    pub unsafe fn from_raw(device: &Device, handle: *mut c_void) -> Result<Self> {
        if device.info().ordinal.is_none() {
            return Err(Error::invalid("device", "is the emulator, which has no CUDA streams"));
        }
        Self::on(Queue::on(device, handle.expose_provenance(), Lender::caller())?)
    }

    /// The `CUstream`, or `None` on the emulator.
    pub fn as_raw(&self) -> Option<*mut c_void> {
        self.device()
            .info()
            .ordinal
            .map(|_| std::ptr::with_exposed_provenance_mut(self.queue.handle))
    }
}
