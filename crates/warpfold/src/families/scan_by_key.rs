//! Scans that start afresh at each run of equal keys.

use bytemuck::Pod;
use warpfold_device::Compiled;
use warpfold_device::algorithms::SegmentedScanOf;
use warpfold_device::sources::Ragged;

use super::keys::heads;
use super::scan::Arrays;
use super::{segmented_scan, tunings};
use crate::{DeviceScan, Element, Operation, Result, ScanOptions, Slice, SliceMut, Stream};

impl DeviceScan {
    /// A scan that starts afresh, from the initial value, wherever a key is not `==` the one
    /// before. The options take no total.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, input) = (stream.upload(&[7_u8, 7, 2, 7])?, stream.upload(&[1, 2, 3, 4])?);
    /// let mut output = stream.allocate::<i32>(4)?;
    /// DeviceScan::by_key(&stream, &keys, &input, &mut output, Sum, ScanOptions::inclusive())?;
    /// assert_eq!(stream.download(&output)?, [1, 3, 3, 4]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn by_key<
        'a,
        K: Element,
        I: Pod,
        O: Pod,
        P: Operation<I, O, Table: Compiled<SegmentedScanOf<P::Fold>>>,
    >(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, O>>,
        operator: P,
        options: ScanOptions<O>,
    ) -> Result<()> {
        let arrays = Arrays { input: Some(input.into()), output: output.into() };
        scan_by_key(stream, keys.into(), arrays, operator, options)
    }

    /// A scan by key that overwrites its input.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, mut items) = (stream.upload(&[0.5, 0.5, 2.0])?, stream.upload(&[1, 2, 3])?);
    /// DeviceScan::by_key_in_place(&stream, &keys, &mut items, Sum, ScanOptions::exclusive().initial(10))?;
    /// assert_eq!(stream.download(&items)?, [10, 11, 10]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn by_key_in_place<
        'a,
        K: Element,
        T: Pod,
        P: Operation<T, T, Table: Compiled<SegmentedScanOf<P::Fold>>>,
    >(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        items: impl Into<SliceMut<'a, T>>,
        operator: P,
        options: ScanOptions<T>,
    ) -> Result<()> {
        let arrays = Arrays { input: None, output: items.into() };
        scan_by_key(stream, keys.into(), arrays, operator, options)
    }
}

fn scan_by_key<
    K: Element,
    I: Pod,
    O: Pod,
    P: Operation<I, O, Table: Compiled<SegmentedScanOf<P::Fold>>>,
>(
    stream: &Stream,
    keys: Slice<K>,
    arrays: Arrays<I, O>,
    operator: P,
    options: ScanOptions<O>,
) -> Result<()> {
    // SAFETY: the fold's types have the layouts of `I` and `O`, and the kernel touches `length`
    // items of each array.
    unsafe {
        stream.enqueue(|call| {
            let (length, input, output) = arrays.resolve::<P::Fold>(call, Some(keys.extent()))?;
            options.check(call, operator)?;
            let options = options.resolve_segmented(call, operator.identity())?;
            let is_wide = size_of::<O>() > 4;
            let tunings = if is_wide { &tunings::WIDE_SCAN_BY_KEY } else { &tunings::SCAN_BY_KEY };
            let heads = (heads(call, "keys", keys)?, tunings);
            let (table, arrays) =
                (P::Table::default(), (Ragged::plain(input.0), Ragged::plain(output.0)));
            segmented_scan::launch(call, table, length, heads, arrays, operator.fold(), options)
        })
    }
}
