//! The types of a matrix's values.

use core::ops::{Add, Mul};

use num_complex::Complex;
use warpfold_device::Global;

/// An integer, or a real or complex float. No operation is fused.
pub trait Field: Copy + PartialEq + Add<Output = Self> + Mul<Output = Self> + 'static {
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// The type of a magnitude.
    #[doc(hidden)]
    type Magnitude: Copy + 'static;

    /// `self + other`, which for integers wraps on the host as it does on a GPU.
    #[doc(hidden)]
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    /// `self * other`, which wraps likewise.
    #[doc(hidden)]
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self * other
    }

    /// The test for a `tolerance` that is not negative.
    #[doc(hidden)]
    fn threshold(tolerance: f64) -> Threshold<Self::Magnitude>;

    /// Whether the magnitude is at most the tolerance. That of NaN is not.
    #[doc(hidden)]
    fn is_within(self, threshold: Threshold<Self::Magnitude>) -> bool;

    /// The complex conjugate.
    #[doc(hidden)]
    fn conjugate(self) -> Self;

    /// The nearest value, but an integer is cut short. A real type leaves the imaginary part out.
    #[doc(hidden)]
    fn nearest(value: Complex<f64>) -> Self;

    /// Adds this to the item at `target`, each part atomically.
    #[doc(hidden)]
    fn add_atomically(self, target: Global<Self>);
}

/// A drop tolerance.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Threshold<R> {
    limit: R,
    /// A power of two that brings the limit near 1, where squares neither overflow nor vanish.
    scale: R,
}

macro_rules! fields {
    ($($real:ty),*) => {$(
        impl Field for $real {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            type Magnitude = Self;

            #[inline]
            fn threshold(tolerance: f64) -> Threshold<Self> {
                let limit = tolerance as Self;
                let normal = limit.clamp(Self::MIN_POSITIVE, Self::MAX);
                let power_of_two = Self::from_bits(normal.to_bits() & Self::INFINITY.to_bits());
                Threshold { limit, scale: 1.0 / power_of_two }
            }

            #[inline(always)]
            fn is_within(self, threshold: Threshold<Self>) -> bool {
                self.abs() <= threshold.limit
            }

            #[inline(always)]
            fn conjugate(self) -> Self {
                self
            }

            #[inline]
            fn nearest(value: Complex<f64>) -> Self {
                value.re as Self
            }

            #[inline(always)]
            fn add_atomically(self, target: Global<Self>) {
                target.fetch_add(0, self);
            }
        }

        impl Field for Complex<$real> {
            const ZERO: Self = Self::new(0.0, 0.0);
            const ONE: Self = Self::new(1.0, 0.0);
            type Magnitude = $real;

            #[inline]
            fn threshold(tolerance: f64) -> Threshold<$real> {
                <$real>::threshold(tolerance)
            }

            #[inline(always)]
            fn is_within(self, Threshold { limit, scale }: Threshold<$real>) -> bool {
                let (re, im, limit) = (self.re * scale, self.im * scale, limit * scale);
                re * re + im * im <= limit * limit
            }

            #[inline(always)]
            fn conjugate(self) -> Self {
                self.conj()
            }

            #[inline]
            fn nearest(value: Complex<f64>) -> Self {
                Self::new(value.re as $real, value.im as $real)
            }

            #[inline(always)]
            fn add_atomically(self, target: Global<Self>) {
                target.cast().fetch_add(0, self.re);
                target.cast().fetch_add(1, self.im);
            }
        }
    )*};
}

fields!(f32, f64);

macro_rules! integers {
    ($($signed:ty: $unsigned:ty),*) => {$(
        impl Field for $signed {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            type Magnitude = $unsigned;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline]
            fn threshold(tolerance: f64) -> Threshold<$unsigned> {
                Threshold { limit: tolerance as $unsigned, scale: 1 }
            }

            #[inline(always)]
            fn is_within(self, threshold: Threshold<$unsigned>) -> bool {
                self.unsigned_abs() <= threshold.limit
            }

            #[inline(always)]
            fn conjugate(self) -> Self {
                self
            }

            #[inline]
            fn nearest(value: Complex<f64>) -> Self {
                value.re as Self
            }

            #[inline(always)]
            fn add_atomically(self, target: Global<Self>) {
                target.fetch_add(0, self);
            }
        }
    )*};
}

integers!(i32: u32, i64: u64);

/// `factor * value`. A factor of one leaves even a complex infinity as it is.
#[inline(always)]
pub(crate) fn scale<T: Field>(factor: T, value: T) -> T {
    let is_complex = size_of::<T>() > size_of::<T::Magnitude>();
    if is_complex && factor == T::ONE { value } else { factor.times(value) }
}
