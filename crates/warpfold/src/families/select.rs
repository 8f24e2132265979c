//! Keeping some items, in order.

use bytemuck::Pod;
use warpfold_device::algorithms::{Compacted, Select, SelectFlaggedOf, SelectOf};
use warpfold_device::grid::{Length, Offset};
use warpfold_device::internal::Unique;
use warpfold_device::sources::{Counting, Load, Map, Store, Zip};
use warpfold_device::{Compiled, Sink, Source};

use super::compaction::{Outputs, TOO_MANY_SELECTED, by_flags, by_predicate, launch};
use super::keys::heads;
use super::outputs::expect_to_hold;
use crate::launch::Call;
use crate::{Comparison, Element, Index, Predicate, Result, Slice, SliceMut, Stream};

/// Stable selection. Each call writes how many items it kept to `count`, on the device.
///
/// An output may have any length. If it is too short, it is filled, `count` is its length, and the
/// stream reports a [`Fault`](crate::Fault) with the number that were selected.
#[derive(Debug)]
pub enum DeviceSelect {}

impl DeviceSelect {
    /// Keeps the items whose flag is not zero.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, flags) = (stream.upload(&[1.0, 2.0, 3.0])?, stream.upload(&[1, 0, 1])?);
    /// let (mut output, mut count) = (stream.allocate(3)?, stream.scalar(0)?);
    /// DeviceSelect::flagged(&stream, &input, &flags, &mut output, &mut count)?;
    /// assert_eq!(stream.download(output.prefix(&count))?, [1.0, 3.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn flagged<'a, T: Element>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        flags: impl Into<Slice<'a, u8>>,
        output: impl Into<SliceMut<'a, T>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let outputs = Outputs::selection(output.into(), count.into());
        by_flags::<T, T::Bits>(stream, T::Table::default(), input.into(), flags.into(), outputs)
    }

    /// [`flagged`](Self::flagged) for items of your own, whose `SelectFlaggedOf<T>` is in `table`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_kernels::Primitives as Kernels;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, flags) = (stream.upload(&[7_u32, 8, 9])?, stream.upload(&[0, 1, 1])?);
    /// let (mut output, mut count) = (stream.allocate(3)?, stream.scalar(0)?);
    /// DeviceSelect::flagged_with(&stream, Kernels, &input, &flags, &mut output, &mut count)?;
    /// assert_eq!(stream.download(output.prefix(&count))?, [8, 9]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn flagged_with<'a, T: Pod>(
        stream: &Stream,
        table: impl Compiled<SelectFlaggedOf<T>> + Copy,
        input: impl Into<Slice<'a, T>>,
        flags: impl Into<Slice<'a, u8>>,
        output: impl Into<SliceMut<'a, T>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let outputs = Outputs::selection(output.into(), count.into());
        by_flags::<T, T>(stream, table, input.into(), flags.into(), outputs)
    }

    /// Keeps the items that pass `predicate`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let input = stream.upload(&[3, -1, 4])?;
    /// let (mut output, mut count) = (stream.allocate(3)?, stream.scalar(0)?);
    /// DeviceSelect::filter(&stream, &input, Comparison::Greater(0), &mut output, &mut count)?;
    /// assert_eq!(stream.download(output.prefix(&count))?, [3, 4]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn filter<'a, T: Pod, P: Predicate<T, Table: Compiled<SelectOf<P::Function>>>>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        predicate: P,
        output: impl Into<SliceMut<'a, T>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let outputs = Outputs::selection(output.into(), count.into());
        by_predicate(stream, input.into(), predicate, outputs)
    }

    /// Keeps the first item of each run of `==` items. Every NaN is kept.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let input = stream.upload(&[1, 1, 2, 1])?;
    /// let (mut output, mut count) = (stream.allocate(4)?, stream.scalar(0)?);
    /// DeviceSelect::unique(&stream, &input, &mut output, &mut count)?;
    /// assert_eq!(stream.download(output.prefix(&count))?, [1, 2, 1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn unique<'a, T: Element>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, T>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let (input, outputs) = (input.into(), Outputs::selection(output.into(), count.into()));
        // SAFETY: the kernel reads `length` items.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("input", input.extent())])?;
                let source = Unique::<T::Bits>::new(heads(call, "input", input)?);
                outputs
                    .launch(call, T::Table::default(), length, source, |array| Store(array.cast()))
            })
        }
    }

    /// Writes the indices of the items that are `!= 0`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let input = stream.upload(&[0.0, f32::NAN, -0.0, 2.0])?;
    /// let (mut indices, mut count) = (stream.allocate::<u64>(4)?, stream.scalar(0)?);
    /// DeviceSelect::nonzero_indices(&stream, &input, &mut indices, &mut count)?;
    /// assert_eq!(stream.download(indices.prefix(&count))?, [1, 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn nonzero_indices<'a, T: Element, I: Index>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, I>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let (input, outputs) = (input.into(), Outputs::selection(output.into(), count.into()));
        expect_to_hold::<I>("output", input.len().saturating_sub(1))?;
        // SAFETY: the kernel reads `length` items.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("input", input.extent())])?;
                let flags = Map(
                    Load(call.read("input", input)?.cast()),
                    Comparison::NotEqual(T::zeroed()).function(),
                );
                outputs.launch(call, T::Table::default(), length, Zip(flags, Counting), I::indices)
            })
        }
    }

    /// Of `length` pairs of a flag and an item from any source, writes the flagged items to any sink
    /// that has room for `capacity`, within a call of your own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_kernels::Primitives as Kernels;
    /// # use warpfold_device::sources::{Flagged, Load, Map, Store};
    /// # let stream = Device::emulator()?.stream()?;
    /// # let is_positive = Comparison::Greater(0.0_f32).function();
    /// let input = stream.upload(&[3.0_f32, -1.0, 4.0])?;
    /// let (mut output, mut count) = (stream.allocate::<f32>(2)?, stream.scalar(0)?);
    /// // SAFETY: the source has `length` items, and the sink has room for 2.
    /// unsafe {
    ///     stream.enqueue(|call| {
    ///         let length = call.length(&[("input", input.as_slice().extent())])?;
    ///         let source = Map(Load(call.read("input", &input)?), Flagged(is_positive));
    ///         let sink = Store(call.write("output", &mut output)?);
    ///         DeviceSelect::enqueue::<_, _, u64>(call, Kernels, length, (source, sink), 2, &mut count)
    ///     })
    /// }?;
    /// assert_eq!(stream.download(&output)?, [3.0, 4.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn enqueue<'a, S: Source<Item = (bool, D::Item)>, D: Sink, O: Offset>(
        call: &Call,
        table: impl Compiled<Select<S, D, O>> + Copy,
        length: Length,
        (source, sink): (S, D),
        capacity: u64,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let (count, too_short) =
            (call.write_one("count", Some(count.into()))?, call.faults(&TOO_MANY_SELECTED));
        launch(call, table, length, source, Compacted { sink, capacity, count, too_short }, None)
    }
}
