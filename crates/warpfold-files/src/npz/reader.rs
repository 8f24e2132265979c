//! Reading a sparse matrix from a `.npz` file.

use super::archive::Archive;
use super::members::{check_len, lines, malformed, place_in, positions, unsigned, within};
use super::structure::axes;
use super::{blocks, booleans, diagonals};
use crate::error::{Outcome, fault, in_file, quote};
use crate::input::Input;
use crate::npy::dictionary::Dictionary;
use crate::{Compressed, Dense, Indices, Matrix, Place, Result, SparseFormat, Triplets, memory};
use std::io::Read;
use std::path::Path;

/// Reads a file or a pipe, and checks its offsets and indices.
///
/// CSR and CSC stay as they are; COO, DIA and BSR give triplets. An array of one dimension is read
/// as one row. The [module's example](super) shows its use.
pub fn read(path: impl AsRef<Path>) -> Result<Matrix> {
    in_file(path.as_ref(), || read_from(Input::open(path.as_ref())?))
}

pub(crate) fn read_from(input: Input) -> Outcome<Matrix> {
    let archive = &mut Archive::open(input)?;
    if !archive.has("format")? {
        return Err(fault!(
            Unsupported,
            "no format.npy inside, so not from scipy.sparse.save_npz; save a dense array as .npy"
        ));
    }
    let format = archive.member("format", |source, _| short_string(source))?;
    let (shape, rank) = shape(archive)?;
    let mut matrix = match format.as_slice() {
        b"csr" => Matrix::Compressed(compressed(archive, SparseFormat::Csr, shape)?),
        b"csc" => Matrix::Compressed(compressed(archive, SparseFormat::Csc, shape)?),
        b"coo" => Matrix::Triplets(triplets(archive, shape, rank)?),
        b"dia" => Matrix::Triplets(diagonals::read(archive, shape)?),
        b"bsr" => Matrix::Triplets(blocks::read(archive, shape)?),
        other => {
            let fault =
                fault!(Unsupported, "the format is {}; convert it with .tocsr()", quote(other));
            return Err(fault.at(Place::Member("format")));
        }
    };
    booleans::clear_repeats(&mut matrix)?;
    Ok(matrix)
}

/// An ASCII string, which NumPy keeps as bytes or as UTF-32 of either byte order.
fn short_string(source: &mut dyn Read) -> Outcome<Vec<u8>> {
    if !Dictionary::read(source)?.0.descr.contains(['S', 'U']) {
        return Err(fault!(Malformed, "holds no string"));
    }
    let mut text = Vec::new();
    source.take(256).read_to_end(&mut text)?;
    text.retain(|&byte| byte != 0);
    Ok(text)
}

/// Rows and columns, and how many dimensions the file has.
fn shape(archive: &mut Archive) -> Outcome<([u64; 2], usize)> {
    let shape = positions(archive, "shape")?;
    let mut lens = shape.iter();
    match (lens.next(), lens.next(), shape.len()) {
        (Some(cols), None, rank) => Ok(([1, cols], rank)),
        (Some(rows), Some(cols), 2) => Ok(([rows, cols], 2)),
        (.., rank) => {
            let fault = fault!(Unsupported, "the array has {rank} dimensions, but a matrix has 2");
            Err(fault.at(Place::Member("shape")))
        }
    }
}

fn compressed(archive: &mut Archive, format: SparseFormat, shape: [u64; 2]) -> Outcome<Compressed> {
    let (offsets, indices, stored) = lines(archive, axes(format, shape), shape)?;
    let Dense { mut values, is_bool, .. } = archive.array("data", 1)?;
    check_len("data", values.len(), "indices", stored)?;
    values.truncate(indices.len());
    Ok(Compressed { format, shape, offsets, indices, values, is_bool })
}

fn triplets(archive: &mut Archive, shape: [u64; 2], rank: usize) -> Outcome<Triplets> {
    let ([row, col], [rows, cols]) = if archive.has("coords")? {
        (["coords"; 2], coordinates(archive, rank)?)
    } else {
        (["row", "col"], [positions(archive, "row")?, positions(archive, "col")?])
    };
    let [row_axis, col_axis] = axes(SparseFormat::Csr, shape);
    let row_indices = within(row, rows, row_axis, shape)?;
    let col_indices = within(col, cols, col_axis, shape)?;
    check_len(col, col_indices.len(), row, row_indices.len())?;
    let Dense { values, is_bool, .. } = archive.array("data", 1)?;
    check_len("data", values.len(), row, row_indices.len())?;
    Ok(Triplets { shape, row_indices, col_indices, values, is_bool })
}

/// The rows and the columns, from one array that has a row for each dimension.
fn coordinates(archive: &mut Archive, rank: usize) -> Outcome<[Indices; 2]> {
    let coords = archive.array("coords", 2)?;
    let (dimensions, nnz) = (coords.shape[0], coords.shape[1] as usize);
    if dimensions != rank as u64 {
        let cause = format!("coords has {dimensions} dimension(s), but shape has {rank}");
        return Err(malformed("coords", cause));
    }
    let along = |axis| {
        let places =
            memory::collect((0..nnz).map(|entry| place_in(&coords, [axis, entry as u64])))?;
        unsigned("coords", coords.values.gather(&places)?)
    };
    let rows = if rank == 1 { Indices::U32(memory::zeroed(nnz as u64)?) } else { along(0)? };
    Ok([rows, along(dimensions - 1)?])
}
