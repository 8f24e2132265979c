//! Running sums.

use candle_core::shape::Dim;
use candle_core::{CpuStorage, CudaStorage, CustomOp1, Layout, Result, Shape, Tensor};
use warpfold::{ArrayAxis, DeviceScan, ScanOptions, Slice, Sum};

use crate::dispatch::{self, Gpu, Item, Job};

/// The running sums along `dim`, in the tensor's type, as [`Tensor::cumsum`] gives them but in
/// linear time and memory. Integers wrap, and 16-bit floats add up in `f32`. It has a gradient.
pub fn cumsum(tensor: &Tensor, dim: impl Dim) -> Result<Tensor> {
    if tensor.rank() == 0 {
        return Ok(tensor.clone());
    }
    let dim = dim.to_index(tensor.shape(), Cumsum::NAME)?;
    tensor.contiguous()?.apply_op1(Cumsum { dim, is_reversed: false })
}

struct Cumsum {
    dim: usize,
    is_reversed: bool,
}

impl Job for Cumsum {
    const NAME: &'static str = "cumsum";
    type Output = CudaStorage;

    fn run<T: Item>(
        &self,
        gpu: &Gpu,
        input: Slice<T>,
        dims: &[usize],
    ) -> dispatch::Result<CudaStorage> {
        let (mut sums, axis) = (gpu.output::<T>(input.len())?, ArrayAxis::new(dims, self.dim)?);
        let axis = if self.is_reversed { axis.reversed() } else { axis };
        DeviceScan::along(&gpu.stream, input, axis, &mut sums, Sum, ScanOptions::inclusive())?;
        Ok(gpu.storage(sums))
    }
}

impl CustomOp1 for Cumsum {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        Err(Self::not_on_a_gpu())
    }

    fn cuda_fwd(&self, storage: &CudaStorage, layout: &Layout) -> Result<(CudaStorage, Shape)> {
        Ok((self.on_storage(storage, layout)?, layout.shape().clone()))
    }

    /// An item counts in every sum from its own on.
    fn bwd(&self, _: &Tensor, _: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let backwards = Self { is_reversed: !self.is_reversed, ..*self };
        gradient.contiguous()?.apply_op1(backwards).map(Some)
    }
}
