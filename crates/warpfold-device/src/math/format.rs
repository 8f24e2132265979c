//! The layout of a float, and the steps that all the functions share.

pub(super) use core::hint::select_unpredictable as select;

use crate::simt::float;

/// What differs between `f32` and `f64`. The sign and the exponent are reached through the high
/// word, since a GPU's integers have 32 bits.
pub trait Format: Copy + 'static {
    /// The bits of the significand, the hidden one included.
    const PRECISION: u32;
    /// Where the exponent starts in the high word.
    const EXPONENT_SHIFT: u32;
    /// The stored exponent of 1.
    const BIAS: u32;

    /// The nearest value to a constant.
    fn of(constant: f64) -> Self;
    fn of_i32(integer: i32) -> Self;
    fn of_u64(integer: u64) -> Self;
    fn all_bits(x: Self) -> u64;
    fn with_high_word(x: Self, word: u32) -> Self;
    fn magnitude(x: Self) -> Self;
    fn with_sign_of(x: Self, sign: Self) -> Self;
    fn fused(a: Self, b: Self, c: Self) -> Self;
    fn root(x: Self) -> Self;
    fn rounded_down(x: Self) -> Self;
    fn rounded_up(x: Self) -> Self;

    #[inline(always)]
    fn high_word(x: Self) -> u32 {
        (Self::all_bits(x) >> (8 * size_of::<Self>() - 32)) as u32
    }

    #[inline(always)]
    fn of_high_word(word: u32) -> Self {
        Self::with_high_word(Self::of(0.0), word)
    }

    /// 2 to the power of `exponent`, which must give a normal number.
    #[inline(always)]
    fn two_to(exponent: i32) -> Self {
        Self::of_high_word(Self::BIAS.wrapping_add_signed(exponent) << Self::EXPONENT_SHIFT)
    }
}

macro_rules! format {
    ($type:ty, $bits:ty: $mul_add:ident, $sqrt:ident, $floor:ident, $ceil:ident) => {
        impl Format for $type {
            const PRECISION: u32 = Self::MANTISSA_DIGITS;
            const EXPONENT_SHIFT: u32 = (Self::MANTISSA_DIGITS - 1) % 32;
            const BIAS: u32 = Self::MAX_EXP as u32 - 1;

            #[inline(always)]
            fn of(constant: f64) -> Self {
                constant as Self
            }

            #[inline(always)]
            fn of_i32(integer: i32) -> Self {
                integer as Self
            }

            #[inline(always)]
            fn of_u64(integer: u64) -> Self {
                integer as Self
            }

            #[inline(always)]
            fn all_bits(x: Self) -> u64 {
                x.to_bits().into()
            }

            #[inline(always)]
            fn with_high_word(x: Self, word: u32) -> Self {
                let below = <$bits>::BITS - 32;
                Self::from_bits(<$bits>::from(word) << below | x.to_bits() & ((1 << below) - 1))
            }

            #[inline(always)]
            fn magnitude(x: Self) -> Self {
                x.abs()
            }

            #[inline(always)]
            fn with_sign_of(x: Self, sign: Self) -> Self {
                x.copysign(sign)
            }

            #[inline(always)]
            fn fused(a: Self, b: Self, c: Self) -> Self {
                float::$mul_add(a, b, c)
            }

            #[inline(always)]
            fn root(x: Self) -> Self {
                float::$sqrt(x)
            }

            #[inline(always)]
            fn rounded_down(x: Self) -> Self {
                float::$floor(x)
            }

            #[inline(always)]
            fn rounded_up(x: Self) -> Self {
                float::$ceil(x)
            }
        }
    };
}

format!(f32, u32: mul_add_f32, sqrt_f32, floor_f32, ceil_f32);
format!(f64, u64: mul_add_f64, sqrt_f64, floor_f64, ceil_f64);

/// `coefficients[0] + coefficients[1] x + ...`, by Horner's rule.
#[inline(always)]
pub(super) fn polynomial<T: Format>(x: T, coefficients: &[T]) -> T {
    let mut power = coefficients.len() - 1;
    let mut sum = coefficients[power];
    while power > 0 {
        power -= 1;
        sum = T::fused(sum, x, coefficients[power]);
    }
    sum
}

/// A number whose last place is worth 1. Adding it rounds to a whole number, and leaves that plus
/// `offset` in the low bits of the sum.
#[inline(always)]
pub(super) fn rounder<T: Format>(offset: u32) -> T {
    T::of(((3_u64 << (T::PRECISION - 2)) + u64::from(offset)) as f64)
}

/// `x`, or the limit that it passes. NaN stays.
#[inline(always)]
pub(super) fn clamp<T: Format + PartialOrd>(x: T, least: T, greatest: T) -> T {
    let x = select(x < least, least, x);
    select(x > greatest, greatest, x)
}
