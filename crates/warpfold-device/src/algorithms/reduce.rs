//! The single-pass reduction: a scan of which only the last tile wants its prefix.

use super::lane::{Lifted, fetch};
use super::scan::write_total;
use crate::block::BlockReduce;
use crate::grid::{LookBack, Offset, Operand, Tiles};
use crate::simt::{Block, Global};
use crate::sources::Load;
use crate::warp::{WarpCopy, merge};
use crate::{Fold, Kernel, Source};

/// The kernel that reduces an array with `F`.
pub type ReduceOf<F, O = u64> = Reduce<Load<<F as Fold>::Input>, F, O>;

/// Reduces source `S` with fold `F`, counting items in `O`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Reduce<S, F: Fold, O = u64> {
    #[doc(hidden)]
    pub tiles: Tiles<O>,
    #[doc(hidden)]
    pub look_back: LookBack<F::Accumulator>,
    #[doc(hidden)]
    pub source: S,
    #[doc(hidden)]
    pub fold: F,
    #[doc(hidden)]
    pub initial: Operand<F::Output>,
    #[doc(hidden)]
    pub total: Global<F::Output>,
    /// The total when there are no items and no initial value.
    #[doc(hidden)]
    pub empty: Operand<F::Output>,
}

impl<S: Source, F: Fold<Input = S::Item>, O: Offset> Kernel for Reduce<S, F, O> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.tiles.shared_bytes(threads, self.source.staged_bytes(self.tiles.warp_items()))
            + 2 * BlockReduce::<F::Accumulator>::shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let Some(tile) = self.tiles.claim(block) else { return };
        let stage = tile.stage(block, self.source.staged_bytes(self.tiles.warp_items()));
        fetch(&self.source, &tile, &stage);
        let chain = self.look_back.join(block, &tile);
        let fold = self.fold.prepare();
        let op = |left, right| fold.combine(left, right);
        WarpCopy::wait(stage.warp);
        self.source.settle(&stage);

        let items = Lifted { stage: &stage, source: &self.source, fold: &fold };
        let total = BlockReduce::new(block).reduce(block, items.total(), op);
        let before = if self.tiles.are_few(block) {
            chain.gather(block, BlockReduce::new(block), total, op)
        } else {
            total.and_then(|total| chain.link(total, None, tile.is_last, op))
        };
        if tile.is_last && block.thread() == 0 {
            let initial = self.initial.get().and_then(|initial| fold.resume(initial));
            let total = merge(initial, merge(before, total, op), op);
            write_total(self.total, &fold, total, &self.empty);
        }
    }
}
