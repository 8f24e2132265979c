//! Scans and reductions of one part of a longer sequence.

use bytemuck::Pod;
use warpfold_device::algorithms::{self, Reduce, ReduceOf, Scan, ScanOf};
use warpfold_device::grid::{Length, Operand};
use warpfold_device::sources::Load;
use warpfold_device::{Compiled, Fold, Global};

use super::reduce::Seeds;
use super::scan::Arrays;
use super::scan_options::Resolved;
use super::{operators, tunings};
use crate::error::expect_len;
use crate::launch::Call;
use crate::{Operation, Result, ScanOptions, Slice, SliceMut, Stream};

/// What an operator combines.
pub type Accumulator<I, O, P> = <<P as Operation<I, O>>::Fold as Fold>::Accumulator;

/// How a part joins its neighbours. Each slice is a whole buffer of an accumulator's bytes.
#[derive(Default)]
pub struct Joints<'a> {
    /// The index of the part's first item.
    pub first: u64,
    /// The fold of all earlier items, which takes the place of an initial value.
    pub before: Option<Slice<'a, u8>>,
    /// Where the fold up to the part's end goes, in place of a total.
    pub after: Option<SliceMut<'a, u8>>,
}

impl Joints<'_> {
    fn resolve<A: Copy>(self, call: &Call) -> Result<algorithms::Part<A>> {
        let mut part = algorithms::Part { first: self.first, ..algorithms::Part::WHOLE };
        if let Some(before) = self.before {
            expect_len("before", before.len(), "an accumulator", size_of::<A>())?;
            part.before = call.read("before", before)?.cast();
        }
        if let Some(after) = self.after {
            expect_len("after", after.len(), "an accumulator", size_of::<A>())?;
            part.after = call.write("after", after)?.cast();
        }
        Ok(part)
    }
}

/// Reduces `input` into `output`, or with none into `joints.after`. The length is the host's,
/// and only an output for no items needs an identity.
///
/// # Safety
/// `joints.before` holds an accumulator of `operator`.
pub unsafe fn reduce<I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>>>>(
    stream: &Stream,
    input: Slice<I>,
    output: Option<SliceMut<O>>,
    operator: P,
    joints: Joints,
) -> Result<()> {
    assert!(output.is_some() != joints.after.is_some(), "the fold goes to one place");
    // SAFETY: the fold's types have the layouts of `I` and `O`, the kernel reads `length` items,
    // and it writes the one place that is not null.
    unsafe {
        stream.enqueue(|call| {
            let length = Length::exact(input.exact_len("input")? as u64);
            let source = Load(call.read("input", input)?.cast());
            let Seeds { initial, empty } = match output {
                Some(_) if input.is_empty() => Seeds::of(call, operator, None)?,
                _ => Seeds { initial: Operand::NONE, empty: Operand::NONE },
            };
            let total: Global<_> = call.write_one("output", output)?.cast();
            operators::check(call, operator, None)?;
            let (fold, part) = (operator.fold(), joints.resolve(call)?);
            let short = length.capacity() <= tunings::SHORT;
            let tuning = call.tuning(if short { &tunings::SHORT_REDUCE } else { &tunings::REDUCE });
            call.launch_tiles(P::Table::default(), length, tuning, |tiles, look_back| Reduce {
                tiles,
                look_back,
                source,
                fold,
                initial,
                total,
                empty,
                part,
            })
        })
    }
}

/// Scans `input` into `output`.
///
/// # Safety
/// `joints.before` holds an accumulator of `operator`.
pub unsafe fn scan<I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<ScanOf<P::Fold>>>>(
    stream: &Stream,
    (input, output): (Slice<I>, SliceMut<O>),
    operator: P,
    options: ScanOptions<O>,
    joints: Joints,
) -> Result<()> {
    // SAFETY: the fold's types have the layouts of `I` and `O`, and the kernel touches `length`
    // items of each array.
    unsafe {
        stream.enqueue(|call| {
            let arrays = Arrays { input: Some(input), output };
            let (length, source, sink) = arrays.resolve::<P::Fold>(call, None)?;
            // What comes before takes the place of an identity, so any value can stand for one.
            let identity = operator.identity().or(joints.before.map(|_| O::zeroed()));
            let Resolved { kind, initial, total, empty } = options.resolve(call, identity)?;
            operators::check(call, operator, None)?;
            let (fold, part) = (operator.fold(), joints.resolve(call)?);
            let tunings = if size_of::<O>() == 1 { &tunings::BYTE_SCAN } else { &tunings::SCAN };
            let tuning = call.tuning(tunings);
            call.launch_tiles(P::Table::default(), length, tuning, |tiles, look_back| Scan {
                tiles,
                look_back,
                source,
                sink,
                fold,
                initial,
                total,
                empty,
                kind,
                part,
            })
        })
    }
}
