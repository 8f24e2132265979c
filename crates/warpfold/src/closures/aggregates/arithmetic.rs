//! Sums, products and counts.

use super::fold::{Aggregate, Fold, roomy};
use crate::closures::ir::{Binary, Term, Type, complex};
use crate::closures::value::{Item, Number, Value};
use crate::{CountNonZero, Sum};

/// Multiplication, in the items' type (`f32` for the 16-bit floats). Integers wrap. No items give 1.
///
/// Floats are multiplied in a tree, so a part can overflow where a loop's running product would not:
/// a zero before enough large items gives NaN.
#[derive(Clone, Copy, Debug, Default)]
pub struct Product;

/// The number of items.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count;

impl<T: Number> Aggregate<Value<T>> for Sum {
    type Output = Value<T>;

    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        item.iter().map(|&part| fold.sum(roomy(part))).collect()
    }
}

impl<T: Number> Aggregate<Value<T>> for Product {
    type Output = Value<T>;

    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        let first = roomy(item[0]);
        let one = if first.ty.is_float() { first.float(1.0) } else { first.integer(1) };
        match item.get(1) {
            None => fold.add([first], [one], |[left], [right]| [left * right]).to_vec(),
            Some(imaginary) => {
                let multiply = |left, right| complex::binary(Binary::Mul, left, right);
                fold.add([first, imaginary.widen()], [one, one.zero()], multiply).to_vec()
            }
        }
    }
}

impl<S> Aggregate<S> for Count {
    type Output = Value<u64>;

    fn record(self, _: &[Term], fold: &mut Fold) -> Vec<Term> {
        vec![fold.count()]
    }
}

impl<T: Item> Aggregate<Value<T>> for CountNonZero {
    type Output = Value<u64>;

    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        let parts = item.iter().map(|part| part.cast(Type::Bool));
        let counts =
            parts.reduce(|real, imaginary| real | imaginary).map(|it| it.cast(fold.counter));
        Vec::from_iter(counts.map(|count| fold.sum(count)))
    }
}
