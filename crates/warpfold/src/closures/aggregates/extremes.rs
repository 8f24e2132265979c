//! The least and the greatest item, and where they are.

use super::fold::{Aggregate, Fold, roomy};
use crate::closures::ir::{Binary, Term, Type};
use crate::closures::value::{Parts, Value};
use crate::{ArgMax, ArgMin, Element, Max, Min, MinMax};

/// The value that loses against every other in `op`.
fn worst<T: Element>(op: Binary) -> Term {
    roomy(Term::constant(T::PART, T::RANGE[usize::from(op == Binary::Min)].part_bits(0)))
}

fn extreme<T: Element>(op: Binary, item: Term, fold: &mut Fold) -> Term {
    fold.add([roomy(item)], [worst::<T>(op)], |[left], [right]| [left.binary(op, right)])[0]
}

fn position<T: Element>(op: Binary, item: Term, fold: &mut Fold) -> Term {
    let none = Term::constant(fold.counter, u64::MAX);
    let (item, identity) = ([roomy(item), fold.index.cast(fold.counter)], [worst::<T>(op), none]);
    let [_, index] = fold.add(item, identity, |[left, left_at], [right, right_at]| {
        let holds = if op == Binary::Min { left.le(right) } else { right.le(left) };
        let holds = if left.ty.is_float() { holds | left.is_nan() } else { holds };
        let stays = holds & !left_at.equals(none);
        [stays.select(left, right), stays.select(left_at, right_at)]
    });
    let from_start = fold.position(index.cast(Type::U64));
    index.equals(none).select(from_start.integer(u64::MAX), from_start)
}

macro_rules! extremes {
    ($($name:ident: $output:ty = $find:ident($($op:ident),*);)*) => {$(
        impl<T: Element> Aggregate<Value<T>> for $name {
            type Output = $output;

            fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
                vec![$($find::<T>(Binary::$op, item[0], fold)),*]
            }
        }
    )*};
}

extremes! {
    Min: Value<T> = extreme(Min);
    Max: Value<T> = extreme(Max);
    MinMax: (Value<T>, Value<T>) = extreme(Min, Max);
    ArgMin: Value<u64> = position(Min);
    ArgMax: Value<u64> = position(Max);
}
