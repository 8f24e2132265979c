//! `e^x` as `2^n e^r`, and the functions made from it.

use core::f64::consts::LOG2_E;

use super::format::{clamp, polynomial, rounder, select};
use super::pair::Pair;
use super::{Float, mul_add};
use crate::simt::float::exp2_approx;

/// An exponent, as `n ln(2) + rest` with `|rest| <= ln(2) / 2`.
struct Reduced<T> {
    /// `n` plus twice the bias, in the low bits: the stored exponents of two factors of `2^n`.
    exponents: u32,
    rest: T,
}

impl<T: Float> Reduced<T> {
    #[inline(always)]
    fn new(x: T) -> Self {
        let rounder = rounder::<T>(2 * T::BIAS);
        let rounded = mul_add(x, T::of(LOG2_E), rounder);
        let (n, [ln_2, ln_2_rest]) = (rounded - rounder, T::LN_2_PARTS);
        let rest = mul_add(n, -ln_2_rest, mul_add(n, -ln_2, x));
        Self { exponents: T::all_bits(rounded) as u32, rest }
    }

    /// `2^(n + more)`, which must be a normal number.
    #[inline(always)]
    fn power(&self, more: i32) -> T {
        let exponent = self.exponents.wrapping_sub(T::BIAS).wrapping_add_signed(more);
        T::of_high_word(exponent << T::EXPONENT_SHIFT)
    }

    /// `e^rest - 1 - rest`.
    #[inline(always)]
    fn curvature(&self) -> T {
        self.rest * self.rest * polynomial(self.rest, T::EXP_M1)
    }

    #[inline(always)]
    fn exp(&self) -> T {
        let (one, rest) = (T::of(1.0), self.rest);
        let near_one = mul_add(mul_add(polynomial(rest, T::EXP), rest, one), rest, one);
        // `2^n` may be out of range, but its halves are not, so overflow and denormals need no test.
        let infinity = T::high_word(T::of(f64::INFINITY));
        let first = self.exponents << (T::EXPONENT_SHIFT - 1) & infinity;
        let second = (self.exponents << T::EXPONENT_SHIFT).wrapping_sub(first);
        near_one * T::of_high_word(first) * T::of_high_word(second)
    }
}

/// `e^x`, within 1.1 ulps. It has no branch.
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::exp(1.0_f64), core::f64::consts::E);
/// assert_eq!(math::exp(f32::NEG_INFINITY), 0.0);
/// ```
#[inline(always)]
pub fn exp<T: Float>(x: T) -> T {
    let [least, greatest] = T::EXP_LIMITS;
    Reduced::new(clamp(x, least, greatest)).exp()
}

/// [`exp`] of a number of twice the precision.
#[inline(always)]
pub(super) fn exp_of_pair<T: Float>(x: Pair<T>) -> T {
    let [least, greatest] = T::EXP_LIMITS;
    let high = clamp(x.high, least, greatest);
    let mut reduced = Reduced::new(high);
    // Beyond the limits the low part may be large, or NaN.
    reduced.rest = reduced.rest + select(high == x.high, x.low, T::of(0.0));
    reduced.exp()
}

/// `e^x - 1`, within 2 ulps even near zero.
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::exp_m1(1e-20_f64), 1e-20);
/// ```
#[inline(always)]
pub fn exp_m1<T: Float>(x: T) -> T {
    let reduced = Reduced::new(clamp(x, T::of(-40.0), T::EXP_LIMITS[1]));
    // Half the result comes first, since `2^n` overflows before the result does.
    let scale = reduced.power(-1);
    let line = mul_add(scale, reduced.rest, scale - T::of(0.5));
    let half = mul_add(scale, reduced.curvature(), line);
    select(is_negligible(x), x, half + half)
}

/// Whether `x^2` is lost beside `x`.
#[inline(always)]
pub(super) fn is_negligible<T: Float>(x: T) -> bool {
    T::magnitude(x) < T::two_to(-1 - T::PRECISION as i32)
}

/// The hyperbolic tangent, within 3 ulps.
///
/// ```
/// # use warpfold_device::math;
/// assert!((math::tanh(math::ln(2.0_f32)) - 0.6).abs() < 1e-7);
/// assert_eq!(math::tanh(-100.0_f32), -1.0);
/// ```
#[inline(always)]
pub fn tanh<T: Float>(x: T) -> T {
    // From here on the result rounds to 1.
    let (size, flat) = (T::magnitude(x), T::of(20.0));
    let size = select(size > flat, flat, size);
    let reduced = Reduced::new(size + size);
    let scale = reduced.power(0);
    let line = mul_add(scale, reduced.rest, scale - T::of(1.0));
    let grown = mul_add(scale, reduced.curvature(), line);
    T::with_sign_of(grown / (grown + T::of(2.0)), x)
}

/// `e^x` in two instructions, within `3 + 1.5 |x|` ulps. A result that would be denormal is zero.
///
/// It uses the GPU's own approximation, so **the emulator may give other bits**.
///
/// ```
/// # use warpfold_device::math;
/// assert!((math::exp_approx(1.0) - core::f32::consts::E).abs() < 1e-6);
/// ```
#[inline(always)]
pub fn exp_approx(x: f32) -> f32 {
    exp2_approx(x * core::f32::consts::LOG2_E)
}
