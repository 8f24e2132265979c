//! The checks of arguments that the host can make alone.

use bytemuck::Pod;
use warpfold::{DType, Error, Index, Result, Slice};

use crate::Axis;

/// An index type's name and range.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub dtype: DType,
    pub most: u64,
}

impl Limit {
    pub fn of<I: Index>() -> Self {
        // Kernels read an index of 2^63 or more as a negative one.
        Self { dtype: I::DTYPE, most: I::LIMIT.min(i64::MAX as u64) }
    }

    pub fn check(self, argument: &'static str, needed: u64) -> Result<()> {
        let Self { dtype, most } = self;
        if needed <= most {
            Ok(())
        } else {
            Err(Error::TooNarrow { argument, dtype, needed, most })
        }
    }
}

/// An array on the device or on the host.
pub(crate) trait Array {
    /// An error if only the device knows the length.
    fn known_len(self, argument: &'static str) -> Result<usize>;
}

impl<T: Pod> Array for Slice<'_, T> {
    fn known_len(self, argument: &'static str) -> Result<usize> {
        self.exact_len(argument)
    }
}

impl<T> Array for &[T] {
    fn known_len(self, _: &'static str) -> Result<usize> {
        Ok(self.len())
    }
}

/// Checks that `array` has the `expected` length, which follows from `other`.
pub(crate) fn expect_len(
    argument: &'static str,
    array: impl Array,
    other: &'static str,
    expected: usize,
) -> Result<()> {
    match array.known_len(argument)? {
        len if len == expected => Ok(()),
        len => Err(Error::LengthMismatch { argument, len, other, expected }),
    }
}

/// Checks that the matrix `argument` has the `expected` shape, which is that of `other`.
pub(crate) fn expect_shape(
    argument: &'static str,
    (rows, cols): (usize, usize),
    other: &str,
    expected: (usize, usize),
) -> Result<()> {
    if (rows, cols) == expected {
        return Ok(());
    }
    let reason = format!("is {rows} x {cols}, but {other} is {} x {}", expected.0, expected.1);
    Err(Error::invalid(argument, reason))
}

/// The shape of the product of a matrix and `b`.
pub(crate) fn product_shape(a: (usize, usize), b: (usize, usize)) -> Result<(usize, usize)> {
    if a.1 == b.0 {
        return Ok((a.0, b.1));
    }
    Err(Error::invalid(
        "b",
        format!("has {} rows, but the matrix before it has {} columns", b.0, a.1),
    ))
}

/// What the length of the counts follows from.
pub(crate) fn lines<A: Axis>() -> &'static str {
    if A::IS_ROWS { "the matrix's rows" } else { "the matrix's columns" }
}

/// What the length of the offsets follows from.
pub(crate) fn lines_and_one<A: Axis>() -> &'static str {
    if A::IS_ROWS { "the rows plus one" } else { "the columns plus one" }
}

/// Checks that each side of `shape` is below 2^63, so that every index type of 64 bits holds it.
pub(crate) fn check_shape((rows, cols): (usize, usize)) -> Result<()> {
    if rows.max(cols) < isize::MAX as usize {
        return Ok(());
    }
    let most = isize::MAX - 1;
    Err(Error::invalid("shape", format!("is {rows} x {cols}, but a side is at most {most}")))
}
