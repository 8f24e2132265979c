//! Arithmetic on pairs of a real and an imaginary part.

use super::node::{Binary, Unary};
use super::term::Term;

pub fn binary(op: Binary, left: [Term; 2], right: [Term; 2]) -> [Term; 2] {
    let ([a, b], [c, d]) = (left.map(Term::widen), right.map(Term::widen));
    let parts = match op {
        Binary::Mul => [a * c - b * d, a * d + b * c],
        // Smith's method (1962), which does not square the divisor, and so seldom overflows.
        Binary::Div => {
            let swaps = c.unary(Unary::Abs).lt(d.unary(Unary::Abs));
            let (large, small) = (swaps.select(d, c), swaps.select(c, d));
            let (first, second) = (swaps.select(b, a), swaps.select(a, b));
            let ratio = small / large;
            let divisor = large + small * ratio;
            let imaginary = (second - first * ratio) / divisor;
            let quotient = [
                (first + second * ratio) / divisor,
                swaps.select(imaginary.unary(Unary::Neg), imaginary),
            ];
            // By zero, each part is infinite or NaN by itself, as in NumPy.
            [0, 1]
                .map(|part| large.is_not_zero().select(quotient[part], [a, b][part] / large.zero()))
        }
        _ => [a.binary(op, c), b.binary(op, d)],
    };
    parts.map(|part| part.cast(left[0].ty))
}
