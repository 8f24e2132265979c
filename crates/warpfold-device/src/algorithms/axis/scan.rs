//! The scan of each line.

use core::ops::Range;

use super::AxisTiles;
use crate::algorithms::ScanKind;
use crate::block::Patch;
use crate::grid::{LookBack, Operand};
use crate::simt::{Block, limit_registers, opaque};
use crate::sources::{Load, PatchSink, PatchSource, Store};
use crate::warp::merge;
use crate::{Fold, Kernel};

/// The kernel that scans an array with `F` along any axis.
pub type AxisScanOf<F> = AxisScan<Load<<F as Fold>::Input>, Store<<F as Fold>::Output>, F>;

/// Scans each line of source `S` into the same place of sink `D`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AxisScan<S, D, F: Fold> {
    pub tiles: AxisTiles,
    pub look_back: LookBack<F::Accumulator>,
    pub source: S,
    pub sink: D,
    pub fold: F,
    /// What comes before each line, if anything. The fold must be able to resume from it.
    pub initial: Operand<F::Output>,
    pub kind: ScanKind,
}

impl<S, D, F> Kernel for AxisScan<S, D, F>
where
    S: PatchSource,
    D: PatchSink<Item = F::Output>,
    F: Fold<Input = S::Item>,
{
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.tiles.shared_bytes::<F::Accumulator>(threads, self.room().end)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if size_of::<F::Accumulator>() == 1 {
            limit_registers::<80>();
        }
        let (tiles, tile) = (&self.tiles, self.tiles.tile(block.index()));
        let stage = tiles.stage(block, self.room().end);
        let outputs = stage.skip_bytes(self.room().start);
        tiles.fetch(block, &self.source, &tile, &stage);
        let (slot, team) = tiles.seat(block);
        let leaf = tiles.join(block, &self.look_back, &tile, slot);
        let (fold, busy) = (self.fold.prepare(), tiles.busy_members(&tile));
        let op = |left, right| fold.combine(left, right);
        let seed = self.initial.get().and_then(|initial| fold.resume(initial));
        leaf.meet(block);

        tiles.each_line(block, &tile, slot, |slot| {
            let (share, mut before) = (tiles.share(&tile, slot, team.member), seed);
            if tiles.members > 1 {
                let own = share.total(&self.source, &stage, &fold);
                team.scan(block, own, busy, op);
                let total = opaque(own.map(|_| team.up_to(busy - 1)));
                let within =
                    opaque(own.filter(|_| team.member > 0).map(|_| team.up_to(team.member - 1)));
                before =
                    merge(merge(seed, leaf.link(block, &team, total, true, op), op), within, op);
            }
            share.map((&self.source, &stage), (&self.sink, &outputs), |item, nth| {
                let item = share.lift(&fold, item, nth);
                let inclusive = before.map_or(item, |before| op(before, item));
                let exclusive = fold.exclusive(before.unwrap_or(item), item);
                before = Some(inclusive);
                let running = if self.kind == ScanKind::Inclusive { inclusive } else { exclusive };
                fold.finish_segment(running, share.line_start)
            });
        });
        Patch::release(block);
        self.sink.flush_patch(block, &outputs, &tile.patch);
    }
}

impl<S: PatchSource, D: PatchSink, F: Fold> AxisScan<S, D, F> {
    #[inline(always)]
    fn room(&self) -> Range<u32> {
        self.sink.room(&self.source, self.tiles.capacity())
    }
}
