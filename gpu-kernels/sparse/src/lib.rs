//! The kernels that `warpfold-sparse` ships. Not a stable interface: use them through that crate.
//!
//! They use only the public items of `warpfold-device`.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

pub mod assembly;
pub mod dense;
mod diagonal;
mod field;
pub mod plan;
mod sample;
pub mod spmv;
mod structure;
mod table;
mod tasks;
pub mod transpose;
mod validate;

pub use diagonal::Diagonal;
pub use field::{Field, Threshold};
pub use sample::SampleColumns;
pub use structure::{Matrix, Offsets, Structure};
pub use table::*;
pub use validate::{CheckIndices, CheckOffsets, Summary};

warpfold_device::kernels! {
    #![panics(trap)]
    /// The table of shipped kernels. Its lines are written by the module `table`.
    pub struct Sparse;
}
