//! The methods of real and boolean values.

use warpfold_device::internal::templates::Routine;

use super::items::{Float, Item};
use super::symbolic::{IntoSymbolic, Symbolic, Value, from_terms, terms_of};
use crate::Element;
use crate::closures::ir::{Binary, Op, Term, Type, Unary};

impl<T: Item> Value<T> {
    /// `self == other`. A NaN equals nothing.
    pub fn eq(self, other: impl IntoSymbolic<Self>) -> Value<bool> {
        let (left, right) = (self.parts(), other.into_symbolic().parts());
        let first = left[0].equals(right[0]);
        Value::of(if T::PARTS == 1 { first } else { first & left[1].equals(right[1]) })
    }

    /// `self != other`.
    pub fn ne(self, other: impl IntoSymbolic<Self>) -> Value<bool> {
        !self.eq(other)
    }

    /// Converts as `as` does: a float saturates to an integer, and NaN gives 0. Any number that is
    /// not zero gives `true`, and a real one gives a complex one with no imaginary part.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let bytes = stream.upload(&[-1.0_f32, 2.9, 300.0])?.items().map(|x| x.cast::<u8>()).collect(&stream)?;
    /// assert_eq!(stream.download(&bytes)?, [0, 2, 255]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn cast<U: Item>(self) -> Value<U> {
        const { assert!(T::PARTS <= U::PARTS, "take `re()` or `im()` of a complex value first") };
        Value::of_parts(|part| match part < T::PARTS {
            true => self.parts()[part].cast(U::PART),
            false => Term::constant(U::PART, 0),
        })
    }
}

impl Value<bool> {
    /// `if self { chosen } else { otherwise }`, for values and for tuples. Both are computed.
    ///
    /// ```
    /// # use warpfold::closures::Value;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let leaky = |x: Value<f32>| -> Value<f32> { x.gt(0.0).select(x, x * 0.5) };
    /// let y = stream.upload(&[-4.0, 3.0])?.items().map(leaky).collect(&stream)?;
    /// assert_eq!(stream.download(&y)?, [-2.0, 3.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn select<S: Symbolic>(
        self,
        chosen: impl IntoSymbolic<S>,
        otherwise: impl IntoSymbolic<S>,
    ) -> S {
        let pairs = terms_of(chosen).into_iter().zip(terms_of(otherwise));
        from_terms(&Vec::from_iter(
            pairs.map(|(chosen, otherwise)| self.term().select(chosen, otherwise)),
        ))
    }
}

impl<T: Element> Value<T> {
    /// `self < other`.
    pub fn lt(self, other: impl IntoSymbolic<Self>) -> Value<bool> {
        Value::of(self.term().lt(other.into_symbolic().term()))
    }

    /// `self <= other`.
    pub fn le(self, other: impl IntoSymbolic<Self>) -> Value<bool> {
        Value::of(self.term().le(other.into_symbolic().term()))
    }

    /// `self > other`.
    pub fn gt(self, other: impl IntoSymbolic<Self>) -> Value<bool> {
        other.into_symbolic().lt(self)
    }

    /// `self >= other`.
    pub fn ge(self, other: impl IntoSymbolic<Self>) -> Value<bool> {
        other.into_symbolic().le(self)
    }

    /// The lesser, or `self` if they are equal. As in NumPy, and unlike [`f32::min`], a NaN wins.
    pub fn min(self, other: impl IntoSymbolic<Self>) -> Self {
        Self::of(self.term().binary(Binary::Min, other.into_symbolic().term()))
    }

    /// The greater, as [`min`](Self::min) gives the lesser.
    pub fn max(self, other: impl IntoSymbolic<Self>) -> Self {
        Self::of(self.term().binary(Binary::Max, other.into_symbolic().term()))
    }

    /// The magnitude. The least value of a signed integer wraps to itself.
    pub fn abs(self) -> Self {
        Self::of(self.term().unary(Unary::Abs))
    }

    /// `self * factor + addend`, which for `f32` and `f64` rounds once. Nothing else is ever fused.
    pub fn mul_add(self, factor: impl IntoSymbolic<Self>, addend: impl IntoSymbolic<Self>) -> Self {
        Self::of(self.term().mul_add(factor.into_symbolic().term(), addend.into_symbolic().term()))
    }

    /// The same bits as another type of their size.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let bits = stream.upload(&[1.0_f32])?.items().map(|x| x.cast_bits::<u32>()).collect(&stream)?;
    /// assert_eq!(stream.download(&bits)?, [0x3f80_0000]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn cast_bits<U: Element>(self) -> Value<U> {
        const { assert!(size_of::<T>() == size_of::<U>(), "the two types differ in size") };
        Value::of(self.term().bits(Type::Number(U::DTYPE)))
    }
}

macro_rules! exact {
    ($($(#[$doc:meta])* $name:ident $op:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(self) -> Self {
            Self::of(self.term().unary(Unary::$op))
        }
    )*};
}

macro_rules! elementary {
    ($($name:ident $single:ident $double:ident;)*) => {$(
        #[doc = concat!("[`math::", stringify!($name), "`](warpfold_device::math::", stringify!($name), "), which states its error.")]
        pub fn $name(self) -> Self {
            Self::of(Term::math([Routine::$single, Routine::$double], [self.term()]))
        }
    )*};
}

impl<T: Float> Value<T> {
    exact! {
        /// The square root, rounded exactly.
        sqrt Sqrt;
        /// The greatest whole number that is not above it.
        floor Floor;
        /// The least whole number that is not below it.
        ceil Ceil;
    }

    elementary! {
        exp Exp32 Exp64;
        exp_m1 ExpM32 ExpM64;
        ln Ln32 Ln64;
        ln_1p LnP32 LnP64;
        tanh Tanh32 Tanh64;
        sin Sin32 Sin64;
        cos Cos32 Cos64;
    }

    /// [`math::pow`](warpfold_device::math::pow), which states its error.
    pub fn pow(self, exponent: impl IntoSymbolic<Self>) -> Self {
        let operands = [self.term(), exponent.into_symbolic().term()];
        Self::of(Term::math([Routine::Pow32, Routine::Pow64], operands))
    }

    /// Whether it is NaN.
    pub fn is_nan(self) -> Value<bool> {
        Value::of(self.term().is_nan())
    }
}

impl Value<f32> {
    /// [`math::exp_approx`](warpfold_device::math::exp_approx), whose bits differ on the emulator.
    pub fn exp_approx(self) -> Self {
        Self::of(Term::new(Op::Call(Routine::ExpApprox), Type::F32, &[self.term()]))
    }

    /// [`math::ln_approx`](warpfold_device::math::ln_approx), whose bits differ on the emulator.
    pub fn ln_approx(self) -> Self {
        Self::of(Term::new(Op::Call(Routine::LnApprox), Type::F32, &[self.term()]))
    }
}
