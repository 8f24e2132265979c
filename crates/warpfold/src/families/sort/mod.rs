//! Sorting by radix.

mod arrays;
mod options;
mod passes;
mod routes;

use arrays::{Array, numbered, sort};
use bytemuck::Pod;
pub use options::SortOptions;

use crate::{Element, Index, Result, Slice, SliceMut, Stream};

/// Stable sorts of integers and floats, at any length.
///
/// Floats order as in NumPy: the two zeros are equal, and so are all NaNs, which are the greatest.
/// Every key keeps its bits. Values are any plain data, of up to 32 bytes a key.
///
/// A sort of more than 8 bits, or in place, takes a copy of its arrays from the stream's scratch.
#[derive(Debug)]
pub enum DeviceRadixSort {}

impl DeviceRadixSort {
    /// Sorts `keys` into `keys_out`.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceRadixSort, SortOptions};
    /// # let stream = Device::emulator()?.stream()?;
    /// let keys = stream.upload(&[2.5_f32, -1.0, 7.0])?;
    /// let mut sorted = stream.allocate(3)?;
    /// DeviceRadixSort::keys(&stream, &keys, &mut sorted, SortOptions::descending())?;
    /// assert_eq!(stream.download(&sorted)?, [7.0, 2.5, -1.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn keys<'a, K: Element>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        options: SortOptions,
    ) -> Result<()> {
        let keys = Array::Copied(KEYS, keys.into(), keys_out.into());
        sort::<K, u8, u8>(stream, keys, None, None, &options)
    }

    /// Sorts `keys` where they are.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceRadixSort, SortOptions};
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut keys = stream.upload(&[0x21_u32, 0x30, 0x11])?;
    /// DeviceRadixSort::keys_in_place(&stream, &mut keys, SortOptions::ascending().bits(0..4))?;
    /// assert_eq!(stream.download(&keys)?, [0x30, 0x21, 0x11]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn keys_in_place<'a, K: Element>(
        stream: &Stream,
        keys: impl Into<SliceMut<'a, K>>,
        options: SortOptions,
    ) -> Result<()> {
        sort::<K, u8, u8>(stream, Array::InPlace("keys", keys.into()), None, None, &options)
    }

    /// Sorts `keys` into `keys_out`, and moves `values` with them into `values_out`.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceRadixSort, SortOptions};
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, values) = (stream.upload(&[3, -1, 3])?, stream.upload(b"abc")?);
    /// let (mut sorted, mut moved) = (stream.allocate(3)?, stream.allocate(3)?);
    /// let options = SortOptions::ascending();
    /// DeviceRadixSort::pairs(&stream, &keys, &values, &mut sorted, &mut moved, options)?;
    /// assert_eq!(stream.download(&moved)?, b"bac");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn pairs<'a, K: Element, V: Pod>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        values_out: impl Into<SliceMut<'a, V>>,
        options: SortOptions,
    ) -> Result<()> {
        let keys = Array::Copied(KEYS, keys.into(), keys_out.into());
        let values = Array::Copied(["values", "values_out"], values.into(), values_out.into());
        sort::<K, V, u8>(stream, keys, Some(values), None, &options)
    }

    /// Sorts `keys` where they are, and moves `values` with them.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceRadixSort, SortOptions};
    /// # let stream = Device::emulator()?.stream()?;
    /// let (mut keys, mut values) = (stream.upload(&[3_u8, 1, 3])?, stream.upload(b"abc")?);
    /// DeviceRadixSort::pairs_in_place(&stream, &mut keys, &mut values, SortOptions::descending())?;
    /// assert_eq!(stream.download(&values)?, b"acb");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn pairs_in_place<'a, K: Element, V: Pod>(
        stream: &Stream,
        keys: impl Into<SliceMut<'a, K>>,
        values: impl Into<SliceMut<'a, V>>,
        options: SortOptions,
    ) -> Result<()> {
        let values = Some(Array::InPlace("values", values.into()));
        sort::<K, V, u8>(stream, Array::InPlace("keys", keys.into()), values, None, &options)
    }

    /// As [`pairs`](Self::pairs), with two arrays of values.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceRadixSort, SortOptions};
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, mut sorted) = (stream.upload(&[9_u16, 4])?, stream.allocate(2)?);
    /// let (a, mut a_out) = (stream.upload(b"ab")?, stream.allocate(2)?);
    /// let (b, mut b_out) = (stream.upload(&[0.5, 1.5])?, stream.allocate(2)?);
    /// let (outputs, options) = ((&mut a_out, &mut b_out), SortOptions::ascending());
    /// DeviceRadixSort::triples(&stream, &keys, (&a, &b), &mut sorted, outputs, options)?;
    /// assert_eq!(stream.download(&b_out)?, [1.5, 0.5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn triples<'a, K: Element, A: Pod, B: Pod>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        values: (impl Into<Slice<'a, A>>, impl Into<Slice<'a, B>>),
        keys_out: impl Into<SliceMut<'a, K>>,
        values_out: (impl Into<SliceMut<'a, A>>, impl Into<SliceMut<'a, B>>),
        options: SortOptions,
    ) -> Result<()> {
        let keys = Array::Copied(KEYS, keys.into(), keys_out.into());
        let a = Array::Copied(["values.0", "values_out.0"], values.0.into(), values_out.0.into());
        let b = Array::Copied(["values.1", "values_out.1"], values.1.into(), values_out.1.into());
        sort(stream, keys, Some(a), Some(b), &options)
    }

    /// Writes the indices that put `keys` in order. Takes up to two copies of the keys as scratch.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceRadixSort, SortOptions};
    /// # let stream = Device::emulator()?.stream()?;
    /// let keys = stream.upload(&[f64::NAN, 0.0, -0.0, -3.0])?;
    /// let mut indices = stream.allocate::<u32>(4)?;
    /// DeviceRadixSort::indices(&stream, &keys, &mut indices, SortOptions::ascending())?;
    /// assert_eq!(stream.download(&indices)?, [3, 1, 2, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn indices<'a, K: Element, I: Index>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        indices: impl Into<SliceMut<'a, I>>,
        options: SortOptions,
    ) -> Result<()> {
        let indices = Some(numbered(indices.into())?);
        sort::<K, I, u8>(stream, Array::Dropped("keys", keys.into()), indices, None, &options)
    }

    /// Sorts `keys` into `keys_out`, and writes the index that each came from.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceRadixSort, SortOptions};
    /// # let stream = Device::emulator()?.stream()?;
    /// let keys = stream.upload(&[30, 10, 20])?;
    /// let (mut sorted, mut indices) = (stream.allocate(3)?, stream.allocate::<u64>(3)?);
    /// let options = SortOptions::ascending();
    /// DeviceRadixSort::keys_and_indices(&stream, &keys, &mut sorted, &mut indices, options)?;
    /// assert_eq!(stream.download(&indices)?, [1, 2, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn keys_and_indices<'a, K: Element, I: Index>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        keys_out: impl Into<SliceMut<'a, K>>,
        indices: impl Into<SliceMut<'a, I>>,
        options: SortOptions,
    ) -> Result<()> {
        let keys = Array::Copied(KEYS, keys.into(), keys_out.into());
        sort::<K, I, u8>(stream, keys, Some(numbered(indices.into())?), None, &options)
    }
}

const KEYS: [&str; 2] = ["keys", "keys_out"];
