//! The single-pass scan.

use core::ops::Range;

use super::Part;
use super::lane::{Lifted, fetch};
use crate::block::BlockScan;
use crate::grid::{LookBack, Offset, Operand, Tiles};
use crate::simt::{Block, Global};
use crate::sources::{Load, Store, for_rest};
use crate::warp::{Stage, WarpCopy, merge};
use crate::{Fold, Kernel, Sink, Source};

/// Whether an output includes its own item.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum ScanKind {
    /// Output `i` is the fold of items `0..=i`.
    Inclusive,
    /// Output `i` is the fold of items `0..i`. Needs an initial value.
    Exclusive,
}

/// The kernel that scans one array into another with `F`.
pub type ScanOf<F, O = u64> = Scan<Load<<F as Fold>::Input>, Store<<F as Fold>::Output>, F, O>;

/// Scans source `S` into sink `D` with fold `F`, counting items in `O`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scan<S, D, F: Fold, O = u64> {
    /// This launch's share of the items.
    #[doc(hidden)]
    pub tiles: Tiles<O>,
    /// What joins the tiles.
    #[doc(hidden)]
    pub look_back: LookBack<F::Accumulator>,
    /// What is read.
    #[doc(hidden)]
    pub source: S,
    /// What is written.
    #[doc(hidden)]
    pub sink: D,
    /// What combines the items.
    #[doc(hidden)]
    pub fold: F,
    /// What comes before the first item, if anything. The fold must be able to resume from it.
    #[doc(hidden)]
    pub initial: Operand<F::Output>,
    /// Where the fold of everything goes, unless null.
    #[doc(hidden)]
    pub total: Global<F::Output>,
    /// The total when there are no items and no initial value.
    #[doc(hidden)]
    pub empty: Operand<F::Output>,
    /// Whether an output includes its own item.
    #[doc(hidden)]
    pub kind: ScanKind,
    /// How these items join others.
    #[doc(hidden)]
    pub part: Part<F::Accumulator>,
}

impl<S, D, F, O> Kernel for Scan<S, D, F, O>
where
    S: Source,
    D: Sink<Item = F::Output>,
    F: Fold<Input = S::Item>,
    O: Offset,
{
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.tiles.shared_bytes(threads, self.room().end)
            + BlockScan::<F::Accumulator>::shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let Some(tile) = self.tiles.claim(block) else { return };
        let stage = tile.stage(block, self.room().end);
        fetch(&self.source, &tile, &stage);
        let chain = self.look_back.join(block, &tile);
        let fold = self.fold.prepare();
        let initial = self.part.start(self.initial.get().and_then(|initial| fold.resume(initial)));
        let op = |left, right| fold.combine(left, right);
        WarpCopy::wait(stage.warp);
        self.source.settle(&stage);

        let items = Lifted { stage: &self.part.place(&stage), source: &self.source, fold: &fold };
        let before = BlockScan::new(block).exclusive(block, items.total(), op, |total| {
            let before = total.map_or(initial, |total| chain.exclusive_prefix(total, initial, op));
            let is_wanted = !self.total.is_null() || !self.part.after.is_null();
            if tile.is_last && is_wanted && stage.warp.lane() == 0 {
                let finish = |total| write_total(self.total, &fold, total, &self.empty);
                self.part.end(merge(before, total, op), finish);
            }
            before
        });

        let outputs = stage.skip_bytes(self.room().start);
        scan_lane(&items, before, self.kind, &self.sink, &outputs);
        self.sink.flush(&outputs);
    }
}

impl<S: Source, D: Sink, F: Fold, O: Offset> Scan<S, D, F, O> {
    #[inline(always)]
    fn room(&self) -> Range<u32> {
        self.sink.room(&self.source, self.tiles.warp_items())
    }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn write_total<F: Fold>(
    to: Global<F::Output>,
    fold: &F,
    total: Option<F::Accumulator>,
    empty: &Operand<F::Output>,
) {
    if let Some(output) = total.map(|total| fold.finish(total)).or_else(|| empty.get()) {
        to.store(0, output);
    }
}

/// Scans the lane's own items, starting from `before`.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn scan_lane<S: Source, F: Fold<Input = S::Item>>(
    items: &Lifted<S, F>,
    before: Option<F::Accumulator>,
    kind: ScanKind,
    sink: &impl Sink<Item = F::Output>,
    outputs: &Stage,
) {
    let (Lifted { stage, source, fold }, own) = (items, items.stage.own());
    if own.is_empty() {
        return;
    }
    // With nothing before the first item, the fold starts as that.
    let (mut running, mut is_first) =
        (before.unwrap_or_else(|| items.item(own.start)), before.is_none());
    let mut step = |item, position| {
        let exclusive;
        [exclusive, running] = match core::mem::take(&mut is_first) {
            true => [fold.exclusive(running, running), running],
            false => fold.step(running, item, stage.index(position)),
        };
        fold.finish(if kind == ScanKind::Inclusive { running } else { exclusive })
    };
    let mut next = own.start;
    while next + 4 <= own.end {
        let [a, b, c, d] = source.quad(stage, next);
        let results = [step(a, next), step(b, next + 1), step(c, next + 2), step(d, next + 3)];
        sink.hold_quad(outputs, next, results);
        next += 4;
    }
    for_rest(next..own.end, |at| sink.hold(outputs, at, step(source.item(stage, at), at)));
}
