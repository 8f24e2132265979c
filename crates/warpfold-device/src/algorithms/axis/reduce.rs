//! The reduction of each line.

use super::AxisTiles;
use crate::grid::{LookBack, Operand};
use crate::simt::{Block, opaque};
use crate::sources::{Load, PatchSource, Store};
use crate::warp::merge;
use crate::{Fold, Kernel, Sink};

/// The kernel that reduces an array with `F` along any axis.
pub type AxisReduceOf<F> = AxisReduce<Load<<F as Fold>::Input>, Store<<F as Fold>::Output>, F>;

/// Writes the fold of each line of source `S` to sink `D`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AxisReduce<S, D, F: Fold> {
    pub tiles: AxisTiles,
    pub look_back: LookBack<F::Accumulator>,
    pub source: S,
    pub sink: D,
    pub fold: F,
    /// What comes before each line, if anything. The fold must be able to resume from it.
    pub initial: Operand<F::Output>,
    /// The result for an empty line when there is no initial value.
    pub empty: Operand<F::Output>,
}

impl<S, D, F> Kernel for AxisReduce<S, D, F>
where
    S: PatchSource,
    D: Sink<Item = F::Output>,
    F: Fold<Input = S::Item>,
{
    fn shared_bytes(&self, threads: u32) -> u32 {
        let stage_bytes = self.source.staged_bytes(self.tiles.capacity());
        self.tiles.shared_bytes::<F::Accumulator>(threads, stage_bytes)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let (tiles, tile) = (&self.tiles, self.tiles.tile(block.index()));
        let stage = tiles.stage(block, self.source.staged_bytes(tiles.capacity()));
        tiles.fetch(block, &self.source, &tile, &stage);
        let (slot, team) = tiles.seat(block);
        let leaf = tiles.join(block, &self.look_back, &tile, slot);
        let (fold, initial) = (self.fold.prepare(), self.initial.get());
        let op = |left, right| fold.combine(left, right);
        let (seed, busy) =
            (initial.and_then(|initial| fold.resume(initial)), tiles.busy_members(&tile));
        leaf.meet(block);

        let finish = |total, line_start| {
            fold.finish_segment(seed.map_or(total, |seed| op(seed, total)), line_start)
        };
        if size_of::<F::Accumulator>() <= 8 && tiles.has_short_rows() {
            return tiles.each_row(block, &tile, |share| {
                let total = share.total_of_few(&self.source, &stage, &fold);
                self.sink.put(share.line, finish(total, share.line_start));
            });
        }
        tiles.each_line(block, &tile, slot, |slot| {
            let share = tiles.share(&tile, slot, team.member);
            let mut total = share.total(&self.source, &stage, &fold);
            if tiles.members > 1 {
                team.scan(block, total, busy, op);
                total = opaque(total.map(|_| team.up_to(busy - 1)));
                total = merge(leaf.link(block, &team, total, leaf.is_last(), op), total, op);
            }
            if leaf.is_last() && team.member == 0 && tile.has(slot) {
                let finish = |total| finish(total, share.line_start);
                if let Some(output) = total.map(finish).or(initial).or_else(|| self.empty.get()) {
                    self.sink.put(share.line, output);
                }
            }
        });
    }
}
