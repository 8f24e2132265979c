//! Scans that start afresh in each segment.

use bytemuck::Pod;
use warpfold_device::algorithms::SegmentedScanOf;
use warpfold_device::folds::Segmented;
use warpfold_device::grid::{self, Length};
use warpfold_device::internal::few_segments::ScanFew;
use warpfold_device::internal::{self, MarkHeads};
use warpfold_device::sources::{Heads, Ragged, Zip};
use warpfold_device::{Compiled, Fold};
use warpfold_kernels::Primitives;

use super::few_segments::{Few, Work};
use super::scan::{self, Arrays};
use super::scan_options::Resolved;
use super::segments::Overlap;
use super::{axis, tunings};
use crate::launch::{Call, Grid, Tunings};
use crate::{Operation, Result, ScanOptions, Segments, Slice, SliceMut, Stream};

/// Scans of each segment of an array, equally fast for long, short and ragged ones.
///
/// Every segment starts from the initial value. Outputs outside the segments are left as they are.
/// The scratch is at most about one bit an item.
#[derive(Debug)]
pub enum DeviceSegmentedScan {}

impl DeviceSegmentedScan {
    /// Scans each segment of `input` into the same place in `output`. The options take no total.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, mut output) = (stream.upload(&[1, 2, 3, 4])?, stream.allocate::<i32>(4)?);
    /// DeviceSegmentedScan::scan(&stream, &input, Segments::fixed(2), &mut output, Sum, ScanOptions::inclusive())?;
    /// assert_eq!(stream.download(&output)?, [1, 3, 3, 7]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scan<
        'a,
        I: Pod,
        O: Pod,
        P: Operation<I, O, Table: Compiled<SegmentedScanOf<P::Fold>>>,
    >(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        segments: Segments,
        output: impl Into<SliceMut<'a, O>>,
        operator: P,
        options: ScanOptions<O>,
    ) -> Result<()> {
        let arrays = Arrays { input: Some(input.into()), output: output.into() };
        scan_arrays(stream, arrays, segments, operator, options)
    }

    /// A segmented scan that overwrites its input.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (mut items, offsets) = (stream.upload(&[9, 1, 2, 3])?, stream.upload(&[1_u64, 4])?);
    /// let segments = Segments::offsets(&offsets);
    /// DeviceSegmentedScan::scan_in_place(&stream, &mut items, segments, Sum, ScanOptions::exclusive())?;
    /// assert_eq!(stream.download(&items)?, [9, 0, 1, 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scan_in_place<
        'a,
        T: Pod,
        P: Operation<T, T, Table: Compiled<SegmentedScanOf<P::Fold>>>,
    >(
        stream: &Stream,
        items: impl Into<SliceMut<'a, T>>,
        segments: Segments,
        operator: P,
        options: ScanOptions<T>,
    ) -> Result<()> {
        let arrays = Arrays { input: None, output: items.into() };
        scan_arrays(stream, arrays, segments, operator, options)
    }
}

fn scan_arrays<I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<SegmentedScanOf<P::Fold>>>>(
    stream: &Stream,
    arrays: Arrays<I, O>,
    segments: Segments,
    operator: P,
    options: ScanOptions<O>,
) -> Result<()> {
    // SAFETY: the fold's types have the layouts of `I` and `O`. The first kernel checks the segments
    // against `length`, and gives the second a length within which they are disjoint and in bounds.
    unsafe {
        stream.enqueue(|call| {
            let (length, input, output) = arrays.resolve::<P::Fold>(call, None)?;
            options.check(call, operator)?;
            let options = options.resolve_segmented(call, operator.identity())?;
            if let Some(entry) = P::few_scan()
                && let Some(few) = Few::new(call, length, segments, (Work::Scan, size_of::<I>()))?
            {
                let (input, output, fold) = (input.0, output.0, operator.fold());
                let Resolved { initial, kind, .. } = options;
                let kernel = |crew| ScanFew { input, output, fold, initial, kind, crew };
                return few.launch(call, entry, kernel);
            }
            if let Some((rows, entry)) = segments.rows(length)?.zip(P::row_scan()) {
                let arrays = (input, output, size_of::<I>().min(size_of::<O>()));
                return axis::scan(call, entry, rows, arrays, operator.fold(), options);
            }
            let (length, heads, segments) = mark_heads(call, length, segments)?;
            let arrays = (Ragged::new(input.0, &segments), Ragged::new(output.0, &segments));
            let heads = (heads, &tunings::SEGMENTED_SCAN);
            launch(call, P::Table::default(), length, heads, arrays, operator.fold(), options)
        })
    }
}

/// Checks `segments` against `length`, and marks their first items. Also returns the length to scan.
pub(crate) fn mark_heads(
    call: &Call,
    length: Length,
    segments: Segments,
) -> Result<(Length, Heads, internal::Segments)> {
    let resolved = segments.resolve(call, length, Overlap::Refused)?;
    let (segments, any_wrong, stream) = (resolved.segments, resolved.any_wrong, call.stream());
    // The call keeps scratch that it has named from being handed out again.
    let mut marks = stream.scratch::<u32>(length.capacity().div_ceil(32) as usize)?;
    stream.zero(&mut marks)?;
    let marks = call.write("scratch", &mut marks)?;
    let len = call.write("scratch", &mut stream.scratch_scalar()?)?;
    let blocks = segments.entries.capacity().div_ceil(4 * 256).clamp(1, 1 << 14) as u32;
    call.launch(
        Primitives,
        &MarkHeads { segments, marks, len, any_wrong },
        Grid::new(blocks, 256),
    )?;
    let length = Length::counted(length.capacity(), len, segments.out_of_range);
    Ok((length, Heads::of_marks(marks), segments))
}

pub(super) fn launch<F: Fold>(
    call: &Call,
    table: impl Compiled<SegmentedScanOf<F>> + Copy,
    length: Length,
    (heads, tunings): (Heads, &Tunings),
    (input, output): (Ragged<F::Input>, Ragged<F::Output>),
    fold: F,
    options: Resolved<F::Output>,
) -> Result<()> {
    let fold = Segmented { fold, initial: options.initial };
    let options = Resolved { initial: grid::Operand::NONE, ..options };
    scan::launch(call, table, length, (Zip(heads, input), output), fold, options, tunings)
}
