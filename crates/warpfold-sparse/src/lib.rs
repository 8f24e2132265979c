//! Sparse matrices on NVIDIA GPUs, at any size: CSR and CSC, their sums and products, and triangular solves.
//!
//! ```
//! use warpfold::Device;
//! use warpfold_sparse::{AsDense, Csr};
//!
//! let stream = Device::gpu_or_emulator()?.stream()?;
//! let dense = stream.upload(&[1.0, 0.0, 0.0, 3.0, 2.0, 0.0])?;
//! let a = Csr::from_dense(&stream, dense.col_major(2, 3)?)?;
//! let (x, mut y) = (stream.upload(&[1.0, 10.0, 100.0])?, stream.allocate(2)?);
//! a.spmv(&stream, &x, &mut y)?;
//! assert_eq!(stream.download(&y)?, [201.0, 30.0]);
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! [`Csr`], [`Csc`] and their views are all one type, [`Compressed`], whose page lists their methods.

mod algebra;
mod any;
mod assembly;
mod checks;
mod dense;
mod diagonal;
mod host;
mod host_memory;
mod interop;
mod kinds;
mod launch;
mod matrix;
mod outputs;
mod parts;
mod spmv;
mod triangular;
mod validate;
mod value;

pub use algebra::Semiring;
pub use any::{AnyCompressed, AnyCsc, AnyCsr};
pub use assembly::{Coo, CooBuilder, TransposePlan};
pub use dense::{AsDense, Dense, DenseMut, Estimate, Layout};
pub use host::{HostCsr, HostDense};
#[cfg(feature = "files")]
pub use interop::files::{FileError, MatrixFile, Written, file_values};
#[cfg(feature = "ndarray")]
pub use interop::ndarray::DenseBuffer;
pub use kinds::{Axis, Borrowed, Columns, IndexBase, Owned, Rows, Storage, Triangle};
pub use matrix::{Compressed, Csc, CscView, Csr, CsrView};
pub use num_complex::{Complex, Complex32, Complex64};
pub use outputs::Outputs;
pub use spmv::{PlanFormat, PlanOptions, SpmvPlan};
pub use triangular::{Diagonal, IncompleteFactors, TriangularPlan};
pub use value::{FloatValue, Value};
