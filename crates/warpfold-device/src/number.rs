//! The arithmetic of the shipped item types.

use crate::sealed::Sealed;
use crate::simt::{f16_to_f32, f32_to_f16};

/// An IEEE 754 half-precision float, with the layout of `half::f16`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct F16(pub u16);

/// The upper half of an `f32`, with the layout of `half::bf16`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Bf16(pub u16);

/// A type that arithmetic is done in. Integers wrap, and no float operation is fused.
///
/// This trait is sealed.
pub trait Arithmetic: Copy + PartialOrd + Sealed + 'static {
    /// Zero.
    const ZERO: Self;
    /// The sum.
    #[must_use]
    fn plus(self, other: Self) -> Self;
    /// The product.
    #[must_use]
    fn times(self, other: Self) -> Self;
    /// The quotient. Integers round towards zero, and give zero when `other` is zero.
    #[must_use]
    fn over(self, other: Self) -> Self;
    /// The exclusive or of the two bit patterns.
    #[must_use]
    fn flip(self, bits: Self) -> Self;
    /// The bits, if this is a 32-bit integer.
    #[inline(always)]
    fn as_word(&mut self) -> Option<&mut u32> {
        None
    }
}

/// A shipped item type. This trait is sealed.
pub trait Number: Copy + Sealed + 'static {
    /// The type it is computed in: `f32` for the 16-bit floats, else itself.
    type Wide: Arithmetic + Number<Wide = Self::Wide>;
    /// Converts exactly.
    fn widen(self) -> Self::Wide;
    /// Converts back, rounding to nearest.
    fn narrow(wide: Self::Wide) -> Self;
    /// Converts back a value that came from [`widen`](Self::widen).
    #[inline(always)]
    #[doc(hidden)]
    fn narrow_exact(wide: Self::Wide) -> Self {
        Self::narrow(wide)
    }
    /// Converts as `as` does.
    fn from_u64(value: u64) -> Self;
    /// Converts as `as` does.
    fn from_i64(value: i64) -> Self;
    /// Converts as `as` does: integers saturate, and NaN gives zero.
    fn from_f64(value: f64) -> Self;
    /// As [`from_f64`](Self::from_f64), with no `f64` instruction unless this type is `f64`: most
    /// cards run those 32 to 64 times slower.
    fn from_f32(value: f32) -> Self;
    /// Converts to another number as `as` does.
    fn convert<T: Number>(self) -> T;
}

macro_rules! native {
    ($type:ty, $via:ident, $value:ident: $float:ident => $from_float:expr) => {
        impl Number for $type {
            type Wide = Self;

            #[inline(always)]
            fn widen(self) -> Self {
                self
            }

            #[inline(always)]
            fn narrow(wide: Self) -> Self {
                wide
            }

            #[inline(always)]
            fn from_u64(value: u64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn from_i64(value: i64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn from_f64($value: f64) -> Self {
                type $float = f64;
                $from_float
            }

            #[inline(always)]
            fn from_f32($value: f32) -> Self {
                type $float = f32;
                $from_float
            }

            #[inline(always)]
            fn convert<T: Number>(self) -> T {
                T::$via(self.into())
            }
        }
    };
}

macro_rules! integers {
    ($via:ident: $($type:ty),*) => {$(
        // Spelt out because rust-cuda's `as` does not saturate.
        native!($type, $via, value: Float => if value.is_nan() {
            0
        } else if value >= Self::MAX as Float {
            Self::MAX
        } else {
            value.max(Self::MIN as Float) as Self
        });

        impl Arithmetic for $type {
            const ZERO: Self = 0;

            #[inline(always)]
            fn as_word(&mut self) -> Option<&mut u32> {
                // SAFETY: integers of one size have one layout.
                (Self::BITS == 32).then(|| unsafe { &mut *core::ptr::from_mut(self).cast() })
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn over(self, other: Self) -> Self {
                if other == 0 { 0 } else { self.wrapping_div(other) }
            }

            #[inline(always)]
            fn flip(self, bits: Self) -> Self {
                self ^ bits
            }
        }
    )*};
}

integers!(from_u64: u8, u16, u32, u64);
integers!(from_i64: i8, i16, i32, i64);

macro_rules! floats {
    ($($type:ty: $via:ident),*) => {$(
        native!($type, $via, value: Float => Float::from(value) as Self);

        impl Arithmetic for $type {
            const ZERO: Self = 0.0;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self * other
            }

            #[inline(always)]
            fn over(self, other: Self) -> Self {
                self / other
            }

            #[inline(always)]
            fn flip(self, bits: Self) -> Self {
                Self::from_bits(self.to_bits() ^ bits.to_bits())
            }
        }
    )*};
}

floats!(f32: from_f32, f64: from_f64);

macro_rules! short_float {
    ($type:ident, $widen:path, $narrow:path, $narrow_exact:path) => {
        impl Number for $type {
            type Wide = f32;

            #[inline(always)]
            fn widen(self) -> f32 {
                $widen(self.0)
            }

            #[inline(always)]
            fn narrow(wide: f32) -> Self {
                Self($narrow(wide))
            }

            #[inline(always)]
            fn narrow_exact(wide: f32) -> Self {
                Self($narrow_exact(wide))
            }

            #[inline(always)]
            fn from_u64(value: u64) -> Self {
                Self::narrow(round_integer_to_odd(value))
            }

            #[inline(always)]
            fn from_i64(value: i64) -> Self {
                let size = round_integer_to_odd(value.unsigned_abs());
                Self::narrow(if value < 0 { -size } else { size })
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                Self::narrow(round_to_odd_f32(value))
            }

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                Self::narrow(value)
            }

            #[inline(always)]
            fn convert<T: Number>(self) -> T {
                self.widen().convert()
            }
        }
    };
}

short_float!(F16, f16_to_f32, f32_to_f16, f32_to_f16);
short_float!(Bf16, bf16_to_f32, f32_to_bf16, upper_half);

#[inline(always)]
fn bf16_to_f32(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

#[inline(always)]
fn upper_half(value: f32) -> u16 {
    (value.to_bits() >> 16) as u16
}

#[inline(always)]
fn f32_to_bf16(value: f32) -> u16 {
    let bits = value.to_bits();
    let rounded = if value.is_nan() { bits | 0x40_0000 } else { bits + 0x7fff + (bits >> 16 & 1) };
    (rounded >> 16) as u16
}

// Rounding to odd first makes the final rounding the only one that counts.
#[inline(always)]
fn round_to_odd_f32(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    f32::from_bits((nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs())) | 1)
}

/// Keeps 24 bits of a value that has no more, and otherwise 13 to 24, which `f32` holds exactly.
#[inline(always)]
fn round_integer_to_odd(value: u64) -> f32 {
    let passes = |bits: u32| u32::from(value >> bits != 0);
    let lowest_kept = 1 << (12 * (passes(24) + passes(36) + passes(48) + passes(60)));
    let dropped = value & (lowest_kept - 1);
    (if dropped == 0 { value } else { (value - dropped) | lowest_kept }) as f32
}
