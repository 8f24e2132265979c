//! Folds whose operator a filling gives.

use super::hole::{Both, halves, hole};
use crate::Fold;

/// A state on its way to an output.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Outcome<const W: usize> {
    pub(super) state: [u32; W],
    /// The index of the first item of its segment.
    start: u64,
    /// Whether it stands for the filling's identity, whatever `state` is.
    is_identity: bool,
}

impl<const W: usize> Outcome<W> {
    /// The identity, which the host need not know.
    pub const IDENTITY: Self = Self { state: [0; W], start: 0, is_identity: true };

    #[inline(always)]
    fn state(self) -> [u32; W] {
        if self.is_identity { hole!(Identity, ()) } else { self.state }
    }

    /// Writes the result at `index` of the outputs.
    #[inline(always)]
    pub(super) fn put(self, index: u64) {
        hole!(Put, Both([halves(index), halves(self.start)], self.state()))
    }
}

/// Combines states of `W` words. It resumes only from [`Outcome::IDENTITY`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Combining<const W: usize>;

impl<const W: usize> Fold for Combining<W> {
    type Input = [u32; W];
    type Accumulator = [u32; W];
    type Output = Outcome<W>;
    const IS_FILLED: bool = true;

    #[inline(always)]
    fn lift(&self, state: [u32; W], _: u64) -> [u32; W] {
        state
    }

    #[inline(always)]
    fn combine(&self, left: [u32; W], right: [u32; W]) -> [u32; W] {
        hole!(Combine, [left, right])
    }

    #[inline(always)]
    fn finish(&self, state: [u32; W]) -> Outcome<W> {
        self.finish_segment(state, 0)
    }

    #[inline(always)]
    fn finish_segment(&self, state: [u32; W], start: u64) -> Outcome<W> {
        Outcome { state, start, is_identity: false }
    }

    #[inline(always)]
    fn resume(&self, _: Outcome<W>) -> Option<[u32; W]> {
        Some(Outcome::IDENTITY.state())
    }
}

/// As [`Combining`], for a whole reduction, which has no sink: finishing writes the one result.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Finishing<const W: usize>;

impl<const W: usize> Fold for Finishing<W> {
    type Input = [u32; W];
    type Accumulator = [u32; W];
    type Output = ();

    #[inline(always)]
    fn lift(&self, state: [u32; W], _: u64) -> [u32; W] {
        state
    }

    #[inline(always)]
    fn combine(&self, left: [u32; W], right: [u32; W]) -> [u32; W] {
        Combining.combine(left, right)
    }

    #[inline(always)]
    fn finish(&self, state: [u32; W]) {
        Combining.finish(state).put(0);
    }

    #[inline(always)]
    fn resume(&self, (): ()) -> Option<[u32; W]> {
        Combining.resume(Outcome::IDENTITY)
    }
}
