//! From one matrix file to another.

use std::path::Path;

use warpfold::{Result, Streaming};
use warpfold_files::{FileFormat, Item, ItemType, Sorted, SparseFormat, write_sorted};

use super::error::{FileError, about};
use super::matrix_file::{Contents, MatrixFile};
use super::order::entry_lines;
use super::values::{Exact, ExactJob, Read, with_exact};
use crate::host_memory::reserve;
use crate::{HostCsr, Layout};

/// What [`MatrixFile::write`] has written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The number of entries.
    pub nnz: u64,
    /// The type of their values.
    pub item_type: ItemType,
}

impl MatrixFile {
    /// Writes the format that the name stands for: `.mtx`, `.mtx.gz`, `.npz` or a dense `.npy` in C
    /// order. `format` is the form of a `.npz` file, and the order of a `.mtx` file's entries.
    ///
    /// No value changes: integers become `i64` unless they are `u64`, and `f16` becomes `f32`.
    /// The file appears whole or not at all.
    pub fn write(
        &self,
        streaming: &Streaming,
        path: impl AsRef<Path>,
        format: SparseFormat,
    ) -> Result<Written, FileError> {
        let path = path.as_ref();
        let is_dense = FileFormat::from_path(path) == Some(FileFormat::Npy);
        let format = if is_dense { SparseFormat::Csr } else { format };
        let rewrite = Rewrite { file: self, streaming, path, format, is_dense };
        Ok(with_exact(self.item_type(), rewrite).map_err(about(&self.path))??)
    }
}

struct Rewrite<'a> {
    file: &'a MatrixFile,
    streaming: &'a Streaming<'a>,
    path: &'a Path,
    format: SparseFormat,
    is_dense: bool,
}

/// A line, an index in it, and a value.
type Entries<'a, U> = Box<dyn Iterator<Item = (u64, u64, U)> + 'a>;

impl ExactJob for Rewrite<'_> {
    type Output = warpfold_files::Result<Written>;

    fn run<U: Exact>(self, read: Read<U>) -> Result<Self::Output> {
        if let Contents::Dense(_, layout) = self.file.contents {
            return self.non_zeros(layout, read);
        }
        if self.is_dense {
            // A few entries must not fill the disk with an array that nothing here could load.
            let items = self.file.shape().0.saturating_mul(self.file.shape().1);
            reserve::<U>("the items of a dense array", &mut Vec::new(), items)?;
        }
        let (ordered, bytes) = (self.file.ordered(self.streaming, self.format)?, self.file.bytes());
        let nnz = ordered.places().count() as u64;
        Ok(self.write(nnz, &|| Box::new(ordered.sums(|at| read(bytes, at), U::plus))))
    }
}

impl Rewrite<'_> {
    /// Where the non-zeros are few, the device finds them. Otherwise a list of them would be larger
    /// than the file, so the writer is led through the items.
    fn non_zeros<U: Exact>(
        &self,
        layout: Layout,
        read: Read<U>,
    ) -> Result<warpfold_files::Result<Written>> {
        let (dense, bytes) = (self.file.dense::<U::Probe>(layout)?, self.file.bytes());
        let (dense, layout) = match self.format {
            SparseFormat::Csr => (dense, layout),
            SparseFormat::Csc => (dense.transpose(), layout.transposed()),
        };
        let (nnz, (lines, width)) = (dense.count(self.streaming)?, dense.shape());
        let (line_step, index_step) =
            if layout == Layout::RowMajor { (width, 1) } else { (1, lines) };
        let entry = move |(line, index): (u64, u64)| {
            (line, index, read(bytes, line as usize * line_step + index as usize * index_step))
        };
        let list_bytes = (lines as u64)
            .saturating_mul(8)
            .saturating_add(nnz * (8 + size_of::<U::Probe>() as u64));
        if list_bytes <= bytes.len() as u64 / 2 {
            let list: HostCsr<_, u64, u64> = dense.to_csr(self.streaming)?;
            let places =
                || entry_lines(list.offsets().iter().copied()).zip(list.indices().iter().copied());
            return Ok(self.write(nnz, &|| Box::new(places().map(entry))));
        }
        // With no items, the number of lines is not bounded by the data.
        let lines = lines.min(bytes.len()) as u64;
        let places =
            || (0..lines).flat_map(move |line| (0..width as u64).map(move |index| (line, index)));
        Ok(self
            .write(nnz, &|| Box::new(places().map(entry).filter(|entry| entry.2 != U::zeroed()))))
    }

    fn write<'e, U: Item>(
        &self,
        nnz: u64,
        entries: &dyn Fn() -> Entries<'e, U>,
    ) -> warpfold_files::Result<Written> {
        let (format, (rows, cols)) = (self.format, self.file.shape());
        let by_row = |(line, index, value)| match format {
            SparseFormat::Csr => (line, index, value),
            SparseFormat::Csc => (index, line, value),
        };
        let matrix = Sorted::new(format, [rows as u64, cols as u64], nnz);
        write_sorted(self.path, matrix, || entries().map(by_row))?;
        Ok(Written { nnz, item_type: U::TYPE })
    }
}
