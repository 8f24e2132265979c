//! Folding each run of equal keys into one value, and run-length encoding, which counts them.

use bytemuck::Pod;
use warpfold_device::algorithms::{Compacted, MAX_FLAGGED_ITEMS, ReduceByKey, ReduceByKeyOf};
use warpfold_device::grid::Length;
use warpfold_device::internal::{RunLengths, Unique};
use warpfold_device::sources::{Heads, Load, Store};
use warpfold_device::{Compiled, Fold, Global, Sink, Source};

use super::keys::heads;
use super::outputs::compacted;
use super::{operators, tunings};
use crate::error::expect_len;
use crate::launch::{Call, Check};
use crate::{DeviceReduce, Element, FaultKind, Operation, Result, Slice, SliceMut, Stream};

pub(crate) static TOO_MANY_RUNS: Check = Check::new(
    FaultKind::TooShort,
    "output",
    "there are {found} runs, but the output has room for {expected}",
);

impl DeviceReduce {
    /// For each run of `==` keys, writes its first key to `unique_keys` and the fold of its items to
    /// `output`. Writes the number of runs to `count`.
    ///
    /// The two outputs have the same length. More runs than that are a [`Fault`](crate::Fault).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (keys, input) = (stream.upload(&[7_u8, 7, 2])?, stream.upload(&[1, 2, 5])?);
    /// let (mut unique, mut sums, mut count) = (stream.allocate(3)?, stream.allocate::<i32>(3)?, stream.scalar(0)?);
    /// DeviceReduce::by_key(&stream, &keys, &input, &mut unique, &mut sums, &mut count, Sum)?;
    /// assert_eq!(stream.download(unique.prefix(&count))?, [7, 2]);
    /// assert_eq!(stream.download(sums.prefix(&count))?, [3, 5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn by_key<
        'a,
        K: Element,
        I: Pod,
        O: Pod,
        P: Operation<I, O, Table: Compiled<ReduceByKeyOf<P::Fold>>>,
    >(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        input: impl Into<Slice<'a, I>>,
        unique_keys: impl Into<SliceMut<'a, K>>,
        output: impl Into<SliceMut<'a, O>>,
        count: impl Into<SliceMut<'a, u64>>,
        operator: P,
    ) -> Result<()> {
        let (keys, input, outputs) =
            (keys.into(), input.into(), (unique_keys.into(), output.into(), count.into()));
        // SAFETY: the fold's types have the layouts of `I` and `O`, and the kernel reads `length` items.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("keys", keys.extent()), ("input", input.extent())])?;
                let source = Load(call.read("input", input)?.cast());
                operators::check(call, operator, None)?;
                let (table, fold) = (P::Table::default(), operator.fold());
                reduce_runs(call, table, length, keys, source, outputs, fold)
            })
        }
    }
}

/// Run-length encoding.
#[derive(Debug)]
pub enum DeviceRunLengthEncode {}

impl DeviceRunLengthEncode {
    /// For each run of `==` keys, writes its first key to `unique_keys` and its length to `lengths`.
    /// Writes the number of runs to `count`.
    ///
    /// The two outputs have the same length. More runs than that are a [`Fault`](crate::Fault).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let keys = stream.upload(&[5, 5, 5, 1])?;
    /// let (mut unique, mut lengths, mut count) = (stream.allocate(4)?, stream.allocate(4)?, stream.scalar(0)?);
    /// DeviceRunLengthEncode::encode(&stream, &keys, &mut unique, &mut lengths, &mut count)?;
    /// assert_eq!(stream.download(lengths.prefix(&count))?, [3, 1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn encode<'a, K: Element>(
        stream: &Stream,
        keys: impl Into<Slice<'a, K>>,
        unique_keys: impl Into<SliceMut<'a, K>>,
        lengths: impl Into<SliceMut<'a, u64>>,
        count: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        let (keys, unique_keys, lengths) = (keys.into(), unique_keys.into(), lengths.into());
        // SAFETY: the kernel reads `length` keys, and writes within the outputs' capacity.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("keys", keys.extent())])?;
                let room = unique_keys.as_slice().exact_len("unique_keys")?;
                expect_len("output", lengths.len(), "unique_keys", room)?;
                let keys = Unique::<K::Bits>::new(heads(call, "keys", keys)?);
                let unique_keys = call.write("unique_keys", unique_keys)?.cast();
                let lengths =
                    compacted(call, "output", lengths, Some(count.into()), &TOO_MANY_RUNS, Store)?;
                let tuning =
                    call.tuning(&tunings::SELECT).limit_items_per_thread(MAX_FLAGGED_ITEMS);
                call.launch_tiles(K::Table::default(), length, tuning, |tiles, look_back| {
                    RunLengths { tiles, look_back, keys, unique_keys, lengths }
                })
            })
        }
    }
}

/// The fold's output has the layout of `O`.
fn reduce_runs<K: Element, O: Pod, S: Source, F: Fold<Input = S::Item>>(
    call: &Call,
    table: impl Compiled<ReduceByKey<S, Store<F::Output>, F>> + Copy,
    length: Length,
    keys: Slice<K>,
    source: S,
    (unique_keys, output, count): (SliceMut<K>, SliceMut<O>, SliceMut<u64>),
    fold: F,
) -> Result<()> {
    let room = unique_keys.as_slice().exact_len("unique_keys")?;
    expect_len("output", output.len(), "unique_keys", room)?;
    let (keys, unique_keys) =
        (heads(call, "keys", keys)?, call.write("unique_keys", unique_keys)?.cast());
    let output = compacted(call, "output", output, Some(count), &TOO_MANY_RUNS, |array| {
        Store(array.cast())
    })?;
    launch(call, table, length, (keys, unique_keys), source, output, fold)
}

pub(crate) fn launch<S: Source, D: Sink<Item = F::Output>, F: Fold<Input = S::Item>>(
    call: &Call,
    table: impl Compiled<ReduceByKey<S, D, F>> + Copy,
    length: Length,
    (keys, unique_keys): (Heads, Global<u8>),
    source: S,
    output: Compacted<D>,
    fold: F,
) -> Result<()> {
    let is_wide = size_of::<F::Accumulator>() > 4;
    let tunings = if is_wide { &tunings::WIDE_REDUCE_BY_KEY } else { &tunings::REDUCE_BY_KEY };
    let tuning = call.tuning(tunings).limit_items_per_thread(MAX_FLAGGED_ITEMS);
    let kernel = |tiles, look_back| ReduceByKey {
        tiles,
        look_back,
        keys,
        source,
        fold,
        unique_keys,
        output,
    };
    call.launch_tiles(table, length, tuning, kernel)
}
