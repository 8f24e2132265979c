//! The types that a symbolic value can have.

use bytemuck::Pod;
use num_complex::Complex;

use crate::closures::ir::Type;
use crate::{Element, bf16, f16};

/// A type that a [`Value`](super::Value) holds: an [`Element`], a `bool`, or a `Complex` of floats.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a symbolic value cannot hold a `{Self}`",
    note = "it holds an integer of 8 to 64 bits, a float, a complex number or a `bool`"
)]
pub trait Item: Parts {
    /// What an array of such items holds: the type itself, but 0 or 1 in a `u8` for `bool`.
    type Stored: Pod;
}

/// An [`Item`] that has arithmetic, and that arrays hold: all but `bool`.
pub trait Number: Item<Stored = Self> + Pod {
    /// The type of its mean: `f64` for an integer, and else the type itself.
    type Mean: Number;
    /// The type of its norm and variance: as `Mean`, but real.
    type Real: Element;
    /// The type that its sums are kept in: `f32` for a 16-bit float, and else the type itself.
    type Wide: Number;
}

/// `f16`, `bf16`, `f32` or `f64`. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a float",
    note = "convert the value first, as in `x.cast::<f32>()`"
)]
pub trait Float: Element {}

/// An integer of 8 to 64 bits. This trait is sealed.
pub trait Integer: Element + Bitwise {}

/// An integer or a `bool`. This trait is sealed.
pub trait Bitwise: Item {}

/// The one or two numbers that an item is made of. Public in name only.
pub trait Parts: Copy + 'static {
    /// The type of each as it is stored.
    type Part: Element;

    const PART: Type;
    const PARTS: usize = 1;

    fn part_bits(self, part: usize) -> u64;
    fn from_part_bits(next: &mut dyn FnMut() -> u64) -> Self;
}

impl<T: Element> Parts for T {
    type Part = T;

    const PART: Type = Type::Number(T::DTYPE);

    fn part_bits(self, _: usize) -> u64 {
        let mut bytes = [0; 8];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&self));
        u64::from_le_bytes(bytes)
    }

    fn from_part_bits(next: &mut dyn FnMut() -> u64) -> Self {
        bytemuck::pod_read_unaligned(&next().to_le_bytes()[..size_of::<T>()])
    }
}

impl<T: Element> Item for T {
    type Stored = T;
}

impl<T: Element> Number for T {
    type Mean = T::Fractional;
    type Real = T::Fractional;
    type Wide = T::Summed;
}

impl Parts for bool {
    type Part = u8;

    const PART: Type = Type::Bool;

    fn part_bits(self, _: usize) -> u64 {
        self.into()
    }

    fn from_part_bits(next: &mut dyn FnMut() -> u64) -> Self {
        next() != 0
    }
}

impl Item for bool {
    type Stored = u8;
}

impl Bitwise for bool {}

impl<F: Float> Parts for Complex<F> {
    type Part = F;

    const PART: Type = F::PART;
    const PARTS: usize = 2;

    fn part_bits(self, part: usize) -> u64 {
        [self.re, self.im][part].part_bits(0)
    }

    fn from_part_bits(next: &mut dyn FnMut() -> u64) -> Self {
        Self::new(F::from_part_bits(next), F::from_part_bits(next))
    }
}

impl<F: Float> Item for Complex<F> {
    type Stored = Self;
}

impl<F: Float> Number for Complex<F> {
    type Mean = Self;
    type Real = F;
    type Wide = Self;
}

macro_rules! mark {
    ($trait:ident: $($type:ty),*) => {$(impl $trait for $type {})*};
}

mark!(Float: f16, bf16, f32, f64);
mark!(Integer: u8, u16, u32, u64, i8, i16, i32, i64);
mark!(Bitwise: u8, u16, u32, u64, i8, i16, i32, i64);
