//! A matrix file on the host, in its own item type.

use std::fmt;
use std::path::{Path, PathBuf};

use warpfold::{Index, Result, Stream, Streaming};
use warpfold_files::{FileFormat, Item, ItemType, Matrix, Order, SparseFormat, Values, npy};

use super::device::shape_of;
use super::error::{FileError, about};
use super::order::{Ordered, entry_lines};
use super::values::{Exact, ExactJob, Read, rounded, rounding, unchanged, with_exact};
use crate::checks::{Limit, check_shape};
use crate::host_memory::{reserve, zeroed};
use crate::{Csc, Csr, Dense, HostCsr, HostDense, IndexBase, Layout, Value};

/// A Matrix Market, `.npy` or `.npz` file, kept on the host in its own item type.
///
/// Duplicates add up. The zeros of a dense file are no entries, and those that a sparse file lists
/// are. A dense file goes through the device in pieces, and is never widened as a whole. A sparse
/// one is sorted on the device if the budget allows, and takes memory for its entries alone.
///
/// ```
/// use warpfold::{Device, Streaming};
/// use warpfold_files::SparseFormat;
/// use warpfold_sparse::MatrixFile;
///
/// let path = std::env::temp_dir().join(format!("matrix-file-{}.mtx", std::process::id()));
/// let banner = "%%MatrixMarket matrix coordinate integer general";
/// std::fs::write(&path, format!("{banner}\n2 3 3\n2 3 1\n2 1 5\n2 3 1\n"))?;
///
/// let stream = Device::emulator()?.stream()?;
/// let (streaming, file) = (Streaming::new(&stream), MatrixFile::read(&path)?);
/// assert_eq!(file.count_per_row(&streaming)?, [0, 2]);
/// assert_eq!(file.to_host_csr::<f32, u32>(&streaming)?.values(), [5.0, 2.0]);
/// assert_eq!(file.write(&streaming, &path, SparseFormat::Csc)?.nnz, 2);
/// # std::fs::remove_file(path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct MatrixFile {
    pub(super) path: PathBuf,
    shape: (usize, usize),
    item_type: ItemType,
    pub(super) contents: Contents,
}

pub(super) enum Contents {
    /// The items' bytes.
    Dense(Box<dyn AsRef<[u8]> + Send + Sync>, Layout),
    /// Never [`Matrix::Dense`], and its shape is the file's. With `true`, it stands for its transpose.
    Sparse(Matrix, bool),
}

impl MatrixFile {
    /// Reads a file or a pipe.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let (path, matrix) = (path.as_ref(), warpfold_files::read(&path)?);
        let stored = values(&matrix).item_type();
        let (shape, is_bool) = match &matrix {
            Matrix::Dense(file) => (file.shape.clone(), file.is_bool),
            Matrix::Triplets(file) => (file.shape.to_vec(), file.is_bool),
            Matrix::Compressed(file) => (file.shape.to_vec(), file.is_bool),
        };
        let contents = match matrix {
            Matrix::Dense(file) => Contents::Dense(Box::new(file.values), layout(file.order)),
            sparse => Contents::Sparse(sparse, false),
        };
        Self::new(path, &shape, if is_bool { ItemType::Bool } else { stored }, contents)
    }

    /// As [`read`](Self::read), but a `.npy` file is mapped, so that it may be larger than memory.
    ///
    /// # Safety
    /// No process may write to the file or shorten it while this lives. Replacing it, as
    /// [`write`](Self::write) does, is fine.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let is_npy =
            path.is_file() && matches!(FileFormat::from_path(path), None | Some(FileFormat::Npy));
        let Some(Ok(reader)) = is_npy.then(|| npy::Reader::open(path)) else {
            return Self::read(path);
        };
        let header = reader.header().clone();
        // SAFETY: the caller's promise.
        let contents = Contents::Dense(unsafe { reader.map_or_read() }?, layout(header.order));
        let item_type = if header.is_bool() { ItemType::Bool } else { header.item_type };
        Self::new(path, &header.shape, item_type, contents)
    }

    fn new(
        path: &Path,
        shape: &[u64],
        item_type: ItemType,
        contents: Contents,
    ) -> Result<Self, FileError> {
        let shape = shape_of(shape).map_err(about(path))?;
        Ok(Self { path: path.into(), shape, item_type, contents })
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The type of the file's items.
    pub fn item_type(&self) -> ItemType {
        self.item_type
    }

    /// The transpose, with no copy.
    #[must_use]
    pub fn transpose(self) -> Self {
        let contents = match self.contents {
            Contents::Dense(items, layout) => Contents::Dense(items, layout.transposed()),
            Contents::Sparse(matrix, transposed) => Contents::Sparse(matrix, !transposed),
        };
        Self { shape: (self.shape.1, self.shape.0), contents, ..self }
    }

    /// The number of entries.
    pub fn count(&self, streaming: &Streaming) -> Result<u64, FileError> {
        with_exact(self.item_type, Count { file: self, streaming, per_row: None })
            .map_err(about(&self.path))
    }

    /// The number of entries in each row.
    pub fn count_per_row(&self, streaming: &Streaming) -> Result<Vec<u64>, FileError> {
        let mut counts = zeroed("the rows' counts", self.shape.0).map_err(about(&self.path))?;
        with_exact(self.item_type, Count { file: self, streaming, per_row: Some(&mut counts) })
            .map_err(about(&self.path))?;
        Ok(counts)
    }

    /// The matrix with sorted rows, and values converted as by [`file_values`](crate::file_values).
    pub fn to_host_csr<T: Value + Item, I: Index>(
        &self,
        streaming: &Streaming,
    ) -> Result<HostCsr<'static, T, u64, I>, FileError> {
        let csr = match self.contents {
            Contents::Dense(_, layout) => {
                self.dense(layout).and_then(|dense| dense.to_csr(streaming))
            }
            Contents::Sparse(..) => self.assemble(streaming),
        };
        csr.map_err(about(&self.path))
    }

    /// About the most device memory that [`into_csr`](Self::into_csr) takes.
    #[doc(hidden)]
    pub fn device_bytes<T: Value, I: Index>(&self) -> u64 {
        // A dense item becomes at most one entry. Sorting holds the entries, with both indices, twice.
        let entry = match self.contents {
            Contents::Dense(..) => 2 * size_of::<T>() + size_of::<I>() + 1,
            Contents::Sparse(..) => 3 * (size_of::<T>() + 2 * size_of::<I>() + size_of::<u64>()),
        };
        let lines = (self.shape.0 as u64).saturating_add(self.shape.1 as u64);
        lines.saturating_mul(24).saturating_add(self.stored() as u64 * entry as u64)
    }

    /// As [`to_host_csr`](Self::to_host_csr), assembled on the device.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// # let path = std::env::temp_dir().join(format!("into-csr-{}.mtx", std::process::id()));
    /// std::fs::write(&path, "%%MatrixMarket matrix coordinate integer general\n2 3 1\n2 3 7\n")?;
    /// let a = MatrixFile::read(&path)?.into_csr::<f32, u32>(&stream)?;
    /// assert_eq!(stream.download(a.values().unwrap())?, [7.0]);
    /// # std::fs::remove_file(path)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn into_csr<T: Value + Item, I: Index>(
        self,
        stream: &Stream,
    ) -> Result<Csr<T, u64, I>, FileError> {
        let csr = match self.contents {
            Contents::Dense(_, layout) => self.compress(stream, layout),
            Contents::Sparse(matrix, false) => Csr::from_file(stream, matrix),
            Contents::Sparse(matrix, true) => {
                Csc::from_file(stream, matrix).map(Csc::into_transpose)
            }
        };
        csr.map_err(about(&self.path))
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Dense(items, _) => (**items).as_ref(),
            Contents::Sparse(matrix, _) => values(matrix).as_bytes(),
        }
    }

    fn stored(&self) -> usize {
        self.bytes().len() / self.item_type.size()
    }

    pub(super) fn dense<T: Value + Item>(&self, layout: Layout) -> Result<HostDense<'_, T>> {
        match unchanged(self.item_type, self.bytes()) {
            Some(items) => HostDense::new(items, self.shape, layout),
            None => Ok(HostDense::encoded(
                self.bytes(),
                rounding(self.item_type, self.bytes())?,
                self.shape,
                layout,
            )),
        }
    }

    fn compress<T: Value + Item, I: Index>(
        &self,
        stream: &Stream,
        layout: Layout,
    ) -> Result<Csr<T, u64, I>> {
        let items = match unchanged(self.item_type, self.bytes()) {
            Some(items) => stream.upload(items),
            None => stream.upload(&rounded(self.item_type, self.bytes())?),
        }?;
        let run = if layout == Layout::RowMajor { self.shape.1 } else { self.shape.0 };
        Csr::from_dense_as(stream, Dense::new(&items, self.shape, layout, run)?, IndexBase::Zero)
    }

    /// The entries of a sparse file, in the order of `format`. A dense one lists none.
    pub(super) fn ordered(&self, streaming: &Streaming, format: SparseFormat) -> Result<Ordered> {
        let (places, is_swapped): (Box<dyn Iterator<Item = (u64, u64)>>, _) = match &self.contents {
            Contents::Sparse(Matrix::Triplets(file), transposed) => {
                (Box::new(file.row_indices.iter().zip(file.col_indices.iter())), *transposed)
            }
            Contents::Sparse(Matrix::Compressed(file), transposed) => {
                let places = entry_lines(file.offsets.iter()).zip(file.indices.iter());
                (Box::new(places), *transposed != (file.format == SparseFormat::Csc))
            }
            _ => (Box::new(std::iter::empty()), false),
        };
        let (by_columns, (rows, cols)) = (format == SparseFormat::Csc, self.shape);
        let mut places =
            places.map(
                |(first, second)| {
                    if is_swapped == by_columns { (first, second) } else { (second, first) }
                },
            );
        let shape = if by_columns { (cols, rows) } else { (rows, cols) };
        Ordered::new(streaming, shape, (&mut places, self.stored()))
    }

    fn assemble<T: Value + Item, I: Index>(
        &self,
        streaming: &Streaming,
    ) -> Result<HostCsr<'static, T, u64, I>> {
        check_shape(self.shape)?;
        Limit::of::<I>().check("indices", (self.shape.1 as u64).saturating_sub(1))?;
        let (read, bytes) = (rounding::<T>(self.item_type, self.bytes())?, self.bytes());
        let ordered = self.ordered(streaming, SparseFormat::Csr)?;
        let mut offsets = zeroed::<u64>("offsets", self.shape.0 + 1)?;
        let (mut indices, mut sums, nnz) = (Vec::new(), Vec::new(), ordered.places().count());
        reserve("indices", &mut indices, nnz)?;
        reserve("values", &mut sums, nnz)?;
        for (row, col, sum) in ordered.sums(|at| read(bytes, at), T::plus) {
            offsets[row as usize + 1] += 1;
            indices.push(I::try_from(col).unwrap_or(I::zeroed()));
            sums.push(sum);
        }
        (1..offsets.len()).for_each(|row| offsets[row] += offsets[row - 1]);
        HostCsr::new(self.shape, offsets, indices, sums)
    }
}

struct Count<'a> {
    file: &'a MatrixFile,
    streaming: &'a Streaming<'a>,
    per_row: Option<&'a mut [u64]>,
}

impl ExactJob for Count<'_> {
    type Output = u64;

    fn run<U: Exact>(self, _: Read<U>) -> Result<u64> {
        let Self { file, streaming, mut per_row } = self;
        match (&file.contents, &mut per_row) {
            (&Contents::Dense(_, layout), None) => file.dense::<U::Probe>(layout)?.count(streaming),
            (&Contents::Dense(_, layout), Some(counts)) => {
                file.dense::<U::Probe>(layout)?.count_per_row(streaming, counts)
            }
            (Contents::Sparse(..), counts) => {
                let ordered = file.ordered(streaming, SparseFormat::Csr)?;
                if let Some(counts) = counts {
                    ordered.places().for_each(|(row, _)| counts[row as usize] += 1);
                }
                Ok(ordered.places().count() as u64)
            }
        }
    }
}

fn values(matrix: &Matrix) -> &Values {
    match matrix {
        Matrix::Dense(file) => &file.values,
        Matrix::Triplets(file) => &file.values,
        Matrix::Compressed(file) => &file.values,
    }
}

fn layout(order: Order) -> Layout {
    if order == Order::RowMajor { Layout::RowMajor } else { Layout::ColumnMajor }
}

impl fmt::Debug for MatrixFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, cols) = self.shape;
        write!(f, "MatrixFile({}: {rows} x {cols} of {})", self.path.display(), self.item_type)
    }
}
