//! Running sums, and their like.

use bytemuck::Pod;
use warpfold_device::algorithms::{Part, Scan, ScanOf};
use warpfold_device::grid::{Length, Offset};
use warpfold_device::sources::{Load, Store};
use warpfold_device::{Compiled, Fold, Global, Sink, Source};

use super::scan_options::Resolved;
use super::tunings;
use crate::launch::{Call, Extent, Tunings};
use crate::{Operation, Result, ScanOptions, Slice, SliceMut, Stream, Sum, SumInto};

/// The slices of a scan: two, or one that is scanned in place.
pub(super) struct Arrays<'a, I, O> {
    pub input: Option<Slice<'a, I>>,
    pub output: SliceMut<'a, O>,
}

type Addresses<I, O> = (Length, Load<I>, Store<O>);

impl<I: Pod, O: Pod> Arrays<'_, I, O> {
    /// The length that the slices share with each other and with `keys`, and their addresses.
    pub(super) fn resolve<F: Fold>(
        self,
        call: &Call,
        keys: Option<Extent>,
    ) -> Result<Addresses<F::Input, F::Output>> {
        let name = if self.input.is_some() { "output" } else { "items" };
        let extents = [
            ("keys", keys),
            ("input", self.input.map(|input| input.extent())),
            (name, Some(self.output.extent())),
        ];
        let extents: Vec<_> =
            extents.into_iter().filter_map(|(name, extent)| Some((name, extent?))).collect();
        let length = call.length(&extents)?;
        let input = self.input.map(|input| call.read("input", input)).transpose()?;
        let output = call.write(name, self.output)?;
        Ok((length, Load(input.map_or(output.cast(), Global::cast)), Store(output.cast())))
    }
}

/// Scans: output `i` is the fold of the items up to `i`.
///
/// One pass, at any length. Float results have the same bits on every run. They are rounded in
/// another order than a loop's, so a running sum of non-negative floats can step down by a rounding
/// error: it is not monotone.
#[derive(Debug)]
pub enum DeviceScan {}

impl DeviceScan {
    /// The running sum, each item included, in the output's type.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceScan};
    /// # let stream = Device::emulator()?.stream()?;
    /// let input = stream.upload(&[200_u8, 100, 50])?;
    /// let mut output = stream.allocate::<u32>(3)?;
    /// DeviceScan::inclusive_sum(&stream, &input, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [200, 300, 350]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn inclusive_sum<'a, I: SumInto<O>, O: Pod>(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, O>>,
    ) -> Result<()> {
        Self::scan(stream, input, output, Sum, ScanOptions::inclusive())
    }

    /// The running sum of the items before each, in the output's type.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceScan};
    /// # let stream = Device::emulator()?.stream()?;
    /// let counts = stream.upload(&[3_u32, 0, 2])?;
    /// let mut offsets = stream.allocate::<u64>(3)?;
    /// DeviceScan::exclusive_sum(&stream, &counts, &mut offsets)?;
    /// assert_eq!(stream.download(&offsets)?, [0, 3, 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn exclusive_sum<'a, I: SumInto<O>, O: Pod>(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, O>>,
    ) -> Result<()> {
        Self::scan(stream, input, output, Sum, ScanOptions::exclusive())
    }

    /// A scan with any operator and options.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceScan, Max, ScanOptions};
    /// # let stream = Device::emulator()?.stream()?;
    /// let input = stream.upload(&[1, 7, 3])?;
    /// let (mut output, mut total) = (stream.allocate(3)?, stream.scalar(0)?);
    /// let options = ScanOptions::exclusive().initial(2).total(&mut total);
    /// DeviceScan::scan(&stream, &input, &mut output, Max, options)?;
    /// assert_eq!((stream.download(&output)?, stream.get(&total)?), (vec![2, 2, 7], 7));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scan<'a, I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<ScanOf<P::Fold>>>>(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, O>>,
        operator: P,
        options: ScanOptions<O>,
    ) -> Result<()> {
        let arrays = Arrays { input: Some(input.into()), output: output.into() };
        scan_arrays(stream, arrays, operator, options)
    }

    /// A scan that overwrites its input.
    ///
    /// ```
    /// # use warpfold::{Device, DeviceScan, Min, ScanOptions};
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut items = stream.upload(&[4.0, 5.0, -1.0])?;
    /// DeviceScan::scan_in_place(&stream, &mut items, Min, ScanOptions::inclusive())?;
    /// assert_eq!(stream.download(&items)?, [4.0, 4.0, -1.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scan_in_place<'a, T: Pod, P: Operation<T, T, Table: Compiled<ScanOf<P::Fold>>>>(
        stream: &Stream,
        items: impl Into<SliceMut<'a, T>>,
        operator: P,
        options: ScanOptions<T>,
    ) -> Result<()> {
        scan_arrays(stream, Arrays { input: None, output: items.into() }, operator, options)
    }

    /// Scans `length` items of any source into any sink, within a call of your own. The table's
    /// line decides the offset type `O`. An exclusive scan and a total need an initial value,
    /// and the fold must [resume](Fold::resume) from it: one that may read device memory cannot be
    /// asked on the host.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_kernels::Primitives as Kernels;
    /// # use warpfold_device::{folds, grid::Length, sources::{Load, Store}};
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, mut output) = (stream.upload(&[1_u32, 2, 3])?, stream.allocate::<u32>(3)?);
    /// let (sum, options) = (folds::Sum::<u32>::default(), ScanOptions::inclusive());
    /// // SAFETY: the source and the sink have 3 items each.
    /// unsafe {
    ///     stream.enqueue(|call| {
    ///         let arrays = (Load(call.read("input", &input)?), Store(call.write("output", &mut output)?));
    ///         DeviceScan::enqueue::<_, _, _, u64>(call, Kernels, Length::exact(3), arrays, sum, options)
    ///     })
    /// }?;
    /// assert_eq!(stream.download(&output)?, [1, 3, 6]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn enqueue<S, D, F, O>(
        call: &Call,
        table: impl Compiled<Scan<S, D, F, O>> + Copy,
        length: Length,
        (source, sink): (S, D),
        fold: F,
        options: ScanOptions<F::Output>,
    ) -> Result<()>
    where
        S: Source,
        D: Sink<Item = F::Output>,
        F: Fold<Input = S::Item, Output: Pod>,
        O: Offset,
    {
        // SAFETY: the two types are the same.
        let options = unsafe { options.resolve(call, None) }?;
        launch(call, table, length, (source, sink), fold, options, &tunings::SCAN)
    }
}

fn scan_arrays<I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<ScanOf<P::Fold>>>>(
    stream: &Stream,
    arrays: Arrays<I, O>,
    operator: P,
    options: ScanOptions<O>,
) -> Result<()> {
    // SAFETY: the fold's types have the layouts of `I` and `O`, and the kernel touches `length`
    // items of each array. A warp reads its items before it writes them, so the two may be one.
    unsafe {
        stream.enqueue(|call| {
            let (length, source, sink) = arrays.resolve::<P::Fold>(call, None)?;
            options.check(call, operator)?;
            let options = options.resolve(call, operator.identity())?;
            let tunings = if size_of::<O>() == 1 { &tunings::BYTE_SCAN } else { &tunings::SCAN };
            let (table, fold) = (P::Table::default(), operator.fold());
            launch(call, table, length, (source, sink), fold, options, tunings)
        })
    }
}

pub(crate) fn launch<S: Source, D: Sink<Item = F::Output>, F: Fold<Input = S::Item>, O: Offset>(
    call: &Call,
    table: impl Compiled<Scan<S, D, F, O>> + Copy,
    length: Length,
    (source, sink): (S, D),
    fold: F,
    Resolved { kind, initial, total, empty }: Resolved<F::Output>,
    tunings: &Tunings,
) -> Result<()> {
    call.launch_tiles(table, length, call.tuning(tunings), |tiles, look_back| Scan {
        tiles,
        look_back,
        source,
        sink,
        fold,
        initial,
        total,
        empty,
        kind,
        part: Part::WHOLE,
    })
}
