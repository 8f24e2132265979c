//! `x^y` as `e^(y ln(x))`.

use super::exponential::exp_of_pair;
use super::format::select;
use super::logarithm::ln_as_pair;
use super::{Float, floor};

/// `x` to the power of `y`, within 2 ulps. A negative `x` needs a whole `y`, or gives NaN.
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::pow(-2.0_f32, 5.0), -32.0);
/// assert_eq!(math::pow(f64::NAN, 0.0), 1.0);
/// ```
#[inline(always)]
pub fn pow<T: Float>(x: T, y: T) -> T {
    let (zero, one, size) = (T::of(0.0), T::of(1.0), T::magnitude(x));
    let power = exp_of_pair(ln_as_pair(size).scaled(y));
    // The product is NaN for `1^inf`, `0^0` and `inf^0`. C makes them 1, with `1^NaN` and `NaN^0`.
    let is_one = (y == zero) | (x == one) | (size == one) & (T::magnitude(y) >= zero);
    let power = select(is_one, one, power);

    let (is_whole, half) = (floor(y) == y, y * T::of(0.5));
    let is_odd = is_whole & (floor(half) != half);
    let is_complex = !is_whole & (x < zero) & (x > T::of(f64::NEG_INFINITY));
    select(is_complex, T::of(f64::NAN), select(is_odd, T::with_sign_of(power, x), power))
}
