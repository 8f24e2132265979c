//! Sorting each segment, or each line of an axis.

use bytemuck::Pod;

use super::Groups;
use super::arrays::Arrays;
use super::job::{Job, Shape};
use super::sorting::Order;
use crate::{Element, Index, Result, Slice, SliceMut, SortOptions, Stream};

/// Stable sorts of each of some [`Groups`], in the order of [`DeviceRadixSort`](crate::DeviceRadixSort).
/// Their lengths need no hint.
///
/// Indices count from the group's start. An item in no segment is copied to its place, with the index 0.
#[derive(Debug)]
pub enum DeviceSegmentedSort {}

impl DeviceSegmentedSort {
    /// Sorts `keys` into `keys_out`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, offsets) = (stream.upload(&[9, 8, 3, 1, 2, 7, 5, 0])?, stream.upload(&[2, 5, 7])?);
    /// let (segments, mut sorted) = (Segments::offsets(&offsets), stream.allocate(8)?);
    /// DeviceSegmentedSort::keys(&stream, &keys, segments, &mut sorted, SortOptions::ascending())?;
    /// assert_eq!(stream.download(&sorted)?, [9, 8, 1, 2, 3, 5, 7, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn keys<'a, K: Element>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        groups: impl Into<Groups<'a>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        options: SortOptions,
    ) -> Result<()> {
        sort(stream, keys.into(), groups.into(), Arrays::keys(keys_out.into()), &options)
    }

    /// Sorts `keys` into `keys_out`, and moves `values` with them into `values_out`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, values) = (stream.upload(&[2, 1, 5, 5])?, stream.upload(b"abcd")?);
    /// let (mut sorted, mut moved) = (stream.allocate(4)?, stream.allocate(4)?);
    /// let (rows, options) = (Segments::fixed(2), SortOptions::ascending());
    /// DeviceSegmentedSort::pairs(&stream, &keys, &values, rows, &mut sorted, &mut moved, options)?;
    /// assert_eq!(stream.download(&moved)?, b"bacd");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn pairs<'a, K: Element, V: Pod>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        groups: impl Into<Groups<'a>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        values_out: impl Into<SliceMut<'a, V>>,
        options: SortOptions,
    ) -> Result<()> {
        let arrays = Arrays::pairs(keys_out.into(), (values.into(), values_out.into()));
        sort(stream, keys.into(), groups.into(), arrays, &options)
    }

    /// Writes the indices that put each group in order.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (matrix, mut indices) = (stream.upload(&[1, 9, 5, 3])?, stream.allocate::<u32>(4)?);
    /// let columns = ArrayAxis::new(&[2, 2], 0)?;
    /// DeviceSegmentedSort::indices(&stream, &matrix, columns, &mut indices, SortOptions::descending())?;
    /// assert_eq!(stream.download(&indices)?, [1, 0, 0, 1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn indices<'a, K: Element, I: Index>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        groups: impl Into<Groups<'a>>,
        indices: impl Into<SliceMut<'a, I>>,
        options: SortOptions,
    ) -> Result<()> {
        sort(stream, keys.into(), groups.into(), Arrays::indices(None, indices.into()), &options)
    }

    /// Sorts `keys` into `keys_out`, and writes the index that each came from.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, rows) = (stream.upload(&[0.5, -1.0, 3.0, 4.0])?, Segments::fixed(2));
    /// let (mut sorted, mut indices) = (stream.allocate(4)?, stream.allocate::<i64>(4)?);
    /// let options = SortOptions::ascending();
    /// DeviceSegmentedSort::keys_and_indices(&stream, &keys, rows, &mut sorted, &mut indices, options)?;
    /// assert_eq!(stream.download(&indices)?, [1, 0, 0, 1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn keys_and_indices<'a, K: Element, I: Index>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        groups: impl Into<Groups<'a>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        indices: impl Into<SliceMut<'a, I>>,
        options: SortOptions,
    ) -> Result<()> {
        let arrays = Arrays::indices(Some(keys_out.into()), indices.into());
        sort(stream, keys.into(), groups.into(), arrays, &options)
    }
}

fn sort<'a, K: Element, V: Pod, I: Index>(
    stream: &Stream,
    keys: Slice<'a, K>,
    groups: Groups,
    arrays: Arrays<'a, K, V, I>,
    options: &SortOptions,
) -> Result<()> {
    let bits = Some(options.bits_of(8 * size_of::<K>() as u32)?);
    let order = Order { bits, is_descending: options.descending, wanted: u64::MAX };
    // SAFETY: every array has the keys' length, and the kernels write each piece of checked segments once.
    unsafe {
        stream.enqueue(|call| {
            let others = arrays.inputs().into_iter().chain(arrays.outputs());
            let job = Job::new(call, ("keys", keys), others, groups)?;
            job.sort(&order, arrays.resolve(&job, Shape::Same)?)?;
            job.finish()
        })
    }
}
