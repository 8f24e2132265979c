//! Random draws from rows of weights.

use warpfold_device::Compiled;
use warpfold_device::internal::order::SampleRows;

use super::order::{blocks, threads};
use super::outputs::expect_to_hold;
use crate::error::expect_len;
use crate::launch::{Check, Grid};
use crate::stream::null;
use crate::{
    DeviceTopK, Error, FaultKind, FloatElement, Index, Operand, Result, Segments, Slice, SliceMut,
    Stream, TopK,
};

static NO_LOGITS: Check = Check::new(
    FaultKind::OutOfRange,
    "logits",
    "row {position} of logits has a NaN or plus infinity, or only minus infinities",
);
static NO_PROBABILITIES: Check = Check::new(
    FaultKind::OutOfRange,
    "probabilities",
    "row {position} of probabilities has one that is negative or not finite, or only zeros",
);

/// How a [`DeviceSample`] draws. The temperature is applied first, then top-k, and then top-p to what
/// that leaves. Of equal items, the earlier count as the greater.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct SampleOptions<'a> {
    seed: Operand<'a, u64>,
    temperature: f64,
    top_k: usize,
    top_p: f64,
}

impl<'a> SampleOptions<'a> {
    /// Draws from whole rows. A draw depends only on its row's items and number, and on `seed`. For
    /// new draws from a graph, give a seed that is on the device.
    pub fn seeded(seed: impl Into<Operand<'a, u64>>) -> Self {
        Self { seed: seed.into(), temperature: 1.0, top_k: usize::MAX, top_p: 1.0 }
    }

    /// Divides the logits, or the logarithms of the probabilities. With 0, the greatest is taken.
    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature, ..self }
    }

    /// Draws among the `k` greatest items, which is at least 1.
    pub fn top_k(self, k: usize) -> Self {
        Self { top_k: k, ..self }
    }

    /// Draws among the fewest greatest items that have the share `p` of the weight, and at least one.
    pub fn top_p(self, p: f64) -> Self {
        Self { top_p: p, ..self }
    }

    fn check(&self) -> Result<()> {
        let Self { temperature, top_k, top_p, .. } = *self;
        if !(temperature >= 0.0 && temperature.is_finite()) {
            Err(Error::invalid(
                "temperature",
                format!("is {temperature}, but must be finite and at least 0"),
            ))
        } else if top_k == 0 {
            Err(Error::invalid("top_k", "is 0, which leaves nothing to draw"))
        } else if !(0.0..=1.0).contains(&top_p) {
            Err(Error::invalid("top_p", format!("is {top_p}, outside 0 to 1")))
        } else {
            Ok(())
        }
    }
}

/// A random index from each row of a matrix, with no sort of the row.
///
/// There are as many rows as `output` has items. A row that gives no weights is a
/// [`Fault`](crate::Fault). A weight below 2^-40 of its row's greatest counts as zero; in rows of more
/// than 2^22 items, that limit rises with their length.
#[derive(Debug)]
pub enum DeviceSample {}

impl DeviceSample {
    /// Draws with the weights `exp(logits)`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let logits = stream.upload(&[0.1_f32, 9.0, 0.2, 7.0, 0.0, f32::NEG_INFINITY])?;
    /// let mut tokens = stream.allocate::<u32>(2)?;
    /// let options = SampleOptions::seeded(7).temperature(0.8).top_k(2).top_p(0.9);
    /// DeviceSample::logits(&stream, &logits, &mut tokens, options)?;
    /// assert_eq!(stream.download(&tokens)?, [1, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn logits<'a, T: FloatElement, I: Index>(
        stream: &Stream,
        logits: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, I>>,
        options: SampleOptions,
    ) -> Result<()> {
        sample(stream, (logits.into(), &NO_LOGITS), output.into(), options)
    }

    /// Draws with the weights `probabilities`, which need not add up to 1. A negative one is a
    /// [`Fault`](crate::Fault), unless a top-k or a temperature of 0 has left it out.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (weights, mut drawn) = (stream.upload(&[0.0, 3.0, 0.0])?, stream.allocate::<u64>(1)?);
    /// DeviceSample::probabilities(&stream, &weights, &mut drawn, SampleOptions::seeded(7))?;
    /// assert_eq!(stream.download(&drawn)?, [1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn probabilities<'a, T: FloatElement, I: Index>(
        stream: &Stream,
        probabilities: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, I>>,
        options: SampleOptions,
    ) -> Result<()> {
        sample(stream, (probabilities.into(), &NO_PROBABILITIES), output.into(), options)
    }
}

fn sample<T: FloatElement, I: Index>(
    stream: &Stream,
    (items, check): (Slice<T>, &'static Check),
    output: SliceMut<I>,
    options: SampleOptions,
) -> Result<()> {
    options.check()?;
    let (name, rows) = (check.argument, output.len());
    let len = items.exact_len(name)?;
    let row_len = len.checked_div(rows).unwrap_or(0);
    expect_len(name, len, "the output's rows", rows * row_len.max(1))?;
    expect_to_hold::<I>("output", row_len.saturating_sub(1))?;
    let k = if options.temperature == 0.0 { 1 } else { options.top_k };
    let mut top = None;
    if k < row_len {
        let (values, indices) =
            top.insert((stream.scratch::<T>(rows * k)?, stream.scratch::<u64>(rows * k)?));
        let first = TopK::largest(k).of_each(Segments::fixed(row_len));
        DeviceTopK::keys_and_indices(stream, items, values, indices, first)?;
    }
    let row_len = row_len.min(k) as u64;
    // SAFETY: the kernel reads within each row, and writes an item for each.
    unsafe {
        stream.enqueue(|call| {
            let rows = call.length(&[("output", output.extent())])?;
            let (mut items, mut labels) = (call.read(name, items)?, null());
            if let Some((values, indices)) = &top {
                (items, labels) = (call.read("scratch", values)?, call.read("scratch", indices)?);
            }
            let kernel = SampleRows::<T::Item> {
                items: items.cast(),
                rows,
                row_len,
                are_logits: std::ptr::eq(check, &NO_LOGITS),
                sharpness: 1.0 / options.temperature,
                top_p: options.top_p,
                unit: (1_u64 << (62 - row_len.next_power_of_two().ilog2()).min(40)) as f32,
                seed: call.operand("seed", Some(options.seed))?,
                labels,
                output: I::indices(call.write("output", output)?),
                no_weights: call.faults(check),
            };
            let wanted = (row_len / 8).clamp(1, 512).max(row_len / 64).min(1024);
            let threads = threads(call, wanted.next_multiple_of(32) as u32)?;
            let grid = Grid::new(blocks(call, rows.capacity(), true), threads);
            call.launch_entry(<T::Kernels as Compiled<SampleRows<T::Item>>>::entry(), &kernel, grid)
        })
    }
}
