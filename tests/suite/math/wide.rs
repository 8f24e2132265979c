//! An oracle for `f64`: sums of two `f64`, with Taylor series and Newton's method.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// About 106 bits, if the number is between 10^-270 and 10^300.
#[derive(Clone, Copy, Debug)]
pub struct Wide(pub f64, pub f64);

const ONE: Wide = Wide(1.0, 0.0);
const LN_2: Wide = Wide(std::f64::consts::LN_2, 2.319_046_813_846_299_6e-17);
/// `pi / 2`, from mpmath.
const HALF_PI: [f64; 3] =
    [std::f64::consts::FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

pub fn wide(x: f64) -> Wide {
    Wide(x, 0.0)
}

/// Knuth's exact sum.
fn sum(a: f64, b: f64) -> Wide {
    let high = a + b;
    let b_part = high - a;
    Wide(high, (a - (high - b_part)) + (b - b_part))
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Wide(high, low) = sum(self.0, other.0);
        sum(high, low + self.1 + other.1)
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Wide(-self.0, -self.1)
    }
}

impl Sub for Wide {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Wide {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let high = self.0 * other.0;
        sum(high, self.0.mul_add(other.0, -high) + self.0 * other.1 + self.1 * other.0)
    }
}

impl Div for Wide {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let high = self.0 / other.0;
        sum(high, (self - other * wide(high)).0 / other.0)
    }
}

impl Wide {
    /// The sum of `weight(k) x^k / k!`, for `|x| < 1`.
    fn series(self, weight: impl Fn(u32) -> f64) -> Self {
        let (mut term, mut total) = (ONE, wide(0.0));
        for k in 0..28 {
            total = total + term * wide(weight(k));
            term = term * self / wide((k + 1).into());
        }
        total
    }

    pub fn exp(self) -> Self {
        let n = (self.0 / LN_2.0).round();
        (self - LN_2 * wide(n)).series(|_| 1.0) * wide(n.exp2())
    }

    pub fn exp_m1(self) -> Self {
        if self.0.abs() < 0.5 { self.series(|k| k.min(1).into()) } else { self.exp() - ONE }
    }

    pub fn ln(self) -> Self {
        let n = self.0.log2().round();
        let half = (n / 2.0).floor();
        LN_2 * wide(n) + (self * wide((-half).exp2()) * wide((half - n).exp2()) - ONE).ln_1p()
    }

    pub fn ln_1p(self) -> Self {
        if self.0.abs() > 0.5 {
            return (self + ONE).ln();
        }
        let guess = wide(self.0.ln_1p());
        guess + (self - guess.exp_m1()) / guess.exp()
    }

    pub fn tanh(self) -> Self {
        let grown = (self + self).exp_m1();
        grown / (grown + wide(2.0))
    }

    /// The sine, `more` quarter turns further on, of an angle below 2^40.
    pub fn sine(self, more: i64) -> Self {
        let n = (self.0 / HALF_PI[0]).round();
        let rest = HALF_PI.iter().fold(self, |rest, &part| rest - wide(part) * wide(n));
        let derivative = |k| [0.0, 1.0, 0.0, -1.0][((n as i64 + more + i64::from(k)) & 3) as usize];
        rest.series(derivative)
    }
}
