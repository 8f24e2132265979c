//! Sorts of rows, and their first items.

use candle_core::{D, Result, Tensor};
use warpfold::{
    ArrayAxis, DeviceRadixSort, DeviceSegmentedSort, DeviceTopK, Slice, SortOptions, TopK,
};

use crate::dispatch::{self, Gpu, Item, Job};

/// The direction of a [`sort`] or a [`topk`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The least first, and NaNs last.
    Ascending,
    /// NaNs first, and then the greatest.
    Descending,
}

/// The tensor sorted along its last dimension, and each item's `u32` index in its row, as
/// [`Tensor::sort_last_dim`] gives them but for rows of any length. Equal items keep their order.
///
/// A row has at most 2^32 items. The values have a gradient.
pub fn sort(tensor: &Tensor, order: Order) -> Result<(Tensor, Tensor)> {
    tensor.dim(D::Minus1)?;
    with_gradient(tensor, order.on_tensor(tensor)?)
}

/// The first `k` items of each row of [`sort`], or all if it has fewer, without that sort.
pub fn topk(tensor: &Tensor, k: usize, order: Order) -> Result<(Tensor, Tensor)> {
    let k = k.min(tensor.dim(D::Minus1)?);
    with_gradient(tensor, First { k, order }.on_tensor(tensor)?)
}

fn with_gradient(tensor: &Tensor, (values, indices): (Tensor, Tensor)) -> Result<(Tensor, Tensor)> {
    if tensor.track_op() {
        return Ok((tensor.contiguous()?.gather(&indices, D::Minus1)?, indices));
    }
    Ok((values, indices))
}

impl Job for Order {
    const NAME: &'static str = "sort";
    type Output = (Tensor, Tensor);

    fn run<T: Item>(
        &self,
        gpu: &Gpu,
        input: Slice<T>,
        dims: &[usize],
    ) -> dispatch::Result<Self::Output> {
        let (stream, len, rows) = (&gpu.stream, input.len(), ArrayAxis::new(dims, dims.len() - 1)?);
        let (mut values, mut indices) = (gpu.output::<T>(len)?, gpu.output::<u32>(len)?);
        let options = match self {
            Self::Ascending => SortOptions::ascending(),
            Self::Descending => SortOptions::descending(),
        };
        if rows.lines() == 1 {
            DeviceRadixSort::keys_and_indices(stream, input, &mut values, &mut indices, options)?;
        } else {
            DeviceSegmentedSort::keys_and_indices(
                stream,
                input,
                rows,
                &mut values,
                &mut indices,
                options,
            )?;
        }
        Ok((gpu.tensor(values, dims), gpu.tensor(indices, dims)))
    }
}

/// `k` is at most the length of a row.
struct First {
    k: usize,
    order: Order,
}

impl Job for First {
    const NAME: &'static str = "topk";
    type Output = (Tensor, Tensor);

    fn run<T: Item>(
        &self,
        gpu: &Gpu,
        input: Slice<T>,
        dims: &[usize],
    ) -> dispatch::Result<Self::Output> {
        let (k, rows) = (self.k, ArrayAxis::new(dims, dims.len() - 1)?);
        let (len, dims) = (rows.lines() * k, [&dims[..dims.len() - 1], &[k]].concat());
        let (mut values, mut indices) = (gpu.output::<T>(len)?, gpu.output::<u32>(len)?);
        let top = match self.order {
            Order::Ascending => TopK::smallest(k),
            Order::Descending => TopK::largest(k),
        };
        DeviceTopK::keys_and_indices(
            &gpu.stream,
            input,
            &mut values,
            &mut indices,
            top.of_each(rows),
        )?;
        Ok((gpu.tensor(values, &*dims), gpu.tensor(indices, dims)))
    }
}
