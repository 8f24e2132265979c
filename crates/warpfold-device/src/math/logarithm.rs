//! `ln(x)` as `k ln(2) + ln(1 + f)`.

use core::f64::consts::FRAC_1_SQRT_2;

use super::exponential::is_negligible;
use super::format::{polynomial, select};
use super::pair::Pair;
use super::{Float, mul_add};
use crate::simt::float::log2_approx;

/// A positive number, as `2^exponent (1 + fraction)` with `sqrt(1/2) <= 1 + fraction < sqrt(2)`.
struct Split<T> {
    exponent: i32,
    fraction: T,
}

impl<T: Float> Split<T> {
    #[inline(always)]
    fn of_normal(x: T) -> Self {
        let word = T::high_word(x);
        let above_least = word.wrapping_sub(T::high_word(T::of(FRAC_1_SQRT_2)));
        let exponent = above_least as i32 >> T::EXPONENT_SHIFT;
        let near_one = word.wrapping_sub((exponent as u32) << T::EXPONENT_SHIFT);
        Self { exponent, fraction: T::with_high_word(x, near_one) - T::of(1.0) }
    }

    #[inline(always)]
    fn of(x: T) -> Self {
        let (denormal, raise) = (x < T::two_to(1 - T::BIAS as i32), T::PRECISION as i32);
        let split = Self::of_normal(select(denormal, x * T::two_to(raise), x));
        Self { exponent: split.exponent - select(denormal, raise, 0), ..split }
    }

    #[inline(always)]
    fn ln(&self) -> T {
        let (k, f, [ln_2, ln_2_rest]) = (T::of_i32(self.exponent), self.fraction, T::LN_2_PARTS);
        let small = mul_add(f * polynomial(f, T::LN), f, k * ln_2_rest);
        mul_add(k, ln_2, f + small)
    }
}

/// `logarithm` if `x` is positive and finite, else the logarithm of that special value.
#[inline(always)]
fn unless_special<T: Float>(x: T, logarithm: T) -> T {
    let (zero, infinity) = (T::of(0.0), T::of(f64::INFINITY));
    let not_positive = select(x == zero, -infinity, T::of(f64::NAN));
    select(x > zero, select(x < infinity, logarithm, x), not_positive)
}

/// The natural logarithm, within 1.5 ulps. It has no branch.
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::ln(10.0_f32), core::f32::consts::LN_10);
/// assert_eq!(math::ln(0.0_f32), f32::NEG_INFINITY);
/// ```
#[inline(always)]
pub fn ln<T: Float>(x: T) -> T {
    unless_special(x, Split::of(x).ln())
}

/// `ln(1 + x)`, within 1.5 ulps even near zero.
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::ln_1p(1e-20_f64), 1e-20);
/// ```
#[inline(always)]
pub fn ln_1p<T: Float>(x: T) -> T {
    let one = T::of(1.0);
    let mut split = Split::of_normal(x + one);
    // The sum lost the low bits of `x`, so the fraction is taken from `x` itself while they matter.
    let scale = T::two_to(-split.exponent);
    split.fraction = select(split.exponent < 64, mul_add(x, scale, scale - one), split.fraction);
    select(is_negligible(x), x, unless_special(x + one, split.ln()))
}

/// [`ln`] with some twelve more bits, as `k ln(2) + 2 atanh(f / (2 + f))`.
#[inline(always)]
pub(super) fn ln_as_pair<T: Float>(x: T) -> Pair<T> {
    let (Split { exponent, fraction }, two) = (Split::of(x), T::of(2.0));
    let divisor = Pair::sum(two, fraction);
    let reciprocal = T::of(1.0) / divisor.high;
    let high = fraction * reciprocal;
    let remainder = mul_add(-high, divisor.low, mul_add(-high, divisor.high, fraction));
    let s = Pair { high, low: remainder * reciprocal };

    let square = s.times(s);
    let [third, third_rest] = T::THIRD_PARTS;
    let series = mul_add(square.high, polynomial(square.high, T::ATANH), third_rest);
    let atanh = s.plus(square.times(s).times(Pair::sum(third, series)));
    let doubled = Pair { high: atanh.high * two, low: atanh.low * two };
    let sum = Pair::new(T::LN_2_PARTS).scaled(T::of_i32(exponent)).plus(doubled);
    Pair { high: unless_special(x, sum.high), low: sum.low }
}

/// The natural logarithm in a few instructions: within `2^-21` for `x` from 0.5 to 2, and within
/// 4 ulps elsewhere.
///
/// It uses the GPU's own approximation, so **the emulator may give other bits**.
///
/// ```
/// # use warpfold_device::math;
/// assert!((math::ln_approx(10.0) - core::f32::consts::LN_10).abs() < 1e-6);
/// ```
#[inline(always)]
pub fn ln_approx(x: f32) -> f32 {
    log2_approx(x) * core::f32::consts::LN_2
}
