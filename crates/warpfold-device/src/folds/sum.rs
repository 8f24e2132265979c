//! Folds that add.

use core::marker::PhantomData;

use super::Fold;
use crate::number::{Arithmetic, Number};

macro_rules! adding_fold {
    ($(#[$doc:meta])* $name:ident<$($parameter:ident $(= $default:ty)?),*>:
     $input:ty => $output:ty, |$item:pat_param| $term:expr) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug)]
        pub struct $name<$($parameter $(= $default)?),*>(PhantomData<fn($($parameter),*)>);

        impl<$($parameter),*> Default for $name<$($parameter),*> {
            #[inline(always)]
            fn default() -> Self {
                Self(PhantomData)
            }
        }

        impl<$($parameter: Number),*> Fold for $name<$($parameter),*> {
            type Input = $input;
            type Accumulator = <$output as Number>::Wide;
            type Output = $output;

            #[inline(always)]
            fn lift(&self, $item: $input, _: u64) -> Self::Accumulator {
                $term
            }

            #[inline(always)]
            fn combine(&self, left: Self::Accumulator, right: Self::Accumulator) -> Self::Accumulator {
                left.plus(right)
            }

            #[inline(always)]
            fn as_addend(total: &mut Self::Accumulator) -> Option<&mut u32> {
                total.as_word()
            }

            #[inline(always)]
            fn finish(&self, total: Self::Accumulator) -> $output {
                Number::narrow(total)
            }

            #[inline(always)]
            fn resume(&self, initial: $output) -> Option<Self::Accumulator> {
                Some(initial.widen())
            }
        }
    };
}

adding_fold! {
    /// The sum of items of type `I`, computed in and written as `O`. Integers wrap.
    Sum<I, O = I>: I => O, |item| item.convert()
}

adding_fold! {
    /// The sum of the products of pairs.
    Dot<T>: (T, T) => T, |(left, right)| left.widen().times(right.widen())
}

adding_fold! {
    /// How many items are not zero. NaN is not zero; negative zero is.
    CountNonZero<T>: T => u64, |item| u64::from(item.widen() != Arithmetic::ZERO)
}
