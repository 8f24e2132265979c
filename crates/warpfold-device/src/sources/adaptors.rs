//! Sources and sinks made from others.

use super::{Sink, Source, map_quad};
use crate::warp::Stage;

/// A function that can be a kernel parameter; a predicate when its output is `bool`. It may be
/// called more than once for an item, and only ever on real items.
///
/// The type must be `#[repr(C)]` if it has fields.
pub trait Function: Copy + 'static {
    /// The argument.
    type Input: Copy + 'static;
    /// The result.
    type Output: Copy + 'static;

    /// Calls the function.
    fn call(&self, input: Self::Input) -> Self::Output;
}

/// Pairs each item with what a predicate says of it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Flagged<P>(pub P);

impl<P: Function<Output = bool>> Function for Flagged<P> {
    type Input = P::Input;
    type Output = (bool, P::Input);

    #[inline(always)]
    fn call(&self, item: P::Input) -> Self::Output {
        (self.0.call(item), item)
    }
}

/// Applies a function to the items that a source gives, or before a sink takes them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Map<S, F>(pub S, pub F);

// SAFETY: touches only what `S` does.
unsafe impl<S: Source, F: Function<Input = S::Item>> Source for Map<S, F> {
    type Item = F::Output;
    const REUSABLE_BYTES: usize = S::REUSABLE_BYTES;

    #[inline(always)]
    fn get(&self, index: u64) -> F::Output {
        self.1.call(self.0.get(index))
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
    fn settle(&self, stage: &Stage) {
        self.0.settle(stage);
    }

    #[inline(always)]
    fn item(&self, stage: &Stage, position: u32) -> F::Output {
        self.1.call(self.0.item(stage, position))
    }

    #[inline(always)]
    fn quad(&self, stage: &Stage, position: u32) -> [F::Output; 4] {
        map_quad(self.0.quad(stage, position), |item| self.1.call(item))
    }
}

// SAFETY: touches only what `S` does.
unsafe impl<S: Sink, F: Function<Output = S::Item>> Sink for Map<S, F> {
    type Item = F::Input;

    #[inline(always)]
    fn put(&self, index: u64, item: F::Input) {
        self.0.put(index, self.1.call(item));
    }
}

/// Two sources or two sinks, side by side.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Zip<A, B>(pub A, pub B);

impl<A: Source, B> Zip<A, B> {
    #[inline(always)]
    pub(super) fn second(&self, stage: &Stage) -> Stage {
        stage.skip_bytes(self.0.staged_bytes(stage.capacity()))
    }
}

// SAFETY: touches only what `A` and `B` do, each in its own part of the stage.
unsafe impl<A: Source, B: Source> Source for Zip<A, B> {
    type Item = (A::Item, B::Item);
    const REUSABLE_BYTES: usize = B::REUSABLE_BYTES;

    #[inline(always)]
    fn get(&self, index: u64) -> Self::Item {
        (self.0.get(index), self.1.get(index))
    }

    #[inline(always)]
    fn staged_bytes(&self, capacity: u32) -> u32 {
        self.0.staged_bytes(capacity) + self.1.staged_bytes(capacity)
    }

    #[inline(always)]
    fn stage(&self, stage: &Stage) {
        self.0.stage(stage);
        self.1.stage(&self.second(stage));
    }

    #[inline(always)]
    fn prefetch(&self, stage: &Stage) {
        self.0.prefetch(stage);
        self.1.prefetch(stage);
    }

    #[inline(always)]
    fn settle(&self, stage: &Stage) {
        self.0.settle(stage);
        self.1.settle(&self.second(stage));
    }

    #[inline(always)]
    fn item(&self, stage: &Stage, position: u32) -> Self::Item {
        (self.0.item(stage, position), self.1.item(&self.second(stage), position))
    }

    #[inline(always)]
    fn quad(&self, stage: &Stage, position: u32) -> [Self::Item; 4] {
        let (a, b) = (self.0.quad(stage, position), self.1.quad(&self.second(stage), position));
        [(a[0], b[0]), (a[1], b[1]), (a[2], b[2]), (a[3], b[3])]
    }
}

// SAFETY: touches only what `A` and `B` do.
unsafe impl<A: Sink, B: Sink> Sink for Zip<A, B> {
    type Item = (A::Item, B::Item);

    #[inline(always)]
    fn put(&self, index: u64, (a, b): Self::Item) {
        self.0.put(index, a);
        self.1.put(index, b);
    }
}
