//! Between a file and a matrix on the device.

use std::path::Path;

use warpfold::{Error, Index, Result, Stream};
use warpfold_files::mtx::{self, Symmetry};
use warpfold_files::{CompressedRef, FileFormat, Item, Matrix, Order, SparseFormat, npy, npz};

use super::error::{FileError, about};
use super::order::entry_lines;
use super::values::file_values;
use crate::host_memory::reserve;
use crate::interop::host::{HostArrays, collect, narrowed};
use crate::kinds::oriented;
use crate::{AsDense, Axis, Compressed, Coo, DenseMut, IndexBase, Owned, Storage, Value};

impl<A: Axis, T: Value + Item, O: Index, I: Index> Compressed<A, Owned, T, O, I> {
    /// Reads a Matrix Market, `.npy` or `.npz` file, and assembles its matrix on the device.
    ///
    /// Lines come sorted, and duplicates added up. A dense file's zeros are left out. Values are
    /// converted to `T` as by [`file_values`].
    ///
    /// ```
    /// # use warpfold_sparse::{Csc, Csr};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// # let path = std::env::temp_dir().join(format!("warpfold-{}.mtx", std::process::id()));
    /// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 1, 2], &[1, 0], &[0.1, 0.2])?;
    /// a.write(&stream, &path)?;
    /// let b = Csc::<f64>::read(&stream, &path)?;
    /// assert_eq!(stream.download(b.values().unwrap())?, [0.2, 0.1]);
    /// # std::fs::remove_file(path)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(stream: &Stream, path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_file(stream, warpfold_files::read(&path)?).map_err(about(path.as_ref()))
    }

    /// As [`read`](Self::read), for a file that has been read, and whose types can thus be seen.
    pub fn from_file(stream: &Stream, file: Matrix) -> Result<Self> {
        match file {
            Matrix::Triplets(file) => {
                let rows = stream.upload(&narrowed("indices", file.row_indices.iter())?)?;
                let cols = stream.upload(&narrowed("indices", file.col_indices.iter())?)?;
                let (shape, values) =
                    (shape_of(&file.shape)?, stream.upload(&file_values(file.values)?)?);
                Self::from_coo(
                    stream,
                    &Coo::from_parts(stream, shape, rows, cols, values, IndexBase::Zero)?,
                )
            }
            Matrix::Compressed(file) => {
                let (offsets, indices) = (
                    narrowed("offsets", file.offsets.iter())?,
                    narrowed("indices", file.indices.iter())?,
                );
                let ((rows, cols), values) = (shape_of(&file.shape)?, file_values(file.values)?);
                let matrix = if (file.format == SparseFormat::Csr) == A::IS_ROWS {
                    Self::from_host(stream, (rows, cols), &offsets, &indices, &values)?
                } else {
                    Self::from_host(stream, (cols, rows), &offsets, &indices, &values)?
                        .transpose(stream)?
                };
                if matrix.is_canonical() { Ok(matrix) } else { matrix.to_canonical(stream) }
            }
            Matrix::Dense(file) => {
                let ((rows, cols), items) =
                    (shape_of(&file.shape)?, stream.upload(&file_values(file.values)?)?);
                let dense = match file.order {
                    Order::RowMajor => items.row_major(rows, cols)?,
                    Order::ColumnMajor => items.col_major(rows, cols)?,
                };
                Self::from_dense_as(stream, dense, IndexBase::Zero)
            }
        }
    }
}

impl<A: Axis, S: Storage, T: Value + Item, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// Writes the format that the name stands for: `.mtx`, `.mtx.gz`, `.npz` or a dense `.npy`.
    /// The file appears whole or not at all.
    pub fn write(&self, stream: &Stream, path: impl AsRef<Path>) -> Result<(), FileError> {
        self.write_mapped(stream, path, |value| value)
    }

    /// As [`write`](Self::write), with `map` applied to each value, and in `.npy` to the zeros.
    pub fn write_mapped<U: Item>(
        &self,
        stream: &Stream,
        path: impl AsRef<Path>,
        map: impl Fn(T) -> U,
    ) -> Result<(), FileError> {
        let (path, shape) = (path.as_ref(), [self.rows() as u64, self.cols() as u64]);
        let mapped = |values: Vec<T>| {
            collect("values", values.into_iter().map(|value| Ok(map(value)))).map_err(about(path))
        };
        let download = || self.download::<u64, u64>(stream).map_err(about(path));
        match FileFormat::from_path(path) {
            Some(FileFormat::Npy) => {
                let items = self.dense_items(stream).map_err(about(path))?;
                npy::write(path, &shape, Order::RowMajor, &mapped(items)?)?;
            }
            Some(FileFormat::Npz) => {
                let HostArrays { offsets, indices, values } = download()?;
                let (offsets, indices, values) = (&offsets, &indices, &mapped(values)?);
                let format = if A::IS_ROWS { SparseFormat::Csr } else { SparseFormat::Csc };
                let matrix = CompressedRef { format, shape, offsets, indices, values };
                npz::write(path, matrix, npz::Compression::Stored)?;
            }
            Some(FileFormat::MatrixMarket) => {
                let HostArrays { offsets, indices, values } = download()?;
                let mut lines = Vec::new();
                reserve("indices", &mut lines, self.nnz()).map_err(about(path))?;
                lines.extend(entry_lines(offsets.iter().copied()));
                let (rows, cols) = oriented::<A, _>((&lines, &indices));
                match self.values() {
                    None => mtx::write_pattern(path, shape, rows, cols, Symmetry::General),
                    Some(_) => mtx::write_coordinate(
                        path,
                        shape,
                        rows,
                        cols,
                        &mapped(values)?,
                        Symmetry::General,
                    ),
                }?;
            }
            _ => {
                let reason = "must end in .mtx, .mtx.gz, .npy or .npz";
                return Err(about(path)(Error::invalid("the name", reason)));
            }
        }
        Ok(())
    }

    fn dense_items(&self, stream: &Stream) -> Result<Vec<T>> {
        let mut items = stream.allocate(self.rows().saturating_mul(self.cols()))?;
        self.to_dense(stream, DenseMut::row_major(&mut items, self.rows(), self.cols())?)?;
        stream.download(&items)
    }
}

pub(super) fn shape_of(shape: &[u64]) -> Result<(usize, usize)> {
    match *shape {
        [rows, cols] => Ok((rows as usize, cols as usize)),
        _ => Err(Error::invalid(
            "header: the shape",
            format!("is {shape:?}, but a matrix has two dimensions"),
        )),
    }
}
