//! Matrix Market files: `coordinate` and `array`, every field and symmetry, plain or gzip.
//!
//! ```
//! use warpfold_files::mtx::{self, Symmetry};
//! use warpfold_files::{Matrix, Order, Values};
//!
//! let path = std::env::temp_dir().join(format!("mtx-{}.mtx.gz", std::process::id()));
//!
//! mtx::write_coordinate(&path, [2, 3], &[0u32, 1], &[2, 0], &[0.1, -7.0], Symmetry::General)?;
//! let Matrix::Triplets(sparse) = mtx::read(&path)? else { panic!("not sparse") };
//! assert_eq!(sparse.values, Values::F64(vec![0.1, -7.0]));
//!
//! mtx::write_pattern(&path, [2, 2], &[0u32, 1], &[1, 0], Symmetry::Symmetric)?;
//! assert_eq!(mtx::Reader::open(&path)?.header().stored_entries, 1);
//!
//! mtx::write_array(&path, [2, 2], Order::RowMajor, &[1, 2, 3, 4], Symmetry::General)?;
//! let Matrix::Dense(dense) = mtx::Reader::open(&path)?.integers_as_f64().read()? else {
//!     panic!("not dense")
//! };
//! assert_eq!(dense.order, Order::ColumnMajor);
//! assert_eq!(dense.values, Values::F64(vec![1.0, 3.0, 2.0, 4.0]));
//! # std::fs::remove_file(path)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod entries;
mod header;
mod parallel;
mod reader;
mod scanner;
mod symmetry;
mod text;
mod writer;

pub use header::{Field, Header, Storage, Symmetry};
pub use reader::{Reader, read};
pub(crate) use writer::write_sorted;
pub use writer::{write_array, write_coordinate, write_pattern};
