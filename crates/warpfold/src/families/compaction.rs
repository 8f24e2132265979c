//! The launch that selections and partitions share.

use bytemuck::Pod;
use warpfold_device::algorithms::{
    Compacted, MAX_FLAGGED_ITEMS, Select, SelectFlaggedOf, SelectOf,
};
use warpfold_device::grid::{Length, Offset};
use warpfold_device::sources::{Flagged, Load, Map, Store, Zip};
use warpfold_device::{Compiled, Global, Sink, Source};

use super::outputs::compacted;
use super::tunings;
use crate::launch::{Call, Check};
use crate::{Comparison, FaultKind, Predicate, Result, Slice, SliceMut, Stream};

pub(crate) static TOO_MANY_SELECTED: Check = Check::new(
    FaultKind::TooShort,
    "output",
    "{found} items are selected, but the output has room for {expected}",
);
pub(crate) static TOO_MANY_REJECTED: Check = Check::new(
    FaultKind::TooShort,
    "rejected",
    "{found} items are rejected, but rejected has room for {expected}",
);

/// Where a selection or a partition writes.
pub(super) struct Outputs<'a, T> {
    selected: SliceMut<'a, T>,
    rejected: Option<SliceMut<'a, T>>,
    count: SliceMut<'a, u64>,
}

impl<'a, T: Pod> Outputs<'a, T> {
    pub fn selection(selected: SliceMut<'a, T>, count: SliceMut<'a, u64>) -> Self {
        Self { selected, rejected: None, count }
    }

    pub fn partition(
        selected: SliceMut<'a, T>,
        rejected: SliceMut<'a, T>,
        count: SliceMut<'a, u64>,
    ) -> Self {
        Self { selected, rejected: Some(rejected), count }
    }

    pub fn launch<S: Source<Item = (bool, D::Item)>, D: Sink>(
        self,
        call: &Call,
        table: impl Compiled<Select<S, D>> + Copy,
        length: Length,
        source: S,
        sink: fn(Global<T>) -> D,
    ) -> Result<()> {
        let selected =
            compacted(call, "output", self.selected, Some(self.count), &TOO_MANY_SELECTED, sink)?;
        let rejected = self
            .rejected
            .map(|rejected| compacted(call, "rejected", rejected, None, &TOO_MANY_REJECTED, sink));
        launch(call, table, length, source, selected, rejected.transpose()?)
    }
}

/// `U` has the layout of `T`.
pub(super) fn by_flags<T: Pod, U: Pod>(
    stream: &Stream,
    table: impl Compiled<SelectFlaggedOf<U>> + Copy,
    input: Slice<T>,
    flags: Slice<u8>,
    outputs: Outputs<T>,
) -> Result<()> {
    // SAFETY: the kernel reads `length` items and flags.
    unsafe {
        stream.enqueue(|call| {
            let length = call.length(&[("input", input.extent()), ("flags", flags.extent())])?;
            let flags =
                Map(Load(call.read("flags", flags)?), Comparison::NotEqual(0_u8).function());
            let source = Zip(flags, Load(call.read("input", input.cast::<U>())?));
            outputs.launch(call, table, length, source, |array| Store(array.cast()))
        })
    }
}

pub(super) fn by_predicate<T: Pod, P: Predicate<T, Table: Compiled<SelectOf<P::Function>>>>(
    stream: &Stream,
    input: Slice<T>,
    predicate: P,
    outputs: Outputs<T>,
) -> Result<()> {
    // SAFETY: the function's input has the layout of `T`, and the kernel reads `length` items.
    unsafe {
        stream.enqueue(|call| {
            let length = call.length(&[("input", input.extent())])?;
            call.expect_no_host_address("predicate", predicate.function())?;
            let source =
                Map(Load(call.read("input", input)?.cast()), Flagged(predicate.function()));
            outputs.launch(call, P::Table::default(), length, source, |array| Store(array.cast()))
        })
    }
}

pub(crate) fn launch<S: Source<Item = (bool, D::Item)>, D: Sink, O: Offset>(
    call: &Call,
    table: impl Compiled<Select<S, D, O>> + Copy,
    length: Length,
    source: S,
    selected: Compacted<D>,
    rejected: Option<Compacted<D>>,
) -> Result<()> {
    let (keeps_rejected, rejected) = (rejected.is_some(), rejected.unwrap_or(selected));
    let tuning = call.tuning(&tunings::SELECT).limit_items_per_thread(MAX_FLAGGED_ITEMS);
    let kernel =
        |tiles, look_back| Select { tiles, look_back, source, selected, rejected, keeps_rejected };
    call.launch_tiles(table, length, tuning, kernel)
}
