//! The types of values that can be divided.

use core::ops::Sub;

use num_complex::Complex;
use warpfold_device::math;

use super::message::Message;
use crate::Field;

/// A real or complex float.
pub trait FloatField: Field + Message + Sub<Output = Self> {
    /// The quotient.
    #[doc(hidden)]
    fn over(self, divisor: Self) -> Self;

    /// The square root of the real part, if that is above zero.
    #[doc(hidden)]
    fn positive_root(self) -> Option<Self>;
}

macro_rules! floats {
    ($($real:ty),*) => {$(
        impl FloatField for $real {
            #[inline(always)]
            fn over(self, divisor: Self) -> Self {
                self / divisor
            }

            #[inline(always)]
            fn positive_root(self) -> Option<Self> {
                (self > 0.0).then(|| math::sqrt(self))
            }
        }

        impl FloatField for Complex<$real> {
            /// Smith's method (1962), which does not square the divisor, and so seldom overflows.
            #[inline(always)]
            fn over(self, divisor: Self) -> Self {
                let turned = |z: Self| Self::new(z.im, -z.re);
                let is_steep = divisor.re.abs() < divisor.im.abs();
                let (top, bottom) = if is_steep { (turned(self), turned(divisor)) } else { (self, divisor) };
                let ratio = bottom.im / bottom.re;
                let size = bottom.re + bottom.im * ratio;
                Self::new((top.re + top.im * ratio) / size, (top.im - top.re * ratio) / size)
            }

            #[inline(always)]
            fn positive_root(self) -> Option<Self> {
                self.re.positive_root().map(|root| Self::new(root, 0.0))
            }
        }
    )*};
}

floats!(f32, f64);
