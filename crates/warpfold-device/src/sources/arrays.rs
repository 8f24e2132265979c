//! Plain arrays in device memory.

use super::{Sink, Source};
use crate::simt::Global;
use crate::warp::{Stage, WarpCopy};

/// Reads an array.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Load<T>(pub Global<T>);

// SAFETY: reads only the items asked for.
unsafe impl<T: Copy + 'static> Source for Load<T> {
    type Item = T;

    #[inline(always)]
    fn get(&self, index: u64) -> T {
        self.0.load(index)
    }

    #[inline(always)]
    fn stage(&self, stage: &Stage) {
        WarpCopy::fetch_items(stage.warp, stage.memory.cast(), self.0.skip(stage.first), stage.len);
    }

    #[inline(always)]
    fn prefetch(&self, stage: &Stage) {
        WarpCopy::prefetch(
            stage.warp,
            self.0.skip(stage.first).cast(),
            stage.len * size_of::<T>() as u32,
        );
    }
}

/// Writes an array.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Store<T>(pub Global<T>);

// SAFETY: writes only the items asked for.
unsafe impl<T: Copy + 'static> Sink for Store<T> {
    type Item = T;

    #[inline(always)]
    fn put(&self, index: u64, item: T) {
        self.0.store(index, item);
    }

    #[inline(always)]
    fn flush(&self, stage: &Stage) {
        WarpCopy::flush_items(stage.warp, self.0.skip(stage.first), stage.memory.cast(), stage.len);
    }
}
