//! The lines of the table. Each module is a family, whose PTX is made and stored apart.
//!
//! Index types are chosen at run time, except for the columns that a product streams.

mod algebra;
mod assembly;
mod dense;
mod spmm;
mod spmv;
mod structure;
mod triangular;

#[cfg(not(target_arch = "nvptx64"))]
pub use self::{
    algebra::Combines, assembly::Assembles, dense::Converts, spmm::MultipliesDense,
    spmv::Multiplies, structure::Inspects, triangular::Solves,
};

/// A line for each kernel and each field `T`, and a trait for the tables that have those of one field.
/// After `floats:`, the integers are left out.
macro_rules! for_each_field {
    (pub trait $bound:ident; $($name:literal: $kernel:ty;)*) => {
        for_each_field!(floats: pub trait $bound; $($name: $kernel;)*);
        for_each_field!(@lines $bound, "i32", i32, $($name: $kernel;)*);
        for_each_field!(@lines $bound, "i64", i64, $($name: $kernel;)*);
    };
    (floats: pub trait $bound:ident; $($name:literal: $kernel:ty;)*) => {
        /// A table with one family's kernels on values of type `T`.
        #[cfg(not(target_arch = "nvptx64"))]
        pub trait $bound<T: crate::Field>: Copy + Default $(+ warpfold_device::Compiled<$kernel>)* {}

        for_each_field!(@lines $bound, "f32", f32, $($name: $kernel;)*);
        for_each_field!(@lines $bound, "f64", f64, $($name: $kernel;)*);
        for_each_field!(@lines $bound, "c32", num_complex::Complex32, $($name: $kernel;)*);
        for_each_field!(@lines $bound, "c64", num_complex::Complex64, $($name: $kernel;)*);
    };
    (@lines $bound:ident, $suffix:literal, $field:ty, $($name:literal: $kernel:ty;)*) => {
        const _: () = {
            type T = $field;
            #[cfg(not(target_arch = "nvptx64"))]
            impl $bound<T> for crate::Sparse {}
            $(warpfold_device::instantiate!(crate::Sparse, concat!($name, "_", $suffix), $kernel);)*
        };
    };
}
use for_each_field;
