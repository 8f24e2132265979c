//! The first keys of a sort, and the keys of given ranks, without the sort.

use bytemuck::Pod;
use warpfold_device::internal::order::WantedRanks;

use super::arrays::Arrays;
use super::job::{Job, Shape};
use super::{Groups, TopK};
use crate::{Element, Error, Index, Result, Slice, SliceMut, Stream};

/// The first `k` items of a stable sort of each of some [`Groups`], in that order. So of equal keys the
/// earliest are taken, and floats order as in [`DeviceRadixSort`](crate::DeviceRadixSort).
///
/// An output has `k` places for each group: along an axis, it has the input's shape with `k` for that
/// axis. A group with fewer keys leaves its later places as they were. Indices count from the group's start.
#[derive(Debug)]
pub enum DeviceTopK {}

impl DeviceTopK {
    /// Writes the keys.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, mut best) = (stream.upload(&[4, 9, 1, 7])?, stream.allocate(2)?);
    /// DeviceTopK::keys(&stream, &keys, &mut best, TopK::largest(2))?;
    /// assert_eq!(stream.download(&best)?, [9, 7]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn keys<'a, K: Element>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        top: TopK,
    ) -> Result<()> {
        first(stream, keys.into(), Arrays::keys(keys_out.into()), top)
    }

    /// Writes the keys, and the value that goes with each.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (distances, labels) = (stream.upload(&[0.7, 0.2, 0.9, 0.2])?, stream.upload(b"abcd")?);
    /// let (mut nearest, mut theirs) = (stream.allocate(3)?, stream.allocate(3)?);
    /// DeviceTopK::pairs(&stream, &distances, &labels, &mut nearest, &mut theirs, TopK::smallest(3))?;
    /// assert_eq!(stream.download(&theirs)?, b"bda");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn pairs<'a, K: Element, V: Pod>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        values_out: impl Into<SliceMut<'a, V>>,
        top: TopK,
    ) -> Result<()> {
        let arrays = Arrays::pairs(keys_out.into(), (values.into(), values_out.into()));
        first(stream, keys.into(), arrays, top)
    }

    /// Writes the keys' indices.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (scores, mut chosen) = (stream.upload(&[1, 5, 3, 8, 8, 2])?, stream.allocate::<u32>(4)?);
    /// DeviceTopK::indices(&stream, &scores, &mut chosen, TopK::largest(2).of_each(Segments::fixed(3)))?;
    /// assert_eq!(stream.download(&chosen)?, [1, 2, 0, 1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn indices<'a, K: Element, I: Index>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        indices: impl Into<SliceMut<'a, I>>,
        top: TopK,
    ) -> Result<()> {
        first(stream, keys.into(), Arrays::indices(None, indices.into()), top)
    }

    /// Writes the keys and their indices.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (matrix, columns) = (stream.upload(&[1, 60, 3, 40, 5, 20])?, ArrayAxis::new(&[3, 2], 0)?);
    /// let (mut best, mut rows) = (stream.allocate(4)?, stream.allocate::<u64>(4)?);
    /// DeviceTopK::keys_and_indices(&stream, &matrix, &mut best, &mut rows, TopK::largest(2).of_each(columns))?;
    /// assert_eq!((stream.download(&best)?, stream.download(&rows)?), (vec![5, 60, 3, 40], vec![2, 0, 1, 1]));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn keys_and_indices<'a, K: Element, I: Index>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        indices: impl Into<SliceMut<'a, I>>,
        top: TopK,
    ) -> Result<()> {
        first(stream, keys.into(), Arrays::indices(Some(keys_out.into()), indices.into()), top)
    }

    /// Writes the `k`-th key of each group, counting from 1. A zero is written as positive, and a NaN
    /// without its payload. A group that has no such key is a [`Fault`](crate::Fault).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, mut third) = (stream.upload(&[4, 9, 1, 7])?, stream.scalar(0)?);
    /// DeviceTopK::kth(&stream, &keys, &mut third, TopK::smallest(3))?;
    /// assert_eq!(stream.get(&third)?, 7);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn kth<'a, K: Element>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        output: impl Into<SliceMut<'a, K>>,
        top: TopK,
    ) -> Result<()> {
        let (keys, output) = (keys.into(), output.into());
        // SAFETY: the kernels read within checked segments, and write an item for each.
        unsafe {
            stream.enqueue(|call| {
                let job = Job::new(call, ("keys", keys), None, top.groups)?;
                let output = job.output("output", output, Shape::EachGroup(1))?.cast();
                job.select(&[WantedRanks { output, ..job.kth(top.k(call)?) }], top.is_descending)?;
                job.finish()
            })
        }
    }

    /// Writes the median of each group: its [quantile](Self::quantiles) at one half.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, mut median) = (stream.upload(&[4, 9, 1, 7])?, stream.scalar(0.0)?);
    /// DeviceTopK::median(&stream, &keys, Groups::WHOLE, &mut median)?;
    /// assert_eq!(stream.get(&median)?, 5.5);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn median<'a, K: Element>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        groups: impl Into<Groups<'a>>,
        output: impl Into<SliceMut<'a, f64>>,
    ) -> Result<()> {
        Self::quantiles(stream, keys, groups, &[0.5], output)
    }

    /// Writes for each group its quantile at each of `fractions`, which lie in 0 to 1.
    ///
    /// As in NumPy, they are interpolated linearly, and are NaN for a group that is empty or has a NaN.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, mut output) = (stream.upload(&[30, 10, 20, 0, 8, 4])?, stream.allocate(4)?);
    /// DeviceTopK::quantiles(&stream, &keys, Segments::fixed(3), &[0.25, 1.0], &mut output)?;
    /// assert_eq!(stream.download(&output)?, [15.0, 30.0, 2.0, 8.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn quantiles<'a, K: Element>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        groups: impl Into<Groups<'a>>,
        fractions: &[f64],
        output: impl Into<SliceMut<'a, f64>>,
    ) -> Result<()> {
        if let Some(nth) = fractions.iter().position(|it| !(0.0..=1.0).contains(it)) {
            let reason = format!("[{nth}] is {}, outside 0 to 1", fractions[nth]);
            return Err(Error::invalid("fractions", reason));
        }
        let (keys, groups, output) = (keys.into(), groups.into(), output.into());
        // SAFETY: the kernels read within checked segments, and write each fraction's item for each.
        unsafe {
            stream.enqueue(|call| {
                let job = Job::new(call, ("keys", keys), None, groups)?;
                let output =
                    job.output("output", output, Shape::EachGroup(fractions.len() as u64))?;
                job.select(&job.quantiles(fractions, output), false)?;
                job.finish()
            })
        }
    }
}

fn first<'a, K: Element, V: Pod, I: Index>(
    stream: &Stream,
    keys: Slice<'a, K>,
    arrays: Arrays<'a, K, V, I>,
    top: TopK,
) -> Result<()> {
    // SAFETY: the kernels read within checked segments, and write at most `k` items for each.
    unsafe {
        stream.enqueue(|call| {
            let (job, k) =
                (Job::new(call, ("keys", keys), arrays.inputs(), top.groups)?, top.k(call)?);
            let results = arrays.resolve(&job, Shape::FirstOfEach(k))?;
            job.first(k, top.is_descending, results)?;
            job.finish()
        })
    }
}
