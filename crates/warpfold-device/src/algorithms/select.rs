//! Selection and partition: a scan of flags that decides where each item goes.

use super::flags::{lane_flags, list_flagged};
use super::lane::fetch;
use crate::block::BlockScan;
use crate::grid::{Faults, LookBack, Offset, Tiles};
use crate::simt::{Block, Global, LANES, Shared};
use crate::sources::{Compare, Flagged, Function, Load, Map, Store, Zip};
use crate::warp::{Stage, WarpCopy};
use crate::{Kernel, Sink, Source};

/// The kernel that selects from or partitions an array by the predicate `P`.
pub type SelectOf<P> =
    Select<Map<Load<<P as Function>::Input>, Flagged<P>>, Store<<P as Function>::Input>>;

/// The kernel that selects from or partitions an array of `T` by an array of flags.
pub type SelectFlaggedOf<T> = Select<Zip<Map<Load<u8>, Compare<u8>>, Load<T>>, Store<T>>;

/// An output whose length only the kernel finds out.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Compacted<D> {
    /// What is written.
    pub sink: D,
    /// The most items that the sink takes.
    pub capacity: u64,
    /// Where the length goes, unless null.
    pub count: Global<u64>,
    /// Where more items than that are reported.
    pub too_short: Faults,
}

impl<D> Compacted<D> {
    /// Ends an output for which there were `total` items.
    #[inline(always)]
    pub(super) fn close(&self, total: u64) {
        if total > self.capacity {
            self.too_short.report(self.capacity, total, self.capacity);
        }
        if !self.count.is_null() {
            self.count.store(0, total.min(self.capacity));
        }
    }
}

/// Writes the items of source `S` whose flag is set to a sink `D`, in order, and optionally the
/// others to a second one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Select<S, D, O = u64> {
    /// This launch's share of the items.
    #[doc(hidden)]
    pub tiles: Tiles<O>,
    /// What joins the tiles.
    #[doc(hidden)]
    pub look_back: LookBack<O>,
    /// What is read.
    #[doc(hidden)]
    pub source: S,
    /// Where the flagged items go.
    #[doc(hidden)]
    pub selected: Compacted<D>,
    /// Where the others go, if they are kept.
    #[doc(hidden)]
    pub rejected: Compacted<D>,
    /// Whether this is a partition.
    #[doc(hidden)]
    pub keeps_rejected: bool,
}

impl<S: Source<Item = (bool, D::Item)>, D: Sink, O: Offset> Kernel for Select<S, D, O> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.tiles.shared_bytes(threads, self.warp_bytes()) + BlockScan::<O>::shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let Some(tile) = self.tiles.claim(block) else { return };
        let stage = tile.stage(block, self.warp_bytes());
        fetch(&self.source, &tile, &stage);
        let chain = self.look_back.join(block, &tile);
        WarpCopy::wait(stage.warp);
        self.source.settle(&stage);

        let flags = lane_flags(&stage, &self.source, |(flag, _)| flag);
        let list = stage.memory.skip(self.source.staged_bytes(stage.capacity())).cast();
        let selected = list_flagged(&stage, flags, list);
        if self.keeps_rejected {
            let owned = (1_u64 << stage.own().len()) - 1;
            list_flagged(&stage, !flags & owned, list.skip(selected));
        }

        let zero = O::narrow(0);
        let before = BlockScan::new(block).before_warp(
            block,
            Some(O::narrow(selected.into())),
            O::plus,
            |total| {
                let total = total.unwrap_or(zero);
                let before = chain.exclusive_prefix(total, None, O::plus);
                if tile.is_last && stage.warp.lane() == 0 {
                    let total = before.unwrap_or(zero).plus(total).widen();
                    self.selected.close(total);
                    if self.keeps_rejected {
                        self.rejected.close(tile.first + u64::from(tile.len) - total);
                    }
                }
                before
            },
        );

        let before = before.unwrap_or(zero).widen();
        self.write(&stage, list, selected, &self.selected, before);
        if self.keeps_rejected {
            self.write(
                &stage,
                list.skip(selected),
                stage.len - selected,
                &self.rejected,
                stage.first - before,
            );
        }
    }
}

impl<S: Source<Item = (bool, D::Item)>, D: Sink, O: Offset> Select<S, D, O> {
    #[inline(always)]
    fn warp_bytes(&self) -> u32 {
        let capacity = self.tiles.warp_items();
        self.source.staged_bytes(capacity) + Shared::<u16>::bytes(capacity)
    }

    /// Writes the `count` listed items to `output` from index `first`, as far as there is room.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn write(
        &self,
        stage: &Stage,
        list: Shared<u16>,
        count: u32,
        output: &Compacted<D>,
        first: u64,
    ) {
        let count = output.capacity.saturating_sub(first).min(count.into()) as u32;
        let mut next = stage.warp.lane();
        while next < count {
            output
                .sink
                .put(first + u64::from(next), self.source.item(stage, list.load(next).into()).1);
            next += LANES;
        }
    }
}
