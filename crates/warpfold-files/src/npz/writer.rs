//! Writing a sparse matrix to a `.npz` file.

use super::structure::{axes, check_offsets};
use crate::error::{Outcome, fault, in_file};
use crate::matrix::{check_indices, check_same_len};
use crate::npy::Header;
use crate::npy::dictionary::Dictionary;
use crate::output::Output;
use crate::{CompressedRef, Index, Item, ItemType, Order, Result, Sorted, SparseFormat, memory};
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use std::io::{BufWriter, IntoInnerError, Write};
use std::path::Path;

/// How the arrays in a `.npz` file are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// As they are: the fastest.
    Stored,
    /// Deflated, as SciPy does by default.
    Deflated,
}

/// Checks a matrix, and writes it for `scipy.sparse.load_npz` to read as a `csr_array` or a
/// `csc_array`.
///
/// Offsets and indices become `int32` where SciPy would choose that, else `int64`. The
/// [module's example](super) shows its use.
pub fn write<O: Index, I: Index, T: Item>(
    path: impl AsRef<Path>,
    matrix: CompressedRef<'_, O, I, T>,
    compression: Compression,
) -> Result<()> {
    in_file(path.as_ref(), || {
        check(matrix)?;
        let CompressedRef { format, shape, offsets, indices, values } = matrix;
        let nnz = values.len() as u64;
        let mut members =
            Members::create::<T>(path.as_ref(), Sorted { format, shape, nnz }, compression)?;
        members.positions("indices", nnz, &mut |put| {
            indices.iter().try_for_each(|&index| put(index.into()))
        })?;
        members.positions("indptr", offsets.len() as u64, &mut |put| {
            offsets.iter().try_for_each(|&offset| put(offset.into()))
        })?;
        members.finish(T::TYPE, &mut |out| Ok(out.write_all(bytemuck::cast_slice(values))?))
    })
}

pub(crate) fn write_sorted<T: Item, E: Iterator<Item = (u64, u64, T)>>(
    path: &Path,
    matrix: Sorted,
    entries: impl Fn() -> E,
) -> Outcome<()> {
    let Sorted { format, shape, nnz } = matrix;
    let mut members = Members::create::<T>(path, matrix, Compression::Stored)?;
    // Each line's length, one place on, so that their running sums are the offsets.
    let mut lengths = memory::zeroed::<u64>(format.oriented(shape)[0] + 1)?;
    members.positions("indices", nnz, &mut |put| {
        matrix.visit(entries(), |place, _| {
            let [line, index] = format.oriented(place);
            lengths[line as usize + 1] += 1;
            put(index)
        })
    })?;
    members.positions("indptr", lengths.len() as u64, &mut |put| {
        lengths
            .iter()
            .try_fold(0, |before, length| put(before + length).map(|()| before + length))
            .map(drop)
    })?;
    members.finish(T::TYPE, &mut |out| {
        matrix.visit(entries(), |_, value| Ok(out.write_all(bytemuck::bytes_of(&value))?))
    })
}

fn check<O: Index, I: Index, T: Item>(matrix: CompressedRef<'_, O, I, T>) -> Outcome<()> {
    let CompressedRef { format, shape, offsets, indices, values } = matrix;
    check_same_len(("values", values.len()), ("indices", indices.len()))?;
    let [major, minor] = axes(format, shape);
    check_offsets(
        "offsets",
        offsets.iter().map(|&offset| offset.into()),
        major,
        values.len() as u64,
    )
    .and_then(|()| check_indices("indices", indices.iter().map(|&index| index.into()), minor))
    .map_err(|cause| fault!(InvalidInput, "{cause}"))
}

/// Writes a member's items.
type Fill<'a> = &'a mut dyn FnMut(&mut BufWriter<&mut dyn Write>) -> Outcome<()>;
/// Takes the next offset or index.
type Put<'a> = &'a mut dyn FnMut(u64) -> Outcome<()>;

struct Members {
    zip: ZipArchiveWriter<Output>,
    matrix: Sorted,
    compression: Compression,
}

impl Members {
    fn create<T: Item>(path: &Path, matrix: Sorted, compression: Compression) -> Outcome<Self> {
        let (item_type, shape) = (T::TYPE, matrix.shape);
        if matches!(item_type, ItemType::F16 | ItemType::Bf16) {
            return Err(fault!(
                Unsupported,
                "SciPy has no sparse matrices of {item_type}; convert to f32"
            ));
        }
        if shape.iter().any(|&len| i64::try_from(len).is_err()) {
            return Err(fault!(
                Unsupported,
                "the shape {shape:?} is above SciPy's limit of 2^63 - 1"
            ));
        }
        Ok(Self { zip: ZipArchiveWriter::new(Output::create(path)?), matrix, compression })
    }

    /// The `len` offsets or indices that `each` gives, in the type that SciPy would choose.
    fn positions(
        &mut self,
        name: &str,
        len: u64,
        each: &mut dyn FnMut(Put) -> Outcome<()>,
    ) -> Outcome<()> {
        let Sorted { shape: [rows, cols], nnz, .. } = self.matrix;
        if i32::try_from(rows.max(cols).max(nnz)).is_ok() {
            self.vector(name, ItemType::I32, len, &mut |out| {
                each(&mut |position| Ok(out.write_all(&(position as u32).to_ne_bytes())?))
            })
        } else {
            self.vector(name, ItemType::I64, len, &mut |out| {
                each(&mut |position| Ok(out.write_all(&position.to_ne_bytes())?))
            })
        }
    }

    /// Adds the members that follow the offsets and indices.
    fn finish(mut self, item_type: ItemType, values: Fill) -> Outcome<()> {
        let Sorted { format, shape, nnz } = self.matrix;
        self.scalar("format", "|S3", if format == SparseFormat::Csr { b"csr" } else { b"csc" })?;
        self.vector("shape", ItemType::I64, 2, &mut |out| {
            Ok(out.write_all(bytemuck::bytes_of(&shape))?)
        })?;
        self.vector("data", item_type, nnz, values)?;
        self.scalar("_is_array", "|b1", &[1])?;
        Ok(self.zip.finish()?.commit()?)
    }

    fn scalar(&mut self, name: &str, descr: &str, bytes: &[u8]) -> Outcome<()> {
        let header = Dictionary { descr: descr.into(), order: Order::RowMajor, shape: Vec::new() };
        self.add(name, &header.to_bytes()?, &mut |out| Ok(out.write_all(bytes)?))
    }

    fn vector(&mut self, name: &str, item_type: ItemType, len: u64, items: Fill) -> Outcome<()> {
        self.add(name, &Header::new(item_type, &[len], Order::RowMajor)?.to_bytes()?, items)
    }

    fn add(&mut self, name: &str, header: &[u8], items: Fill) -> Outcome<()> {
        let mut fill = |out: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            out.write_all(header)?;
            items(&mut out)?;
            out.into_inner().map_err(IntoInnerError::into_error)?;
            Outcome::Ok(())
        };
        let method = match self.compression {
            Compression::Stored => CompressionMethod::STORE,
            Compression::Deflated => CompressionMethod::DEFLATE,
        };
        let name = format!("{name}.npy");
        let (mut entry, config) =
            self.zip.new_file(name.as_str()).compression_method(method).start()?;
        let summary = match self.compression {
            Compression::Stored => {
                let mut out = config.wrap(&mut entry);
                fill(&mut out)?;
                out.finish()?.1
            }
            Compression::Deflated => {
                let mut out =
                    config.wrap(DeflateEncoder::new(&mut entry, flate2::Compression::default()));
                fill(&mut out)?;
                let (encoder, summary) = out.finish()?;
                encoder.finish()?;
                summary
            }
        };
        entry.finish(summary)?;
        Ok(())
    }
}
