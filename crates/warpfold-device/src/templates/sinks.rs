//! Sinks whose outputs a filling writes.

use core::ops::Range;

use super::fold::Outcome;
use super::hole::{Both, Column, Site, halves, hole};
use crate::block::Patch;
use crate::sources::{PatchSink, map_quad};
use crate::warp::{Stage, WarpCopy};
use crate::{Block, Sink, Source};

/// The results of states of `W` words, in any number of arrays.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Outputs<const W: usize> {
    /// As that of the source's `Columns`, among which a scan's results wait.
    pub item_bytes: u32,
}

// SAFETY: the host makes fillings that write only the items asked for.
unsafe impl<const W: usize> Sink for Outputs<W> {
    type Item = Outcome<W>;

    #[inline(always)]
    fn put(&self, index: u64, outcome: Outcome<W>) {
        outcome.put(index);
    }

    #[inline(always)]
    fn room<S: Source>(&self, source: &S, capacity: u32) -> Range<u32> {
        let end = source.staged_bytes(capacity);
        end - capacity * self.item_bytes..end
    }

    #[inline(always)]
    fn hold(&self, stage: &Stage, position: u32, outcome: Outcome<W>) {
        hole!(Hold, Both(Site::new(stage, position), outcome.state))
    }

    #[inline(always)]
    fn hold_quad(&self, stage: &Stage, position: u32, outcomes: [Outcome<W>; 4]) {
        let states = map_quad(outcomes, |outcome| outcome.state);
        hole!(HoldQuad, Both(Site::new(stage, position), states))
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn flush(&self, stage: &Stage) {
        let [count, is_plain]: [u32; 2] = hole!(Outputs, halves(stage.first));
        if is_plain == 0 {
            stage.warp.sync();
            return stage.striped(|position| hole!(Write, Site::new(stage, position)));
        }
        let mut output = 0;
        while output < count {
            let column: Column = hole!(Output, output);
            let (array, staged, bytes) = column.of(stage);
            WarpCopy::flush(stage.warp, array, staged, bytes);
            output += 1;
        }
    }
}

// SAFETY: as for `Sink`. Along an axis, every result goes to its own index.
unsafe impl<const W: usize> PatchSink for Outputs<W> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn flush_patch(&self, block: &Block, stage: &Stage, patch: &Patch) {
        let [count, _]: [u32; 2] = hole!(Outputs, halves(patch.first));
        let mut output = 0;
        while output < count {
            let column: Column = hole!(Output, output);
            let (array, staged, item_bytes) = column.whole(stage);
            patch.flush(block, array, staged, item_bytes);
            output += 1;
        }
    }
}

/// The outputs of a selection's kept items, or of its rejected ones.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Emitted {
    pub is_rejected: bool,
}

// SAFETY: the host makes fillings that write only the items asked for.
unsafe impl Sink for Emitted {
    type Item = Site;

    #[inline(always)]
    fn put(&self, index: u64, site: Site) {
        hole!(Emit, Both(site, Both(halves(index), u32::from(self.is_rejected))))
    }
}
