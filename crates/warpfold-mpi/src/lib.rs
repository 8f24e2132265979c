//! Scan, reduce and SpMV over MPI ranks, with one device a rank.
//!
//! ```no_run
//! use warpfold::{Device, Sum};
//! use warpfold_mpi::{Distribution, MatrixBuilder, Ranks, mpi};
//!
//! // The library starts threads, and only the caller's own calls MPI.
//! let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
//! let ranks = Ranks::new(&universe.world());
//! // A step that can fail on one rank alone goes through `agree`, so that none is left waiting.
//! let stream = ranks.agree(Device::gpu_or_emulator().and_then(|device| device.stream()))?;
//!
//! let rows = Distribution::even(&ranks, 1000);
//! let mut builder = MatrixBuilder::new(&ranks, &rows, &rows);
//! for row in rows.local() {
//!     builder.add(row, (row + 1) % 1000, 2.0);
//! }
//! let mut a = builder.assemble(&stream)?;
//! let x = ranks.agree(stream.filled(rows.local_len(), 1.0))?;
//! let mut y = ranks.agree(stream.allocate(rows.local_len()))?;
//! a.spmv(&stream, &x, &mut y)?;
//! assert_eq!(ranks.reduce::<f64, f64, _>(&stream, &y, Sum)?, 2000.0);
//! # Ok::<(), warpfold_mpi::Error>(())
//! ```
//!
//! A call that returns this crate's [`Result`] is collective: every rank makes it, in the same
//! order, and it fails on all of them or on none. Messages go through host memory, so MPI need not
//! know of CUDA.

mod block;
mod builder;
mod distribution;
mod error;
mod folds;
mod ghosts;
mod matrix;
mod ranks;

pub use builder::MatrixBuilder;
pub use distribution::Distribution;
pub use error::{Error, Result};
pub use matrix::DistributedCsr;
pub use mpi;
pub use ranks::{Ranks, Traffic};
