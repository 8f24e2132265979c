//! Folding each segment into one value.

use bytemuck::Pod;
use warpfold_device::algorithms::{MAX_FLAGGED_ITEMS, SegmentedReduce, SegmentedReduceOf};
use warpfold_device::folds::Dot;
use warpfold_device::grid::{Length, Offset};
use warpfold_device::internal::few_segments::ReduceFew;
use warpfold_device::sources::{Load, Ragged, Store, Zip};
use warpfold_device::{Compiled, Fold, Global, Sink, Source, internal};

use super::few_segments::{Few, Work};
use super::reduce::Seeds;
use super::segments::Overlap;
use super::{axis, tunings};
use crate::error::expect_len;
use crate::launch::Call;
use crate::stream::most_tile_items;
use crate::{Element, Error, Operand, Operation, Result, Segments, Slice, SliceMut, Stream};

/// Reductions of each segment of an array, equally fast for long, short and ragged ones.
///
/// An empty segment gives the initial value, or else the operator's result for no items.
#[derive(Debug)]
pub enum DeviceSegmentedReduce {}

impl DeviceSegmentedReduce {
    /// Writes the fold of `initial` and segment `k` to `output[k]`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, offsets) = (stream.upload(&[1, 2, 3, 4, 5, 6, 7])?, stream.upload(&[0_u32, 3, 3, 7])?);
    /// let mut sums = stream.allocate::<i32>(3)?;
    /// DeviceSegmentedReduce::reduce(&stream, &input, Segments::offsets(&offsets), &mut sums, Sum, None)?;
    /// assert_eq!(stream.download(&sums)?, [6, 0, 22]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reduce<
        'a,
        I: Pod,
        O: Pod,
        P: Operation<I, O, Table: Compiled<SegmentedReduceOf<P::Fold>>>,
    >(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        segments: Segments,
        output: impl Into<SliceMut<'a, O>>,
        operator: P,
        initial: Option<Operand<O>>,
    ) -> Result<()> {
        let input = input.into();
        // SAFETY: the fold's types have the layouts of `I` and `O`. The kernel checks the segments
        // against `length`, and writes one output for each.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("input", input.extent())])?;
                let (input, output) = (
                    call.read("input", input)?,
                    one_each(call, output.into(), segments, input.len())?,
                );
                let seeds = Seeds::of(call, operator, initial)?;
                let (item, total) = (size_of::<I>(), size_of::<<P::Fold as Fold>::Accumulator>());
                let work = Work::Reduce { is_busy: item < 4 || total > item };
                if let Some(entry) = P::few_reduction()
                    && let Some(few) = Few::new(call, length, segments, (work, item))?
                {
                    let (input, output, fold) = (input.cast(), output.cast(), operator.fold());
                    let Seeds { initial, empty } = seeds;
                    let kernel = |crew| ReduceFew { input, output, fold, initial, empty, crew };
                    return few.launch(call, entry, kernel);
                }
                if let Some((rows, entry)) = segments.rows(length)?.zip(P::row_reduction()) {
                    let arrays = (Load(input.cast()), Store(output.cast()), size_of::<I>());
                    return axis::reduce(call, entry, rows, arrays, operator.fold(), seeds);
                }
                let resolved = segments.resolve(call, length, Overlap::Allowed)?;
                let arrays = (Ragged::new(input.cast(), &resolved.segments), Store(output.cast()));
                let (table, fold) = (P::Table::default(), operator.fold());
                launch(call, table, length, arrays, resolved.segments, fold, seeds)
            })
        }
    }

    /// Writes the dot product of segment `k` of `left` and of `right` to `output[k]`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (rows, mut norms) = (stream.upload(&[3.0, 4.0, 1.0, 1.0])?, stream.allocate(2)?);
    /// DeviceSegmentedReduce::dot(&stream, &rows, &rows, Segments::fixed(2), &mut norms)?;
    /// assert_eq!(stream.download(&norms)?, [25.0, 2.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn dot<'a, T: Element>(
        stream: &Stream,
        left: impl Into<Slice<'a, T>>,
        right: impl Into<Slice<'a, T>>,
        segments: Segments,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (left, right) = (left.into(), right.into());
        // SAFETY: the kernel checks the segments against `length`, and writes one output for each.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("left", left.extent()), ("right", right.extent())])?;
                let sink = Store(one_each(call, output.into(), segments, left.len())?.cast());
                let (left, right) =
                    (call.read("left", left)?.cast(), call.read("right", right)?.cast());
                let (fold, seeds) = (Dot::default(), Seeds::zero::<T>());
                if let Some(rows) = segments.rows(length)? {
                    let arrays = (Zip(Load(left), Load(right)), sink, size_of::<T>());
                    return axis::reduce(call, T::Table::entry, rows, arrays, fold, seeds);
                }
                let resolved = segments.resolve(call, length, Overlap::Allowed)?;
                let source = Zip(
                    Ragged::new(left, &resolved.segments),
                    Ragged::new(right, &resolved.segments),
                );
                launch(
                    call,
                    T::Table::default(),
                    length,
                    (source, sink),
                    resolved.segments,
                    fold,
                    seeds,
                )
            })
        }
    }

    /// Reduces the segments of `length` items of any source into any sink, within a call of your
    /// own. The sink takes one item for each segment. The segments cannot be separate ranges.
    ///
    /// `initial` is also the result for an empty segment, and only that for a fold that cannot
    /// [resume](Fold::resume).
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_kernels::Primitives as Kernels;
    /// # use warpfold_device::{folds, grid::Length, sources::{Ragged, Store}};
    /// # let stream = Device::emulator()?.stream()?;
    /// # let input = stream.upload(&[1_u32, 2, 3, 4])?;
    /// let (mut sums, sum) = (stream.allocate::<u32>(2)?, folds::Sum::<u32>::default());
    /// let (length, pairs) = (Length::exact(4), Segments::fixed(2));
    /// // SAFETY: the source has 4 items, and the sink has room for their 2 segments.
    /// unsafe {
    ///     stream.enqueue(|call| {
    /// #       let source = Ragged::plain(call.read("input", &input)?);
    ///         // `source` gives 1, 2, 3 and 4.
    ///         let arrays = (source, Store(call.write("sums", &mut sums)?));
    ///         DeviceSegmentedReduce::enqueue::<_, _, _, u64>(call, Kernels, length, arrays, pairs, sum, 0)
    ///     })
    /// }?;
    /// assert_eq!(stream.download(&sums)?, [3, 7]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn enqueue<'a, S, D, F, O>(
        call: &Call,
        table: impl Compiled<SegmentedReduce<S, D, F, O>> + Copy,
        length: Length,
        (source, sink): (S, D),
        segments: Segments,
        fold: F,
        initial: impl Into<Operand<'a, F::Output>>,
    ) -> Result<()>
    where
        S: Source,
        D: Sink<Item = F::Output>,
        F: Fold<Input = S::Item, Output: Pod>,
        O: Offset,
    {
        if segments.are_ranges() {
            return Err(Error::invalid(
                "segments",
                "are separate ranges, which need the input to be an array",
            ));
        }
        let seeds = Seeds::starting_from(call, initial.into())?;
        let segments = segments.resolve(call, length, Overlap::Allowed)?.segments;
        launch(call, table, length, (source, sink), segments, fold, seeds)
    }
}

/// The address of an output that has one item for each segment.
fn one_each<T: Pod>(
    call: &Call,
    output: SliceMut<T>,
    segments: Segments,
    items: usize,
) -> Result<Global<T>> {
    let (len, expected) = (output.as_slice().exact_len("output")?, segments.count(items)?);
    expect_len("output", len, "the number of segments", expected)?;
    call.write("output", output)
}

pub(crate) fn launch<S: Source, D: Sink<Item = F::Output>, F: Fold<Input = S::Item>, O: Offset>(
    call: &Call,
    table: impl Compiled<SegmentedReduce<S, D, F, O>> + Copy,
    items: Length,
    (source, sink): (S, D),
    segments: internal::Segments,
    fold: F,
    Seeds { initial, empty }: Seeds<F::Output>,
) -> Result<()> {
    let in_place = S::REUSABLE_BYTES == size_of::<F::Accumulator>();
    let (tunings, blocks_each) = match (in_place, size_of::<F::Accumulator>()) {
        (true, ..=4) => (&tunings::SEGMENTED_REDUCE, 6),
        (true, _) => (&tunings::LARGE_SEGMENTED_REDUCE, 4),
        (false, _) => (&tunings::WIDE_SEGMENTED_REDUCE, 4),
    };
    let tuning = call.tuning(tunings).limit_items_per_thread(MAX_FLAGGED_ITEMS);
    let (items, count) = (items.capacity(), segments.entries.capacity());
    // Ranges that overlap can have more items than the array, so a launch is made that would fill a GPU.
    let overlapped = if segments.begins.is_none() { 0 } else { items.saturating_mul(count) / 64 };
    let path = items.max(overlapped.min(tunings::SHORT)).saturating_add(count);
    // On a long path a warp takes several stages, so that finding its share costs less in proportion.
    let stages = (path / (u64::from(tuning.min_tiles.max(1)) << 17)).clamp(1, 64);
    // A generated input may be far longer than its segments, and more blocks would only be idle.
    let stages = stages.max(path >> 34);
    let kernel = |tiles, look_back| SegmentedReduce {
        tiles,
        look_back,
        segments,
        source,
        sink,
        fold,
        initial,
        empty,
    };
    // Best of all is just the blocks that an H100 holds at once. But on a card that holds a few less they take
    // half as long again, so a long path keeps several waves.
    let resident = blocks_each * u64::from(tuning.min_tiles.max(1));
    let one_wave = if stages < 8 { resident * most_tile_items(tuning, kernel)? } else { u64::MAX };
    call.launch_tiles(table, Length::exact(one_wave.min(path / stages)), tuning, kernel)
}
