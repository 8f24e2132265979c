//! Elementary functions and random bits, which are the same on a GPU and on the emulator.
//!
//! Each function is built from exactly rounded operations, so it gives the same bits everywhere,
//! NaN payloads aside, and can be called on the host too. Only [`exp_approx`] and [`ln_approx`] are
//! outside this promise. Zeros, infinities and NaN follow C's Annex F, and denormals are kept.
//! An error bound is in units of the last place (ulps) of the true value.
//!
//! They are free functions, not methods: on the host the standard library's `x.exp()` would win
//! over a trait's, and give other bits than the GPU.
//!
//! ```
//! use warpfold_device::math;
//!
//! fn softplus<T: math::Float>(x: T) -> T {
//!     math::ln_1p(math::exp(x))
//! }
//!
//! assert_eq!(softplus(0.0_f32), core::f32::consts::LN_2);
//! assert_eq!(softplus(0.0_f64), core::f64::consts::LN_2);
//! ```

mod coefficients;
mod exponential;
mod format;
mod logarithm;
mod pair;
mod power;
mod random;
mod trigonometric;

use core::ops::{Add, Div, Mul, Neg, Sub};

pub use exponential::{exp, exp_approx, exp_m1, tanh};
pub use logarithm::{ln, ln_1p, ln_approx};
pub use power::pow;
pub use random::philox;
pub use trigonometric::{cos, sin};

/// `f32` or `f64`. This trait is sealed.
pub trait Float:
    Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + format::Format
    + coefficients::Coefficients
{
}

impl Float for f32 {}
impl Float for f64 {}

/// `a * b + c`, rounded once.
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::mul_add(0.1_f64, 10.0, -1.0), f64::EPSILON / 4.0);
/// ```
#[inline(always)]
pub fn mul_add<T: Float>(a: T, b: T, c: T) -> T {
    T::fused(a, b, c)
}

/// The square root, exactly rounded.
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::sqrt(6.25_f32), 2.5);
/// ```
#[inline(always)]
pub fn sqrt<T: Float>(x: T) -> T {
    T::root(x)
}

/// The greatest whole number that is not above `x`.
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::floor(-2.5_f32), -3.0);
/// ```
#[inline(always)]
pub fn floor<T: Float>(x: T) -> T {
    T::rounded_down(x)
}

/// The least whole number that is not below `x`.
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::ceil(-2.5_f32), -2.0);
/// ```
#[inline(always)]
pub fn ceil<T: Float>(x: T) -> T {
    T::rounded_up(x)
}
