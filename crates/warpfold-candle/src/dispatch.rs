//! From a tensor, whose type is known at run time, to a typed slice and a stream; and back.

use candle_core::cuda::cudarc::driver::{CudaSlice, DeviceRepr};
use candle_core::cuda::{CudaDType, CudaStorageSlice};
use candle_core::op::BackpropOp;
use candle_core::{CudaDevice, CudaStorage, Error, Layout, Shape, Storage, Tensor};
use warpfold::{Element, Slice, Stream};

/// The error of either library.
pub enum Failure {
    Candle(Error),
    Warpfold(warpfold::Error),
}

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Candle(error)
    }
}

impl From<warpfold::Error> for Failure {
    fn from(error: warpfold::Error) -> Self {
        Self::Warpfold(error)
    }
}

/// A type that both libraries have.
pub trait Item: Element + CudaDType + DeviceRepr {}

impl<T: Element + CudaDType + DeviceRepr> Item for T {}

/// A candle device, with a wrap of its stream.
pub struct Gpu<'a> {
    device: &'a CudaDevice,
    pub stream: Stream,
}

impl Gpu<'_> {
    /// Candle's own memory, for a result.
    pub fn output<T: Item>(&self, len: usize) -> Result<CudaSlice<T>> {
        // SAFETY: any bits are a valid `T`, and every caller has a call write all the items.
        Ok(unsafe { self.device.alloc(len) }?)
    }

    pub fn storage<T: Item>(&self, items: CudaSlice<T>) -> CudaStorage {
        T::wrap_cuda_slice(items, self.device.clone())
    }

    pub fn tensor<T: Item>(&self, items: CudaSlice<T>, shape: impl Into<Shape>) -> Tensor {
        Tensor::from_storage(Storage::Cuda(self.storage(items)), shape, BackpropOp::none(), false)
    }
}

/// Work on the items of a contiguous tensor.
pub trait Job: Sized {
    const NAME: &'static str;
    type Output;

    fn run<T: Item>(&self, gpu: &Gpu, input: Slice<T>, dims: &[usize]) -> Result<Self::Output>;

    fn on_tensor(&self, tensor: &Tensor) -> candle_core::Result<Self::Output> {
        let tensor = tensor.contiguous()?;
        let (storage, layout) = tensor.storage_and_layout();
        let Storage::Cuda(storage) = &*storage else { return Err(Self::not_on_a_gpu()) };
        self.on_storage(storage, layout)
    }

    fn on_storage(
        &self,
        storage: &CudaStorage,
        layout: &Layout,
    ) -> candle_core::Result<Self::Output> {
        let device = &storage.device;
        let outcome = match &storage.slice {
            CudaStorageSlice::U8(items) => typed(self, device, items, layout),
            CudaStorageSlice::U32(items) => typed(self, device, items, layout),
            CudaStorageSlice::I16(items) => typed(self, device, items, layout),
            CudaStorageSlice::I32(items) => typed(self, device, items, layout),
            CudaStorageSlice::I64(items) => typed(self, device, items, layout),
            CudaStorageSlice::BF16(items) => typed(self, device, items, layout),
            CudaStorageSlice::F16(items) => typed(self, device, items, layout),
            CudaStorageSlice::F32(items) => typed(self, device, items, layout),
            CudaStorageSlice::F64(items) => typed(self, device, items, layout),
            _ => {
                let dtype = candle_core::backend::BackendStorage::dtype(storage);
                return Err(Error::UnsupportedDTypeForOp(dtype, Self::NAME));
            }
        };
        outcome.map_err(|failure| match failure {
            Failure::Candle(error) => error,
            Failure::Warpfold(error) => Error::Cuda(Box::new(error)),
        })
    }

    fn not_on_a_gpu() -> Error {
        Error::msg(format!("warpfold_candle::{} needs a tensor on a CUDA device", Self::NAME))
    }
}

fn typed<J: Job, T: Item>(
    job: &J,
    device: &CudaDevice,
    items: &CudaSlice<T>,
    layout: &Layout,
) -> Result<J::Output> {
    let (start, end) =
        layout.contiguous_offsets().ok_or(Error::RequiresContiguous { op: J::NAME })?;
    let gpu = Gpu { device, stream: Stream::from_cudarc(&device.cuda_stream())? };
    // An empty view may start anywhere.
    let range = if start == end { 0..0 } else { start..end };
    job.run(&gpu, Slice::from(items).slice(range)?, layout.dims())
}
