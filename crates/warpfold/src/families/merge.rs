//! Sorting and merging by a comparator.

use bytemuck::Pod;
use warpfold_device::algorithms::MergeSortOf;
use warpfold_device::grid::Length;
use warpfold_device::internal::order::{ComparedArrays, MergeSort, MergeStage, Merged};
use warpfold_device::simt::LANES;
use warpfold_device::sources::Function;
use warpfold_device::{Compiled, Global};

use super::order::blocks;
use super::tunings;
use crate::error::expect_len;
use crate::launch::{Call, Grid, Tunings};
use crate::stream::null;
use crate::{Buffer, CustomFunction, Result, Slice, SliceMut, Stream};

/// Stable sorts by a comparator, which says whether its first item goes strictly before its second.
///
/// With one that is no order, a sort still ends, and writes the items in some order. It takes two
/// copies of them as scratch.
#[derive(Debug)]
pub enum DeviceMergeSort {}

impl DeviceMergeSort {
    /// Sorts by a kernel crate's comparator. The table line is `MergeSortOf<T, F>`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_test_kernels::{ByDigit, TestKernels as Kernels};
    /// # let stream = Device::emulator()?.stream()?;
    /// // `ByDigit(10)` is a `Function` from a pair of `[u32; 3]` to `a[0] % 10 < b[0] % 10`.
    /// let (items, mut sorted) = (stream.upload(&[[12, 0, 0], [31, 0, 0]])?, stream.allocate(2)?);
    /// DeviceMergeSort::sort_with(&stream, &items, &mut sorted, CustomFunction::new(Kernels, ByDigit(10)))?;
    /// assert_eq!(stream.download(&sorted)?, [[31, 0, 0], [12, 0, 0]]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn sort_with<'a, T: Pod, F: Function<Input = (T, T), Output = bool>>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, T>>,
        less: CustomFunction<impl Compiled<MergeSortOf<T, F>> + Copy, F>,
    ) -> Result<()> {
        let (input, output) = (input.into(), output.into());
        // SAFETY: the kernels read and write `length` items, whatever the comparator says.
        unsafe {
            stream.enqueue(|call| {
                let length =
                    call.length(&[("input", input.extent()), ("output", output.extent())])?;
                call.expect_no_host_address("less", less.function)?;
                let (first, output) = (call.read("input", input)?, call.write("output", output)?);
                let rows = ComparedArrays { first, second: first, output, less: less.function };
                sort(call, less.table, length, rows, [first, first, output])
            })
        }
    }
}

/// Stable merges of two sorted inputs, by a comparator as that of [`DeviceMergeSort`]. Of equal items, those
/// of the first input come first.
///
/// The output has the capacities of both, and as many items are written as both have. Inputs that are not
/// sorted give their items in some order.
#[derive(Debug)]
pub enum DeviceMerge {}

impl DeviceMerge {
    /// Merges by a kernel crate's comparator. The table line is `MergeSortOf<T, F>`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_test_kernels::{ByDigit, TestKernels as Kernels};
    /// # let stream = Device::emulator()?.stream()?;
    /// let (first, second) = (stream.upload(&[[12, 0, 0]])?, stream.upload(&[[31, 0, 0], [2, 0, 0]])?);
    /// let (mut merged, less) = (stream.allocate(3)?, CustomFunction::new(Kernels, ByDigit(10)));
    /// DeviceMerge::merge_with(&stream, &first, &second, &mut merged, less)?;
    /// assert_eq!(stream.download(&merged)?, [[31, 0, 0], [12, 0, 0], [2, 0, 0]]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn merge_with<'a, T: Pod, F: Function<Input = (T, T), Output = bool>>(
        stream: &Stream,
        first: impl Into<Slice<'a, T>>,
        second: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, T>>,
        less: CustomFunction<impl Compiled<MergeSortOf<T, F>> + Copy, F>,
    ) -> Result<()> {
        let (first, second, output) = (first.into(), second.into(), output.into());
        expect_len(
            "output",
            output.as_slice().exact_len("output")?,
            BOTH,
            first.len() + second.len(),
        )?;
        // SAFETY: the kernels read both lengths and write their sum, whatever the comparator says.
        unsafe {
            stream.enqueue(|call| {
                let lengths = (
                    call.length(&[("first", first.extent())])?,
                    call.length(&[("second", second.extent())])?,
                );
                call.expect_no_host_address("less", less.function)?;
                let (first, second) = (call.read("first", first)?, call.read("second", second)?);
                let output = call.write("output", output)?;
                let rows = ComparedArrays { first, second, output, less: less.function };
                merge(call, less.table, lengths, rows, [first, second, output])
            })
        }
    }
}

/// What errors call the inputs of a merge.
pub(crate) const BOTH: &str = "the two inputs";

/// The two inputs and the output, each of which is null unless it is a plain array of rows.
pub(crate) type PlainArrays<M> = [Global<<M as Merged>::Row>; 3];

/// While the tiles are at most this many times the tuning's least, a launch costs more than a search by each.
const SEARCHING_TILES: u64 = 4;

/// The launches over one length.
struct Passes<'a, T, M: Merged> {
    call: &'a Call<'a>,
    table: T,
    /// From the inputs to the output.
    kernel: MergeSort<M>,
    threads: u32,
    tiles: u64,
    _scratch: Option<Buffer<u64>>,
}

impl<'a, M: Merged, T: Compiled<MergeSort<M>> + Copy> Passes<'a, T, M> {
    /// Tiles are as small as they can be without a further pass.
    fn new(
        call: &'a Call<'a>,
        (table, tunings): (T, &Tunings),
        (length, second): (Length, Length),
        rows: M,
        [left, right, to]: PlainArrays<M>,
    ) -> Result<Self> {
        let (tuning, info) = (call.tuning(tunings), call.stream().device().info());
        tuning.check()?;
        let (mut threads, items) = (tuning.threads.min(512), u64::from(MergeSort::<M>::ITEMS));
        while threads > LANES && MergeSort::<M>::tile_bytes(threads) > info.shared_bytes_for_two() {
            threads -= LANES;
        }
        let len = length.capacity() + second.capacity();
        let tiles = len.div_ceil(u64::from(threads) * items).max(1);
        let tiles = if second.capacity() == 0 { tiles.next_power_of_two() } else { tiles };
        let threads = (len.div_ceil(tiles * items).max(1) as u32).next_multiple_of(LANES);
        let tile_items = u64::from(threads) * items;
        let tiles = len.div_ceil(tile_items);

        let (mut scratch, mut splits, mut misfits, mut ahead) = (None, null(), null(), 0);
        if tiles > 1 {
            let has_splits = tiles > SEARCHING_TILES * u64::from(tuning.min_tiles);
            let words = scratch.insert(call.stream().scratch::<u64>(tiles as usize + 1)?);
            if has_splits {
                call.stream().zero(words.slice_mut(..1)?)?;
            }
            let words = call.write("scratch", words)?;
            misfits = words.cast();
            if has_splits {
                splits = words.skip(1);
                ahead = tuning.prefetch_bytes / MergeSort::<M>::tile_bytes(threads);
            }
        }
        let (left, right) = if right.is_null() { (null(), null()) } else { (left, right) };
        let kernel = MergeSort {
            stage: MergeStage::Merge,
            rows,
            length,
            second,
            tile_items,
            pass: 0,
            is_pass: false,
            left,
            right,
            to,
            splits,
            misfits,
            ahead,
        };
        Ok(Self { call, table, kernel, threads, tiles, _scratch: scratch })
    }

    fn launch(&self, kernel: MergeSort<M>, tasks: u64) -> Result<()> {
        let may_be_idle = !(kernel.length.is_exact() && kernel.second.is_exact());
        let grid = Grid::new(blocks(self.call, tasks, may_be_idle), self.threads);
        self.call.launch(self.table, &kernel, grid)
    }

    fn merge(&self, kernel: MergeSort<M>) -> Result<()> {
        if !kernel.splits.is_null() {
            let tasks = self.tiles.div_ceil(self.threads.into());
            self.launch(MergeSort { stage: MergeStage::Split, ..kernel }, tasks)?;
        }
        self.launch(kernel, self.tiles)
    }

    fn repair(&self) -> Result<()> {
        let tasks = self.tiles.min(self.call.stream().device().info().multiprocessors.into());
        match self.tiles {
            ..=1 => Ok(()),
            _ => self.launch(MergeSort { stage: MergeStage::Repair, ..self.kernel }, tasks),
        }
    }
}

pub(crate) fn sort<M: Merged>(
    call: &Call,
    table: impl Compiled<MergeSort<M>> + Copy,
    length: Length,
    rows: M,
    arrays: PlainArrays<M>,
) -> Result<()> {
    let lengths = (length, Length::exact(0));
    let is_short = length.capacity() <= tunings::SHORT / 8;
    let tunings = if is_short { &tunings::SHORT_MERGE_SORT } else { &tunings::MERGE_SORT };
    let passes = Passes::new(call, (table, tunings), lengths, rows, arrays)?;
    let (kernel, count) = (passes.kernel, passes.tiles.next_power_of_two().ilog2());
    let bytes = (length.capacity() as usize).saturating_mul(size_of::<M::Row>());
    let mut buffers: Vec<_> =
        (0..count.min(2)).map(|_| call.stream().scratch::<u8>(bytes)).collect::<Result<_>>()?;
    let spares: Vec<_> =
        buffers.iter_mut().map(|spare| call.write("scratch", spare)).collect::<Result<_>>()?;
    let before = |pass| if pass == count { kernel.to } else { spares[pass as usize % 2].cast() };
    let first = MergeSort { stage: MergeStage::Sort, to: before(0), ahead: 0, ..kernel };
    passes.launch(first, passes.tiles)?;
    for pass in 0..count {
        let (from, to) = (before(pass), before(pass + 1));
        passes.merge(MergeSort { pass, is_pass: true, left: from, right: from, to, ..kernel })?;
    }
    passes.repair()
}

pub(crate) fn merge<M: Merged>(
    call: &Call,
    table: impl Compiled<MergeSort<M>> + Copy,
    lengths: (Length, Length),
    rows: M,
    arrays: PlainArrays<M>,
) -> Result<()> {
    let tile = tunings::SHORT_MERGE_SORT.tuned.threads * MergeSort::<M>::ITEMS;
    let is_short = lengths.0.capacity() + lengths.1.capacity() <= tile.into();
    let tunings = if is_short { &tunings::SHORT_MERGE_SORT } else { &tunings::MERGE };
    let passes = Passes::new(call, (table, tunings), lengths, rows, arrays)?;
    passes.merge(passes.kernel).and_then(|()| passes.repair())
}
