//! The types of a matrix's values.

use std::fmt::Debug;

use bytemuck::Pod;
use num_complex::{Complex32, Complex64};
use warpfold::closures::Number;
use warpfold_sparse_kernels::triangular::FloatField;
use warpfold_sparse_kernels::{Field, Kernels, Solves, Sparse};

/// A type of a matrix's values: `f32`, `f64`, [`Complex32`], [`Complex64`], `i32` or `i64`.
///
/// Each has `+`, `*`, and the constants `ZERO` and `ONE`. In a matrix's sums and products,
/// integers wrap. This trait is sealed.
pub trait Value: Field + Number + Pod + Debug + Send + Sync + Shipped {}

/// A [`Value`] that has division: all but the integers. This trait is sealed.
pub trait FloatValue: Value + FloatField + Shipped<Table: Solves<Self>> {}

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

values!(f32, f64, Complex32, Complex64, i32, i64);

impl FloatValue for f32 {}
impl FloatValue for f64 {}
impl FloatValue for Complex32 {}
impl FloatValue for Complex64 {}
