//! Scans and reductions of each segment of host data.

use std::ops::Range;

use bytemuck::Pod;
use warpfold_device::Compiled;
use warpfold_device::algorithms::{ReduceOf, ScanOf, SegmentedReduceOf, SegmentedScanOf};

use super::segments::{Batch, Cost};
use super::{HostSegments, Streaming};
use crate::error::expect_len;
use crate::{
    DeviceSegmentedReduce, DeviceSegmentedScan, Error, Operation, Result, ScanOptions, Segments,
};

/// Folds some items, which are one segment if no segments are given.
type Work<'a, E> = dyn FnMut(Streaming, Range<usize>, Option<Segments>) -> Result<(), E> + 'a;

/// As many segments as fit go to the device together, and a longer one goes in pieces. So the
/// indices that a fold is given mean something only as distances from its segment's start.
impl Streaming<'_> {
    /// As [`DeviceSegmentedReduce::reduce`], from host memory, handing the results to `sink` in order.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold::streaming::HostSegments;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, mut sums) = (vec![1_u8; 9000], Vec::<u32>::new());
    /// let segments = HostSegments::offsets([0, 3, 3, 9000], input.len())?;
    /// let streaming = Streaming::new(&stream).memory_budget(8000);
    /// streaming.reduce_segments_to(&input, &segments, Sum, |piece| {
    ///     sums.extend_from_slice(piece);
    ///     Ok::<(), Error>(())
    /// })?;
    /// assert_eq!(sums, [3, 0, 8997]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reduce_segments_to<I: Pod, O: Pod, P, E: From<Error>>(
        &self,
        input: &[I],
        segments: &HostSegments,
        operator: P,
        mut sink: impl FnMut(&[O]) -> Result<(), E>,
    ) -> Result<(), E>
    where
        P: Operation<I, O>,
        P::Table: Compiled<ReduceOf<P::Fold>> + Compiled<SegmentedReduceOf<P::Fold>>,
    {
        expect_len("input", input.len(), "segments", segments.items())?;
        let (stream, cost) =
            (self.stream, Cost { item: size_of::<I>(), segment: 8 + size_of::<O>() });
        self.each_batch(segments, cost, &mut |streaming, items, segments| {
            let Some(segments) = segments else {
                return sink(&[streaming.reduce_pieces(&input[items], operator)?]);
            };
            let input = stream.upload(&input[items])?;
            let mut output = stream.allocate::<O>(segments.count(input.len())?)?;
            DeviceSegmentedReduce::reduce(stream, &input, segments, &mut output, operator, None)?;
            sink(&stream.download(&output)?)
        })
    }

    /// As [`DeviceSegmentedScan::scan`], from host memory, handing the output to `sink` piece by
    /// piece. The segments cover the input.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold::streaming::HostSegments;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (segments, mut sums) = (HostSegments::offsets([0, 2, 4], 4)?, Vec::<i32>::new());
    /// let options = ScanOptions::inclusive();
    /// Streaming::new(&stream).scan_segments_to(&[1, 2, 3, 4], &segments, Sum, options, |piece| {
    ///     sums.extend_from_slice(piece);
    ///     Ok::<(), Error>(())
    /// })?;
    /// assert_eq!(sums, [1, 3, 3, 7]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scan_segments_to<I: Pod, O: Pod, P, E: From<Error>>(
        &self,
        input: &[I],
        segments: &HostSegments,
        operator: P,
        options: ScanOptions<O>,
        mut sink: impl FnMut(&[O]) -> Result<(), E>,
    ) -> Result<(), E>
    where
        P: Operation<I, O>,
        P::Table: Compiled<ScanOf<P::Fold>> + Compiled<SegmentedScanOf<P::Fold>>,
    {
        expect_len("input", input.len(), "segments", segments.items())?;
        segments.check_cover()?;
        let ScanOptions { kind, initial, total: None } = options else {
            let reason = "ask for a total, but each segment has its own: reduce them for that";
            return Err(Error::invalid("options", reason).into());
        };
        let (stream, cost) =
            (self.stream, Cost { item: size_of::<I>() + size_of::<O>(), segment: 8 });
        self.each_batch(segments, cost, &mut |streaming, items, segments| {
            let options = ScanOptions { kind, initial, total: None };
            let Some(segments) = segments else {
                return streaming.scan_pieces(&input[items], operator, options, &mut sink);
            };
            let input = stream.upload(&input[items])?;
            let mut output = stream.allocate::<O>(input.len())?;
            DeviceSegmentedScan::scan(stream, &input, segments, &mut output, operator, options)?;
            sink(&stream.download(&output)?)
        })
    }

    pub(super) fn each_batch<E: From<Error>>(
        &self,
        segments: &HostSegments,
        cost: Cost,
        work: &mut Work<E>,
    ) -> Result<(), E> {
        self.stream.synchronize()?;
        // A batch takes the room of one piece. That of the other holds a segmented call's scratch.
        let (room, total) = (self.piece_bytes(0, 512)?, segments.items() as u64);
        for batch in segments.batches(cost, room) {
            match batch {
                Batch::Whole(items, offsets) => {
                    let (offsets, end) = (self.stream.upload(&offsets)?, items.end as u64);
                    work(*self, items, Some(Segments::offsets(&offsets)))?;
                    self.report(end, total);
                }
                Batch::Long(items) => {
                    self.stream.release_scratch();
                    let start = items.start as u64;
                    work(
                        self.on_progress(&|done, _| self.report(start + done, total)),
                        items,
                        None,
                    )?;
                }
            }
        }
        Ok(())
    }
}
