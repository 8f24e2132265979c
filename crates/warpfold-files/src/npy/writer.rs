//! Writing a `.npy` file.

use super::Header;
use crate::error::{Fault, Outcome, fault, in_file};
use crate::output::Output;
use crate::{Item, Order, Result, Sorted, SparseFormat};
use std::io::Write;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

/// Writes a whole array whose `items` lie in `order`. The [module's example](super) shows its use.
pub fn write<T: Item>(
    path: impl AsRef<Path>,
    shape: &[u64],
    order: Order,
    items: &[T],
) -> Result<()> {
    let mut writer = Writer::create(path, shape, order)?;
    writer.append(items)?;
    writer.finish()
}

/// Writes a sparse matrix with its zeros.
pub(crate) fn write_sorted<T: Item>(
    path: &Path,
    matrix: Sorted,
    entries: impl Iterator<Item = (u64, u64, T)>,
) -> Outcome<()> {
    static ZEROS: [u8; 1 << 12] = [0; 1 << 12];
    let Sorted { format, shape, .. } = matrix;
    let order = if format == SparseFormat::Csr { Order::RowMajor } else { Order::ColumnMajor };
    let header = Header::new(T::TYPE, &shape, order)?;
    let mut output = Output::create(path)?;
    output.write_all(&header.to_bytes()?)?;
    let write_zeros = |output: &mut Output, items: u64| {
        let mut bytes = items * size_of::<T>() as u64;
        while bytes > 0 {
            let piece = bytes.min(ZEROS.len() as u64);
            output.write_all(&ZEROS[..piece as usize])?;
            bytes -= piece;
        }
        Outcome::Ok(())
    };
    let (width, mut written) = (format.oriented(shape)[1], 0);
    matrix.visit(entries, |place, value| {
        let [line, index] = format.oriented(place);
        write_zeros(&mut output, line * width + index - written)?;
        written = line * width + index + 1;
        Ok(output.write_all(bytemuck::bytes_of(&value))?)
    })?;
    write_zeros(&mut output, header.len() - written)?;
    Ok(output.commit()?)
}

/// Writes an array in pieces. The [module's example](super) shows its use.
///
/// The file appears at [`finish`](Self::finish). After an error or a drop, nothing appears, and an
/// older file of that name is untouched.
#[derive(Debug)]
#[must_use = "nothing is written without `finish`"]
pub struct Writer<T> {
    path: PathBuf,
    /// `None` after a failed `append`.
    output: Option<Output>,
    expected: u64,
    written: u64,
    items: PhantomData<T>,
}

impl<T: Item> Writer<T> {
    /// Starts an array whose items will come in `order`.
    pub fn create(path: impl AsRef<Path>, shape: &[u64], order: Order) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || {
            let header = Header::new(T::TYPE, shape, order)?;
            let start = header.to_bytes()?;
            let mut output = Output::create(path)?;
            output.write_all(&start)?;
            let (output, expected) = (Some(output), header.len());
            Ok(Self { path: path.into(), output, expected, written: 0, items: PhantomData })
        })
    }

    /// Writes the next items.
    pub fn append(&mut self, items: &[T]) -> Result<()> {
        in_file(&self.path, || {
            let mut output = self.output.take().ok_or_else(already_failed)?;
            self.written += items.len() as u64;
            if self.written > self.expected {
                return Err(wrong_count(self.written, self.expected));
            }
            output.write_all(bytemuck::cast_slice(items))?;
            self.output = Some(output);
            Ok(())
        })
    }

    /// Checks that every item has come, and gives the file its name.
    pub fn finish(self) -> Result<()> {
        in_file(&self.path, || {
            let output = self.output.ok_or_else(already_failed)?;
            if self.written != self.expected {
                return Err(wrong_count(self.written, self.expected));
            }
            Ok(output.commit()?)
        })
    }
}

fn wrong_count(written: u64, expected: u64) -> Fault {
    fault!(InvalidInput, "{written} items were given, but the shape holds {expected}")
}

fn already_failed() -> Fault {
    fault!(InvalidInput, "an earlier write to this file failed")
}
