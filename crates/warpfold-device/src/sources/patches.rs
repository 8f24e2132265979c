//! Sources and sinks that a block can copy a patch at a time.

use super::{Load, Sink, Source, Store, Zip};
use crate::block::Patch;
use crate::simt::Block;
use crate::warp::Stage;

/// A [`Source`] that a whole block can stage in pieces. The stage is the block's, and only its
/// memory and capacity count.
///
/// # Safety
/// Only the patch's items are read, and only the bytes that the source asked for are written.
pub unsafe trait PatchSource: Source {
    /// Starts bringing the patch into the stage. All threads call this, and then wait for the patch.
    fn stage_patch(&self, block: &Block, stage: &Stage, patch: &Patch);

    /// Hints that another block will soon stage the patch. The stage's memory is not for it.
    fn prefetch_patch(&self, block: &Block, stage: &Stage, patch: &Patch);
}

/// A [`Sink`] that a whole block can write in pieces.
///
/// # Safety
/// Only the patch's items are written.
pub unsafe trait PatchSink: Sink {
    /// Writes the items that wait in the stage. All threads call this, once the patch is released.
    fn flush_patch(&self, block: &Block, stage: &Stage, patch: &Patch);
}

// SAFETY: copies the patch.
unsafe impl<T: Copy + 'static> PatchSource for Load<T> {
    #[inline(always)]
    fn stage_patch(&self, block: &Block, stage: &Stage, patch: &Patch) {
        patch.fetch(block, stage.memory, self.0.cast(), size_of::<T>() as u32);
    }

    #[inline(always)]
    fn prefetch_patch(&self, block: &Block, _: &Stage, patch: &Patch) {
        patch.prefetch(block, self.0.cast(), size_of::<T>() as u32);
    }
}

// SAFETY: touches only what `A` and `B` do, each in its own part of the stage.
unsafe impl<A: PatchSource, B: PatchSource> PatchSource for Zip<A, B> {
    #[inline(always)]
    fn stage_patch(&self, block: &Block, stage: &Stage, patch: &Patch) {
        self.0.stage_patch(block, stage, patch);
        self.1.stage_patch(block, &self.second(stage), patch);
    }

    #[inline(always)]
    fn prefetch_patch(&self, block: &Block, stage: &Stage, patch: &Patch) {
        self.0.prefetch_patch(block, stage, patch);
        self.1.prefetch_patch(block, stage, patch);
    }
}

// SAFETY: copies the patch.
unsafe impl<T: Copy + 'static> PatchSink for Store<T> {
    #[inline(always)]
    fn flush_patch(&self, block: &Block, stage: &Stage, patch: &Patch) {
        patch.flush(block, self.0.cast(), stage.memory, size_of::<T>() as u32);
    }
}
