//! The files of `scipy.sparse.save_npz` and `load_npz`.
//!
//! ```
//! use warpfold_files::npz::{self, Compression};
//! use warpfold_files::{CompressedRef, Indices, Matrix, SparseFormat};
//!
//! let path = std::env::temp_dir().join(format!("npz-{}.npz", std::process::id()));
//! let matrix = CompressedRef {
//!     format: SparseFormat::Csr,
//!     shape: [2, 3],
//!     offsets: &[0u32, 1, 3],
//!     indices: &[2u32, 0, 1],
//!     values: &[1.5f32, 2.5, 3.5],
//! };
//! npz::write(&path, matrix, Compression::Deflated)?;
//!
//! let Matrix::Compressed(read) = npz::read(&path)? else { panic!("not CSR or CSC") };
//! assert_eq!(read.offsets, Indices::U32(vec![0, 1, 3]));
//! assert_eq!(read.values.as_slice::<f32>(), Some(matrix.values));
//! # std::fs::remove_file(path)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod blocks;
mod booleans;
mod diagonals;
mod members;
mod reader;
mod structure;
mod writer;

pub use reader::read;
pub(crate) use reader::read_from;
pub(crate) use writer::write_sorted;
pub use writer::{Compression, write};
