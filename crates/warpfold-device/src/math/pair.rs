//! Numbers of twice the precision, after Dekker (1971).

use super::{Float, mul_add};

/// The sum of two floats, of which the second is about the first's rounding error.
#[derive(Clone, Copy)]
pub(super) struct Pair<T> {
    pub high: T,
    pub low: T,
}

impl<T: Float> Pair<T> {
    #[inline(always)]
    pub fn new([high, low]: [T; 2]) -> Self {
        Self { high, low }
    }

    /// The exact sum. Unless `larger` is zero, its exponent is at least that of `smaller`.
    #[inline(always)]
    pub fn sum(larger: T, smaller: T) -> Self {
        let high = larger + smaller;
        Self { high, low: (larger - high) + smaller }
    }

    /// The sum, in the order of [`sum`](Self::sum).
    #[inline(always)]
    pub fn plus(self, smaller: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, smaller.high);
        Self { high, low: low + (self.low + smaller.low) }
    }

    #[inline(always)]
    pub fn scaled(self, factor: T) -> Self {
        let high = self.high * factor;
        Self { high, low: mul_add(self.low, factor, mul_add(self.high, factor, -high)) }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let Self { high, low } = self.scaled(other.high);
        Self { high, low: mul_add(self.high, other.low, low) }
    }
}
