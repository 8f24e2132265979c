//! What tells one kind of compressed matrix from another.

use std::marker::PhantomData;

use bytemuck::Pod;
use warpfold::{Buffer, Slice};

/// The number of the first row, column and entry in a matrix's offsets and indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexBase {
    /// As in C and SciPy.
    #[default]
    Zero = 0,
    /// As in Fortran and Julia.
    One = 1,
}

/// One side of the main diagonal, with that diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// The places whose column is at most their row.
    Lower,
    /// The places whose column is at least their row.
    Upper,
}

/// What a matrix's offsets run over: [`Rows`] or [`Columns`]. This trait is sealed.
pub trait Axis: Sealed + 'static {
    /// The other one.
    type Other: Axis<Other = Self>;
    /// Whether this is [`Rows`].
    const IS_ROWS: bool;
}

/// The axis of a CSR matrix.
#[derive(Clone, Copy, Debug)]
pub enum Rows {}

/// The axis of a CSC matrix.
#[derive(Clone, Copy, Debug)]
pub enum Columns {}

impl Axis for Rows {
    type Other = Columns;
    const IS_ROWS: bool = true;
}

impl Axis for Columns {
    type Other = Rows;
    const IS_ROWS: bool = false;
}

/// Turns a pair for rows and columns into one for `A` and the other axis, and back.
pub(crate) fn oriented<A: Axis, T>((rows, cols): (T, T)) -> (T, T) {
    if A::IS_ROWS { (rows, cols) } else { (cols, rows) }
}

/// How a matrix holds its arrays: [`Owned`] or [`Borrowed`]. This trait is sealed.
pub trait Storage: Sealed {
    /// One array.
    type Array<T: Pod>;

    #[doc(hidden)]
    fn slice<T: Pod>(array: &Self::Array<T>) -> Slice<'_, T>;
}

/// Arrays that are [`Buffer`]s.
#[derive(Clone, Copy, Debug)]
pub enum Owned {}

/// Arrays that are [`Slice`]s.
#[derive(Clone, Copy, Debug)]
pub struct Borrowed<'a>(PhantomData<&'a ()>);

impl Storage for Owned {
    type Array<T: Pod> = Buffer<T>;

    fn slice<T: Pod>(array: &Buffer<T>) -> Slice<'_, T> {
        array.as_slice()
    }
}

impl<'a> Storage for Borrowed<'a> {
    type Array<T: Pod> = Slice<'a, T>;

    fn slice<'s, T: Pod>(array: &'s Slice<'a, T>) -> Slice<'s, T> {
        *array
    }
}

/// Public in name only.
pub trait Sealed {}

impl Sealed for Rows {}
impl Sealed for Columns {}
impl Sealed for Owned {}
impl Sealed for Borrowed<'_> {}
