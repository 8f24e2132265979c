//! Histograms.

use std::ops::RangeInclusive;

use candle_core::{Result, Tensor};
use warpfold::{Bins, DeviceHistogram, Slice, SliceMut};

use crate::dispatch::{self, Gpu, Item, Job};

/// How many of the tensor's items fall into each of `bins` even bins over `range`, as `i64`. The bins
/// are those of `numpy.histogram`.
pub fn histogram(tensor: &Tensor, bins: usize, range: RangeInclusive<f64>) -> Result<Tensor> {
    Histogram { bins, range }.on_tensor(tensor)
}

struct Histogram {
    bins: usize,
    range: RangeInclusive<f64>,
}

impl Job for Histogram {
    const NAME: &'static str = "histogram";
    type Output = Tensor;

    fn run<T: Item>(&self, gpu: &Gpu, input: Slice<T>, _: &[usize]) -> dispatch::Result<Tensor> {
        let mut counts = gpu.output::<i64>(self.bins)?;
        let (bins, output) = (Bins::even(self.range.clone()), SliceMut::from(&mut counts).cast());
        DeviceHistogram::count(&gpu.stream, input, bins, output)?;
        Ok(gpu.tensor(counts, self.bins))
    }
}
