//! The launches of a sort of every group.

use std::ops::Range;

use warpfold_device::block::DIGITS;
use warpfold_device::grid::{Indices, Length};
use warpfold_device::internal::order::{
    COUNTED, CountPlaces, Cuts, KeyRow, OrderResults, PickSorted, RowLists, SortByWarp,
    SortSegments, SortStage, SpreadParts, SpreadStage, WantedRanks, WideRow,
};
use warpfold_device::simt::LANES;
use warpfold_device::{Compiled, Global};
use warpfold_kernels::Primitives;

use super::job::{Job, blocks};
use super::survey::Survey;
use crate::families::segments::Overlap;
use crate::launch::Grid;
use crate::stream::null;
use crate::{Result, Segments};

/// The blocks that share a multiprocessor.
pub(super) const RESIDENT: u64 = 3;
/// The most radix passes that sort a tile sooner than its merges do.
const MOST_DIGITS: u32 = 3;

/// What a sort compares, and how many of a group's items it must put in order.
#[derive(Clone)]
pub(super) struct Order {
    pub bits: Option<Range<u32>>,
    pub is_descending: bool,
    pub wanted: u64,
}

impl Job<'_> {
    #[inline]
    pub fn sort(&self, order: &Order, results: OrderResults) -> Result<Survey> {
        match self.is_narrow() {
            true => self.sort_rows::<u64>(order, results),
            false => self.sort_rows::<WideRow>(order, results),
        }
    }

    fn sort_rows<R: KeyRow>(&self, order: &Order, results: OrderResults) -> Result<Survey>
    where
        Primitives: Compiled<SortSegments<R>>
            + Compiled<SpreadParts<R>>
            + Compiled<CountPlaces<R>>
            + Compiled<SortByWarp<R>>,
    {
        if let Some(survey) = self.count_keys::<R>(None, order, results)? {
            return Ok(survey);
        }
        let (tile, len) = (u64::from(self.threads * R::ITEMS), self.items.capacity());
        // A short input is spread over the card.
        let batch = (len / (RESIDENT * self.multiprocessors())).clamp(self.threads.into(), tile);
        // A batch is the pieces that start within its weight, so the last needs room to end.
        let weight = Some(batch.min(tile - tile / 16));
        let mut survey = Survey::planned(self.call, self.segments(), (self.items, tile), weight)?;
        let mut kernel = self.sorter::<R>(&survey, order, results);
        if self.is_even() {
            kernel.batch_pieces = (batch / self.longest().max(1)).max(1);
            kernel.batches = self.groups.div_ceil(kernel.batch_pieces);
        }
        survey.make(self.call)?;
        // With no items, no memory bounds the number of groups.
        if len == 0 {
            return Ok(survey);
        }
        kernel.follows_warps = self.mean_len() <= COUNTED.into();
        if kernel.follows_warps {
            self.sort_by_warps(&kernel)?;
        }
        if kernel.follows_warps && self.is_even() {
            return Ok(survey);
        }
        let (passes, digits) = (
            passes_for(self.longest(), tile),
            (kernel.keys.compared_bits().len() as u32).div_ceil(DIGITS.ilog2()),
        );
        if size_of::<R>() == 8 && self.threads >= DIGITS && digits <= MOST_DIGITS {
            kernel.most_digits = MOST_DIGITS;
        }
        let spare = |is_needed| if is_needed { self.scratch::<R>(len) } else { Ok(null()) };
        kernel.even = spare(passes > 0)?;
        if passes > 0 && digits <= 1 && self.longest() >> u32::BITS == 0 {
            self.sort_and_spread(kernel)?;
        } else {
            kernel.odd = spare(passes > 1)?;
            let likely = if self.is_even() { passes } else { passes_for(self.mean_len(), tile) };
            self.launch_sort(kernel, likely, passes)?;
        }
        Ok(survey)
    }

    fn sort_by_warps<R: KeyRow>(&self, like: &SortSegments<R>) -> Result<()>
    where
        Primitives: Compiled<SortByWarp<R>>,
    {
        let (pieces, threads) = (self.most_pieces(), self.threads.min(128));
        let fitting = u64::from(SortByWarp::<R>::HELD) * pieces / self.items.capacity();
        let height = fitting.clamp(1, LANES.into());
        let tasks = pieces.div_ceil(height);
        let (cuts, keys, results) = (like.survey.cuts, like.keys, like.results);
        let blocks = blocks(self.call, tasks.div_ceil((threads / LANES).into()), !self.is_known());
        let kernel = SortByWarp::<R> { cuts, keys, results, height: height as u32, tasks };
        self.call.launch(Primitives, &kernel, Grid::new(blocks, threads))
    }

    /// The first stage, with no scratch yet.
    fn sorter<R: KeyRow>(
        &self,
        survey: &Survey,
        order: &Order,
        results: OrderResults,
    ) -> SortSegments<R> {
        SortSegments {
            stage: SortStage::Sort,
            survey: survey.kernel,
            keys: self.keys(order.bits.clone(), order.is_descending),
            results,
            follows_warps: false,
            batches: survey.kernel.batches.saturating_sub(1),
            batch_pieces: 0,
            first_batch: 0,
            most_digits: 0,
            pass: 0,
            wanted: order.wanted,
            even: null(),
            odd: null(),
            listed: null(),
            splits: null(),
            buckets: null(),
            progress: null(),
        }
    }

    /// The first stage.
    fn sort_tiles<R: KeyRow>(&self, mut kernel: SortSegments<R>) -> Result<()>
    where
        Primitives: Compiled<SortSegments<R>>,
    {
        let windows = kernel.survey.cuts.windows();
        // A short input would wait for the blocks that have both a batch and a window.
        if !self.is_even() && windows <= 4 * RESIDENT * self.multiprocessors() {
            kernel.first_batch = windows;
        }
        self.call.launch(
            Primitives,
            &kernel,
            self.grid(windows.max(kernel.first_batch + kernel.batches)),
        )
    }

    /// For keys that differ in one digit, whose parts need no merging.
    fn sort_and_spread<R: KeyRow>(&self, sort: SortSegments<R>) -> Result<()>
    where
        Primitives: Compiled<SortSegments<R>> + Compiled<SpreadParts<R>>,
    {
        let (cuts, keys, results, rows) = (sort.survey.cuts, sort.keys, sort.results, sort.even);
        let each_digit = cuts.windows() * u64::from(DIGITS);
        let buckets = self.scratch(2 * each_digit)?;
        self.sort_tiles(SortSegments { buckets, ..sort })?;
        let place = SpreadParts { stage: SpreadStage::Place, cuts, keys, results, rows, buckets };
        self.call.launch(Primitives, &place, self.grid_of_threads(each_digit))?;
        let write = SpreadParts { stage: SpreadStage::Write, ..place };
        self.call.launch(Primitives, &write, self.grid(2 * cuts.windows()))
    }

    /// Of the `passes` that a segment may need, those past the `likely` ones share a launch.
    fn launch_sort<R: KeyRow>(
        &self,
        mut kernel: SortSegments<R>,
        likely: u32,
        passes: u32,
    ) -> Result<()>
    where
        Primitives: Compiled<SortSegments<R>>,
    {
        let (windows, resident) = (kernel.survey.cuts.windows(), RESIDENT * self.multiprocessors());
        if likely < passes {
            kernel.progress = self.scratch(2)?;
        }
        // With few windows, a launch costs more than a search by each block.
        let splits: Global<u64> =
            if likely > 0 && windows > 2 * resident { self.scratch(4 * windows)? } else { null() };
        let launch = |kernel, grid| self.call.launch(Primitives, &kernel, grid);
        self.sort_tiles(kernel)?;
        for pass in 0..likely {
            let kernel = SortSegments { stage: SortStage::Split, pass, splits, ..kernel };
            if !splits.is_null() {
                launch(kernel, self.grid_of_threads(4 * windows))?;
            }
            launch(SortSegments { stage: SortStage::Merge, ..kernel }, self.grid(windows))?;
        }
        if likely < passes {
            let rest = SortSegments { stage: SortStage::MergeRest, pass: likely, ..kernel };
            launch(rest, self.grid(windows.min(4 * resident)))?;
        }
        Ok(())
    }

    /// Sorts indices, and reads each of `ranks` off them.
    #[inline]
    pub fn sort_and_pick(
        &self,
        order: &Order,
        ranks: &[WantedRanks],
        results: OrderResults,
    ) -> Result<()> {
        let indices = self.indices(self.items.capacity())?;
        let survey = self.sort(order, OrderResults { indices, ..Self::no_results() })?;
        self.pick(survey.cuts(), (indices, 0), order, ranks, results)
    }

    /// The same for the first `k` of lists, each of which has room for more than a tile.
    pub fn sort_lists_and_pick<R: KeyRow>(
        &self,
        (cuts, lists): (Cuts, RowLists<R>),
        (order, k): (&Order, Length),
        results: OrderResults,
    ) -> Result<()>
    where
        Primitives: Compiled<SortSegments<R>>,
    {
        let (tile, rows) =
            (u64::from(self.threads * R::ITEMS), Length::exact(self.groups * lists.room));
        let each =
            Segments::fixed(lists.room as usize).resolve(self.call, rows, Overlap::Refused)?;
        let survey = Survey::planned(self.call, (each.segments, null()), (rows, tile), None)?;
        let indices = self.indices(rows.capacity())?;
        let kernel = SortSegments {
            even: self.scratch(rows.capacity())?,
            odd: lists.rows,
            listed: lists.counts,
            ..self.sorter(&survey, order, OrderResults { indices, ..Self::no_results() })
        };
        let passes = passes_for(lists.room, tile);
        self.launch_sort(kernel, passes, passes)?;
        let first = [WantedRanks { count: 0, ..self.kth(k) }];
        self.pick(cuts, (indices, lists.room), order, &first, results)
    }

    /// Room for `len` indices within groups.
    fn indices(&self, len: u64) -> Result<Indices> {
        Ok(match self.longest() >> u32::BITS {
            0 => Indices::u32(self.scratch(len)?),
            _ => Indices::u64(self.scratch(len)?),
        })
    }

    #[inline]
    fn pick(
        &self,
        cuts: Cuts,
        (indices, order_stride): (Indices, u64),
        order: &Order,
        ranks: &[WantedRanks],
        results: OrderResults,
    ) -> Result<()> {
        let keys = self.keys(None, order.is_descending);
        ranks.iter().try_for_each(|&ranks| {
            let each_has = if ranks.count == 0 { ranks.k.capacity() } else { ranks.count.into() };
            let kernel = PickSorted { cuts, keys, order: indices, order_stride, ranks, results };
            self.call.launch(Primitives, &kernel, self.grid_of_threads(self.groups * each_has))
        })
    }
}

fn passes_for(len: u64, tile: u64) -> u32 {
    len.div_ceil(tile).next_power_of_two().ilog2()
}
