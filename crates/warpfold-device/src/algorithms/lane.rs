//! One lane's serial work on the staged items that it owns.

use crate::folds::Fold;
use crate::grid::Tile;
use crate::simt::{Shared, opaque};
use crate::sources::{Source, bytes_with_results, for_rest};
use crate::warp::Stage;

/// Where [`bytes_with_results`] puts the results.
#[inline(always)]
pub fn results<S: Source, T: Copy>(source: &S, stage: &Stage) -> Stage {
    let capacity = stage.capacity();
    stage.skip_bytes(bytes_with_results::<S, T>(source, capacity) - Shared::<T>::bytes(capacity))
}

/// Staged items, seen through a fold.
pub struct Lifted<'a, S, F> {
    pub stage: &'a Stage,
    pub source: &'a S,
    pub fold: &'a F,
}

impl<S: Source, F: Fold<Input = S::Item>> Lifted<'_, S, F> {
    #[inline(always)]
    pub fn item(&self, position: u32) -> F::Accumulator {
        self.fold.lift(self.source.item(self.stage, position), self.stage.index(position))
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn quad(&self, position: u32) -> [F::Accumulator; 4] {
        let [a, b, c, d] = self.source.quad(self.stage, position);
        let (fold, index) = (self.fold, self.stage.index(position));
        [
            fold.lift(a, index),
            fold.lift(b, index + 1),
            fold.lift(c, index + 2),
            fold.lift(d, index + 3),
        ]
    }

    /// The fold of this lane's items, if it has any.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn total(&self) -> Option<F::Accumulator> {
        if F::STEPS_CHEAPLY {
            return self.total_by_steps();
        }
        let op = |left, right| self.fold.combine(left, right);
        let quad_total = |position| {
            let [a, b, c, d] = self.quad(position);
            op(op(a, b), op(c, d))
        };
        let own = self.stage.own();
        opaque((!own.is_empty()).then(|| {
            let (mut total, mut next) = if own.start + 4 <= own.end {
                (quad_total(own.start), own.start + 4)
            } else {
                (self.item(own.start), own.start + 1)
            };
            // Two quads at a time, so that their loads are in flight together.
            while next + 8 <= own.end {
                let (first, second) = (quad_total(next), quad_total(next + 4));
                (total, next) = (op(op(total, first), second), next + 8);
            }
            for_rest(next..own.end, |position| total = op(total, self.item(position)));
            total
        }))
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn total_by_steps(&self) -> Option<F::Accumulator> {
        let (Self { stage, source, fold }, own) = (self, self.stage.own());
        let step = |total, item, position| fold.step(total, item, stage.index(position))[1];
        opaque((!own.is_empty()).then(|| {
            let (mut total, mut next) = (self.item(own.start), own.start + 1);
            if own.start + 4 <= own.end {
                let [_, b, c, d] = source.quad(stage, own.start);
                total = step(step(step(total, b, next), c, next + 1), d, next + 2);
                next += 3;
            }
            while next + 4 <= own.end {
                let [a, b, c, d] = source.quad(stage, next);
                total = step(step(total, a, next), b, next + 1);
                (total, next) = (step(step(total, c, next + 2), d, next + 3), next + 4);
            }
            for_rest(next..own.end, |at| total = step(total, source.item(stage, at), at));
            total
        }))
    }
}

/// Starts staging the source's items, and prefetching those of a later tile.
#[inline(always)]
pub fn fetch(source: &impl Source, tile: &Tile, stage: &Stage) {
    source.stage(stage);
    if let Some(later) = tile.ahead(stage) {
        source.prefetch(&later);
    }
}
