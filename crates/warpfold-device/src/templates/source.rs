//! Sources whose items a filling makes.

use super::hole::{Both, Column, Site, hole};
use crate::Source;
use crate::block::Patch;
use crate::simt::{Block, LANES, keep_rolled};
use crate::sources::{PatchSource, map_quad};
use crate::warp::{Stage, WarpCopy};

/// States of `W` words, made from any number of arrays that lie side by side in the stage.
///
/// Where a kernel overwrites items with states, the host sees to it that the last column has their size.
/// With `KEPT`, only states of one word may do so: a wider column would crowd out the items.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Columns<const W: usize, const KEPT: bool = false> {
    /// The bytes an item of all columns together.
    pub item_bytes: u32,
}

/// Calls `visit` with each array that is copied.
#[inline(always)]
fn each_input(visit: impl Fn(Column)) {
    let [count, _]: [u32; 2] = hole!(Inputs, ());
    let mut input = 0;
    while input < count {
        visit(hole!(Input, input));
        input += 1;
    }
}

impl<const W: usize, const KEPT: bool> Columns<W, KEPT> {
    /// Stages a chain that copies nothing, with more loads in flight than [`Source::stage`] has.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn compute(&self, stage: &Stage) {
        let ([_, rows], mut first): ([u32; 2], _) = (hole!(Inputs, ()), 0);
        while first + rows * LANES <= stage.len {
            keep_rolled();
            let () = hole!(ComputeWhole, Site::new(stage, first + stage.warp.lane()));
            first += rows * LANES;
        }
        self.compute_from(stage, first);
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn compute_from(&self, stage: &Stage, first: u32) {
        let [_, rows]: [u32; 2] = hole!(Inputs, ());
        let mut next = first + stage.warp.lane();
        while rows != 0 && next < stage.len {
            let () = hole!(Compute, Both(Site::new(stage, next), stage.len));
            next += 4 * LANES;
        }
    }
}

// SAFETY: the host makes fillings that touch only the items asked for, and what they have checked.
unsafe impl<const W: usize, const KEPT: bool> Source for Columns<W, KEPT> {
    type Item = [u32; W];
    const REUSABLE_BYTES: usize = if KEPT && W > 1 { 0 } else { 4 * W };

    fn get(&self, _: u64) -> [u32; W] {
        unreachable!("templates stage their items")
    }

    #[inline(always)]
    fn staged_bytes(&self, capacity: u32) -> u32 {
        capacity * self.item_bytes
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn stage(&self, stage: &Stage) {
        each_input(|column| {
            let (array, staged, bytes) = column.of(stage);
            WarpCopy::fetch(stage.warp, staged, array, bytes);
        });
        self.compute_from(stage, 0);
    }

    #[inline(always)]
    fn prefetch(&self, stage: &Stage) {
        each_input(|column| {
            let (array, _, bytes) = column.of(stage);
            WarpCopy::prefetch(stage.warp, array, bytes);
        });
    }

    #[inline(always)]
    fn item(&self, stage: &Stage, position: u32) -> [u32; W] {
        hole!(Item, Site::new(stage, position))
    }

    #[inline(always)]
    fn quad(&self, stage: &Stage, position: u32) -> [[u32; W]; 4] {
        hole!(Quad, Site::new(stage, position))
    }
}

// SAFETY: as for `Source`.
unsafe impl<const W: usize> PatchSource for Columns<W> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn stage_patch(&self, block: &Block, stage: &Stage, patch: &Patch) {
        each_input(|column| {
            let (array, staged, item_bytes) = column.whole(stage);
            patch.fetch_with::<true>(block, (staged, array), item_bytes);
        });
        let [_, computes]: [u32; 2] = hole!(Inputs, ());
        // A turn computes four items of a piece, a warp's width apart.
        let turns =
            patch.piece_len / (4 * LANES) * LANES + LANES.min(patch.piece_len % (4 * LANES));
        let mut next = block.thread();
        while computes != 0 && next < patch.pieces * turns {
            keep_rolled();
            let (piece, turn) = (next / turns.max(1), next % turns.max(1));
            let start = patch.position + piece * patch.pitch;
            let first = (patch.first + u64::from(piece) * patch.stride).wrapping_sub(start.into());
            let site = Site::new(
                &Stage { first, ..*stage },
                start + turn / LANES * 4 * LANES + turn % LANES,
            );
            let () = hole!(Compute, Both(site, start + patch.piece_len));
            next += block.threads();
        }
    }

    #[inline(always)]
    fn prefetch_patch(&self, block: &Block, stage: &Stage, patch: &Patch) {
        each_input(|column| {
            let (array, _, item_bytes) = column.whole(stage);
            patch.prefetch(block, array, item_bytes);
        });
    }
}

/// Whether each item is kept, and where it is staged: only those that are written are computed.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Candidates(pub Columns<1>);

// SAFETY: touches only what `Columns` does.
unsafe impl Source for Candidates {
    type Item = (bool, Site);
    const REUSABLE_BYTES: usize = 0;

    fn get(&self, _: u64) -> Self::Item {
        unreachable!("templates stage their items")
    }

    #[inline(always)]
    fn staged_bytes(&self, capacity: u32) -> u32 {
        self.0.staged_bytes(capacity)
    }

    #[inline(always)]
    fn stage(&self, stage: &Stage) {
        self.0.stage(stage);
    }

    #[inline(always)]
    fn prefetch(&self, stage: &Stage) {
        self.0.prefetch(stage);
    }

    #[inline(always)]
    fn item(&self, stage: &Stage, position: u32) -> Self::Item {
        (self.0.item(stage, position)[0] != 0, Site::new(stage, position))
    }

    #[inline(always)]
    fn quad(&self, stage: &Stage, position: u32) -> [Self::Item; 4] {
        let kept = self.0.quad(stage, position);
        map_quad([0, 1, 2, 3], |step| {
            (kept[step as usize][0] != 0, Site::new(stage, position + step))
        })
    }
}
