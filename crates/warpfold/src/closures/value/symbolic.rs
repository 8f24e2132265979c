//! Symbolic values and tuples of them, and how they enter and leave a closure.

use std::fmt;
use std::marker::PhantomData;

use super::items::{Item, Number};
use crate::Scalar;
use crate::closures::ir::{self, Space, Term, Type};

/// Stands for a `T` on the device. Its operators and methods record what the device is to do.
///
/// Plain numbers and [`&Scalar`](Scalar)s of the same type mix in. Nothing traps: integers wrap, their
/// division by zero gives 0, and a shift counts modulo the width. Floats round as Rust's do, and the
/// 16-bit ones compute each step in `f32`.
///
/// A value is valid only in the run of the closure that was given it or made it. It has no truth on
/// the host, so compare with methods such as [`gt`](Self::gt), and choose with [`select`](Self::select):
///
/// ```
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let x = stream.upload(&[-2.0_f32, 3.0])?;
/// let leaky = x.items().map(|x| x.gt(0.0).select(x, 0.5 * x)).collect(&stream)?;
/// assert_eq!(stream.download(&leaky)?, [-1.0, 3.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
///
/// ```compile_fail,E0308
/// # fn leaky(x: &warpfold::Buffer<f32>) {
/// x.items().map(|x| if x.gt(0.0) { x } else { 0.5 * x });
/// # }
/// ```
///
/// Types do not mix without a [`cast`](Self::cast):
///
/// ```compile_fail,E0277
/// # fn total(price: &warpfold::Buffer<f32>, amount: &warpfold::Buffer<u32>) {
/// price.items().zip(amount).map(|(price, amount)| price * amount);
/// # }
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Value<T> {
    /// Both parts of a complex number, or one number twice.
    parts: [Term; 2],
    scope: u64,
    /// Scopes are numbered by each thread, so a value stays on its own.
    item: PhantomData<*const T>,
}

impl<T: Item> Value<T> {
    /// A plain number or a [`&Scalar`](Scalar) as a symbolic value, within a closure.
    pub fn new(value: impl IntoSymbolic<Self>) -> Self {
        value.into_symbolic()
    }

    pub(super) fn of_parts(mut part: impl FnMut(usize) -> Term) -> Self {
        let first = part(0);
        let parts = [first, if T::PARTS == 2 { part(1) } else { first }];
        Self { parts, scope: ir::scope(), item: PhantomData }
    }

    pub(super) fn of(term: Term) -> Self {
        Self::of_parts(|_| term)
    }

    pub(super) fn parts(self) -> [Term; 2] {
        if self.scope == ir::scope() {
            return self.parts;
        }
        ir::escaped();
        [Term::constant(T::PART, 0); 2]
    }

    pub(super) fn term(self) -> Term {
        self.parts()[0]
    }
}

impl<T> fmt::Debug for Value<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value<{}>(t{})", std::any::type_name::<T>(), self.parts[0].id)
    }
}

/// A [`Value`], or a tuple of up to eight things that are symbolic. This trait is sealed.
pub trait Symbolic: Copy + 'static + Terms + IntoSymbolic<Self> {
    /// The same shape with plain numbers.
    type Plain;

    #[doc(hidden)]
    fn plain(next: &mut dyn FnMut() -> u64) -> Self::Plain;
}

/// An argument that other crates cannot give. They can call any method of a supertrait.
pub struct Private(());

/// The numbers in something symbolic, in order. Public in name only, since a term of the wrong type
/// or closure could reach any memory:
///
/// ```compile_fail,E0061
/// fn pun<A: warpfold::closures::Symbolic, B: warpfold::closures::Symbolic>(value: A) -> B {
///     let mut terms = Vec::new();
///     value.push_terms(&mut terms);
///     B::take_terms(&mut |_| terms[0])
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn leak(value: impl warpfold::closures::Symbolic) {
///     value.push_terms(Default::default(), &mut Vec::new());
/// }
/// ```
pub trait Terms: Sized {
    fn push_terms(self, _: Private, terms: &mut Vec<Term>);
    fn take_terms(_: Private, next: &mut dyn FnMut(Type) -> Term) -> Self;
}

/// What can stand for the symbolic `S`: itself, a plain number, a [`&Scalar`](Scalar), or a tuple
/// of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand for `{S}`",
    label = "the types differ",
    note = "convert a symbolic value with `.cast::<T>()`, and a plain number with `as`"
)]
pub trait IntoSymbolic<S> {
    /// Makes the value, within a closure. Numbers become parameters of the kernel, so another
    /// number compiles nothing.
    fn into_symbolic(self) -> S;
}

impl<T: Item> Symbolic for Value<T> {
    type Plain = T;

    fn plain(next: &mut dyn FnMut() -> u64) -> T {
        T::from_part_bits(next)
    }
}

impl<T: Item> Terms for Value<T> {
    fn push_terms(self, _: Private, terms: &mut Vec<Term>) {
        terms.extend(&self.parts()[..T::PARTS]);
    }

    fn take_terms(_: Private, next: &mut dyn FnMut(Type) -> Term) -> Self {
        Self::of_parts(|_| next(T::PART))
    }
}

impl<T: Item> IntoSymbolic<Self> for Value<T> {
    fn into_symbolic(self) -> Self {
        self
    }
}

impl<T: Item> IntoSymbolic<Value<T>> for T {
    fn into_symbolic(self) -> Value<T> {
        Value::of_parts(|part| Term::parameter(T::PART, self.part_bits(part)))
    }
}

impl<T: Number> IntoSymbolic<Value<T>> for &Scalar<T> {
    fn into_symbolic(self) -> Value<T> {
        let (address, always) = (Term::address_of(&self.0.allocation), Term::truth(true));
        Value::of_parts(|part| {
            address.offset(part * T::PART.size()).load(Space::ReadOnly, T::PART, always)
        })
    }
}

/// Calls the macro `$tuple` for each length of tuple, with two type names and the number of each field.
macro_rules! each_tuple {
    ($tuple:ident) => {
        $crate::closures::value::each_tuple!($tuple []: A A2 0 B B2 1 C C2 2 D D2 3 E E2 4 F F2 5 G G2 6 H H2 7);
    };
    ($tuple:ident [$($done:tt)*]: $name:ident $other:ident $field:tt $($rest:tt)*) => {
        $tuple!($($done)* $name $other $field);
        $crate::closures::value::each_tuple!($tuple [$($done)* $name $other $field]: $($rest)*);
    };
    ($tuple:ident $done:tt:) => {};
}
pub(in crate::closures) use each_tuple;

macro_rules! tuple {
    ($($name:ident $from:ident $field:tt)*) => {
        impl<$($name: Symbolic),*> Symbolic for ($($name,)*) {
            type Plain = ($($name::Plain,)*);

            fn plain(next: &mut dyn FnMut() -> u64) -> Self::Plain {
                ($($name::plain(next),)*)
            }
        }

        impl<$($name: Symbolic),*> Terms for ($($name,)*) {
            fn push_terms(self, _: Private, terms: &mut Vec<Term>) {
                $(self.$field.push_terms(Private(()), terms);)*
            }

            fn take_terms(_: Private, next: &mut dyn FnMut(Type) -> Term) -> Self {
                ($($name::take_terms(Private(()), next),)*)
            }
        }

        impl<$($name, $from: IntoSymbolic<$name>),*> IntoSymbolic<($($name,)*)> for ($($from,)*) {
            fn into_symbolic(self) -> ($($name,)*) {
                ($(self.$field.into_symbolic(),)*)
            }
        }
    };
}

each_tuple!(tuple);

/// The types of the numbers in an `S`.
pub fn types_of<S: Symbolic>() -> Vec<Type> {
    let mut types = Vec::new();
    S::take_terms(Private(()), &mut |ty| {
        types.push(ty);
        Term { id: 0, ty }
    });
    types
}

/// `terms`, converted to the types that `S` has.
pub fn from_terms<S: Symbolic>(terms: &[Term]) -> S {
    let mut terms = terms.iter();
    S::take_terms(Private(()), &mut |ty| terms.next().expect("the type has as many parts").cast(ty))
}

pub fn terms_of<S: Symbolic>(value: impl IntoSymbolic<S>) -> Vec<Term> {
    let mut terms = Vec::new();
    value.into_symbolic().push_terms(Private(()), &mut terms);
    terms
}

/// Runs a user's closure on `terms`.
pub fn apply<S: Symbolic, U: Symbolic, R: IntoSymbolic<U>>(
    closure: impl FnOnce(S) -> R,
    terms: &[Term],
) -> Vec<Term> {
    ir::in_closure(|| terms_of(closure(from_terms(terms))))
}
