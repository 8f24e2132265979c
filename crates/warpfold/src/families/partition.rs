//! Splitting items in two, in order.

use bytemuck::Pod;
use warpfold_device::Compiled;
use warpfold_device::algorithms::SelectOf;

use super::compaction::{Outputs, by_flags, by_predicate};
use crate::{Element, Predicate, Result, Slice, SliceMut, Stream};

/// Stable partition: a [selection](crate::DeviceSelect) into `output` that also writes the other
/// items, in order, to `rejected`. `count` is the number selected.
#[derive(Debug)]
pub enum DevicePartition {}

impl DevicePartition {
    /// Selects the items whose flag is not zero.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, flags) = (stream.upload(&[1, 2, 3])?, stream.upload(&[1, 0, 1])?);
    /// let (mut output, mut rejected, mut count) = (stream.allocate(2)?, stream.allocate(1)?, stream.scalar(0)?);
    /// DevicePartition::flagged(&stream, &input, &flags, &mut output, &mut rejected, &mut count)?;
    /// assert_eq!((stream.download(&output)?, stream.download(&rejected)?), (vec![1, 3], vec![2]));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn flagged<'a, T: Element>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        flags: impl Into<Slice<'a, u8>>,
        output: impl Into<SliceMut<'a, T>>,
        rejected: impl Into<SliceMut<'a, T>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let outputs = Outputs::partition(output.into(), rejected.into(), count.into());
        by_flags::<T, T::Bits>(stream, T::Table::default(), input.into(), flags.into(), outputs)
    }

    /// Selects the items that pass `predicate`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let input = stream.upload(&[5, 1, 7, 2])?;
    /// let (mut low, mut high, mut count) = (stream.allocate(4)?, stream.allocate(4)?, stream.scalar(0)?);
    /// DevicePartition::filter(&stream, &input, Comparison::Less(3), &mut low, &mut high, &mut count)?;
    /// assert_eq!((stream.download(low.prefix(&count))?, stream.download(high.slice(..2)?)?), (vec![1, 2], vec![5, 7]));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn filter<'a, T: Pod, P: Predicate<T, Table: Compiled<SelectOf<P::Function>>>>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        predicate: P,
        output: impl Into<SliceMut<'a, T>>,
        rejected: impl Into<SliceMut<'a, T>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let outputs = Outputs::partition(output.into(), rejected.into(), count.into());
        by_predicate(stream, input.into(), predicate, outputs)
    }
}
