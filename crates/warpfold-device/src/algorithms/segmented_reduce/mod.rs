//! The reduction of each segment, balanced whatever their lengths.
//!
//! The items and the segments' ends, merged in order, form one path (Merrill and Garland, 2016).
//! Each warp takes an equal share of it, and works through that a stage at a time. Only a segment
//! that began in an earlier warp's share needs the look-back.

mod heads;
mod share;
mod subtotals;

use core::ops::Range;

use heads::HeadBits;
pub(crate) use share::Share;
use subtotals::Subtotals;

use super::lane::Lifted;
use crate::block::BlockScan;
use crate::folds::Run;
use crate::grid::{Chain, LookBack, Offset, Offsets, Operand, Segments, Tile, Tiles};
use crate::simt::{Block, LANES, has_async_copy, limit_registers, opaque};
use crate::sources::{Ragged, Store};
use crate::warp::{Stage, WarpCopy, WarpScan, merge};
use crate::{Fold, Kernel, Sink, Source};

/// The kernel that reduces an array with `F` in segments of any form.
pub type SegmentedReduceOf<F, O = u64> =
    SegmentedReduce<Ragged<<F as Fold>::Input>, Store<<F as Fold>::Output>, F, O>;

/// Whether a segment has ended, and the fold of the items since, if there are any.
type Carry<F> = Run<Option<<F as Fold>::Accumulator>>;

/// Writes the fold of each segment of source `S` to sink `D`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SegmentedReduce<S, D, F: Fold, O = u64> {
    /// Only their number and size count: the path is shared out evenly among them.
    #[doc(hidden)]
    pub tiles: Tiles<O>,
    /// What joins the tiles.
    #[doc(hidden)]
    pub look_back: LookBack<Carry<F>>,
    /// The segments.
    #[doc(hidden)]
    pub segments: Segments,
    /// What is read.
    #[doc(hidden)]
    pub source: S,
    /// What is written.
    #[doc(hidden)]
    pub sink: D,
    /// What combines the items.
    #[doc(hidden)]
    pub fold: F,
    /// What comes before each segment, if anything. The fold must be able to resume from it.
    #[doc(hidden)]
    pub initial: Operand<F::Output>,
    /// The result for an empty segment when there is no initial value.
    #[doc(hidden)]
    pub empty: Operand<F::Output>,
}

impl<S, D, F, O> Kernel for SegmentedReduce<S, D, F, O>
where
    S: Source,
    D: Sink<Item = F::Output>,
    F: Fold<Input = S::Item>,
    O: Offset,
{
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.tiles.shared_bytes(threads, self.warp_bytes()) + self.joining_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        // The code for separate ranges would otherwise cost all forms a sixth of their resident warps.
        if size_of::<F::Accumulator>() <= 4 && S::REUSABLE_BYTES == size_of::<F::Accumulator>() {
            // A closure would spill with so few in the portable tier.
            if F::IS_FILLED && !has_async_copy() {
                limit_registers::<96>()
            } else {
                limit_registers::<80>()
            }
        }
        let Some(tile) = self.tiles.claim(block) else { return };
        let stage = tile.stage(block, self.warp_bytes());
        let chain = self.look_back.join(block, &tile);
        let (offsets, fold) = (self.segments.read(), self.fold.prepare());
        let share = self.share(block, &tile, &offsets);

        let mut walk = Walk::start(self, &fold, &offsets, &share, stage);
        loop {
            let ending = walk.load_stage();
            walk.fold_stage();
            walk.write_segments(&ending);
            if !walk.advance(ending) {
                break;
            }
        }
        self.join(block, chain, (&fold, &offsets, &share), walk.initial, walk.open, walk.inherited);
    }
}

impl<S, D: Sink<Item = F::Output>, F: Fold, O: Offset> SegmentedReduce<S, D, F, O> {
    /// The shared memory that [`join`](Self::join) takes.
    pub(crate) fn joining_bytes(&self, threads: u32) -> u32 {
        BlockScan::<Carry<F>>::shared_bytes(threads)
    }

    #[inline(always)]
    pub(crate) fn share(&self, block: &Block, tile: &Tile, offsets: &Offsets) -> Share {
        let (warp, warps) = (block.warp(), u64::from(block.warps()));
        let index = tile.index * warps + u64::from(warp.index());
        Share::find(warp, offsets, index, self.tiles.count(block) * warps)
    }

    /// Hands on the fold of the segment that the share leaves `open`. If lane 0 has `inherited` the last
    /// part of an earlier share's, it writes that.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn join(
        &self,
        block: &Block,
        chain: Chain<Carry<F>>,
        (fold, offsets, share): (&F, &Offsets, &Share),
        initial: Option<F::Output>,
        open: Option<F::Accumulator>,
        inherited: Option<Option<F::Accumulator>>,
    ) {
        let op = |left, right| fold.combine(left, right);
        let join = |left: Carry<F>, right| left.then(right, |left, right| merge(left, right, op));
        let carry = opaque(Run { has_head: !share.segments.is_empty(), value: open });
        let before = BlockScan::new(block).before_warp(block, Some(carry), join, |total| {
            total.and_then(|total| chain.link(total, None, total.has_head, join))
        });
        if let Some(last_part) = inherited {
            let (k, total) =
                (share.segments.start, merge(before.and_then(|run| run.value), last_part, op));
            self.write(fold, initial, (k, offsets.get(k)), total);
        }
    }

    /// Writes the result for segment `k`, which starts at `start`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn write(
        &self,
        fold: &F,
        initial: Option<F::Output>,
        (k, start): (u64, u64),
        total: Option<F::Accumulator>,
    ) {
        let seed = initial.and_then(|initial| fold.resume(initial));
        let total = total.map(|total| seed.map_or(total, |seed| fold.combine(seed, total)));
        let output = total.map(|total| fold.finish_segment(total, start));
        if let Some(output) = output.or(initial).or_else(|| self.empty.get()) {
            self.sink.put(k, output);
        }
    }
}

impl<S: Source, D, F: Fold, O: Offset> SegmentedReduce<S, D, F, O> {
    /// A warp's shared memory holds the items, the subtotals, and from here on the head bits.
    #[inline(always)]
    fn heads_at(&self) -> u32 {
        let capacity = self.tiles.warp_items();
        self.source.staged_bytes(capacity) + Subtotals::<S, F::Accumulator>::bytes(capacity)
    }

    #[inline(always)]
    fn warp_bytes(&self) -> u32 {
        self.heads_at() + HeadBits::bytes(self.tiles.warp_items())
    }
}

/// A warp's way through its share.
struct Walk<'a, S, D, F: Fold, O> {
    kernel: &'a SegmentedReduce<S, D, F, O>,
    fold: &'a F,
    initial: Option<F::Output>,
    offsets: &'a Offsets<'a>,
    share: &'a Share,
    /// Its `segment` is the first that has not been written.
    stage: Stage,
    /// The quads of a stage that is not cut short.
    quads: u32,
    heads: HeadBits,
    subtotals: Subtotals<S, F::Accumulator>,
    /// The fold of the open segment's items so far.
    open: Option<F::Accumulator>,
    /// In lane 0, the last part of a segment that began in an earlier share and ends in this one.
    inherited: Option<Option<F::Accumulator>>,
}

impl<'a, S, D, F, O> Walk<'a, S, D, F, O>
where
    S: Source,
    D: Sink<Item = F::Output>,
    F: Fold<Input = S::Item>,
    O: Offset,
{
    #[inline(always)]
    fn start(
        kernel: &'a SegmentedReduce<S, D, F, O>,
        fold: &'a F,
        offsets: &'a Offsets<'a>,
        share: &'a Share,
        stage: Stage,
    ) -> Self {
        // Starting at a multiple of 16 keeps the copies wide. A head then cuts off the surplus.
        let first =
            if share.items.is_empty() { share.items.start } else { share.items.start & !15 };
        Self {
            kernel,
            fold,
            initial: kernel.initial.get(),
            offsets,
            share,
            stage: Stage { first, segment: share.segments.start, ..stage },
            quads: stage.quads,
            heads: HeadBits::new(stage.memory.skip(kernel.heads_at())),
            subtotals: Subtotals::new(&kernel.source, &stage),
            open: None,
            inherited: None,
        }
    }

    #[inline(always)]
    fn end(&self) -> u64 {
        self.stage.index(self.stage.len)
    }

    /// Brings in the next items, marks the heads among them, and returns the segments that end there.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn load_stage(&mut self) -> Range<u64> {
        let (stage, capacity) = (&mut self.stage, Stage::capacity_for(self.quads));
        stage.len = (self.share.items.end - stage.first).min(capacity.into()) as u32;
        self.subtotals.shorten(stage, self.quads, self.offsets, self.share.segments.end);
        self.kernel.source.stage(stage);
        let ending = stage.segment..self.heads.mark(stage, self.offsets, self.share);
        WarpCopy::wait(stage.warp);
        self.kernel.source.settle(stage);
        ending
    }

    /// Leaves the fold of the items before each head among the subtotals, and that of the rest open.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn fold_stage(&mut self) {
        let op = |left, right| self.fold.combine(left, right);
        let join = |left: Run<_>, right| left.then(right, op);
        let items = Lifted { stage: &self.stage, source: &self.kernel.source, fold: self.fold };
        let own_heads = self.subtotals.place(&self.stage, &self.heads);
        let last_run = self.subtotals.fold_runs(&items, &self.heads, own_heads);
        let lanes = WarpScan::exclusive(self.stage.warp, last_run, join);
        let open = self.open.map(|value| Run { has_head: false, value });
        let after_open = |run| merge(open, run, join).map(|run| run.value);
        self.subtotals.complete_first_run(
            &self.stage,
            &self.heads,
            own_heads,
            after_open(lanes.before),
            op,
        );
        self.open = after_open(lanes.total);
        self.stage.warp.sync();
    }

    /// Writes the segments that are `ending`, but for one that is inherited.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn write_segments(&mut self, ending: &Range<u64>) {
        let (share, Stage { first, len, .. }) = (self.share, self.stage);
        let mut k = ending.start + u64::from(self.stage.warp.lane());
        while k < ending.end {
            let Range { start, end } = self.offsets.get_both(k);
            let is_ordinary = (share.items.start <= start)
                & (start <= end)
                & (end.wrapping_sub(first + 1) < len.into());
            let (mut start, mut has_items_here, mut is_inherited) = (start, start < end, false);
            // The others are wrong, or began before the share, or have no items in the stage.
            if !opaque(is_ordinary) {
                let segment = self.offsets.segment(k);
                let from = segment.start.max(share.items.start).max(first);
                has_items_here = from < segment.end && segment.end <= self.end();
                is_inherited =
                    k == share.segments.start && segment.start < share.items.start.min(segment.end);
                start = segment.start;
            }
            let total = match end.wrapping_sub(first) as u32 {
                _ if !has_items_here => None,
                at if at == len => self.open,
                at => self.subtotals.before(&self.heads, at),
            };
            if is_inherited {
                self.inherited = Some(total);
            } else {
                self.kernel.write(self.fold, self.initial, (k, start), total);
            }
            k += u64::from(LANES);
        }
    }

    /// Moves past the stage, and says whether the share goes on.
    #[inline(always)]
    fn advance(&mut self, ending: Range<u64>) -> bool {
        let end = self.end();
        if !ending.is_empty() && self.offsets.get(ending.end) == end {
            self.open = None;
        }
        if end == self.share.items.end {
            return false;
        }
        self.stage.warp.sync();
        (self.stage.first, self.stage.segment) = (end, ending.end);
        true
    }
}
