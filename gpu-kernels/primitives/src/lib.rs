//! The kernels that `warpfold` ships. Not a stable interface: use them through that crate.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

#[cfg(not(target_arch = "nvptx64"))]
mod bounds;
mod families;

#[cfg(not(target_arch = "nvptx64"))]
pub use bounds::*;
pub use families::*;

warpfold_device::kernels! {
    #![panics(trap)]
    /// The table of shipped kernels. Its lines are written by the module `families`.
    pub struct Primitives;
}
