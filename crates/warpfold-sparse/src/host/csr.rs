//! A CSR matrix that is on the host.

use std::borrow::Cow;
use std::fmt;

use bytemuck::{bytes_of, pod_read_unaligned};
use warpfold::{Error, Index, Result};
use warpfold_csr::{Rule, Span, check_indices};

use crate::Value;
use crate::checks::{check_shape, expect_len};

/// A CSR matrix in host memory, counted from zero, which need not fit on the device. It owns or
/// borrows its arrays, and is checked once, when it is made.
///
/// ```
/// use warpfold::{Device, Streaming};
/// use warpfold_sparse::HostCsr;
///
/// let stream = Device::emulator()?.stream()?;
/// let a = HostCsr::<f64>::new((2, 3), &[0, 2, 3], &[0, 2, 1], &[1.0, 2.0, 3.0])?;
/// let mut y = [1.0, 1.0];
/// a.spmv_scaled(&Streaming::new(&stream), 2.0, &[1.0, 10.0, 100.0], -1.0, &mut y)?;
/// assert_eq!(y, [401.0, 59.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone)]
pub struct HostCsr<'a, T: Value, O: Index = u64, I: Index = u32> {
    shape: (usize, usize),
    offsets: Cow<'a, [O]>,
    indices: Cow<'a, [I]>,
    values: Cow<'a, [T]>,
}

impl<'a, T: Value, O: Index, I: Index> HostCsr<'a, T, O, I> {
    /// The matrix with these arrays, each a slice or a `Vec`. Columns may be unsorted or repeated.
    pub fn new(
        shape: (usize, usize),
        offsets: impl Into<Cow<'a, [O]>>,
        indices: impl Into<Cow<'a, [I]>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        let matrix = Self::of_valid(shape, offsets.into(), indices.into(), values.into());
        matrix.check().map(|()| matrix)
    }

    pub(super) fn of_valid(
        shape: (usize, usize),
        offsets: Cow<'a, [O]>,
        indices: Cow<'a, [I]>,
        values: Cow<'a, [T]>,
    ) -> Self {
        Self { shape, offsets, indices, values }
    }

    fn check(&self) -> Result<()> {
        let ((rows, cols), offsets, nnz) = (self.shape, self.offsets(), self.nnz());
        check_shape(self.shape)?;
        expect_len("offsets", offsets, "the rows plus one", rows + 1)?;
        expect_len("values", self.values(), "indices", nnz)?;
        (Span { lines: rows as u64, base: 0, nnz: nnz as u64 }.check(sign_extended(offsets)))
            .map_err(|breach| Error::invalid("offsets", breach.to_string()))?;
        check_indices(sign_extended(self.indices()), Rule::Column, cols as u64)
            .map_err(|breach| Error::invalid("indices", breach.to_string()))
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The number of entries.
    pub fn nnz(&self) -> usize {
        self.indices.len()
    }

    /// Where each row's entries start, and where the last one's end.
    pub fn offsets(&self) -> &[O] {
        &self.offsets
    }

    /// Each entry's column.
    pub fn indices(&self) -> &[I] {
        &self.indices
    }

    /// Each entry's value.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The offsets, indices and values. Those that were borrowed are copied.
    pub fn into_parts(self) -> (Vec<O>, Vec<I>, Vec<T>) {
        (self.offsets.into_owned(), self.indices.into_owned(), self.values.into_owned())
    }
}

fn sign_extended<I: Index>(items: &[I]) -> impl Iterator<Item = u64> {
    let negative = |item: &I| match size_of::<I>() {
        4 => pod_read_unaligned::<i32>(bytes_of(item)) as u64,
        _ => pod_read_unaligned(bytes_of(item)),
    };
    items.iter().map(move |item| (*item).try_into().unwrap_or_else(|_| negative(item)))
}

impl<T: Value, O: Index, I: Index> fmt::Debug for HostCsr<'_, T, O, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, (rows, cols)) = (std::any::type_name::<T>(), self.shape);
        write!(
            f,
            "HostCsr<{name}, {}, {}>({rows} x {cols}, {} entries)",
            O::DTYPE,
            I::DTYPE,
            self.nnz()
        )
    }
}
