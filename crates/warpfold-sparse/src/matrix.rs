//! CSR and CSC matrices, owned and borrowed.

use std::fmt;
use std::marker::PhantomData;

use warpfold::launch::Call;
use warpfold::{Buffer, Index, Result, Slice, SliceMut};
use warpfold_device::Global;
use warpfold_sparse_kernels::{Matrix, Offsets, Structure};

use crate::kinds::oriented;
use crate::launch::null;
use crate::{Axis, Borrowed, Columns, IndexBase, Owned, Rows, Storage, Value};

/// A matrix in compressed sparse row form, with offsets of type `O` and columns of type `I`.
pub type Csr<T, O = u64, I = u32> = Compressed<Rows, Owned, T, O, I>;
/// A matrix in compressed sparse column form, with offsets of type `O` and rows of type `I`.
pub type Csc<T, O = u64, I = u32> = Compressed<Columns, Owned, T, O, I>;
/// A [`Csr`] that borrows its arrays. It is `Copy`.
pub type CsrView<'a, T, O = u64, I = u32> = Compressed<Rows, Borrowed<'a>, T, O, I>;
/// A [`Csc`] that borrows its arrays. It is `Copy`.
pub type CscView<'a, T, O = u64, I = u32> = Compressed<Columns, Borrowed<'a>, T, O, I>;

/// A valid sparse matrix on a device. Name it as [`Csr`], [`Csc`], [`CsrView`] or [`CscView`].
///
/// A *line* is a row of a CSR or a column of a CSC. Line `k` has the entries from `offsets[k]` up
/// to `offsets[k + 1]`, and `indices` says where in the line each lies. They may come in any order,
/// and entries in the same place add up. A *pattern* has no values: each of its entries is one.
///
/// `O` and `I` are each `u32`, `u64`, `i32` or `i64`.
pub struct Compressed<A: Axis, S: Storage, T: Value, O: Index, I: Index> {
    pub(crate) offsets: S::Array<O>,
    pub(crate) indices: S::Array<I>,
    pub(crate) values: Option<S::Array<T>>,
    pub(crate) facts: Facts,
    pub(crate) axis: PhantomData<A>,
}

/// What the host knows of a matrix. A transpose has the same.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    pub lines: usize,
    /// The places in a line.
    pub width: usize,
    pub base: IndexBase,
    /// No line has more entries.
    pub longest: u64,
    pub canonical: bool,
    /// The share of a sample's entries that were the first in their group of columns, or zero.
    pub scatter: f32,
}

/// A matrix's arrays, named in a call.
#[derive(Clone, Copy)]
pub(crate) struct Bound<T, I> {
    pub matrix: Matrix<T>,
    pub indices: Global<I>,
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        oriented::<A, _>((self.facts.lines, self.facts.width))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.shape().0
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.shape().1
    }

    /// The number of entries, duplicates and stored zeros included.
    pub fn nnz(&self) -> usize {
        self.indices().len()
    }

    /// What the offsets and indices count from.
    pub fn base(&self) -> IndexBase {
        self.facts.base
    }

    /// Whether the indices are known to rise within each line: sorted, and with no duplicates.
    pub fn is_canonical(&self) -> bool {
        self.facts.canonical
    }

    /// Where each line starts, and where the last ends.
    pub fn offsets(&self) -> Slice<'_, O> {
        S::slice(&self.offsets)
    }

    /// Each entry's column in a CSR, or its row in a CSC.
    pub fn indices(&self) -> Slice<'_, I> {
        S::slice(&self.indices)
    }

    /// Each entry's value, unless this is a pattern.
    pub fn values(&self) -> Option<Slice<'_, T>> {
        self.values.as_ref().map(S::slice)
    }

    /// The bytes of the three arrays.
    pub fn bytes(&self) -> u64 {
        let entry = size_of::<I>() + if self.values.is_some() { size_of::<T>() } else { 0 };
        (self.offsets().len() * size_of::<O>() + self.nnz() * entry) as u64
    }

    /// The same matrix, borrowed.
    pub fn view(&self) -> Compressed<A, Borrowed<'_>, T, O, I> {
        Compressed::new(self.offsets(), self.indices(), self.values(), self.facts)
    }

    /// The transpose, on the same arrays: a CSC for a CSR, and a CSR for a CSC. Costs nothing.
    ///
    /// ```
    /// # use warpfold_sparse::Csc;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csc::from_host(&stream, (2, 1), &[0, 2], &[0, 1], &[3.0, 4.0])?;
    /// let (x, mut y) = (stream.upload(&[1.0, 10.0])?, stream.allocate(1)?);
    /// a.as_transpose().spmv(&stream, &x, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [43.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn as_transpose(&self) -> Compressed<A::Other, Borrowed<'_>, T, O, I> {
        self.view().into_transpose()
    }

    /// As [`as_transpose`](Self::as_transpose), keeping the arrays.
    pub fn into_transpose(self) -> Compressed<A::Other, S, T, O, I> {
        Compressed::new(self.offsets, self.indices, self.values, self.facts)
    }

    /// The offsets, indices and values. Nothing is copied.
    #[allow(clippy::type_complexity, reason = "it is the three arrays")]
    pub fn into_parts(self) -> (S::Array<O>, S::Array<I>, Option<S::Array<T>>) {
        (self.offsets, self.indices, self.values)
    }

    /// The caller vouches for `facts`, and that the arrays are valid.
    pub(crate) fn new(
        offsets: S::Array<O>,
        indices: S::Array<I>,
        values: Option<S::Array<T>>,
        facts: Facts,
    ) -> Self {
        Self { offsets, indices, values, facts, axis: PhantomData }
    }

    /// Names the arrays as inputs of `call`. Kernels see a CSC as the CSR of its transpose.
    pub(crate) fn bind(&self, call: &Call) -> Result<Bound<T, I>> {
        let base = self.facts.base as u32;
        let offsets = Offsets::new(call.read("offsets", self.offsets())?, base);
        let indices = call.read("indices", self.indices())?;
        let values = self.values().map_or(Ok(null()), |values| call.read("values", values))?;
        let structure = Structure {
            offsets,
            indices: I::indices(indices),
            columns: Offsets::new(indices, base),
            base: base.into(),
            rows: self.facts.lines as u64,
            nnz: self.nnz() as u64,
        };
        Ok(Bound { matrix: Matrix { structure, values }, indices })
    }
}

impl<A: Axis, T: Value, O: Index, I: Index> Compressed<A, Owned, T, O, I> {
    /// Each entry's value, to be changed, unless this is a pattern.
    pub fn values_mut(&mut self) -> Option<SliceMut<'_, T>> {
        self.values.as_mut().map(Buffer::as_mut_slice)
    }
}

impl<A: Axis, T: Value, O: Index, I: Index> Clone for Compressed<A, Borrowed<'_>, T, O, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: Axis, T: Value, O: Index, I: Index> Copy for Compressed<A, Borrowed<'_>, T, O, I> {}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> fmt::Debug for Compressed<A, S, T, O, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, (rows, cols)) = (if A::IS_ROWS { "Csr" } else { "Csc" }, self.shape());
        let types = format!("{}, {}, {}", std::any::type_name::<T>(), O::DTYPE, I::DTYPE);
        write!(f, "{name}<{types}>({rows} x {cols}, {} entries)", self.nnz())
    }
}
