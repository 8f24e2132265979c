//! The division of an array into boxes, one for each block.

use super::share::Share;
use crate::block::{Patch, Team};
use crate::grid::{Leaf, LookBack, Trees};
use crate::simt::{Block, keep_rolled};
use crate::sources::PatchSource;
use crate::warp::Stage;

/// The lines of an array `[outer, len, inner]`. A *slab* is the `inner` lines that lie side by side.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lines {
    /// The slabs.
    pub outer: u64,
    /// The items of a line.
    pub len: u64,
    /// The lines of a slab.
    pub inner: u64,
    /// From a slab to the next.
    pub slab_stride: u64,
    /// From an item to the next in its line.
    pub step_stride: u64,
    /// Whether lines are taken from their last item to their first.
    pub is_reversed: bool,
}

/// The boxes of one launch: `slabs` by `steps` by `columns` items each, or what is left of those.
///
/// A box that has only part of its slab, or whose steps have gaps between them, has one slab.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct AxisTiles {
    /// What is divided.
    pub lines: Lines,
    /// What joins the boxes along a line. Its leaves are one if lines are not cut.
    pub trees: Trees,
    /// The slabs of a box.
    pub slabs: u32,
    /// The items of a line in a box.
    pub steps: u32,
    /// The lines of a slab in a box.
    pub columns: u32,
    /// The boxes that lie side by side in a slab.
    pub strips: u32,
    /// From a slab to the next in shared memory.
    pub slab_pitch: u32,
    /// The threads that share a line. If more than one, every line of a box has a team to itself.
    pub members: u32,
    /// The items of a line that a thread takes.
    pub share: u32,
    /// The stage's size, as in [`Stage::quads`].
    pub quads: u32,
    /// How many boxes further on lies the one that a block prefetches; zero for none.
    pub ahead: u32,
}

/// One block's box.
#[derive(Clone, Copy)]
pub(super) struct AxisTile {
    /// Which of the trees it is in, and which leaf of that.
    place: (u32, u32),
    /// The coordinates of its first item. Steps count in the order of folding.
    first_slab: u64,
    first_step: u64,
    first_column: u64,
    slabs: u32,
    steps: u32,
    columns: u32,
    pub patch: Patch,
}

/// The line of a box that a thread works on.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    slab: u32,
    column: u32,
}

impl AxisTiles {
    /// The items before a single piece in the stage are fewer than this. They give an item the same
    /// alignment there as in its array, so that wide copies work from any index.
    pub const SKEW: u32 = 16;

    /// The items that a stage holds.
    #[inline(always)]
    pub fn capacity(&self) -> u32 {
        Stage::capacity_for(self.quads)
    }

    /// The shared memory for a stage of `stage_bytes`, and for teams that combine values of type `T`.
    pub(super) fn shared_bytes<T: Copy>(&self, threads: u32, stage_bytes: u32) -> u32 {
        stage_bytes.next_multiple_of(16) + Team::<T>::shared_bytes(threads)
    }

    /// The block's stage.
    #[inline(always)]
    pub(super) fn stage(&self, block: &Block, bytes: u32) -> Stage {
        let (warp, memory, quads) = (block.warp(), block.shared(bytes), self.quads);
        Stage { warp, memory, first: 0, len: self.capacity(), quads, segment: 0 }
    }

    /// Starts staging the items of `tile`, and prefetching those of a later one.
    #[inline(always)]
    pub(super) fn fetch(
        &self,
        block: &Block,
        source: &impl PatchSource,
        tile: &AxisTile,
        stage: &Stage,
    ) {
        source.stage_patch(block, stage, &tile.patch);
        if self.ahead > 0 && block.count() - block.index() > self.ahead {
            source.prefetch_patch(block, stage, &self.tile(block.index() + self.ahead).patch);
        }
    }

    /// Box number `index`. Those that lie side by side come first, then those along a line, so that a
    /// look-back waits only for earlier blocks.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn tile(&self, index: u32) -> AxisTile {
        let (lines, strips, cuts) = (&self.lines, self.strips.max(1), self.trees.leaves.max(1));
        let (strip, cut, layer) = (index % strips, index / strips % cuts, index / strips / cuts);
        let range = |nth: u32, each: u32, all: u64| {
            let first = u64::from(nth) * u64::from(each);
            (first, (all - first).min(each.into()) as u32)
        };
        let (first_slab, slabs) = range(layer, self.slabs, lines.outer);
        let (first_step, steps) = range(cut, self.steps, lines.len);
        let (first_column, columns) = range(strip, self.columns, lines.inner);
        let lowest_step =
            if lines.is_reversed { lines.len - first_step - u64::from(steps) } else { first_step };
        let first = first_slab * lines.slab_stride + lowest_step * lines.step_stride + first_column;
        let (patch, place) =
            (self.patch(first, slabs, steps, columns), (layer * strips + strip, cut));
        AxisTile { place, first_slab, first_step, first_column, slabs, steps, columns, patch }
    }

    /// A box as the fewest pieces: one for each step, one for each slab, or one in all.
    #[inline(always)]
    fn patch(&self, first: u64, slabs: u32, steps: u32, columns: u32) -> Patch {
        let Lines { slab_stride, step_stride, .. } = self.lines;
        let (pieces, piece_len, stride, pitch) = if u64::from(self.columns) != step_stride {
            (steps, columns, step_stride, self.columns)
        } else if u64::from(self.slab_pitch) != slab_stride || self.slab_pitch != steps * columns {
            (slabs, steps * columns, slab_stride, self.slab_pitch)
        } else {
            (1, slabs * self.slab_pitch, 0, 0)
        };
        let position = if pieces == 1 { first as u32 % Self::SKEW } else { 0 };
        Patch { first, position, pieces, piece_len, stride, pitch }
    }

    /// This thread's first line, and its team.
    #[inline(always)]
    pub(super) fn seat<T: Copy>(&self, block: &Block) -> (Slot, Team<T>) {
        let (columns, members) = (self.columns.max(1), self.members.max(1));
        let (column, rank) = (block.thread() % columns, block.thread() / columns);
        (Slot { slab: rank / members, column }, Team::new(block, rank % members, columns))
    }

    /// Calls `visit` for each of this thread's lines. With teams, every thread calls it just once.
    #[inline(always)]
    pub(super) fn each_line(
        &self,
        block: &Block,
        tile: &AxisTile,
        mut slot: Slot,
        mut visit: impl FnMut(Slot),
    ) {
        let columns = self.columns.max(1);
        let (more_slabs, more_columns) = (block.threads() / columns, block.threads() % columns);
        loop {
            keep_rolled();
            visit(slot);
            slot = Slot { slab: slot.slab + more_slabs, column: slot.column + more_columns };
            if slot.column >= columns {
                slot = Slot { slab: slot.slab + 1, column: slot.column - columns };
            }
            if self.members > 1 || slot.slab >= tile.slabs {
                return;
            }
        }
    }

    /// Whether the lines are rows for which finding their quads would take longer than reading each item.
    #[inline(always)]
    pub(super) fn has_short_rows(&self) -> bool {
        let Lines { len, inner, step_stride, is_reversed, .. } = self.lines;
        let is_short = (1..8).contains(&len) | (len < 24) & !len.is_multiple_of(4);
        is_short & (inner == 1) & (step_stride == 1) & !is_reversed & (self.members == 1)
    }

    /// Calls `visit` with each of this thread's [short rows](Self::has_short_rows).
    #[inline(always)]
    pub(super) fn each_row(&self, block: &Block, tile: &AxisTile, visit: impl Fn(Share)) {
        let mut slab = block.thread();
        while slab < tile.slabs {
            keep_rolled();
            let line = tile.first_slab + u64::from(slab);
            let (index, position) =
                (line * self.lines.slab_stride, tile.patch.position + slab * self.slab_pitch);
            let (line_start, count) = (index, self.steps);
            visit(Share {
                line,
                line_start,
                first_step: 0,
                count,
                position,
                pitch: 1,
                index,
                stride: 1,
            });
            slab += block.threads();
        }
    }

    /// The members of a team that have items in `tile`.
    #[inline(always)]
    pub(super) fn busy_members(&self, tile: &AxisTile) -> u32 {
        tile.steps.div_ceil(self.share.max(1))
    }

    /// The items of the line at `slot` that `member` of its team takes.
    #[inline(always)]
    pub(super) fn share(&self, tile: &AxisTile, slot: Slot, member: u32) -> Share {
        let lines = &self.lines;
        let skipped = tile.steps.min(member * self.share);
        let step = if lines.is_reversed { tile.steps.wrapping_sub(skipped + 1) } else { skipped };
        let sign = if lines.is_reversed { -1 } else { 1 };
        let (slab, column) =
            (tile.first_slab + u64::from(slot.slab), tile.first_column + u64::from(slot.column));
        let corner = tile.patch.position + slot.slab * self.slab_pitch + slot.column;
        let line_offset = u64::from(slot.slab) * lines.slab_stride + u64::from(slot.column);
        Share {
            line: slab * lines.inner + column,
            line_start: slab * lines.slab_stride + column,
            first_step: tile.first_step + u64::from(skipped),
            count: if tile.has(slot) { self.share.min(tile.steps - skipped) } else { 0 },
            position: corner.wrapping_add(step.wrapping_mul(self.columns)),
            pitch: self.columns.wrapping_mul(sign as u32),
            index: (tile.patch.first + line_offset)
                .wrapping_add(u64::from(step).wrapping_mul(lines.step_stride)),
            stride: lines.step_stride.wrapping_mul(sign as u64),
        }
    }

    /// Joins this thread to the boxes that have the rest of its line.
    #[inline(always)]
    pub(super) fn join<T: Copy>(
        &self,
        block: &Block,
        look_back: &LookBack<T>,
        tile: &AxisTile,
        slot: Slot,
    ) -> Leaf<'_, T> {
        self.trees.join(block, look_back, tile.place, tile.has(slot).then_some(slot.column))
    }
}

impl AxisTile {
    /// Whether the box has a line at `slot`.
    #[inline(always)]
    pub fn has(&self, slot: Slot) -> bool {
        slot.slab < self.slabs && slot.column < self.columns
    }
}
