//! The sine and the cosine, of an angle less its whole quarter turns.

use core::f64::consts::FRAC_2_PI;

use super::coefficients::TWO_OVER_PI;
use super::format::{polynomial, rounder, select};
use super::pair::Pair;
use super::{Float, mul_add};

/// An angle, as `quarters pi / 2 + rest` with `|rest|` at most about `pi / 4`.
struct Angle<T> {
    /// Only the lowest two bits count.
    quarters: u32,
    rest: T,
}

impl<T: Float> Angle<T> {
    #[inline(always)]
    fn of_magnitude(x: T) -> Self {
        let x = T::magnitude(x);
        if x >= T::NEAR_ANGLE { Self::far(x) } else { Self::near(x) }
    }

    /// Cody and Waite's reduction.
    #[inline(always)]
    fn near(x: T) -> Self {
        let rounded = mul_add(x, T::of(FRAC_2_PI), rounder(0));
        let (n, [first, second, third]) = (rounded - rounder(0), T::HALF_PI_PARTS);
        let rest = mul_add(n, -third, mul_add(n, -second, mul_add(n, -first, x)));
        Self { quarters: T::all_bits(rounded) as u32, rest }
    }

    /// Payne and Hanek's reduction: an integer product with only those bits of `2 / pi` that give
    /// neither whole turns nor less than matters.
    #[inline(always)]
    fn far(x: T) -> Self {
        let (bits, stored) = (T::all_bits(x), T::PRECISION - 1);
        let significand = bits & ((1 << stored) - 1) | 1 << stored;
        // The place of the bit that makes two quarters with the significand's last, counted from
        // the top of the word of the whole part.
        let first = (bits >> stored) as u32 + 62 - T::BIAS - stored;
        let [top, middle, bottom] = two_over_pi_from(first, T::BIAS + 63 - stored);
        let times = |word: u64| u128::from(significand) * u128::from(word);
        // Quarters, with 126 bits after the point.
        let product = (times(top) << 64).wrapping_add(times(middle) + (times(bottom) >> 64));
        let quarters = (product.wrapping_add(1 << 125) >> 126) as u32;
        let fraction = (product << 2) as i128;

        // Three pieces that each convert exactly.
        let width = T::PRECISION.min(42);
        let piece = |index: u32| {
            let piece = (fraction.unsigned_abs() >> (128 - width * index)) as u64;
            T::of_u64(piece & ((1 << width) - 1)) * T::two_to(-((width * index) as i32))
        };
        let leading = Pair::sum(piece(1), piece(2));
        let size = Pair { low: leading.low + piece(3), ..leading };
        let size = size.times(Pair::new([T::HALF_PI_PARTS[0], T::HALF_PI_PARTS[1]]));
        let size = size.high + size.low;
        // The product with zero makes NaN of infinity.
        Self { quarters, rest: mul_add(x, T::of(0.0), select(fraction < 0, -size, size)) }
    }

    /// The sine, `more` quarter turns further on.
    #[inline(always)]
    fn sine(&self, more: u32) -> T {
        let (quarters, rest) = (self.quarters.wrapping_add(more), self.rest);
        let square = rest * rest;
        let sine = mul_add(polynomial(square, T::SIN) * square, rest, rest);
        let cosine = mul_add(polynomial(square, T::COS), square, T::of(1.0));
        let value = select(quarters & 1 == 0, sine, cosine);
        select(quarters & 2 == 0, value, -value)
    }
}

/// 192 bits of `2 / pi` from bit `first` on, which is at most the constant `last_first`. They are
/// picked by selects, since a table would be a load from memory that each module had to declare.
#[inline(always)]
fn two_over_pi_from(first: u32, last_first: u32) -> [u64; 3] {
    let (mut words, mut start) = ([0; 4], 0);
    while start <= last_first / 64 {
        let word = |index: u32| TWO_OVER_PI[(start + index) as usize];
        let pick = |index: u32| select(first / 64 >= start, word(index), words[index as usize]);
        words = [pick(0), pick(1), pick(2), pick(3)];
        start += 1;
    }
    let join = |high: u64, low: u64| high << (first % 64) | low >> 1 >> (63 - first % 64);
    [join(words[0], words[1]), join(words[1], words[2]), join(words[2], words[3])]
}

/// The sine of `x` radians, within 2.5 ulps however large `x` is. From `2^17` on (`2^31` for
/// `f64`) it takes a slower branch.
///
/// ```
/// # use warpfold_device::math;
/// assert!((math::sin(1e22_f64) + 0.852_200_849_767_188_8).abs() < 1e-15);
/// ```
#[inline(always)]
pub fn sin<T: Float>(x: T) -> T {
    let half_turn_if_negative = T::high_word(x) >> 31 << 1;
    Angle::of_magnitude(x).sine(half_turn_if_negative)
}

/// The cosine of `x` radians, with the error and the speed of [`sin`].
///
/// ```
/// # use warpfold_device::math;
/// assert_eq!(math::cos(core::f32::consts::PI), -1.0);
/// ```
#[inline(always)]
pub fn cos<T: Float>(x: T) -> T {
    Angle::of_magnitude(x).sine(1)
}
