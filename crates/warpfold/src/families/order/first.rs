//! The launches that find the first `k` items of every group.

use warpfold_device::Compiled;
use warpfold_device::grid::Length;
use warpfold_device::internal::order::{
    KeyRow, OrderResults, TopByBlock, TopByWarp, TopStage, WantedRanks, WideRow,
};
use warpfold_device::simt::LANES;
use warpfold_kernels::Primitives;

use super::job::{Job, blocks, null};
use super::sorting::Order;
use crate::Result;
use crate::launch::Grid;

/// The blocks that share a multiprocessor.
const RESIDENT: u64 = 3;

impl Job<'_> {
    #[inline]
    pub fn first(&self, k: Length, is_descending: bool, results: OrderResults) -> Result<()> {
        match self.is_narrow() {
            true => self.first_rows::<u64>(k, is_descending, results),
            false => self.first_rows::<WideRow>(k, is_descending, results),
        }
    }

    fn first_rows<R: KeyRow>(
        &self,
        k: Length,
        is_descending: bool,
        results: OrderResults,
    ) -> Result<()>
    where
        Primitives: Compiled<TopByBlock<R>> + Compiled<TopByWarp<R>>,
    {
        let (tile, most) = (u64::from(self.threads * R::ITEMS), k.capacity());
        let (mean, fits_a_warp) = (self.mean_len(), most <= LANES.into());
        // Where a warp or a block would have few keys to drop, it is quicker to sort many groups at once.
        if most > tile / 2 || mean < if fits_a_warp { LANES.into() } else { tile / 2 } {
            let order = Order { bits: None, is_descending, wanted: most };
            return self.sort_and_pick(&order, &[WantedRanks { count: 0, ..self.kth(k) }], results);
        }
        let are_many = self.groups >= 16 * self.multiprocessors();
        let by_warp = fits_a_warp && mean <= if are_many { 4 * tile } else { tile / 4 };
        // A part should pay for its `k` candidates, and not give so many that they take longer than it.
        let share = self.items.capacity() / (RESIDENT * self.multiprocessors());
        let wanted = if by_warp {
            4 * tile
        } else {
            share.max(64 * most).max((self.longest() * most).isqrt())
        };
        let survey = self.survey(self.part_items(wanted, tile), None)?;
        let (cuts, keys) = (survey.cuts, self.keys(None, is_descending));

        let mut kernel =
            TopByBlock::<R> { stage: TopStage::Short, cuts, keys, results, k, candidates: null() };
        let has_long = self.longest() > cuts.part_items;
        if has_long {
            kernel.candidates = self.scratch(2 * most * cuts.windows())?;
            for stage in [TopStage::Parts, TopStage::Long] {
                self.call.launch(
                    Primitives,
                    &TopByBlock { stage, ..kernel },
                    self.grid(cuts.windows()),
                )?;
            }
        }
        if has_long && self.is_known() {
            Ok(())
        } else if by_warp {
            let tasks = self.groups.div_ceil((self.threads / LANES).into());
            let grid = Grid::new(blocks(self.call, tasks, true), self.threads);
            self.call.launch(Primitives, &TopByWarp::<R> { cuts, keys, results, k }, grid)
        } else {
            self.call.launch(Primitives, &kernel, self.grid(self.groups))
        }
    }
}
