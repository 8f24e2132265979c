//! The places of non-zeros.

use candle_core::{DType, Layout, Result, Tensor};
use warpfold::{CountNonZero, DeviceReduce, DeviceSelect, Slice};

use crate::dispatch::{self, Gpu, Item, Job};

/// The coordinates of the items that are not zero, NaN among them, in row-major order: an `i64`
/// tensor with a row for each and a column for each dimension, as PyTorch's `nonzero` gives.
///
/// It waits once, for their number.
pub fn nonzero(tensor: &Tensor) -> Result<Tensor> {
    let (flat, device) = (FlatIndices.on_tensor(tensor)?, tensor.device());
    match (flat.dim(0)?, tensor.rank()) {
        shape @ ((0, _) | (_, 0)) => Tensor::zeros(shape, DType::I64, device),
        (_, 1) => Ok(flat),
        _ => {
            let row = |values: &[usize]| {
                Tensor::from_iter(values.iter().map(|&value| value as i64), device)
            };
            let (strides, dims) =
                (row(Layout::contiguous(tensor.shape()).stride())?, row(tensor.dims())?);
            let steps = flat.broadcast_div(&strides)?;
            &steps - steps.broadcast_div(&dims)?.broadcast_mul(&dims)?
        }
    }
}

/// Gives one column, of indices among all the items.
struct FlatIndices;

impl Job for FlatIndices {
    const NAME: &'static str = "nonzero";
    type Output = Tensor;

    fn run<T: Item>(&self, gpu: &Gpu, input: Slice<T>, _: &[usize]) -> dispatch::Result<Tensor> {
        let stream = &gpu.stream;
        let count = DeviceReduce::reduce(stream, input, CountNonZero)? as usize;
        let mut indices = gpu.output::<i64>(count)?;
        DeviceSelect::nonzero_indices(stream, input, &mut indices, &mut stream.scratch_scalar()?)?;
        Ok(gpu.tensor(indices, (count, 1)))
    }
}
