//! The kernels that `warpfold-sparse` ships. Not a stable interface: use them through that crate.
//!
//! They use only the public items of `warpfold-device`.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

pub mod algebra;
pub mod assembly;
pub mod atomic;
#[cfg(not(target_arch = "nvptx64"))]
mod bounds;
pub mod dense;
mod diagonal;
mod families;
mod field;
pub mod plan;
mod sample;
pub mod spmm;
pub mod spmv;
mod structure;
mod teams;
pub mod transpose;
pub mod triangular;
mod validate;
pub mod walks;

#[cfg(not(target_arch = "nvptx64"))]
pub use bounds::Kernels;
pub use diagonal::{Diagonal, DiagonalStep};
#[cfg(not(target_arch = "nvptx64"))]
pub use families::Solves;
pub use field::{Field, Threshold};
pub use sample::SampleColumns;
pub use structure::{Matrix, Offsets, Structure};
pub use teams::Teams;
pub use validate::{CheckIndices, CheckOffsets, Summary};

warpfold_device::kernels! {
    #![panics(trap)]
    /// The table of shipped kernels. Its lines are written by the module `families`.
    pub struct Sparse;
}
