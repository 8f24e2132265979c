//! Means, variances, norms and log-sum-exp. Integers are computed in `f64`, and 16-bit floats in `f32`.

use warpfold_device::internal::templates::Routine;

use super::fold::{Aggregate, Fold};
use crate::Element;
use crate::closures::ir::{Term, Type, Unary};
use crate::closures::value::{Number, Value};

/// The sum over the number of items: `f64` for integers. No items give NaN.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean;

/// The mean square distance from the mean: `f64` for integers. A large mean costs it no accuracy,
/// since parts are joined by Welford's method, in the form of Chan, Golub and LeVeque (1979).
#[derive(Clone, Copy, Debug, Default)]
pub struct Variance {
    ddof: u64,
}

/// The mean and the [`Variance`], from one state. [`Variance::with_mean`] makes it.
#[derive(Clone, Copy, Debug)]
pub struct MeanAndVariance(Variance);

/// The Euclidean norm: `f64` for integers. It neither overflows nor underflows on the way, since large
/// and small items are scaled and summed apart (Blue, 1978).
#[derive(Clone, Copy, Debug, Default)]
pub struct Norm;

/// The logarithm of the sum of the items' exponentials, without overflow: `f64` for integers. No items
/// give minus infinity.
#[derive(Clone, Copy, Debug, Default)]
pub struct LogSumExp;

fn real(part: Term) -> Term {
    if part.ty.is_float() { part.widen() } else { part.cast(Type::F64) }
}

fn total(terms: impl Iterator<Item = Term>) -> Term {
    terms.reduce(|left, right| left + right).expect("an item has a part")
}

impl<T: Number> Aggregate<Value<T>> for Mean {
    type Output = Value<T::Mean>;

    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        let count = fold.count();
        let sums = item.iter().map(|&part| fold.sum(real(part)));
        sums.map(|sum| sum / count.cast(sum.ty)).collect()
    }
}

impl Variance {
    /// Divides by `ddof` fewer than the number of items, as NumPy does: 0 for a population, which is
    /// the default, and 1 for a sample. With no more items than that, it is NaN or infinite.
    pub fn new(ddof: u64) -> Self {
        Self { ddof }
    }

    /// Also gives the mean, before the variance, in less state than the pair of [`Mean`] and this takes.
    /// Unlike [`Mean`]'s, this one is not finite if two items' difference is not, and may then be NaN.
    pub fn with_mean(self) -> MeanAndVariance {
        MeanAndVariance(self)
    }
}

impl<T: Number> Aggregate<Value<T>> for MeanAndVariance {
    type Output = (Value<T::Mean>, Value<T::Real>);

    /// The state is a count, a sum of squared distances, and the mean.
    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        let mean = Vec::from_iter(item.iter().copied().map(real));
        let (zero, one) = (mean[0].zero(), mean[0].float(1.0));
        // Zero, unless the item is infinite or NaN.
        let spread = total(mean.iter().map(|&part| part * zero)).unary(Unary::Abs);
        let item = [&[one, spread], &mean[..]].concat();
        let end = fold.add_parts(&item, &vec![zero; item.len()], |left, right| {
            let count = left[0] + right[0];
            // Counts are mostly equal where they are known when this is compiled, and then nothing divides.
            let weight = left[0].equals(right[0]).select(one.float(0.5), right[0] / count.max(one));
            let gaps = Vec::from_iter((2..left.len()).map(|part| right[part] - left[part]));
            // In this order, the product is 0 whenever one side is empty, even if the square overflows.
            let between = total(gaps.iter().map(|&gap| gap * (weight * left[0]) * gap));
            let mean = gaps.iter().zip(&left[2..]).map(|(gap, &mean)| gap.mul_add(weight, mean));
            [count, left[1] + right[1] + between].into_iter().chain(mean).collect()
        });
        let (count, ddof) = (end[0], Term::given(self.0.ddof).cast(zero.ty));
        let mean =
            end[2..].iter().map(|&part| count.is_not_zero().select(part, part.float(f64::NAN)));
        mean.chain([end[1] / (count - ddof).max(zero)]).collect()
    }
}

impl<T: Number> Aggregate<Value<T>> for Variance {
    type Output = Value<T::Real>;

    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        Aggregate::<Value<T>>::record(self.with_mean(), item, fold).split_off(item.len())
    }
}

impl<T: Number> Aggregate<Value<T>> for Norm {
    type Output = Value<T::Real>;

    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        let sizes = Vec::from_iter(item.iter().map(|&part| real(part).unary(Unary::Abs)));
        let zero = sizes[0].zero();
        // Between the two limits, squares are normal numbers, and 2^40 of them do not overflow.
        let exponents = if zero.ty == Type::F32 { [-51, 43, 90] } else { [-484, 480, 600] };
        let [least, most, up] = exponents.map(|exponent| zero.float(2_f64.powi(exponent)));
        let down = zero.float(2_f64.powi(-exponents[2]));
        let squares = |test: &dyn Fn(Term) -> Term, scale: &dyn Fn(Term) -> Term| {
            let scaled = sizes.iter().map(|&size| test(size).select(scale(size), zero));
            total(scaled.map(|size| size * size))
        };
        let small = squares(&|size| size.lt(least), &|size| size * up);
        let large = squares(&|size| most.lt(size), &|size| size * down);
        let middle = squares(&|size| !(size.lt(least) | most.lt(size)), &|size| size);
        let [small, middle, large] = [small, middle, large].map(|squares| fold.sum(squares));

        let root = |sum: Term| sum.unary(Unary::Sqrt);
        let with_large = root(large + middle * down * down) * up;
        let with_middle = root(middle + small * down * down);
        let lesser = middle.is_not_zero().select(with_middle, root(small) * down);
        vec![large.is_not_zero().select(with_large, lesser)]
    }
}

impl<T: Element> Aggregate<Value<T>> for LogSumExp {
    type Output = Value<<T as Number>::Real>;

    /// The state is the greatest item, and the sum of the exponentials of each item less that.
    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        let item = real(item[0]);
        let identity = [item.float(f64::NEG_INFINITY), item.zero()];
        let [greatest, sum] =
            fold.add([item, item.float(1.0)], identity, |[a, a_sum], [b, b_sum]| {
                // Equal infinities have no difference.
                let gap = a.equals(b).select(a.zero(), (a - b).unary(Unary::Abs).unary(Unary::Neg));
                let (scale, rises) = (Term::math([Routine::Exp32, Routine::Exp64], [gap]), a.lt(b));
                // A NaN spoils the sum, whichever is taken for the greater.
                [
                    rises.select(b, a),
                    rises.select(a_sum, b_sum).mul_add(scale, rises.select(b_sum, a_sum)),
                ]
            });
        vec![greatest + Term::math([Routine::Ln32, Routine::Ln64], [sum])]
    }
}
