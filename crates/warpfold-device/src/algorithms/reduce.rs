//! The single-pass reduction: a scan of which only the last tile wants its prefix.

use super::Part;
use super::lane::{Lifted, fetch};
use super::scan::write_total;
use crate::block::BlockReduce;
use crate::grid::{Chain, LookBack, Offset, Operand, Tiles};
use crate::simt::{Block, Global, opaque};
use crate::sources::Load;
use crate::warp::{WarpCopy, merge};
use crate::{Fold, Kernel, Source};

/// The kernel that reduces an array with `F`.
pub type ReduceOf<F, O = u64> = Reduce<Load<<F as Fold>::Input>, F, O>;

/// Reduces source `S` with fold `F`, counting items in `O`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Reduce<S, F: Fold, O = u64> {
    /// This launch's share of the items.
    #[doc(hidden)]
    pub tiles: Tiles<O>,
    /// What joins the tiles.
    #[doc(hidden)]
    pub look_back: LookBack<F::Accumulator>,
    /// What is read.
    #[doc(hidden)]
    pub source: S,
    /// What combines the items.
    #[doc(hidden)]
    pub fold: F,
    /// What comes before the first item, if anything. The fold must be able to resume from it.
    #[doc(hidden)]
    pub initial: Operand<F::Output>,
    /// Where the fold of everything goes.
    #[doc(hidden)]
    pub total: Global<F::Output>,
    /// The total when there are no items and no initial value.
    #[doc(hidden)]
    pub empty: Operand<F::Output>,
    /// How these items join others.
    #[doc(hidden)]
    pub part: Part<F::Accumulator>,
}

impl<S: Source, F: Fold<Input = S::Item>, O: Offset> Kernel for Reduce<S, F, O> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.tiles.shared_bytes(threads, self.source.staged_bytes(self.tiles.warp_items()))
            + BlockReduce::<F::Accumulator>::shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let Some(tile) = self.tiles.claim(block) else { return };
        let stage = tile.stage(block, self.source.staged_bytes(self.tiles.warp_items()));
        fetch(&self.source, &tile, &stage);
        let chain = self.look_back.join(block, &tile);
        let fold = self.fold.prepare();
        let op = |left, right| fold.combine(left, right);
        // A first read of a parameter is slow, so these are made while the items are on their way.
        let initial = self.initial.get().and_then(|initial| fold.resume(initial));
        let initial = opaque(self.part.start(initial));
        let (output, part) = (opaque(self.total), opaque(self.part));
        let gathers = Chain::<F::Accumulator>::can_gather(block, &self.tiles);
        WarpCopy::wait(stage.warp);
        self.source.settle(&stage);

        let items = Lifted { stage: &self.part.place(&stage), source: &self.source, fold: &fold };
        let total = BlockReduce::new(block).reduce(block, items.total(), op);
        if stage.warp.index() != 0 {
            return;
        }
        let write = |total| {
            let finish = |total| write_total(output, &fold, total, &self.empty);
            part.end(merge(initial, total, op), finish);
        };
        if gathers
            && let Some(mut total) = total
            && let Some(addend) = F::as_addend(&mut total)
        {
            if stage.warp.lane() == 0
                && let Some(sum) = chain.tally(*addend)
            {
                *addend = sum;
                write(Some(total));
            }
            return;
        }
        let before = total.and_then(|total| match gathers {
            true => chain.gather(total, op),
            false => chain.link(total, None, tile.is_last, op),
        });
        if tile.is_last && stage.warp.lane() == 0 {
            write(merge(before, total, op));
        }
    }
}
