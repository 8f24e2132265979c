//! The softmax of each line.

use warpfold_device::Compiled;
use warpfold_device::internal::order::SampleRows;
use warpfold_device::internal::{Softmax, SoftmaxKind, SoftmaxPass};
use warpfold_device::math::Float;
use warpfold_device::number::{Bf16, F16, Number};
use warpfold_kernels::Primitives;

use super::ArrayAxis;
use super::launch::Boxes;
use crate::families::scan::Arrays;
use crate::families::tunings;
use crate::stream::null;
use crate::{Element, Result, Slice, SliceMut, Stream, bf16, f16};

/// A shipped float: [`f16`](struct@f16), [`bf16`], `f32` or `f64`. This trait is sealed.
pub trait FloatElement: Element + Exponentiated {}

/// The kernels of a float. Public in name only.
pub trait Exponentiated {
    type Item: Number<Wide: Float>;
    type Kernels: Compiled<Softmax<Self::Item>> + Compiled<SampleRows<Self::Item>>;
}

macro_rules! floats {
    ($($type:ty: $item:ty),*) => {$(
        impl FloatElement for $type {}

        impl Exponentiated for $type {
            type Item = $item;
            type Kernels = Primitives;
        }
    )*};
}

floats!(f16: F16, bf16: Bf16, f32: f32, f64: f64);

/// The exponentials of each line of an [`ArrayAxis`], scaled so that they add up to 1.
///
/// The greatest item is subtracted first, so nothing overflows. The 16-bit floats are computed in
/// `f32`, and rounded once. An item of minus infinity has a weight of 0. A line that has a NaN, plus
/// infinity, or only minus infinities is all NaN, as in PyTorch.
#[derive(Debug)]
pub enum DeviceSoftmax {}

impl DeviceSoftmax {
    /// `output = exp(input) / sum(exp(input))`, the sum being that of each line.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let logits = stream.upload(&[1000.0, 1000.0, 3.0, f32::NEG_INFINITY])?;
    /// let mut weights = stream.allocate(4)?;
    /// DeviceSoftmax::softmax(&stream, &logits, ArrayAxis::new(&[2, 2], 1)?, &mut weights)?;
    /// assert_eq!(stream.download(&weights)?, [0.5, 0.5, 1.0, 0.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn softmax<'a, T: FloatElement>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        axis: ArrayAxis,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        run(
            stream,
            Arrays { input: Some(input.into()), output: output.into() },
            axis,
            SoftmaxKind::Plain,
        )
    }

    /// As [`softmax`](Self::softmax), overwriting the input.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut items = stream.filled(4, bf16::ONE)?;
    /// DeviceSoftmax::softmax_in_place(&stream, &mut items, ArrayAxis::new(&[4], 0)?)?;
    /// assert_eq!(stream.download(&items)?, [bf16::from_f32(0.25); 4]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn softmax_in_place<'a, T: FloatElement>(
        stream: &Stream,
        items: impl Into<SliceMut<'a, T>>,
        axis: ArrayAxis,
    ) -> Result<()> {
        run(stream, Arrays { input: None, output: items.into() }, axis, SoftmaxKind::Plain)
    }

    /// The logarithm of [`softmax`](Self::softmax), which is finite even where that underflows.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (logits, mut logs) = (stream.upload(&[0.0_f32, 500.0])?, stream.allocate(2)?);
    /// DeviceSoftmax::log_softmax(&stream, &logits, ArrayAxis::new(&[2], 0)?, &mut logs)?;
    /// assert_eq!(stream.download(&logs)?, [-500.0, 0.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn log_softmax<'a, T: FloatElement>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        axis: ArrayAxis,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        run(
            stream,
            Arrays { input: Some(input.into()), output: output.into() },
            axis,
            SoftmaxKind::Log,
        )
    }

    /// As [`log_softmax`](Self::log_softmax), overwriting the input.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut items = stream.upload(&[7.0, 7.0])?;
    /// DeviceSoftmax::log_softmax_in_place(&stream, &mut items, ArrayAxis::new(&[2], 0)?)?;
    /// assert_eq!(stream.download(&items)?, [-std::f64::consts::LN_2; 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn log_softmax_in_place<'a, T: FloatElement>(
        stream: &Stream,
        items: impl Into<SliceMut<'a, T>>,
        axis: ArrayAxis,
    ) -> Result<()> {
        run(stream, Arrays { input: None, output: items.into() }, axis, SoftmaxKind::Log)
    }
}

fn run<T: FloatElement>(
    stream: &Stream,
    arrays: Arrays<T, T>,
    axis: ArrayAxis,
    kind: SoftmaxKind,
) -> Result<()> {
    let lines = arrays.lines(axis)?;
    // SAFETY: the lines lie within both arrays, and a block reads its box before it writes it. The
    // scratch has two wide numbers for each line, and only lines that are cut use it.
    unsafe {
        stream.enqueue(|call| {
            let (_, source, sink) =
                arrays.resolve::<warpfold_device::folds::Sum<T::Item>>(call, None)?;
            if lines.outer * lines.len * lines.inner == 0 {
                return Ok(());
            }
            let kernel = |pass, masses| {
                move |tiles, look_back| Softmax {
                    tiles,
                    look_back,
                    source,
                    sink,
                    masses,
                    kind,
                    pass,
                }
            };
            let (whole, entry) = (kernel(SoftmaxPass::Whole, null()), T::Kernels::entry);
            let boxes = Boxes::new(call, lines, (&tunings::SOFTMAX, size_of::<T>()), whole)?;
            if boxes.tiles.trees.leaves == 1 {
                return boxes.launch(call, entry, whole);
            }
            let mut masses = stream.scratch::<[f64; 2]>(axis.lines())?;
            let masses = call.write("scratch", &mut masses)?.cast();
            boxes.launch(call, entry, kernel(SoftmaxPass::Weigh, masses))?;
            boxes.launch(call, entry, kernel(SoftmaxPass::Scale, masses))
        })
    }
}
