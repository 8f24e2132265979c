//! The reduction of each run of equal keys.

use super::flags::{complete_first_run, fold_runs, lane_flags, visit_flagged};
use super::lane::{Lifted, fetch, results};
use super::select::Compacted;
use crate::block::BlockScan;
use crate::folds::Run;
use crate::grid::{LookBack, Offset, Tiles};
use crate::simt::{Block, Global, LANES};
use crate::sources::{Heads, Load, Store, bytes_with_results};
use crate::thread::count_ones;
use crate::warp::{WarpCopy, WarpScan, merge};
use crate::{Fold, Kernel, Sink, Source};

/// The kernel that reduces an array by keys of any shipped type with `F`.
pub type ReduceByKeyOf<F> = ReduceByKey<Load<<F as Fold>::Input>, Store<<F as Fold>::Output>, F>;

/// How many runs have started, and the fold of the last.
type Progress<F, O> = (O, Run<<F as Fold>::Accumulator>);

/// For each run of equal keys, writes its first key, and the fold of its items in `S` to `D`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ReduceByKey<S, D, F: Fold, O: Offset = u64> {
    /// This launch's share of the items.
    #[doc(hidden)]
    pub tiles: Tiles<O>,
    /// What joins the tiles.
    #[doc(hidden)]
    pub look_back: LookBack<Progress<F, O>>,
    /// The keys, whose runs are folded.
    #[doc(hidden)]
    pub keys: Heads,
    /// What is read.
    #[doc(hidden)]
    pub source: S,
    /// What combines the items.
    #[doc(hidden)]
    pub fold: F,
    /// Where the first key of each run goes. It has the capacity of `output`.
    #[doc(hidden)]
    pub unique_keys: Global<u8>,
    /// Where the fold of each run goes.
    #[doc(hidden)]
    pub output: Compacted<D>,
}

impl<S, D, F, O> Kernel for ReduceByKey<S, D, F, O>
where
    S: Source,
    D: Sink<Item = F::Output>,
    F: Fold<Input = S::Item>,
    O: Offset,
{
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.tiles.shared_bytes(threads, self.layout()[1])
            + BlockScan::<Progress<F, O>>::shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let Some(tile) = self.tiles.claim(block) else { return };
        let [items_at, warp_bytes] = self.layout();
        let keys = tile.stage(block, warp_bytes);
        let stage = keys.skip_bytes(items_at);
        fetch(&self.keys, &tile, &keys);
        fetch(&self.source, &tile, &stage);
        let chain = self.look_back.join(block, &tile);
        let fold = self.fold.prepare();
        let op = |left, right| fold.combine(left, right);
        let join = |left: Run<_>, right| left.then(right, op);
        WarpCopy::wait(stage.warp);
        self.keys.settle(&keys);
        self.source.settle(&stage);

        let heads = lane_flags(&keys, &self.keys, |head| head);
        let ended = results::<S, F::Accumulator>(&self.source, &stage).memory.cast();
        let items = Lifted { stage: &stage, source: &self.source, fold: &fold };
        let lanes = WarpScan::exclusive(stage.warp, fold_runs(&items, heads, ended), join);
        let heads_so_far =
            WarpScan::inclusive(stage.warp, count_ones(heads), |left, right| left + right);
        let started = stage.warp.shuffle(heads_so_far, LANES - 1);

        let advance = |left: Progress<F, O>, right: Progress<F, O>| {
            (left.0.plus(right.0), join(left.1, right.1))
        };
        let progress = lanes.total.map(|run| (O::narrow(started.into()), run));
        let before = BlockScan::new(block).before_warp(block, progress, advance, |total| {
            let before = total.and_then(|total| chain.exclusive_prefix(total, None, advance));
            if tile.is_last && stage.warp.lane() == 0 {
                let end = merge(before, total, advance);
                if let Some((runs, last)) = end {
                    self.put(&fold, runs.widen() - 1, last.value);
                }
                self.output.close(end.map_or(0, |(runs, _)| runs.widen()));
            }
            before
        });

        let open = merge(before.map(|(_, run)| run), lanes.before, join);
        complete_first_run(&stage, heads, open.map(|run| run.value), ended, op);
        stage.warp.sync();
        let first_run = before.map_or(0, |(runs, _)| runs.widen());
        visit_flagged(&stage, heads, heads_so_far, |rank, position| {
            let run = first_run + u64::from(rank);
            if run < self.output.capacity {
                self.keys.copy_key(&keys, position, self.unique_keys, run);
            }
            if run > 0 {
                self.put(&fold, run - 1, ended.load(position));
            }
        });
    }
}

impl<S: Source, D: Sink<Item = F::Output>, F: Fold, O: Offset> ReduceByKey<S, D, F, O> {
    /// Where the keys and the items end in a warp's shared memory.
    #[inline(always)]
    fn layout(&self) -> [u32; 2] {
        let capacity = self.tiles.warp_items();
        let keys = self.keys.staged_bytes(capacity);
        [keys, keys + bytes_with_results::<S, F::Accumulator>(&self.source, capacity)]
    }

    #[inline(always)]
    fn put(&self, fold: &F, run: u64, total: F::Accumulator) {
        if run < self.output.capacity {
            self.output.sink.put(run, fold.finish(total));
        }
    }
}
