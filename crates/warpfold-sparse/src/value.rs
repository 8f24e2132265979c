//! The types of a matrix's values.

use std::fmt::Debug;

use bytemuck::Pod;
use num_complex::{Complex32, Complex64};
use warpfold_sparse_kernels::{Field, Kernels, Sparse};

/// A type of a matrix's values: `f32`, `f64`, [`Complex32`] or [`Complex64`].
///
/// Each has `+`, `*`, and the constants `ZERO` and `ONE`. This trait is sealed.
pub trait Value: Field + Pod + Debug + Send + Sync + Shipped {}

/// The kernels of a type. Public in name only.
pub trait Shipped: Field {
    type Table: Kernels<Self>;
}

macro_rules! values {
    ($($type:ty),*) => {$(
        impl Value for $type {}

        impl Shipped for $type {
            type Table = Sparse;
        }
    )*};
}

values!(f32, f64, Complex32, Complex64);
