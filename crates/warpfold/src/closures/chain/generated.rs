//! Chains that start from no memory.

use warpfold_device::internal::templates::Routine;

use super::cursor::{Cursor, Row};
use super::items::{Items, Sequence};
use crate::closures::compile::{from_words, words_of};
use crate::closures::ir::{Op, Term, Type, in_closure};
use crate::closures::value::{IntoSymbolic, Item, Symbolic, Value, terms_of, types_of};
use crate::launch::Extent;
use crate::{DType, Error, Result};

/// What [`Items::random`] can draw: an [`Item`], or a tuple of up to eight things that it can.
///
/// This trait is sealed.
pub trait Random: Sealed {
    /// The same shape with symbolic values.
    type Symbolic: Symbolic;
}

/// Public in name only.
pub trait Sealed {}

impl<T: Item> Sealed for T {}

impl<T: Item> Random for T {
    type Symbolic = Value<T>;
}

macro_rules! tuple {
    ($($name:ident $_other:ident $_field:tt)*) => {
        impl<$($name: Random),*> Sealed for ($($name,)*) {}

        impl<$($name: Random),*> Random for ($($name,)*) {
            type Symbolic = ($($name::Symbolic,)*);
        }
    };
}

crate::closures::value::each_tuple!(tuple);

impl Items<'_, Value<u64>> {
    /// The numbers `0..len`.
    ///
    /// ```
    /// # use warpfold::closures::Items;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// assert_eq!(Items::indices(101).sum(&stream)?, 5050);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn indices(len: usize) -> Self {
        Self::of(generated(len, |cursor| Ok(Row::new(vec![cursor.index]))))
    }
}

impl<'a> Items<'a, Value<u64>> {
    /// `len` times `value`: a plain number, a [`&Scalar`](crate::Scalar), or a tuple of those.
    ///
    /// ```
    /// # use warpfold::closures::Items;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// assert_eq!(Items::constant(10, 2_u32).product(&stream)?, 1024);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn constant<S: Symbolic>(
        len: usize,
        value: impl IntoSymbolic<S> + Copy + 'a,
    ) -> Items<'a, S> {
        Items::of(generated(len, move |_| Ok(Row::new(in_closure(|| terms_of(value))))))
    }

    /// `len` random items, each a function of `seed` and its index alone. Integers and `bool` take
    /// every value alike, and floats are evenly spaced in `0.0..1.0`.
    ///
    /// An item's numbers take one word each, or two if they have 64 bits, of
    /// [`math::philox`](warpfold_device::math::philox) with the counters `[index, 0, 0]`,
    /// `[index, 1, 0]` and so on, where the index is two words. They keep the words' highest bits.
    ///
    /// ```
    /// # use warpfold::closures::Items;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let points = Items::random::<(f32, f32)>(4000, 7);
    /// let hits = points.filter(|(x, y)| (x * x + y * y).lt(1.0)).count(&stream)?;
    /// assert!((hits as f64 / 1000.0 - std::f64::consts::PI).abs() < 0.1);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn random<R: Random>(len: usize, seed: u64) -> Items<'a, R::Symbolic> {
        Items::of(generated(len, move |cursor| {
            let seed = Term::given(seed);
            let mut words = (0..).flat_map(|draw| {
                let counter = [seed, cursor.index, Term::constant(Type::U32, draw)];
                words_of(Term::new(Op::Call(Routine::Philox), Type::Vector, &counter))
            });
            let draw = |ty: Type| {
                let words = Vec::from_iter(words.by_ref().take(ty.size().div_ceil(4)));
                uniform(from_words(&words, 0, Type::raw(4 * words.len())), ty)
            };
            Ok(Row::new(types_of::<R::Symbolic>().into_iter().map(draw).collect()))
        }))
    }
}

fn generated<'a>(len: usize, source: impl Fn(Cursor) -> Result<Row> + 'a) -> Sequence<'a> {
    Sequence::new(Extent::exact(len), move |cursor| match isize::try_from(len) {
        Ok(_) => source(cursor),
        Err(_) => Err(Error::invalid(
            "len",
            format!("is {len}, and a sequence has fewer than 2^63 items"),
        )),
    })
}

/// A `ty` from the highest of some random `bits`.
fn uniform(bits: Term, ty: Type) -> Term {
    let highest = |count: usize| bits >> (8 * bits.ty.size() - count);
    let digits = match ty {
        Type::Bool => return highest(1).cast(ty),
        Type::Number(DType::Bf16) => 8,
        Type::Number(DType::F16) => 11,
        Type::F32 => 24,
        Type::F64 => 53,
        _ => return highest(8 * ty.size()).cast(ty),
    };
    let whole = highest(digits).cast(if ty == Type::F64 { ty } else { Type::F32 });
    (whole * whole.float(0.5_f64.powi(digits as i32))).cast(ty)
}
