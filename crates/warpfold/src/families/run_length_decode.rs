//! From runs to their items.

use bytemuck::Pod;
use warpfold_device::Global;
use warpfold_device::grid::{Indices, Length};
use warpfold_device::internal;
use warpfold_device::internal::order::{DECODED_ITEMS, DecodeRuns, MovedValues};
use warpfold_kernels::Primitives;

use super::order::{Survey, blocks, threads};
use super::outputs::expect_to_hold;
use super::segments::Overlap;
use crate::error::expect_len;
use crate::launch::{Call, Check, Grid};
use crate::stream::null;
use crate::{
    DeviceScan, Error, FaultKind, Index, Result, Segments, Slice, SliceMut, Stream, SumInto,
};

static TOO_MANY_REPEATS: Check = Check::new(
    FaultKind::TooShort,
    "counts",
    "the first {position} counts add up to {found}, but the output has room for {expected}",
);
static REPEATS_WRAP: Check =
    Check::new(FaultKind::TooShort, "counts", "the first {position} counts add up to 2^64 or more");

/// Run-length decoding.
#[derive(Debug)]
pub enum DeviceRunLengthDecode {}

impl DeviceRunLengthDecode {
    /// Writes at each item the number of the segment that holds it, and leaves those in none as they were.
    /// Separate ranges ascend and are disjoint.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (offsets, mut rows) = (stream.upload(&[0, 2, 2, 5])?, stream.allocate::<u32>(5)?);
    /// DeviceRunLengthDecode::segment_numbers(&stream, Segments::offsets(&offsets), &mut rows)?;
    /// assert_eq!(stream.download(&rows)?, [0, 0, 2, 2, 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn segment_numbers<'a, I: Index>(
        stream: &Stream,
        segments: Segments,
        output: impl Into<SliceMut<'a, I>>,
    ) -> Result<()> {
        let output = output.into();
        expect_to_hold::<I>("output", segments.count(output.len())?.saturating_sub(1))?;
        // SAFETY: the kernel writes each item of checked segments once.
        unsafe {
            stream.enqueue(|call| {
                let items = call.length(&[("output", output.extent())])?;
                let numbers = I::indices(call.write("output", output)?);
                let resolved = segments.resolve(call, items, Overlap::Refused)?;
                decode(
                    call,
                    (resolved.segments, resolved.any_wrong),
                    items,
                    (numbers, null()),
                    MovedValues::NONE,
                )
            })
        }
    }

    /// Writes `counts[k]` copies of each `values[k]`, as `numpy.repeat` does, and their number to `count`.
    /// More than `output` has room for are a [`Fault`](crate::Fault).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (values, counts) = (stream.upload(b"abc")?, stream.upload(&[2_u32, 0, 3])?);
    /// let (mut output, mut count) = (stream.allocate(8)?, stream.scalar(0)?);
    /// DeviceRunLengthDecode::repeat(&stream, &values, &counts, &mut output, &mut count)?;
    /// assert_eq!(stream.download(output.prefix(&count))?, b"aaccc");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn repeat<'a, T: Pod, C: SumInto<u64>>(
        stream: &Stream,
        values: impl Into<Slice<'a, T>>,
        counts: impl Into<Slice<'a, C>>,
        output: impl Into<SliceMut<'a, T>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let (values, counts, output, mut count) =
            (values.into(), counts.into(), output.into(), count.into());
        expect_len("counts", counts.len(), "values", values.len())?;
        let room = Length::exact(output.as_slice().exact_len("output")? as u64);
        let bytes = u32::try_from(size_of::<T>())
            .map_err(|_| Error::invalid("values", "take 4 GiB or more each"))?;
        let mut offsets = stream.scratch::<u64>(counts.len() + 1)?;
        // SAFETY: the kernels read an offset for each run, and write within the checked last one.
        unsafe {
            stream.enqueue(|call| {
                let runs =
                    call.length(&[("values", values.extent()), ("counts", counts.extent())])?;
                let (from, to) = (call.read("values", values)?, call.write("output", output)?);
                call.read("counts", counts)?;
                let total = call.write_one("count", Some(count.reborrow()))?;
                stream.zero(offsets.slice_mut(..1)?)?;
                DeviceScan::inclusive_sum(stream, counts, offsets.slice_mut(1..)?)?;
                let segments = internal::Segments {
                    offsets: Indices::u64(call.read("scratch", &offsets)?),
                    begins: Indices::u64(null()),
                    fixed_len: 0,
                    entries: runs,
                    extra_entries: 0,
                    items: room,
                    decreasing: call.faults_of(&REPEATS_WRAP, false),
                    out_of_range: call.faults_of(&TOO_MANY_REPEATS, false),
                };
                let values = MovedValues::new(from.cast(), to.cast(), bytes);
                decode(call, (segments, null()), room, (Indices::u64(null()), total), values)
            })
        }
    }
}

/// `total` is null, or gets where the last segment ends.
#[inline]
fn decode(
    call: &Call,
    segments: (internal::Segments, Global<u64>),
    items: Length,
    (numbers, total): (Indices, Global<u64>),
    values: MovedValues,
) -> Result<()> {
    let threads = threads(call, 256)?;
    let survey = Survey::new(call, segments, (items, u64::from(threads) * DECODED_ITEMS as u64))?;
    let grid = Grid::new(blocks(call, survey.cuts().windows(), true), threads);
    call.launch(Primitives, &DecodeRuns { cuts: survey.cuts(), numbers, values, total }, grid)
}
