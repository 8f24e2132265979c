//! Item-by-item operations.

use std::marker::PhantomData;

use warpfold_device::algorithms::Transform;
use warpfold_device::grid::Length;
use warpfold_device::internal::{Converted, Encoding, Packed, Progression};
use warpfold_device::sources::{Constant, Counting, Map, Store};
use warpfold_device::{Compiled, Kernel, Sink, Source};

use crate::element::computed;
use crate::launch::{Call, Grid};
use crate::{Buffer, DType, Element, Result, Slice, SliceMut, Stream};

pub(super) const THREADS: u32 = 256;

/// A grid whose blocks each take `block_items` at a time, and loop if there are too few of them.
pub(super) fn item_grid(length: Length, block_items: u32) -> Grid {
    // A block that finds no items still takes time, so a count on the device gets only enough
    // blocks to fill a card a few times.
    let most = if length.is_exact() { 1 << 20 } else { 1 << 12 };
    Grid::new(length.capacity().div_ceil(block_items.into()).clamp(1, most) as u32, THREADS)
}

/// Launches `transform` in packs. The wider of its arrays has items of `item_bytes`.
pub(super) fn launch_packed<S, T>(
    call: &Call,
    table: impl Compiled<Packed<S, T>>,
    transform: Transform<S, Store<T>>,
    item_bytes: usize,
) -> Result<()>
where
    Packed<S, T>: Kernel,
{
    let thread_items = (Packed::<S, T>::THREAD_BYTES / item_bytes) as u32;
    let grid = item_grid(transform.length, thread_items * THREADS);
    call.launch(table, &Packed(transform), grid)
}

impl Stream {
    /// A buffer of `len` copies of `value`.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// assert_eq!(stream.download(&stream.filled(2, -1_i8)?)?, [-1, -1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn filled<T: Element>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(len)?;
        DeviceTransform::fill(self, &mut buffer, value)?;
        Ok(buffer)
    }
}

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
        if output.extent().counts.is_empty() && bytes.iter().all(|&byte| byte == bytes[0]) {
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
                let item_bytes = size_of::<I>().max(size_of::<O>());
                launch_packed(
                    call,
                    O::Table::default(),
                    Transform { length, source, sink },
                    item_bytes,
                )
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
        // Blocks start no faster than about one a nanosecond, so those of narrow items loop.
        let turns = (4 / size_of::<S::Item>().clamp(1, 4)) as u32;
        let turns = if length.capacity() >> 22 == 0 { 1 } else { turns };
        call.launch(
            table,
            &Transform { length, source, sink },
            item_grid(length, 4 * THREADS * turns),
        )
    }
}
