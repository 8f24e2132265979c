//! Item-by-item operations.

use std::marker::PhantomData;

use warpfold_device::algorithms::Transform;
use warpfold_device::grid::Length;
use warpfold_device::sources::{Constant, Converted, Counting, Encoding, Map, Progression, Store};
use warpfold_device::{Compiled, Sink, Source};

use crate::element::computed;
use crate::launch::{Call, Grid};
use crate::{DType, Element, Result, Slice, SliceMut, Stream};

const THREADS: u32 = 256;
/// Blocks take four items a thread at a time, and loop if there are more than this many blocks' worth.
const MAX_BLOCKS: u64 = 1 << 20;

/// Operations in which each output item depends on the input items at one index.
#[derive(Debug)]
pub enum DeviceTransform {}

impl DeviceTransform {
    /// Sets every item of `output` to `value`.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceTransform};
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut items = stream.zeroed::<i32>(4)?;
    /// DeviceTransform::fill(&stream, items.slice_mut(1..3)?, 7)?;
    /// assert_eq!(stream.download(&items)?, [0, 7, 7, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn fill<'a, T: Element>(
        stream: &Stream,
        output: impl Into<SliceMut<'a, T>>,
        value: T,
    ) -> Result<()> {
        let (output, bytes) = (output.into(), bytemuck::bytes_of(&value));
        if output.extent().count.is_none() && bytes.iter().all(|&byte| byte == bytes[0]) {
            return stream.fill_bytes(output, bytes[0]);
        }
        // SAFETY: the kernel writes each item of `output` once.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("output", output.extent())])?;
                let sink = Store(call.write("output", output)?.cast::<T::Bits>());
                let source = Constant(bytemuck::cast(value));
                Self::enqueue(call, T::Table::default(), length, source, sink)
            })
        }
    }

    /// Sets item `i` of `output` to `start + i * step`. Integers wrap.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceTransform};
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut items = stream.allocate::<i32>(3)?;
    /// DeviceTransform::sequence(&stream, &mut items, 10, -4)?;
    /// assert_eq!(stream.download(&items)?, [10, 6, 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn sequence<'a, T: Element>(
        stream: &Stream,
        output: impl Into<SliceMut<'a, T>>,
        start: T,
        step: T,
    ) -> Result<()> {
        let (output, source) = (
            output.into(),
            Map(Counting, Progression { start: computed(start), step: computed(step) }),
        );
        // SAFETY: the kernel writes each item of `output` once.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("output", output.extent())])?;
                let sink = Store(call.write("output", output)?.cast());
                Self::enqueue(call, T::Table::default(), length, source, sink)
            })
        }
    }

    /// Converts each item as `as` does: integers wrap, and floats round, or saturate to integers.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceTransform};
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, mut output) = (stream.upload(&[-1.5, 2.9, 1e9])?, stream.allocate::<u8>(3)?);
    /// DeviceTransform::convert(&stream, &input, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [0, 2, 255]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn convert<'a, I: Element, O: Element>(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, O>>,
    ) -> Result<()> {
        let (input, output) = (input.into(), output.into());
        let encoding = match I::DTYPE {
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => Encoding::Unsigned,
            DType::I8 | DType::I16 | DType::I32 | DType::I64 => Encoding::Signed,
            DType::F16 | DType::F32 | DType::F64 => Encoding::Float,
            DType::Bf16 => Encoding::BrainFloat,
        };
        // SAFETY: the kernel reads and writes each of `length` items once.
        unsafe {
            stream.enqueue(|call| {
                let length =
                    call.length(&[("input", input.extent()), ("output", output.extent())])?;
                let (array, width) = (call.read("input", input)?.cast(), size_of::<I>() as u32);
                let source = Converted::<O::Native> { array, width, encoding, output: PhantomData };
                let sink = Store(call.write("output", output)?.cast());
                Self::enqueue(call, O::Table::default(), length, source, sink)
            })
        }
    }

    /// Writes `length` items of any source to any sink, within a call of your own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_kernels::Primitives as Kernels;
    /// # use warpfold_device::{grid::Length, sources::{Constant, Store}};
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut output = stream.allocate::<u32>(3)?;
    /// // SAFETY: the sink has room for 3 items.
    /// unsafe {
    ///     stream.enqueue(|call| {
    ///         let sink = Store(call.write("output", &mut output)?);
    ///         DeviceTransform::enqueue(call, Kernels, Length::exact(3), Constant(7_u32), sink)
    ///     })
    /// }?;
    /// assert_eq!(stream.download(&output)?, [7, 7, 7]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn enqueue<S: Source, D: Sink<Item = S::Item>>(
        call: &Call,
        table: impl Compiled<Transform<S, D>>,
        length: Length,
        source: S,
        sink: D,
    ) -> Result<()> {
        let blocks = length.capacity().div_ceil(u64::from(4 * THREADS)).clamp(1, MAX_BLOCKS) as u32;
        call.launch(table, &Transform { length, source, sink }, Grid::new(blocks, THREADS))
    }
}
