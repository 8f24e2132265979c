//! The launches of a sort of every group.

use std::ops::Range;

use warpfold_device::Compiled;
use warpfold_device::grid::Indices;
use warpfold_device::internal::order::{
    KeyRow, MergeStage, OrderResults, PickSorted, SortSegments, WantedRanks, WideRow,
};
use warpfold_kernels::Primitives;

use super::job::{Job, Survey, null};
use crate::Result;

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
        Primitives: Compiled<SortSegments<R>>,
    {
        let (tile, len) = (u64::from(self.threads * R::ITEMS), self.items.capacity());
        // A batch is the pieces that start within its weight, so the last needs room to end.
        let survey = self.survey(tile, Some(tile - tile / 16))?;
        // With no items, no memory bounds the number of groups.
        if len == 0 {
            return Ok(survey);
        }
        let (cuts, (firsts, batches)) = (survey.cuts, survey.batches);
        let batch_pieces = (tile / self.longest().max(1)).max(1);
        let batches = if self.is_even() { self.groups.div_ceil(batch_pieces) } else { batches };
        let passes = self.longest().div_ceil(tile).next_power_of_two().ilog2();
        let spare = |is_needed| if is_needed { self.scratch::<R>(len) } else { Ok(null()) };
        let spares = [spare(passes > 0)?, spare(passes > 1)?];
        let mut kernel = SortSegments {
            stage: MergeStage::Sort,
            cuts,
            keys: self.keys(order.bits.clone(), order.is_descending),
            results,
            firsts,
            batches,
            batch_pieces,
            pass: 0,
            wanted: order.wanted,
            from: null(),
            to: spares[0],
            splits: if passes > 0 { self.scratch(4 * cuts.windows())? } else { null() },
        };
        self.call.launch(Primitives, &kernel, self.grid(batches.max(cuts.windows())))?;
        for pass in 0..passes {
            let [from, to] = [pass, pass + 1].map(|pass| spares[pass as usize % 2]);
            kernel = SortSegments { stage: MergeStage::Split, pass, from, to, ..kernel };
            self.call.launch(Primitives, &kernel, self.grid_of_threads(4 * cuts.windows()))?;
            kernel.stage = MergeStage::Merge;
            self.call.launch(Primitives, &kernel, self.grid(cuts.windows()))?;
        }
        Ok(survey)
    }

    /// Sorts indices, and reads each of `ranks` off them.
    #[inline]
    pub fn sort_and_pick(
        &self,
        order: &Order,
        ranks: &[WantedRanks],
        results: OrderResults,
    ) -> Result<()> {
        let indices = match self.longest() >> u32::BITS {
            0 => Indices::u32(self.scratch(self.items.capacity())?),
            _ => Indices::u64(self.scratch(self.items.capacity())?),
        };
        let survey = self.sort(order, OrderResults { indices, ..Self::no_results() })?;
        let (cuts, keys) = (survey.cuts, self.keys(None, order.is_descending));
        ranks.iter().try_for_each(|&ranks| {
            let each_has = if ranks.count == 0 { ranks.k.capacity() } else { ranks.count.into() };
            let kernel = PickSorted { cuts, keys, order: indices, ranks, results };
            self.call.launch(Primitives, &kernel, self.grid_of_threads(self.groups * each_has))
        })
    }
}
