//! The fold that starts afresh at each flagged item.

use super::Fold;
use crate::grid::Operand;

/// The fold of the items since the last head, or of all if there was none.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Run<T> {
    /// Whether a head is among the items, so that nothing before them counts.
    pub has_head: bool,
    /// The fold.
    pub value: T,
}

impl<T> Run<T> {
    /// Appends `right`. This is associative if `op` is.
    #[inline(always)]
    #[must_use]
    pub fn then(self, right: Self, op: impl Fn(T, T) -> T) -> Self {
        let value = if right.has_head { right.value } else { op(self.value, right.value) };
        Self { has_head: self.has_head | right.has_head, value }
    }
}

/// Applies `F` to pairs of a head flag and an item, restarting from `initial` at each head.
#[repr(C)]
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Segmented<F: Fold> {
    /// The fold within a segment.
    pub fold: F,
    /// What each segment starts from. An exclusive scan needs one.
    pub initial: Operand<F::Output>,
}

impl<F: Fold> Segmented<F> {
    #[inline(always)]
    fn start(&self) -> Option<F::Accumulator> {
        self.initial.get().and_then(|initial| self.fold.resume(initial))
    }
}

impl<F: Fold> Fold for Segmented<F> {
    type Input = (bool, F::Input);
    type Accumulator = Run<F::Accumulator>;
    type Output = F::Output;
    const STEPS_CHEAPLY: bool = true;

    #[inline(always)]
    fn lift(&self, (has_head, item): Self::Input, index: u64) -> Self::Accumulator {
        let value = self.fold.lift(item, index);
        match self.start() {
            Some(start) if has_head => Run { has_head, value: self.fold.combine(start, value) },
            _ => Run { has_head, value },
        }
    }

    #[inline(always)]
    fn combine(&self, left: Self::Accumulator, right: Self::Accumulator) -> Self::Accumulator {
        left.then(right, |left, right| self.fold.combine(left, right))
    }

    #[inline(always)]
    fn finish(&self, total: Self::Accumulator) -> F::Output {
        self.fold.finish(total.value)
    }

    #[inline(always)]
    fn resume(&self, initial: F::Output) -> Option<Self::Accumulator> {
        self.fold.resume(initial).map(|value| Run { has_head: true, value })
    }

    #[inline(always)]
    fn exclusive(&self, before: Self::Accumulator, item: Self::Accumulator) -> Self::Accumulator {
        match self.start() {
            Some(value) if item.has_head => Run { has_head: true, value },
            _ => before,
        }
    }

    /// One combination, whether or not there is an initial value.
    #[inline(always)]
    fn step(
        &self,
        before: Self::Accumulator,
        (is_head, item): Self::Input,
        index: u64,
    ) -> [Self::Accumulator; 2] {
        let (start, item) = (self.start(), self.fold.lift(item, index));
        let earlier = if is_head { start.unwrap_or(before.value) } else { before.value };
        let value = if is_head & start.is_none() { item } else { self.fold.combine(earlier, item) };
        let has_head = before.has_head | is_head;
        [Run { has_head, value: earlier }, Run { has_head, value }]
    }

    #[inline(always)]
    fn prepare(&self) -> Self {
        Self { fold: self.fold.prepare(), initial: self.initial.loaded() }
    }
}
