//! What reading a file gives: plain host vectors, ready to upload.

use crate::error::{Outcome, fault};
use crate::{Item, Values};
use warpfold_csr::Rule;

/// The type of an index or an offset: `u32` or `u64`. This trait is sealed.
pub trait Index: Item + Into<u64> + TryFrom<u64> {}

impl Index for u32 {}
impl Index for u64 {}

/// Zero-based indices or offsets, in the narrower type that holds them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Indices {
    /// Indices when both dimensions fit in `u32`; offsets when the number of entries does.
    U32(Vec<u32>),
    /// Everything larger.
    U64(Vec<u64>),
}

impl Indices {
    /// The number of indices.
    pub fn len(&self) -> usize {
        match self {
            Self::U32(indices) => indices.len(),
            Self::U64(indices) => indices.len(),
        }
    }

    /// Whether there are no indices.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The indices, if they are of type `I`.
    pub fn as_slice<I: Index>(&self) -> Option<&[I]> {
        match self {
            Self::U32(indices) if I::TYPE == u32::TYPE => Some(bytemuck::cast_slice(indices)),
            Self::U64(indices) if I::TYPE == u64::TYPE => Some(bytemuck::cast_slice(indices)),
            _ => None,
        }
    }

    /// Every index, widened to `u64`.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = u64> + Clone + '_ {
        (0..self.len()).map(move |at| match self {
            Self::U32(indices) => indices[at].into(),
            Self::U64(indices) => indices[at],
        })
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        match self {
            Self::U32(indices) => indices.truncate(len),
            Self::U64(indices) => indices.truncate(len),
        }
    }
}

/// The memory order of a dense array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// C order: the last index varies fastest.
    RowMajor,
    /// Fortran order: the first index varies fastest.
    ColumnMajor,
}

/// Which dimension of a [`Compressed`] matrix has the offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SparseFormat {
    /// Compressed sparse rows.
    Csr,
    /// Compressed sparse columns.
    Csc,
}

/// A dense array of any rank.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dense {
    /// The length of each dimension; empty for a scalar.
    pub shape: Vec<u64>,
    /// The order of `values`.
    pub order: Order,
    /// Every item.
    pub values: Values,
    /// Whether the file holds `bool`. The values are then `u8`, each 0 or 1.
    pub is_bool: bool,
}

/// A sparse matrix as entries in any order. Duplicates are kept, and stand for their sum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Triplets {
    /// Rows and columns.
    pub shape: [u64; 2],
    /// Each entry's row, checked against the shape.
    pub row_indices: Indices,
    /// Each entry's column, checked against the shape, and as wide as `row_indices`.
    pub col_indices: Indices,
    /// Each entry's value.
    pub values: Values,
    /// Whether the file holds `bool`. The values are then `u8`, each 0 or 1, and at most one of
    /// those at a place is 1.
    pub is_bool: bool,
}

/// A CSR or CSC matrix. As in SciPy, a row's or column's indices may be unsorted or repeated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Compressed {
    /// CSR or CSC.
    pub format: SparseFormat,
    /// Rows and columns.
    pub shape: [u64; 2],
    /// Where each row (CSR) or column (CSC) starts, then the number of entries. Never decreasing.
    pub offsets: Indices,
    /// Each entry's column (CSR) or row (CSC), checked against the shape.
    pub indices: Indices,
    /// Each entry's value.
    pub values: Values,
    /// Whether the file holds `bool`. The values are then `u8`, each 0 or 1, and at most one of
    /// those at a place is 1.
    pub is_bool: bool,
}

/// A borrowed CSR or CSC matrix to write. The fields are those of [`Compressed`].
#[derive(Clone, Copy, Debug)]
pub struct CompressedRef<'a, O, I, T> {
    /// CSR or CSC.
    pub format: SparseFormat,
    /// Rows and columns.
    pub shape: [u64; 2],
    /// Where each row (CSR) or column (CSC) starts, then the number of entries.
    pub offsets: &'a [O],
    /// Each entry's column (CSR) or row (CSC).
    pub indices: &'a [I],
    /// Each entry's value.
    pub values: &'a [T],
}

/// A sparse matrix whose entries come one by one, for [`write_sorted`](crate::write_sorted).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sorted {
    /// CSR if the entries come by row and then by column, CSC if the other way. None is repeated.
    pub format: SparseFormat,
    /// Rows and columns.
    pub shape: [u64; 2],
    /// The number of entries.
    pub nnz: u64,
}

impl SparseFormat {
    /// Turns a pair for rows and columns into one for the offsets and the indices, and back.
    pub(crate) fn oriented<T>(self, [rows, cols]: [T; 2]) -> [T; 2] {
        if self == Self::Csr { [rows, cols] } else { [cols, rows] }
    }
}

impl Sorted {
    /// A matrix of `shape`, whose `nnz` entries come in the order of `format`.
    pub fn new(format: SparseFormat, shape: [u64; 2], nnz: u64) -> Self {
        Self { format, shape, nnz }
    }

    /// Gives `visit` each entry, once it is known to be in the shape, in order and counted.
    pub(crate) fn visit<T>(
        self,
        entries: impl Iterator<Item = (u64, u64, T)>,
        mut visit: impl FnMut([u64; 2], T) -> Outcome<()>,
    ) -> Outcome<()> {
        let (Self { format, shape: [rows, cols], nnz }, mut last, mut count) = (self, None, 0);
        for (row, col, value) in entries {
            let place = Some(format.oriented([row, col]));
            if row >= rows || col >= cols || place <= last {
                return Err(fault!(
                    InvalidInput,
                    "entry {count}, at ({row}, {col}), is out of order or outside {rows} x {cols}"
                ));
            }
            visit([row, col], value)?;
            (last, count) = (place, count + 1);
        }
        if count != nnz {
            return Err(fault!(InvalidInput, "nnz is {nnz}, but {count} entries were given"));
        }
        Ok(())
    }
}

/// A file's contents, in the form in which the file keeps them.
///
/// These three forms are all that there will be, so a `match` needs no other arm.
#[derive(Clone, Debug, PartialEq)]
pub enum Matrix {
    /// From `.npy`, or a Matrix Market `array`.
    Dense(Dense),
    /// From a Matrix Market `coordinate` file, or a COO, DIA or BSR `.npz`.
    Triplets(Triplets),
    /// From a CSR or CSC `.npz`.
    Compressed(Compressed),
}

pub(crate) fn fits_u32(shape: [u64; 2]) -> bool {
    shape.iter().all(|&len| len <= u32::MAX.into())
}

/// Checks that each of the array `name` is one of `count` rows or columns, as `rule` says.
pub(crate) fn check_indices(
    name: &str,
    indices: impl Iterator<Item = u64>,
    (rule, count): (Rule, u64),
) -> Result<(), String> {
    warpfold_csr::check_indices(indices, rule, count).map_err(|breach| format!("{name}{breach}"))
}

pub(crate) fn check_same_len(first: (&str, usize), second: (&str, usize)) -> Outcome<()> {
    let ((name, len), (other_name, other_len)) = (first, second);
    if len != other_len {
        return Err(fault!(
            InvalidInput,
            "{name} has {len} items, but {other_name} has {other_len}"
        ));
    }
    Ok(())
}
