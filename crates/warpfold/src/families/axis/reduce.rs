//! Folding each line into one value.

use bytemuck::Pod;
use warpfold_device::algorithms::AxisReduceOf;
use warpfold_device::internal::{AxisReduce, Entry, Lines, PatchSource};
use warpfold_device::sources::{Load, Store};
use warpfold_device::{Compiled, Fold, Sink};

use super::ArrayAxis;
use super::launch::Boxes;
use crate::error::expect_len;
use crate::families::reduce::Seeds;
use crate::families::tunings;
use crate::launch::Call;
use crate::{DeviceReduce, Operand, Operation, Result, Slice, SliceMut, Stream};

impl DeviceReduce {
    /// Writes the fold of `initial` and each line of `axis` to `output`, in the order of the other
    /// axes. Indices count along the axis. An empty line gives the initial value, or else the
    /// operator's result for no items.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let logits = stream.upload(&[0.1, 0.7, 0.2, 0.9, 0.0, 0.1])?;
    /// let mut tokens = stream.allocate(2)?;
    /// DeviceReduce::along(&stream, &logits, ArrayAxis::new(&[2, 3], 1)?, &mut tokens, ArgMax, None)?;
    /// assert_eq!(stream.download(&tokens)?, [1, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn along<'a, I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<AxisReduceOf<P::Fold>>>>(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        axis: ArrayAxis,
        output: impl Into<SliceMut<'a, O>>,
        operator: P,
        initial: Option<Operand<O>>,
    ) -> Result<()> {
        let (input, output) = (input.into(), output.into());
        let lines = axis.resolve("input", input.exact_len("input")?)?;
        let outputs = output.as_slice().exact_len("output")?;
        expect_len("output", outputs, "the number of lines", axis.lines())?;
        // SAFETY: the fold's types have the layouts of `I` and `O`. The lines lie within the input,
        // and the kernel writes one output for each.
        unsafe {
            stream.enqueue(|call| {
                let source = Load(call.read("input", input)?.cast());
                let sink = Store(call.write("output", output)?.cast());
                let seeds = Seeds::of(call, operator, initial)?;
                launch(
                    call,
                    P::Table::entry,
                    lines,
                    (source, sink, size_of::<I>()),
                    operator.fold(),
                    seeds,
                )
            })
        }
    }
}

/// The source's narrowest array has items of `item_bytes`.
pub fn launch<S: PatchSource, D: Sink<Item = F::Output>, F: Fold<Input = S::Item>>(
    call: &Call,
    entry: fn() -> Entry<AxisReduce<S, D, F>>,
    lines: Lines,
    (source, sink, item_bytes): (S, D, usize),
    fold: F,
    Seeds { initial, empty }: Seeds<F::Output>,
) -> Result<()> {
    if lines.outer * lines.inner == 0 {
        return Ok(());
    }
    let kernel =
        |tiles, look_back| AxisReduce { tiles, look_back, source, sink, fold, initial, empty };
    Boxes::new(call, lines, (&tunings::AXIS_REDUCE, item_bytes), kernel)?
        .launch(call, entry, kernel)
}
