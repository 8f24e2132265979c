//! Where an algorithm's items come from and go to. Sources and sinks fuse into its one pass.

mod adaptors;
mod arrays;
mod generated;
mod indexed;
pub(crate) mod keys;
pub(crate) mod numeric;
pub(crate) mod patches;
mod ragged;
pub(crate) mod ranges;

pub use adaptors::{Flagged, Function, Map, Zip};
pub use arrays::{Load, Store};
pub use generated::{Constant, Counting};
pub use indexed::{Gather, Scatter};
pub use keys::Heads;
pub use numeric::Compare;
pub(crate) use patches::{PatchSink, PatchSource};
pub use ragged::Ragged;

use core::ops::Range;

use crate::simt::{LANES, Shared};
use crate::warp::Stage;

/// A sequence that an algorithm reads. Only [`get`](Self::get) is required; the other methods let
/// a source choose how it waits in shared memory, and are overridden together.
///
/// # Safety
/// The type is `#[repr(C)]`, `get` is free of races for every index below the length that the
/// kernel is launched with, and staging touches only the bytes that it asked for.
pub unsafe trait Source: Copy + 'static {
    /// What the sequence holds.
    type Item: Copy + 'static;

    /// The bytes an item of the array that ends the staged memory, if reading a position touches
    /// no other position in it; else zero. Outputs of that size may overwrite it as they are made.
    const REUSABLE_BYTES: usize = size_of::<Self::Item>();

    /// The item at `index`, straight from where it lives.
    fn get(&self, index: u64) -> Self::Item;

    /// Four items, with their loads in flight together.
    #[inline(always)]
    #[doc(hidden)]
    fn get_four(&self, indices: [u64; 4]) -> [Self::Item; 4] {
        map_quad(indices, |index| self.get(index))
    }

    /// The shared memory that holds `capacity` items: a multiple of 16 bytes.
    #[inline(always)]
    fn staged_bytes(&self, capacity: u32) -> u32 {
        Shared::<Self::Item>::bytes(capacity)
    }

    /// Starts bringing the stage's items into its memory. All lanes call this, and then
    /// [`WarpCopy::wait`](crate::warp::WarpCopy::wait).
    #[inline(always)]
    fn stage(&self, stage: &Stage) {
        let items = stage.memory.cast();
        let get = |position| self.get(stage.index(position));
        let mut next = stage.warp.lane();
        // Four at a time, so that their loads are in flight together.
        while next + 3 * LANES < stage.len {
            let rows = [next, next + LANES, next + 2 * LANES, next + 3 * LANES];
            let got = map_quad(rows, get);
            map_quad([0, 1, 2, 3], |row| items.store(rows[row], got[row]));
            next += 4 * LANES;
        }
        while next < stage.len {
            items.store(next, get(next));
            next += LANES;
        }
    }

    /// Hints that another warp will soon stage these items. The stage's memory is not for them.
    #[inline(always)]
    fn prefetch(&self, stage: &Stage) {
        let _ = stage;
    }

    /// Works on what has arrived. All lanes call this after the wait, and before they read.
    #[inline(always)]
    fn settle(&self, stage: &Stage) {
        let _ = stage;
    }

    /// The staged item at `position`.
    #[inline(always)]
    fn item(&self, stage: &Stage, position: u32) -> Self::Item {
        stage.memory.cast().load(position)
    }

    /// The four staged items from `position`, which is a multiple of 4.
    #[inline(always)]
    fn quad(&self, stage: &Stage, position: u32) -> [Self::Item; 4] {
        stage.memory.cast::<Self::Item>().skip(position).cast().load(0)
    }
}

/// A sequence that an algorithm writes. Only [`put`](Self::put) is required; [`flush`](Self::flush) lets
/// a sink choose how a scan's results leave shared memory.
///
/// # Safety
/// The type is `#[repr(C)]`, and `put` is free of races when called once for each index below the
/// length that the kernel is launched with.
pub unsafe trait Sink: Copy + 'static {
    /// What the sequence takes.
    type Item: Copy + 'static;

    /// Writes the item at `index`.
    fn put(&self, index: u64, item: Self::Item);

    /// The bytes of a warp's shared memory in which `capacity` results wait. The memory starts with
    /// the items of `source`, and ends with this range.
    #[inline(always)]
    #[doc(hidden)]
    fn room<S: Source>(&self, source: &S, capacity: u32) -> Range<u32> {
        let end = bytes_with_results::<S, Self::Item>(source, capacity);
        end - Shared::<Self::Item>::bytes(capacity)..end
    }

    /// Leaves the item for `position` in the stage, whose memory is the [`room`](Self::room).
    #[inline(always)]
    #[doc(hidden)]
    fn hold(&self, stage: &Stage, position: u32, item: Self::Item) {
        stage.memory.cast().store(position, item);
    }

    /// Leaves four items from `position`, which is a multiple of 4.
    #[inline(always)]
    #[doc(hidden)]
    fn hold_quad(&self, stage: &Stage, position: u32, items: [Self::Item; 4]) {
        stage.memory.cast::<Self::Item>().skip(position).cast().store(0, items);
    }

    /// Writes the items that the lanes have left in the stage's memory. All lanes call this.
    #[inline(always)]
    fn flush(&self, stage: &Stage) {
        stage.warp.sync();
        stage.striped(|position| {
            self.put(stage.index(position), stage.memory.cast().load(position))
        });
    }
}

/// The bytes that a warp needs for a source's items and for a result of type `T` at each position.
/// The results overwrite the items where that is safe.
#[inline(always)]
pub(crate) fn bytes_with_results<S: Source, T: Copy>(source: &S, capacity: u32) -> u32 {
    let apart = if S::REUSABLE_BYTES == size_of::<T>() { 0 } else { Shared::<T>::bytes(capacity) };
    source.staged_bytes(capacity) + apart
}

/// `array::map` for four items, always inlined so that they stay in registers.
#[inline(always)]
pub(crate) fn map_quad<T, U>([a, b, c, d]: [T; 4], mut map: impl FnMut(T) -> U) -> [U; 4] {
    [map(a), map(b), map(c), map(d)]
}

/// Visits the few positions that follow a lane's whole quads, or pairs of them.
#[inline(always)]
pub(crate) fn for_rest(mut rest: Range<u32>, mut visit: impl FnMut(u32)) {
    while rest.start < rest.end {
        crate::simt::keep_rolled();
        visit(rest.start);
        rest.start += 1;
    }
}
