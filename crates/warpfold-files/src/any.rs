//! Reading and writing whichever format a file has.

use crate::error::{fault, in_file};
use crate::input::Input;
use crate::{FileFormat, Item, Matrix, Result, Sorted, mtx, npy, npz};
use std::path::Path;

/// Reads a file or a pipe in the format that its name stands for, or else in that of its contents.
///
/// The [crate's example](crate) shows its use.
pub fn read(path: impl AsRef<Path>) -> Result<Matrix> {
    let path = path.as_ref();
    let mut input = in_file(path, || Ok(Input::open(path)?))?;
    let format = match FileFormat::from_path(path) {
        Some(format) => format,
        None => in_file(path, || Ok(FileFormat::from_start(input.start()?)))?,
    };
    match format {
        FileFormat::Npy => npy::Reader::new(path, input, None)?.read_dense().map(Matrix::Dense),
        FileFormat::Npz => in_file(path, || npz::read_from(input)),
        FileFormat::MatrixMarket => mtx::Reader::new(path, input)?.read(),
    }
}

/// Writes a sparse matrix in the format that the name stands for, and holds none of its entries.
///
/// `entries` is called up to twice, and each time gives the same rows, columns and values, in
/// the order that `matrix` states. A `.mtx` file is general, a `.npz` file is not compressed, and
/// a `.npy` file is dense, in C order for CSR and Fortran order for CSC.
///
/// ```
/// use warpfold_files::{Sorted, SparseFormat, npy, write_sorted};
///
/// let path = std::env::temp_dir().join(format!("sorted-{}.npy", std::process::id()));
/// let identity = Sorted::new(SparseFormat::Csr, [2, 2], 2);
/// write_sorted(&path, identity, || (0..2).map(|at| (at, at, 1_i64)))?;
/// assert_eq!(npy::Reader::open(&path)?.read::<i64>()?, [1, 0, 0, 1]);
/// # std::fs::remove_file(path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_sorted<T: Item, E: Iterator<Item = (u64, u64, T)>>(
    path: impl AsRef<Path>,
    matrix: Sorted,
    entries: impl Fn() -> E,
) -> Result<()> {
    let path = path.as_ref();
    in_file(path, || match FileFormat::from_path(path) {
        Some(FileFormat::Npy) => npy::write_sorted(path, matrix, entries()),
        Some(FileFormat::Npz) => npz::write_sorted(path, matrix, entries),
        Some(FileFormat::MatrixMarket) => mtx::write_sorted(path, matrix, entries),
        None => Err(fault!(InvalidInput, "the name must end in .mtx, .mtx.gz, .npy or .npz")),
    })
}
