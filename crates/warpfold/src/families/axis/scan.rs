//! Scans of each line.

use bytemuck::Pod;
use warpfold_device::algorithms::AxisScanOf;
use warpfold_device::internal::{AxisScan, Entry, Lines, PatchSink, PatchSource};
use warpfold_device::{Compiled, Fold};

use super::ArrayAxis;
use super::launch::Boxes;
use crate::families::scan::Arrays;
use crate::families::scan_options::Resolved;
use crate::families::tunings;
use crate::launch::Call;
use crate::{DeviceScan, Operation, Result, ScanOptions, Slice, SliceMut, Stream};

impl DeviceScan {
    /// Scans each line of `axis` into the same place in `output`. Every line starts from the initial
    /// value, and the options take no total.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, mut output) = (stream.upload(&[1, 2, 30, 40])?, stream.allocate::<i32>(4)?);
    /// let columns = ArrayAxis::new(&[2, 2], 0)?;
    /// DeviceScan::along(&stream, &input, columns, &mut output, Sum, ScanOptions::inclusive())?;
    /// assert_eq!(stream.download(&output)?, [1, 2, 31, 42]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn along<'a, I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<AxisScanOf<P::Fold>>>>(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        axis: ArrayAxis,
        output: impl Into<SliceMut<'a, O>>,
        operator: P,
        options: ScanOptions<O>,
    ) -> Result<()> {
        let arrays = Arrays { input: Some(input.into()), output: output.into() };
        scan_arrays(stream, arrays, axis, operator, options)
    }

    /// As [`along`](Self::along), overwriting the input.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (mut items, rows) = (stream.upload(&[2, 1, 3, 4])?, ArrayAxis::new(&[2, 2], 1)?);
    /// DeviceScan::along_in_place(&stream, &mut items, rows, Max, ScanOptions::inclusive())?;
    /// assert_eq!(stream.download(&items)?, [2, 2, 3, 4]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn along_in_place<'a, T: Pod, P: Operation<T, T, Table: Compiled<AxisScanOf<P::Fold>>>>(
        stream: &Stream,
        items: impl Into<SliceMut<'a, T>>,
        axis: ArrayAxis,
        operator: P,
        options: ScanOptions<T>,
    ) -> Result<()> {
        scan_arrays(stream, Arrays { input: None, output: items.into() }, axis, operator, options)
    }
}

impl<I: Pod, O: Pod> Arrays<'_, I, O> {
    /// The lines of `axis`, if both slices have the length for them.
    pub(super) fn lines(&self, axis: ArrayAxis) -> Result<Lines> {
        let name = if self.input.is_some() { "output" } else { "items" };
        if let Some(input) = self.input {
            axis.resolve("input", input.exact_len("input")?)?;
        }
        axis.resolve(name, self.output.as_slice().exact_len(name)?)
    }
}

fn scan_arrays<I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<AxisScanOf<P::Fold>>>>(
    stream: &Stream,
    arrays: Arrays<I, O>,
    axis: ArrayAxis,
    operator: P,
    options: ScanOptions<O>,
) -> Result<()> {
    let lines = arrays.lines(axis)?;
    // SAFETY: the fold's types have the layouts of `I` and `O`, and the lines lie within both arrays.
    // A block reads its box before it writes it, so the two may be one.
    unsafe {
        stream.enqueue(|call| {
            let (_, source, sink) = arrays.resolve::<P::Fold>(call, None)?;
            options.check(call, operator)?;
            let options = options.resolve_segmented(call, operator.identity())?;
            let arrays = (source, sink, size_of::<I>().min(size_of::<O>()));
            launch(call, P::Table::entry, lines, arrays, operator.fold(), options)
        })
    }
}

/// The narrowest array of the source and the sink has items of `item_bytes`.
pub fn launch<S: PatchSource, D: PatchSink<Item = F::Output>, F: Fold<Input = S::Item>>(
    call: &Call,
    entry: fn() -> Entry<AxisScan<S, D, F>>,
    lines: Lines,
    (source, sink, item_bytes): (S, D, usize),
    fold: F,
    Resolved { kind, initial, .. }: Resolved<F::Output>,
) -> Result<()> {
    if lines.outer * lines.len * lines.inner == 0 {
        return Ok(());
    }
    let kernel =
        |tiles, look_back| AxisScan { tiles, look_back, source, sink, fold, initial, kind };
    Boxes::new(call, lines, (&tunings::AXIS_SCAN, item_bytes), kernel)?.launch(call, entry, kernel)
}
