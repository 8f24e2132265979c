//! Matrix Market ([`mtx`]), dense NumPy ([`npy`]) and SciPy sparse ([`npz`]) files, on the host.
//!
//! Bad input gives an [`Error`] that prints as one line, sizes in a header are never trusted with
//! memory before the data is seen, and an output file appears whole or not at all.
//!
//! ```
//! use warpfold_files::{Indices, Matrix, Values};
//!
//! let path = std::env::temp_dir().join(format!("crate-{}.mtx", std::process::id()));
//! std::fs::write(&path, "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 0.5\n")?;
//!
//! let Matrix::Triplets(matrix) = warpfold_files::read(&path)? else { panic!("not sparse") };
//! assert_eq!(matrix.row_indices, Indices::U32(vec![1, 0]));
//! assert_eq!(matrix.col_indices, Indices::U32(vec![0, 1]));
//! assert_eq!(matrix.values, Values::F64(vec![0.5, 0.5]));
//! # std::fs::remove_file(path)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod any;
mod error;
mod format;
mod input;
mod item;
mod matrix;
mod memory;
pub mod mtx;
pub mod npy;
pub mod npz;
mod output;

pub use any::{read, write_sorted};
pub use error::{Error, ErrorKind, Place, Result};
pub use format::FileFormat;
pub use half::{bf16, f16};
pub use item::{Bool, Item, ItemType, Values};
pub use matrix::{
    Compressed, CompressedRef, Dense, Index, Indices, Matrix, Order, Sorted, SparseFormat, Triplets,
};
pub use num_complex::Complex;
pub use output::{abandon_outputs, is_same_output};
