//! Sorting and merging by a comparator.

use bytemuck::Pod;
use warpfold_device::Compiled;
use warpfold_device::algorithms::MergeSortOf;
use warpfold_device::grid::Length;
use warpfold_device::internal::order::{ComparedArrays, MergeSort, MergeStage, Merged};
use warpfold_device::sources::Function;

use super::order::{blocks, null, threads};
use crate::error::expect_len;
use crate::launch::{Call, Grid};
use crate::{CustomFunction, Result, Slice, SliceMut, Stream};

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
                sort(
                    call,
                    less.table,
                    length,
                    ComparedArrays { first, second: null(), output, less: less.function },
                )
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
                merge(
                    call,
                    less.table,
                    lengths,
                    ComparedArrays { first, second, output, less: less.function },
                )
            })
        }
    }
}

/// What errors call the inputs of a merge.
pub(crate) const BOTH: &str = "the two inputs";

/// The launches over one length.
struct Passes<'a, T, M: Merged> {
    call: &'a Call<'a>,
    table: T,
    kernel: MergeSort<M>,
    threads: u32,
    tiles: u64,
}

impl<'a, M: Merged, T: Compiled<MergeSort<M>> + Copy> Passes<'a, T, M> {
    fn new(
        call: &'a Call<'a>,
        table: T,
        (length, second): (Length, Length),
        rows: M,
    ) -> Result<Self> {
        let (mut threads, room) =
            (threads(call, 288)?, call.stream().device().info().max_shared_bytes);
        while threads > 32 && MergeSort::<M>::tile_bytes(threads) > room {
            threads -= 32;
        }
        let tile_items = u64::from(threads * MergeSort::<M>::ITEMS);
        let (stage, from, to, splits, misfit) = (MergeStage::Sort, null(), null(), null(), null());
        let kernel = MergeSort {
            stage,
            rows,
            length,
            second,
            tile_items,
            pass: 0,
            from,
            to,
            splits,
            misfit,
        };
        Ok(Self {
            call,
            table,
            kernel,
            threads,
            tiles: (length.capacity() + second.capacity()).div_ceil(tile_items),
        })
    }

    fn launch(&self, kernel: MergeSort<M>, tasks: u64) -> Result<()> {
        let may_be_idle = !(kernel.length.is_exact() && kernel.second.is_exact());
        self.call.launch(
            self.table,
            &kernel,
            Grid::new(blocks(self.call, tasks, may_be_idle), self.threads),
        )
    }

    /// Launches `passes` merges, each as `route` changes it.
    fn merge(&self, passes: u32, route: impl Fn(MergeSort<M>) -> MergeSort<M>) -> Result<()> {
        let mut words =
            self.call.stream().scratch::<u64>(passes as usize + 2 * self.tiles as usize)?;
        self.call.stream().zero(words.slice_mut(..passes as usize)?)?;
        let words_at = self.call.write("scratch", &mut words)?;
        (0..passes).try_for_each(|pass| {
            let (misfit, splits) = (words_at.skip(pass.into()), words_at.skip(passes.into()));
            let kernel =
                route(MergeSort { stage: MergeStage::Split, pass, splits, misfit, ..self.kernel });
            self.launch(kernel, (2 * self.tiles).div_ceil(self.threads.into()))?;
            self.launch(MergeSort { stage: MergeStage::Merge, ..kernel }, self.tiles)
        })
    }
}

pub(crate) fn sort<M: Merged>(
    call: &Call,
    table: impl Compiled<MergeSort<M>> + Copy,
    length: Length,
    rows: M,
) -> Result<()> {
    let passes = Passes::new(call, table, (length, Length::exact(0)), rows)?;
    let count = passes.tiles.next_power_of_two().ilog2();
    let bytes = (length.capacity() as usize).saturating_mul(size_of::<M::Row>());
    let mut buffers: Vec<_> =
        (0..count.min(2)).map(|_| call.stream().scratch::<u8>(bytes)).collect::<Result<_>>()?;
    let spares: Vec<_> =
        buffers.iter_mut().map(|spare| call.write("scratch", spare)).collect::<Result<_>>()?;
    let before = |pass: u32| if pass == count { null() } else { spares[pass as usize % 2].cast() };
    passes.launch(MergeSort { to: before(0), ..passes.kernel }, passes.tiles)?;
    passes.merge(count, |kernel| MergeSort {
        from: before(kernel.pass),
        to: before(kernel.pass + 1),
        ..kernel
    })
}

pub(crate) fn merge<M: Merged>(
    call: &Call,
    table: impl Compiled<MergeSort<M>> + Copy,
    lengths: (Length, Length),
    rows: M,
) -> Result<()> {
    Passes::new(call, table, lengths, rows)?.merge(1, |kernel| kernel)
}
