//! Tensors of other libraries, in and out through [DLPack](https://dmlc.github.io/dlpack/latest/),
//! with no copy and no wait. Needs the feature `dlpack`.
//!
//! A GPU takes the CUDA tensors of its own card. The emulator, whose memory is the host's, takes CPU
//! tensors.
//!
//! ```
//! use warpfold::dlpack::StreamId;
//! use warpfold::{Device, DeviceReduce};
//!
//! let stream = Device::emulator()?.stream()?;
//! let items = stream.upload(&[1_u32, 2, 3, 4, 5, 6])?;
//! // SAFETY: the tensor stays on this stream, and nothing else uses it.
//! let tensor = unsafe {
//!     let exported = stream.export_dlpack(items, &[2, 3], stream.dlpack_id())?;
//!     stream.import_dlpack::<u32, _>(exported, StreamId::NONE)?
//! };
//! assert_eq!((tensor.shape(), DeviceReduce::sum(&stream, &tensor)?), (&[2, 3][..], 21));
//! # Ok::<(), warpfold::Error>(())
//! ```

use std::sync::Arc;

pub use dlpark;
use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType};
use dlpark::metadata::Dynamic;
use dlpark::versioned::Dlpack;
use dlpark::{DlpackElement, DlpackFlags, Managed, ManagedTensorBase, TensorRef};

use crate::memory::{Access, Allocation, bytes_of};
use crate::queue::{Lender, Queue, foreign_capture};
use crate::runtime::Handle;
use crate::{Buffer, Device, Element, Error, Result, Slice, SliceMut, Stream};

/// A stream as the argument of Python's `__dlpack__` names it: a `CUstream`'s address, or one of the
/// constants. Zero, which PyTorch reports for its default stream, is taken as [`LEGACY`](Self::LEGACY).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct StreamId(pub isize);

impl StreamId {
    /// No stream: the two sides are already in order.
    pub const NONE: Self = Self(-1);
    /// The legacy default stream.
    pub const LEGACY: Self = Self(1);
    /// The calling thread's default stream.
    pub const PER_THREAD: Self = Self(2);

    fn handle(self, argument: &'static str, device: &Device) -> Result<Option<Handle>> {
        let refuse = |reason| Err(Error::invalid(argument, format!("is {}, {reason}", self.0)));
        match self.0 {
            -1 => Ok(None),
            ..0 => refuse("which names no stream"),
            _ if device.info().ordinal.is_none() => refuse("but the emulator has no CUDA streams"),
            id if device.backend().is_capturing(id as Handle) => {
                Err(foreign_capture(argument, "is"))
            }
            id => Ok(Some(id as Handle)),
        }
    }
}

/// Another library's tensor, whose items lie row by row with no gaps. It converts to a [`Slice`].
///
/// Dropping it does not wait. Its owner gets it back once the work that uses it has run: at the next
/// wait, allocation or import on the card after that.
#[derive(Debug)]
pub struct Tensor<T> {
    items: Buffer<T>,
    shape: Vec<usize>,
    is_read_only: bool,
}

impl<T: Element> Tensor<T> {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// All the items, to be read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.items.as_slice()
    }

    /// All the items, to be written, unless the producer has forbidden that.
    pub fn as_mut_slice(&mut self) -> Result<SliceMut<'_, T>> {
        if self.is_read_only {
            return Err(Error::invalid("tensor", "is marked as read-only"));
        }
        Ok(self.items.as_mut_slice())
    }
}

impl<'a, T: Element> From<&'a Tensor<T>> for Slice<'a, T> {
    fn from(tensor: &'a Tensor<T>) -> Self {
        tensor.as_slice()
    }
}

/// What an exported tensor holds.
struct Exported {
    allocation: Arc<Allocation>,
    /// The consumer's stream, and a queue that stands for it once the tensor is deleted.
    consumer: Option<(Handle, Arc<Queue>)>,
}

impl Drop for Exported {
    fn drop(&mut self) {
        // A consumer deletes a tensor with its own work on it still queued, and may then destroy its stream.
        let Some((consumer, heir)) = &self.consumer else { return };
        let backend = heir.device.backend();
        let hand_over =
            || *consumer == heir.handle || backend.order(*consumer, heir.handle).is_ok();
        if backend.is_capturing(*consumer) || !hand_over() {
            return std::mem::forget(self.allocation.clone());
        }
        self.allocation.note_use(heir, Access::Write, heir.issue());
    }
}

impl Stream {
    /// What to pass to a producer's `__dlpack__`, so that it orders its work before this stream's.
    pub fn dlpack_id(&self) -> StreamId {
        self.as_raw().map_or(StreamId::NONE, |handle| StreamId(handle.addr().max(1).cast_signed()))
    }

    /// Takes a tensor, versioned or not. Calls that use it follow the work that is now on `producer`,
    /// which is [`StreamId::NONE`] if the producer was given [`dlpack_id`](Self::dlpack_id).
    ///
    /// # Safety
    /// The tensor describes live memory, and `producer` is a live stream of the same card. Other
    /// work that writes the items, or reads those that calls write, is ordered with those calls:
    /// before them as said here, or after them by [`order_before`](Self::order_before) or a wait.
    pub unsafe fn import_dlpack<T: Element + DlpackElement, M: ManagedTensorBase + 'static>(
        &self,
        tensor: Managed<M>,
        producer: StreamId,
    ) -> Result<Tensor<T>> {
        let device = self.device();
        self.enter_outside_capture()?;
        let view = tensor
            .validate()
            .map_err(|why| Error::invalid("tensor", format!("is malformed: {why}")))?;
        let (address, len) = (address_of::<T>(&view, device)?, view.num_elements());
        let shape = view.shape().iter().map(|&extent| extent as usize).collect();
        let is_read_only = tensor.flags().contains(DlpackFlags::READ_ONLY);
        if let Some(producer) = producer.handle("producer", device)? {
            device.backend().order(producer, self.queue.handle)?;
        }
        device.heap().finish_postponed(false);
        let allocation = Allocation::lent(device, address, bytes_of::<T>(len), Box::new(tensor));
        allocation.note_use(&self.queue, Access::Write, self.queue.issue());
        Ok(Tensor { items: Buffer::new(allocation, len), shape, is_read_only })
    }

    /// Gives `buffer` away as a row-major tensor of `shape`. Later work on `consumer` follows every
    /// call that used it. Once the tensor is deleted, it is freed after the work then on `consumer`;
    /// but never, if that is then being captured, since the graph may use it. For a default
    /// stream, a capture of any blocking stream counts.
    ///
    /// # Safety
    /// `consumer` is a stream of the same card, which outlives the tensor.
    /// Work on the items on other streams is ordered by the caller.
    pub unsafe fn export_dlpack<T: Element + DlpackElement>(
        &self,
        mut buffer: Buffer<T>,
        shape: &[usize],
        consumer: StreamId,
    ) -> Result<Dlpack> {
        let (device, len) = (self.device(), buffer.len());
        self.enter_outside_capture()?;
        let misfit =
            || Error::invalid("shape", format!("is {shape:?}, but the buffer has {len} items"));
        let items = shape.iter().try_fold(1_usize, |items, &extent| items.checked_mul(extent));
        items.filter(|&items| items == len).ok_or_else(misfit)?;
        // SAFETY: nothing is launched; and the caller's promise.
        let address = unsafe {
            let address = self.enqueue(|call| call.write("buffer", &mut buffer))?.address();
            self.order_before(consumer)?;
            if len == 0 { 0 } else { address }
        };
        // Any thread may delete the tensor, and the legacy stream waits for every thread's own.
        let consumer = if consumer == StreamId::PER_THREAD { StreamId::LEGACY } else { consumer };
        // A stream that is its own consumer can have the memory again at once.
        let heir = |handle: Handle| match self.queue.keeps_alive(handle) {
            true => Ok(self.queue.clone()),
            false => Queue::on(device, device.heap().reaper, Lender::caller()),
        };
        let consumer = match consumer.handle("consumer", device)? {
            Some(handle) => Some((handle, heir(handle)?)),
            None => None,
        };
        let held = Box::new(Exported { allocation: buffer.into_allocation(), consumer });
        let mut tensor = Dynamic::compact(shape).initialize(held).map_err(|_| misfit())?;
        tensor.set_device(place_of(device)).set_dtype(<T as DlpackElement>::DTYPE);
        tensor.set_data(std::ptr::with_exposed_provenance_mut(address as usize));
        // SAFETY: the fields describe the memory that the tensor holds.
        Ok(unsafe { tensor.finish() })
    }

    /// Makes later work on `other` follow this stream's calls so far, as the owner of an imported
    /// tensor needs before it reads what they wrote.
    ///
    /// # Safety
    /// `other` is a live stream of the same card.
    pub unsafe fn order_before(&self, other: StreamId) -> Result<()> {
        self.enter_outside_capture()?;
        let other = other.handle("consumer", self.device())?;
        other.map_or(Ok(()), |other| self.device().backend().order(self.queue.handle, other))
    }
}

fn place_of(device: &Device) -> DLDevice {
    device.info().ordinal.map_or(DLDevice::CPU, |ordinal| DLDevice::cuda(ordinal.cast_signed()))
}

/// Where the items start, if `device` can use them as a slice of `T`.
fn address_of<T: Element + DlpackElement>(tensor: &TensorRef, device: &Device) -> Result<u64> {
    let refuse = |reason| Err(Error::invalid("tensor", reason));
    let DLDevice { device_type, device_id } = tensor.device();
    if tensor.device() != place_of(device) {
        let owner = match device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => "the host".to_owned(),
            DLDeviceType::CUDA => format!("gpu:{device_id}"),
            DLDeviceType(other) => format!("DLPack's device type {other}"),
        };
        return Err(Error::WrongDevice { argument: "tensor", owner, device: device.to_string() });
    }
    if !tensor.dtype().is::<T>() {
        let (found, wanted) = (type_name(tensor.dtype()), <T as Element>::DTYPE);
        return refuse(format!("holds {found}, where {wanted} was asked for"));
    }
    if !tensor.is_compact().unwrap_or(false) {
        let (shape, strides) = (tensor.shape(), tensor.strides().unwrap_or_default());
        return refuse(format!(
            "has the strides {strides:?} for the shape {shape:?}, so it is not row-major with no gaps: make it contiguous"
        ));
    }
    let (data, offset) = (tensor.data_ptr().expose_provenance() as u64, tensor.byte_offset());
    match data.checked_add(offset) {
        _ if tensor.num_elements() == 0 => Ok(0),
        Some(start) if data != 0 && start.is_multiple_of(size_of::<T>() as u64) => Ok(start),
        _ => refuse(format!(
            "starts at {data:#x} + {offset}, where no {} can be",
            <T as Element>::DTYPE
        )),
    }
}

fn type_name(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let item = match code {
        DLDataTypeCode::INT => format!("i{bits}"),
        DLDataTypeCode::UINT => format!("u{bits}"),
        DLDataTypeCode::FLOAT => format!("f{bits}"),
        DLDataTypeCode::BFLOAT => format!("bf{bits}"),
        DLDataTypeCode::COMPLEX => format!("complex{bits}"),
        DLDataTypeCode::BOOL => "bool".to_owned(),
        DLDataTypeCode(other) => format!("DLPack's type {other} of {bits} bits"),
    };
    if lanes == 1 { item } else { format!("vectors of {lanes} {item}") }
}
