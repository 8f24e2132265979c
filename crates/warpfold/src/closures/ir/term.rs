//! Handles on recorded nodes, whose operators record more.
//!
//! Whatever the interpreter and the PTX would otherwise both have to spell out is reduced here to
//! simpler steps: arithmetic in 16-bit floats, and most of what concerns `bool`.

use std::ops;
use std::sync::Arc;

use warpfold_device::internal::templates::Routine;

use super::node::{Binary, Comparison, Id, Node, Op, Space, Type, Unary};
use super::trace::{is_constant, push, push_parameter};
use crate::memory::Allocation;

/// A node of the expression that is being recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub(in crate::closures) id: Id,
    pub(in crate::closures) ty: Type,
}

pub fn ids(terms: &[Term]) -> Vec<Id> {
    terms.iter().map(|term| term.id).collect()
}

impl Term {
    pub fn new(op: Op, ty: Type, arguments: &[Self]) -> Self {
        Self { id: push(Node::new(op, ty, arguments.iter().map(|term| term.id))), ty }
    }

    pub fn constant(ty: Type, bits: u64) -> Self {
        Self::new(Op::Constant(ty.wrap(bits)), ty, &[])
    }

    pub fn truth(value: bool) -> Self {
        Self::constant(Type::Bool, value.into())
    }

    pub fn parameter(ty: Type, bits: u64) -> Self {
        match ty {
            Type::Bool => Self::parameter(Type::U32, bits).is_not_zero(),
            _ => Self::new(Op::Parameter(push_parameter(ty.wrap(bits), None)), ty, &[]),
        }
    }

    /// A parameter that is an address or a count.
    pub fn given(value: u64) -> Self {
        Self::parameter(Type::U64, value)
    }

    /// The address of a captured scalar.
    pub fn address_of(scalar: &Arc<Allocation>) -> Self {
        Self::new(Op::Parameter(push_parameter(0, Some(scalar))), Type::U64, &[])
    }

    /// A constant of this one's type, which is an integer.
    pub fn integer(self, value: u64) -> Self {
        Self::constant(self.ty, value)
    }

    /// A constant of this one's type, which is `f32` or `f64`.
    pub fn float(self, value: f64) -> Self {
        let bits =
            if self.ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
        Self::constant(self.ty, bits)
    }

    pub fn zero(self) -> Self {
        self.integer(0)
    }

    /// The value in the type that it is computed in.
    pub fn widen(self) -> Self {
        if self.ty.is_half() { Self::new(Op::Cast, Type::F32, &[self]) } else { self }
    }

    /// An operation whose result has the type of its first operand.
    fn compute<const N: usize>(op: Op, operands: [Self; N]) -> Self {
        let wide = operands.map(Self::widen);
        Self::new(op, wide[0].ty, &wide).cast(operands[0].ty)
    }

    pub fn unary(self, op: Unary) -> Self {
        Self::compute(Op::Unary(op), [self])
    }

    pub fn binary(self, op: Binary, other: Self) -> Self {
        let is_true =
            |term: Self| op == Binary::And && term.ty == Type::Bool && is_constant(term.id, 1);
        match (is_true(self), is_true(other)) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::compute(Op::Binary(op), [self, other]),
        }
    }

    pub fn min(self, other: Self) -> Self {
        self.binary(Binary::Min, other)
    }

    pub fn max(self, other: Self) -> Self {
        self.binary(Binary::Max, other)
    }

    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        match self.ty.is_float() {
            true => Self::compute(Op::MulAdd, [self, factor, addend]),
            false => self * factor + addend,
        }
    }

    /// The routine for its type, of those for `f32` and `f64`, of `operands`.
    pub fn math<const N: usize>([single, double]: [Routine; 2], operands: [Self; N]) -> Self {
        Self::compute(Op::Call(if operands[0].ty == Type::F64 { double } else { single }), operands)
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        let number =
            |term: Self| if term.ty == Type::Bool { term.cast(Type::U32) } else { term.widen() };
        Self::new(Op::Compare(comparison), Type::Bool, &[number(self), number(other)])
    }

    pub fn lt(self, other: Self) -> Self {
        self.compare(Comparison::Lt, other)
    }

    pub fn le(self, other: Self) -> Self {
        self.compare(Comparison::Le, other)
    }

    pub fn equals(self, other: Self) -> Self {
        self.compare(Comparison::Eq, other)
    }

    pub fn is_not_zero(self) -> Self {
        self.compare(Comparison::Ne, self.zero())
    }

    pub fn is_nan(self) -> Self {
        self.compare(Comparison::Ne, self)
    }

    pub fn select(self, chosen: Self, otherwise: Self) -> Self {
        match chosen.ty {
            _ if is_constant(self.id, 1) => chosen,
            Type::Bool => self & chosen | !self & otherwise,
            ty => Self::new(Op::Select, ty, &[self, chosen, otherwise]),
        }
    }

    pub fn cast(self, to: Type) -> Self {
        match self.ty {
            from if from == to => self,
            _ if to == Type::Bool => self.is_not_zero(),
            Type::Bool => {
                self.select(Self::constant(Type::U32, 1), Self::constant(Type::U32, 0)).cast(to)
            }
            from if from.is_half() => self.widen().cast(to),
            // These are exact in `f32`, so there is still only one rounding.
            from if to.is_half() && from.size() <= 2 => self.cast(Type::F32).cast(to),
            _ => Self::new(Op::Cast, to, &[self]),
        }
    }

    /// The same bits as another type of their size. A `bool` is a byte of 0 or 1.
    pub fn bits(self, to: Type) -> Self {
        match self.ty == to || self.ty == Type::Bool || to == Type::Bool {
            true => self.cast(to),
            false => Self::new(Op::Bits, to, &[self]),
        }
    }

    /// The bits as an unsigned number of their size.
    pub fn raw(self) -> Self {
        self.bits(Type::raw(self.ty.size()))
    }

    pub fn pack(self, high: Self) -> Self {
        Self::new(Op::Pack, Type::raw(2 * self.ty.size()), &[self, high])
    }

    pub fn half(self, which: usize) -> Self {
        Self::new(Op::Half(which as u8), Type::raw(self.ty.size() / 2), &[self])
    }

    /// The address `bytes` after this one.
    pub fn offset(self, bytes: usize) -> Self {
        if bytes == 0 { self } else { self + self.integer(bytes as u64) }
    }

    /// The address of item `index` of the array at this one.
    pub fn item(self, index: Self, item_bytes: usize) -> Self {
        self + index * index.integer(item_bytes as u64)
    }

    /// What is at this address, or zero unless `wanted`.
    pub fn load(self, space: Space, ty: Type, wanted: Self) -> Self {
        Self::new(Op::Load(space), Type::raw(ty.size()), &[self, wanted]).bits(ty)
    }

    /// Writes `value` to this address, if `wanted`.
    pub fn store(self, space: Space, value: Self, wanted: Self) {
        Self::new(Op::Store(space), Type::Bool, &[self, wanted, value.raw()]);
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        impl ops::$trait for Term {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Binary::$op, other)
            }
        }
    )*};
}

operators! {
    Add add Add;
    Sub sub Sub;
    Mul mul Mul;
    Div div Div;
    BitAnd bitand And;
    BitOr bitor Or;
}

impl ops::Shl<usize> for Term {
    type Output = Self;

    fn shl(self, bits: usize) -> Self {
        if bits == 0 {
            self
        } else {
            self.binary(Binary::Shl, Self::constant(Type::U32, bits as u64))
        }
    }
}

impl ops::Shr<usize> for Term {
    type Output = Self;

    fn shr(self, bits: usize) -> Self {
        if bits == 0 {
            self
        } else {
            self.binary(Binary::Shr, Self::constant(Type::U32, bits as u64))
        }
    }
}

impl ops::Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}
