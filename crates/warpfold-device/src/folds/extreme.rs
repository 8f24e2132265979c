//! Folds that compare. NaN wins over every number, and ties go to the earlier item.
//!
//! Each looks for the least of the items after flipping some of their bits, which are chosen at
//! run time. So one kernel finds the least or the greatest, of a signed or an unsigned type.

use super::Fold;
use crate::number::{Arithmetic, Number};

#[inline(always)]
fn left_wins<T: Arithmetic>(left: T, right: T) -> bool {
    left <= right || left.partial_cmp(&left).is_none()
}

/// The least or the greatest item.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Extreme<T> {
    flipped: T,
}

impl<T: Number> Extreme<T> {
    /// Orders items by their value after an exclusive or with `bits`. For an unsigned type, the top
    /// bit gives the order of the signed type, and all bits reverse an order. For a float, the
    /// sign bit reverses it.
    pub fn flipping(bits: T) -> Self {
        Self { flipped: bits }
    }
}

impl<T: Number> Fold for Extreme<T> {
    type Input = T;
    type Accumulator = T::Wide;
    type Output = T;

    #[inline(always)]
    fn lift(&self, item: T, _: u64) -> T::Wide {
        item.widen().flip(self.flipped.widen())
    }

    #[inline(always)]
    fn combine(&self, left: T::Wide, right: T::Wide) -> T::Wide {
        if left_wins(left, right) { left } else { right }
    }

    #[inline(always)]
    fn finish(&self, total: T::Wide) -> T {
        T::narrow_exact(total.flip(self.flipped.widen()))
    }

    #[inline(always)]
    fn resume(&self, initial: T) -> Option<T::Wide> {
        Some(self.lift(initial, 0))
    }
}

/// The index of the item that an [`Extreme`] finds. In a segment it counts from the segment's start.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ArgExtreme<T>(pub Extreme<T>);

impl<T: Number> Fold for ArgExtreme<T> {
    type Input = T;
    type Accumulator = (T::Wide, u64);
    type Output = u64;

    #[inline(always)]
    fn lift(&self, item: T, index: u64) -> Self::Accumulator {
        (self.0.lift(item, index), index)
    }

    #[inline(always)]
    fn combine(&self, left: Self::Accumulator, right: Self::Accumulator) -> Self::Accumulator {
        if left_wins(left.0, right.0) { left } else { right }
    }

    #[inline(always)]
    fn finish(&self, (_, index): Self::Accumulator) -> u64 {
        index
    }

    #[inline(always)]
    fn resume(&self, _: u64) -> Option<Self::Accumulator> {
        None
    }

    #[inline(always)]
    fn finish_segment(&self, (_, index): Self::Accumulator, start: u64) -> u64 {
        index.wrapping_sub(start)
    }
}

/// Two [`Extreme`]s in one pass: the least and the greatest item.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MinMax<T>(pub Extreme<T>, pub Extreme<T>);

impl<T: Number> Fold for MinMax<T> {
    type Input = T;
    type Accumulator = [T::Wide; 2];
    type Output = [T; 2];

    #[inline(always)]
    fn lift(&self, item: T, index: u64) -> Self::Accumulator {
        [self.0.lift(item, index), self.1.lift(item, index)]
    }

    #[inline(always)]
    fn combine(&self, left: Self::Accumulator, right: Self::Accumulator) -> Self::Accumulator {
        [self.0.combine(left[0], right[0]), self.1.combine(left[1], right[1])]
    }

    #[inline(always)]
    fn finish(&self, [least, greatest]: Self::Accumulator) -> [T; 2] {
        [self.0.finish(least), self.1.finish(greatest)]
    }

    #[inline(always)]
    fn resume(&self, [least, greatest]: [T; 2]) -> Option<Self::Accumulator> {
        Some([self.0.lift(least, 0), self.1.lift(greatest, 0)])
    }
}
