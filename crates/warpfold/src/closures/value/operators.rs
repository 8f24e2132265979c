//! Rust's operators on symbolic values.

use std::ops::*;

use num_complex::Complex;

use super::items::{Bitwise, Float, Integer, Number};
use super::symbolic::{IntoSymbolic, Value};
use crate::closures::ir::{Binary, Unary, complex};
use crate::{Scalar, bf16, f16};

/// An operator and its assigning form, with anything that stands for `$right` on the right.
macro_rules! operators {
    ($kind:ident, $right:ty: $($trait:ident $method:ident $assign_trait:ident $assign:ident $op:ident;)*) => {$(
        impl<T: $kind, R: IntoSymbolic<$right>> $trait<R> for Value<T> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                let (left, right) = (self.parts(), other.into_symbolic().parts());
                if T::PARTS == 1 {
                    return Self::of(left[0].binary(Binary::$op, right[0]));
                }
                let parts = complex::binary(Binary::$op, left, right);
                Self::of_parts(|part| parts[part])
            }
        }

        impl<T: $kind, R: IntoSymbolic<$right>> $assign_trait<R> for Value<T> {
            fn $assign(&mut self, other: R) {
                *self = self.$method(other);
            }
        }
    )*};
}

operators! { Number, Value<T>:
    Add add AddAssign add_assign Add;
    Sub sub SubAssign sub_assign Sub;
    Mul mul MulAssign mul_assign Mul;
    Div div DivAssign div_assign Div;
}

operators! { Integer, Value<T>:
    Rem rem RemAssign rem_assign Rem;
}

operators! { Bitwise, Value<T>:
    BitAnd bitand BitAndAssign bitand_assign And;
    BitOr bitor BitOrAssign bitor_assign Or;
    BitXor bitxor BitXorAssign bitxor_assign Xor;
}

operators! { Integer, Value<u32>:
    Shl shl ShlAssign shl_assign Shl;
    Shr shr ShrAssign shr_assign Shr;
}

impl<T: Number> Neg for Value<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::of_parts(|part| self.parts()[part].unary(Unary::Neg))
    }
}

impl<T: Bitwise> Not for Value<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self::of(!self.term())
    }
}

/// Operators with a plain `$left` on the left, which stands for a `$type`.
macro_rules! on_the_left {
    (@ [$($generics:tt)*] $left:ty => $type:ty, $right:ty: $trait:ident $method:ident) => {
        impl<$($generics)*> $trait<Value<$right>> for $left {
            type Output = Value<$type>;

            fn $method(self, other: Value<$right>) -> Value<$type> {
                Value::<$type>::new(self).$method(other)
            }
        }
    };
    ($generics:tt $left:ty => $type:ty: $($trait:ident $method:ident),*) => {
        $(on_the_left!(@ $generics $left => $type, $type: $trait $method);)*
    };
}

macro_rules! numbers {
    ($($type:ty),*) => {$(on_the_left!([] $type => $type: Add add, Sub sub, Mul mul, Div div);)*};
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        numbers!($type);
        on_the_left!([] $type => $type: Rem rem, BitAnd bitand, BitOr bitor, BitXor bitxor);
        on_the_left!(@ [] $type => $type, u32: Shl shl);
        on_the_left!(@ [] $type => $type, u32: Shr shr);
    )*};
}

numbers!(f16, bf16, f32, f64);
integers!(u8, u16, u32, u64, i8, i16, i32, i64);
on_the_left!([] bool => bool: BitAnd bitand, BitOr bitor, BitXor bitxor);
on_the_left!([F: Float] Complex<F> => Complex<F>: Add add, Sub sub, Mul mul, Div div);
on_the_left!([T: Number] &Scalar<T> => T: Add add, Sub sub, Mul mul, Div div);
