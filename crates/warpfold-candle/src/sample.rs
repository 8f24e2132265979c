//! Random draws from rows of logits.

use candle_core::{D, Error, Result, Tensor};
use warpfold::{DType, DeviceSample, FloatElement, SampleOptions, Slice, bf16, f16};

use crate::dispatch::{self, Gpu, Item, Job};

/// A `u32` index drawn from each row of float `logits`: a tensor without their last dimension.
///
/// It waits, so that a row with a NaN, or with no weight at all, is an error.
pub fn sample(logits: &Tensor, options: SampleOptions) -> Result<Tensor> {
    logits.dim(D::Minus1)?;
    if !logits.dtype().is_float() {
        return Err(Error::UnsupportedDTypeForOp(logits.dtype(), Sample::NAME));
    }
    Sample(options).on_tensor(logits)
}

struct Sample<'a>(SampleOptions<'a>);

impl Sample<'_> {
    fn draw<T: FloatElement>(
        &self,
        gpu: &Gpu,
        logits: Slice<T>,
        dims: &[usize],
    ) -> dispatch::Result<Tensor> {
        let rows = &dims[..dims.len() - 1];
        let mut drawn = gpu.output::<u32>(rows.iter().product())?;
        DeviceSample::logits(&gpu.stream, logits, &mut drawn, self.0)?;
        gpu.stream.synchronize()?;
        Ok(gpu.tensor(drawn, rows))
    }
}

impl Job for Sample<'_> {
    const NAME: &'static str = "sample";
    type Output = Tensor;

    fn run<T: Item>(&self, gpu: &Gpu, input: Slice<T>, dims: &[usize]) -> dispatch::Result<Tensor> {
        match T::DTYPE {
            DType::F16 => self.draw::<f16>(gpu, input.try_cast()?, dims),
            DType::Bf16 => self.draw::<bf16>(gpu, input.try_cast()?, dims),
            DType::F32 => self.draw::<f32>(gpu, input.try_cast()?, dims),
            _ => self.draw::<f64>(gpu, input.try_cast()?, dims),
        }
    }
}
