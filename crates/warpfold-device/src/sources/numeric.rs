//! The functions behind the shipped item-by-item operations and predicates.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use core::cmp::Ordering;
use core::marker::PhantomData;

use super::keys::{by_width, widen};
use super::{Function, Source};
use crate::folds::{Extreme, Fold};
use crate::grid::{Length, Operand};
use crate::number::{Arithmetic, Bf16, F16, Number};
use crate::simt::Global;
use crate::thread::partition_point;

/// A predicate that compares an item with a value.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Compare<T> {
    order: Extreme<T>,
    value: T,
    /// The answers for an item that is less, equal, greater and unordered.
    answers: [bool; 4],
}

impl<T: Number> Compare<T> {
    /// Holds for the items whose comparison with `value`, in `order`, `accepts` accepts.
    pub fn new(order: Extreme<T>, value: T, accepts: impl Fn(Option<Ordering>) -> bool) -> Self {
        let outcomes = [Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater), None];
        Self { order, value, answers: outcomes.map(accepts) }
    }
}

impl<T: Number> Function for Compare<T> {
    type Input = T;
    type Output = bool;

    #[inline(always)]
    fn call(&self, item: T) -> bool {
        let (item, value) = (self.order.lift(item, 0), self.order.lift(self.value, 0));
        let [less, equal, greater, unordered] = self.answers;
        let (is_less, is_equal, is_greater) = (item < value, item == value, item > value);
        is_less & less
            | is_equal & equal
            | is_greater & greater
            | !(is_less | is_equal | is_greater) & unordered
    }
}

/// `start + index * step`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Progression<T> {
    pub start: T,
    pub step: T,
}

impl<T: Number> Function for Progression<T> {
    type Input = u64;
    type Output = T;

    #[inline(always)]
    fn call(&self, index: u64) -> T {
        T::narrow(self.start.widen().plus(T::Wide::from_u64(index).times(self.step.widen())))
    }
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// `a x + b y`, where `b = 0` ignores `y`.
    Axpby,
    Product,
    Quotient,
}

/// A formula in `x` and `y`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Elementwise<T: Copy> {
    pub formula: Formula,
    pub a: Operand<T>,
    pub b: Operand<T>,
}

impl<T: Number> Function for Elementwise<T> {
    type Input = (T, T);
    type Output = T;

    #[inline(always)]
    fn call(&self, (x, y): (T, T)) -> T {
        let (x, y, zero) = (x.widen(), y.widen(), T::Wide::ZERO);
        T::narrow(match self.formula {
            Formula::Product => x.times(y),
            Formula::Quotient => x.over(y),
            Formula::Axpby => {
                let (a, b) =
                    (self.a.get().map_or(zero, T::widen), self.b.get().map_or(zero, T::widen));
                if b == zero { a.times(x) } else { a.times(x).plus(b.times(y)) }
            }
        })
    }
}

/// Where an item would go in an ascending array, in which NaN is greatest.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Bounds<T> {
    pub sorted: Global<T>,
    pub len: Length,
    pub order: Extreme<T>,
    /// Whether it goes after the items that equal it.
    pub upper: bool,
}

impl<T: Number> Function for Bounds<T> {
    type Input = T;
    type Output = u64;

    #[inline(always)]
    fn call(&self, query: T) -> u64 {
        let is_nan = |value: T::Wide| value.partial_cmp(&value).is_none();
        let less = |a, b| a < b || is_nan(b) && !is_nan(a);
        let query = self.order.lift(query, 0);
        partition_point(0..self.len.get(), |index| {
            let item = self.order.lift(self.sorted.load(index), 0);
            if self.upper { !less(query, item) } else { less(item, query) }
        })
    }
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unsigned,
    Signed,
    Float,
    BrainFloat,
}

/// An array of any shipped type, read as `T`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Converted<T> {
    pub array: Global<u8>,
    pub width: u32,
    pub encoding: Encoding,
    pub output: PhantomData<T>,
}

// SAFETY: reads only the items asked for.
unsafe impl<T: Number> Source for Converted<T> {
    type Item = T;

    #[inline(always)]
    fn get(&self, index: u64) -> T {
        let bits = by_width!(self.width, Bits => widen(self.array.cast::<Bits>().load(index)));
        let unused = 64 - 8 * self.width;
        match (self.encoding, self.width) {
            (Encoding::Unsigned, _) => T::from_u64(bits),
            (Encoding::Signed, _) => T::from_i64((bits << unused).cast_signed() >> unused),
            (Encoding::Float, 8) => T::from_f64(f64::from_bits(bits)),
            (encoding, width) => T::from_f32(match (encoding, width) {
                (Encoding::BrainFloat, _) => Bf16(bits as u16).widen(),
                (_, 2) => F16(bits as u16).widen(),
                _ => f32::from_bits(bits as u32),
            }),
        }
    }
}
