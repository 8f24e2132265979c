//! The tests that selections are called with.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use warpfold_device::sources::{Compare, Function};

use crate::Element;
use crate::element::computed;
use crate::operation::ascending;
use crate::operation::sealed::Sealed;

/// A test on items of type `T`, and the kernels that apply it: a [`Comparison`] or a
/// [`CustomPredicate`].
///
/// This trait is sealed.
pub trait Predicate<T>: Copy + Sealed {
    /// What the kernels call. Its input has the layout of `T`.
    type Function: Function<Output = bool>;
    /// The table that holds those kernels.
    type Table: Copy + Default;

    /// The test as the kernels take it, for the source of an `enqueue`.
    fn function(self) -> Self::Function;
}

/// Compares each item with a value, as Rust's operators do: NaN passes only `NotEqual`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Comparison<T> {
    /// `item < value`
    Less(T),
    /// `item <= value`
    LessOrEqual(T),
    /// `item == value`
    Equal(T),
    /// `item != value`
    NotEqual(T),
    /// `item >= value`
    GreaterOrEqual(T),
    /// `item > value`
    Greater(T),
}

impl<T> Sealed for Comparison<T> {}

impl<T: Element> Predicate<T> for Comparison<T> {
    type Function = Compare<T::Computed>;
    type Table = T::Table;

    fn function(self) -> Self::Function {
        let (value, accepted): (T, &[Option<Ordering>]) = match self {
            Self::Less(value) => (value, &[Some(Less)]),
            Self::LessOrEqual(value) => (value, &[Some(Less), Some(Equal)]),
            Self::Equal(value) => (value, &[Some(Equal)]),
            Self::NotEqual(value) => (value, &[Some(Less), Some(Greater), None]),
            Self::GreaterOrEqual(value) => (value, &[Some(Greater), Some(Equal)]),
            Self::Greater(value) => (value, &[Some(Greater)]),
        };
        Compare::new(ascending::<T>(), computed(value), |outcome| accepted.contains(&outcome))
    }
}

/// A predicate of your own, with the table of your kernel crate that instantiates it.
///
/// ```
/// # use warpfold::*;
/// # use warpfold_kernels::Primitives as Kernels;
/// # let stream = Device::emulator()?.stream()?;
/// # let is_positive = Comparison::Greater(0.0_f32).function();
/// let input = stream.upload(&[3.0, -1.0, 4.0])?;
/// let (mut output, mut count) = (stream.allocate(3)?, stream.scalar(0)?);
/// // `Kernels` has a line `SelectOf<P>`, for the type `P` of `is_positive`.
/// let predicate = CustomPredicate::new(Kernels, is_positive);
/// DeviceSelect::filter(&stream, &input, predicate, &mut output, &mut count)?;
/// assert_eq!(stream.download(output.prefix(&count))?, [3.0, 4.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct CustomPredicate<T, F> {
    _table: T,
    function: F,
}

impl<T, F> CustomPredicate<T, F> {
    /// `function`, as compiled in `table`.
    pub fn new(table: T, function: F) -> Self {
        Self { _table: table, function }
    }
}

impl<T, F> Sealed for CustomPredicate<T, F> {}

impl<T: Copy + Default, F: Function<Output = bool>> Predicate<F::Input> for CustomPredicate<T, F> {
    type Function = F;
    type Table = T;

    fn function(self) -> F {
        self.function
    }
}
