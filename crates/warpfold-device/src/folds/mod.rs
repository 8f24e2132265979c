//! The operators that scans and reductions apply.

mod extreme;
mod segmented;
mod sum;

pub use extreme::{ArgExtreme, Extreme, MinMax};
pub use segmented::{Run, Segmented};
pub use sum::{CountNonZero, Dot, Sum};

/// An associative operation on items of one type. It need not be commutative nor have an identity,
/// and it is only ever applied to folds of neighbouring runs of real items.
///
/// The type is a kernel parameter, so it must be `#[repr(C)]` if it has fields.
pub trait Operator: Copy + 'static {
    /// The type of the operands and the result.
    type Item: Copy + 'static;

    /// Combines two items, `left` being the earlier.
    fn apply(&self, left: Self::Item, right: Self::Item) -> Self::Item;
}

/// An [`Operator`] whose input, running value and output may have different types.
///
/// The type is a kernel parameter, so it must be `#[repr(C)]` if it has fields.
pub trait Fold: Copy + 'static {
    /// What is read.
    type Input: Copy + 'static;
    /// What is combined. Any `Copy` type will do, tuples and padded structs too.
    type Accumulator: Copy + 'static;
    /// What is written.
    type Output: Copy + 'static;

    /// Whether a closure's code takes the place of the methods when the kernel is loaded.
    #[doc(hidden)]
    const IS_FILLED: bool = false;

    /// The fold of the single item at `index`.
    fn lift(&self, item: Self::Input, index: u64) -> Self::Accumulator;

    /// Combines two folds, `left` being the earlier. Must be associative.
    fn combine(&self, left: Self::Accumulator, right: Self::Accumulator) -> Self::Accumulator;

    /// The output for a fold.
    fn finish(&self, total: Self::Accumulator) -> Self::Output;

    /// The fold that an initial value stands for, or `None` if this fold cannot start from one.
    ///
    /// The host calls this too, to refuse an initial value that would be dropped. For a value on
    /// the device it asks with zero, so whether the answer is `None` should not depend on the value.
    fn resume(&self, initial: Self::Output) -> Option<Self::Accumulator>;

    /// The output for a segment whose first item has index `start`, for outputs that are positions.
    #[inline(always)]
    fn finish_segment(&self, total: Self::Accumulator, start: u64) -> Self::Output {
        let _ = start;
        self.finish(total)
    }

    /// What an exclusive scan writes for `item`, given the fold of all `before` it.
    #[inline(always)]
    fn exclusive(&self, before: Self::Accumulator, item: Self::Accumulator) -> Self::Accumulator {
        let _ = item;
        before
    }

    /// Whether [`step`](Self::step) is less work than a lift and a combination.
    #[doc(hidden)]
    const STEPS_CHEAPLY: bool = false;

    /// What an exclusive and an inclusive scan have for the item at `index`, given the fold of all `before` it.
    #[inline(always)]
    #[doc(hidden)]
    fn step(
        &self,
        before: Self::Accumulator,
        item: Self::Input,
        index: u64,
    ) -> [Self::Accumulator; 2] {
        let item = self.lift(item, index);
        [self.exclusive(before, item), self.combine(before, item)]
    }

    /// The bits of `total`, if combining adds them and wraps, so that any order will do.
    #[inline(always)]
    #[doc(hidden)]
    fn as_addend(total: &mut Self::Accumulator) -> Option<&mut u32> {
        let _ = total;
        None
    }

    /// Called once a thread before all else, to read parameters that live on the device.
    #[inline(always)]
    #[must_use]
    fn prepare(&self) -> Self {
        *self
    }
}

impl<P: Operator> Fold for P {
    type Input = P::Item;
    type Accumulator = P::Item;
    type Output = P::Item;

    #[inline(always)]
    fn lift(&self, item: P::Item, _: u64) -> P::Item {
        item
    }

    #[inline(always)]
    fn combine(&self, left: P::Item, right: P::Item) -> P::Item {
        self.apply(left, right)
    }

    #[inline(always)]
    fn finish(&self, total: P::Item) -> P::Item {
        total
    }

    #[inline(always)]
    fn resume(&self, initial: P::Item) -> Option<P::Item> {
        Some(initial)
    }
}
