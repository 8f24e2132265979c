//! The launches that find the first `k` items of every group.

use warpfold_device::Compiled;
use warpfold_device::grid::Length;
use warpfold_device::internal::order::{
    CountPlaces, KeyRow, ListRows, ListStage, OrderResults, RowLists, SortSegments, Stretches,
    TopByBlock, TopByWarp, TopStage, WantedRanks, WideRow,
};
use warpfold_device::simt::LANES;
use warpfold_kernels::Primitives;

use super::job::{Job, blocks};
use super::sorting::{Order, RESIDENT};
use crate::Result;
use crate::launch::Grid;
use crate::stream::null;

/// The kernels that find the first rows of type `R`.
trait FindsFirst<R: KeyRow>:
    Compiled<TopByBlock<R>>
    + Compiled<TopByWarp<R>>
    + Compiled<ListRows<R>>
    + Compiled<SortSegments<R>>
    + Compiled<CountPlaces<R>>
{
}

impl FindsFirst<u64> for Primitives {}
impl FindsFirst<WideRow> for Primitives {}

/// The sizes of lists for the first `k` of about `len` keys, with no memory yet.
///
/// The sampled keys among the first `k` are about as many as a Poisson variable, and so are those among the
/// first `room`. The margins leave less than one list in a million to be mended.
fn sized_lists<R: KeyRow>(len: u64, k: u64, tile: u64) -> RowLists<R> {
    // The sample and the list take one block about as long, and the rank must fit in half a tile.
    let stride = (len.isqrt() / 2).min(len / tile).max(k.div_ceil(tile / 4)).clamp(1, 1 << 30);
    let expected = k as f64 / stride as f64;
    let rank = (expected + 5.5 * expected.sqrt() + 5.0).ceil();
    let room = ((rank + 6.0 * rank.sqrt() + 13.0) as u64).saturating_mul(stride).max(tile + 1);
    let (rows, counts, bounds) = (null(), null(), null());
    RowLists { rows, room, counts, bounds, stride: stride as u32, rank: rank as u32 }
}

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
        Primitives: FindsFirst<R>,
    {
        let (tile, most) = (u64::from(self.threads * R::ITEMS), k.capacity());
        let (mean, fits_a_warp) = (self.mean_len(), most <= LANES.into());
        let (order, mut lists) =
            (Order { bits: None, is_descending, wanted: most }, sized_lists::<R>(mean, most, tile));
        if self.count_keys::<R>(Some(k), &order, results)?.is_some() {
            return Ok(());
        }
        let has_lists = lists.room <= mean / 2 && u64::from(lists.rank) <= tile / 2;
        if most > tile / 2 && has_lists {
            return self.first_of_lists(lists, (&order, k), results);
        }
        // Where a warp or a block would have few keys to drop, it is quicker to sort many groups at once.
        if most > tile / 2 || mean < if fits_a_warp { LANES.into() } else { tile / 6 + 2 * most } {
            return self.sort_and_pick(&order, &[WantedRanks { count: 0, ..self.kth(k) }], results);
        }
        let are_many = self.groups >= 16 * self.multiprocessors();
        let by_warp = fits_a_warp && mean <= if are_many { 4 * tile } else { tile / 4 };
        // A part should pay for its `k` candidates, and not give so many that they take longer than it.
        let share = self.items.capacity() / (RESIDENT * self.multiprocessors());
        let wanted = if by_warp {
            4 * tile
        } else {
            share.max(32 * most).max((self.longest() * most).isqrt())
        };
        if has_lists && most > tile / 32 && mean > 2 * share.max(8 * tile) {
            return self.first_of_lists(lists, (&order, k), results);
        }
        let survey = self.survey(self.part_items(wanted, tile))?;
        let (cuts, keys) = (survey.cuts(), self.keys(None, is_descending));
        let has_long = self.longest() > cuts.part_items;
        if has_long {
            lists.rows = self.scratch(2 * most * cuts.windows())?;
        }
        let kernel = TopByBlock::<R> { stage: TopStage::Short, cuts, keys, results, k, lists };
        if has_long {
            let by_window = |stage| {
                self.call.launch(
                    Primitives,
                    &TopByBlock { stage, ..kernel },
                    self.grid(cuts.windows()),
                )
            };
            by_window(TopStage::Parts)?;
            let candidates = most * self.longest().div_ceil(cuts.part_items);
            match self.counted::<R>(Stretches::Candidates, candidates, Some(k))? {
                Some(counted) if self.is_known() => {
                    self.count(counted, (&survey, lists), &order, results)?;
                }
                _ => by_window(TopStage::Long)?,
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

    fn first_of_lists<R: KeyRow>(
        &self,
        mut lists: RowLists<R>,
        (order, k): (&Order, Length),
        results: OrderResults,
    ) -> Result<()>
    where
        Primitives: FindsFirst<R>,
    {
        let tile = u64::from(self.threads * R::ITEMS);
        let share = self.items.capacity() / (32 * self.multiprocessors());
        let survey = self.survey(self.part_items(share, tile))?;
        let (cuts, keys) = (survey.cuts(), self.keys(None, order.is_descending));
        lists.rows = self.scratch(self.groups * lists.room)?;
        // With wrong offsets nothing is listed, and the sort of the lists must find them empty.
        lists.counts =
            if self.is_even() { self.scratch(self.groups)? } else { self.zeros(self.groups)? };
        lists.bounds = self.scratch(self.groups)?;

        let (sample, each) = (
            TopByBlock { stage: TopStage::Sample, cuts, keys, results, k, lists },
            self.grid(self.groups),
        );
        self.call.launch(Primitives, &sample, each)?;
        let fill = ListRows { stage: ListStage::Fill, cuts, keys, k, lists };
        self.call.launch(Primitives, &fill, self.grid(cuts.windows().max(self.groups)))?;
        self.call.launch(Primitives, &ListRows { stage: ListStage::Mend, ..fill }, each)?;
        if let Some(counted) = self.counted::<R>(Stretches::Lists, lists.room, Some(k))? {
            return self.count(counted, (&survey, lists), order, results);
        }
        if k.capacity() > tile / 2 {
            return self.sort_lists_and_pick((cuts, lists), (order, k), results);
        }
        self.call.launch(Primitives, &TopByBlock { stage: TopStage::List, ..sample }, each)
    }
}
