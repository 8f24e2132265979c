//! The item types that every algorithm is shipped for, and which kernels serve each.

use std::fmt::{Debug, Display};

use bytemuck::Pod;
use warpfold_device::folds::Sum;
use warpfold_device::grid::Indices;
use warpfold_device::internal::Entry;
use warpfold_device::internal::few_segments::{ReduceFew, ScanFew};
use warpfold_device::internal::order::{Binned, CountBins};
use warpfold_device::internal::radix_sort::RadixKey;
use warpfold_device::number::{Bf16, F16, Number};
use warpfold_device::{Compiled, Fold, Global};
use warpfold_kernels::{Computes, Converts, Moves, Primitives, Scans};
use warpfold_sort_kernels::{SortKernels, Sorts};

use crate::{DType, bf16, f16};

/// A shipped item type: the 8- to 64-bit integers, [`f16`](struct@f16), [`bf16`], `f32` and `f64`.
///
/// This one bound gives generic code every shipped operation on the type. This trait is sealed.
pub trait Element:
    Pod + Send + Sync + Debug + Display + PartialOrd + SumInto<Self> + Shipped
{
    /// The type's name at run time.
    const DTYPE: DType;
}

/// Items whose sum can be written as `O`: any [`Element`] as itself, an integer as the wider 32-
/// and 64-bit types of its sign, a 16-bit float as `f32`, and `f32` as `f64`.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "no sum of `{Self}` into `{O}` is shipped",
    note = "convert the items first, or instantiate the sum in a kernel crate of your own",
    note = "for complex items, use `.items().accumulate(Sum)`"
)]
pub trait SumInto<O>: Pod + Sealed<O> {}

/// A type of offsets and indices: `u32`, `u64`, `i32` or `i64`.
///
/// This trait is sealed.
pub trait Index: Element + Ord + Eq + TryFrom<u64> + TryInto<u64> {
    /// The greatest value.
    const LIMIT: u64;

    /// An array of this type, for kernels that take any index type.
    fn indices(array: Global<Self>) -> Indices;
}

/// A kernel that only some operators have.
pub type IfShipped<K> = Option<fn() -> Entry<K>>;

/// The kernels of a sum. Public in name only.
pub trait Sealed<O> {
    type Fold: Fold + Default;
    type SumTable: Scans<Self::Fold>;

    const FEW_REDUCTION: IfShipped<ReduceFew<Self::Fold>> = None;
    const FEW_SCAN: IfShipped<ScanFew<Self::Fold>> = None;
}

/// The kernels of a type. Public in name only.
pub trait Shipped: Sized {
    /// The device's type for this one.
    type Native: Binned;
    /// The type whose kernels do this one's sums, products and comparisons.
    type Computed: Number + RadixKey;
    /// The unsigned type of the same size.
    type Bits: Pod + Number;
    type Table: Computes<Self::Computed>
        + Converts<Self::Native>
        + Moves<Self::Bits>
        + Compiled<CountBins<Self::Native>>;
    type SortTable: Sorts<Self::Computed>;
    /// The type of its mean.
    type Fractional: Element;
    /// The type that its sums are kept in.
    type Summed: Element;

    /// The least and the greatest value.
    const RANGE: [Self; 2];
    /// The bits to flip so that the least and the greatest value come first in the computed type.
    const ORDERS: [Self::Bits; 2];
}

macro_rules! sums {
    ($($input:ty => $output:ty: $fold:ty $(, $few:expr)?;)*) => {$(
        impl SumInto<$output> for $input {}

        impl Sealed<$output> for $input {
            type Fold = $fold;
            type SumTable = Primitives;
            $(
                const FEW_REDUCTION: IfShipped<ReduceFew<$fold>> = $few;
                const FEW_SCAN: IfShipped<ScanFew<$fold>> = $few;
            )?
        }
    )*};
}

macro_rules! element {
    (
        $variant:ident: $type:ty,
        native: $native:ty,
        computed: $computed:ty,
        bits: $bits:ty,
        fractional: $fractional:ty,
        summed: $summed:ty,
        range: $range:expr,
        orders: $orders:expr,
    ) => {
        impl Element for $type {
            const DTYPE: DType = DType::$variant;
        }

        impl Shipped for $type {
            type Native = $native;
            type Computed = $computed;
            type Bits = $bits;
            type Table = Primitives;
            type SortTable = SortKernels;
            type Fractional = $fractional;
            type Summed = $summed;
            const RANGE: [Self; 2] = $range;
            const ORDERS: [$bits; 2] = $orders;
        }

        sums!($type => $type: Sum<$computed>, Some(Primitives::entry););
    };
}

macro_rules! integers {
    ($($unsigned_variant:ident: $unsigned:ty, $signed_variant:ident: $signed:ty;)*) => {$(
        element! {
            $unsigned_variant: $unsigned,
            native: $unsigned,
            computed: $unsigned,
            bits: $unsigned,
            fractional: f64,
            summed: Self,
            range: [0, Self::MAX],
            orders: [0, !0],
        }
        element! {
            $signed_variant: $signed,
            native: $signed,
            computed: $unsigned,
            bits: $unsigned,
            fractional: f64,
            summed: Self,
            range: [Self::MIN, Self::MAX],
            orders: [Self::MIN.cast_unsigned(), Self::MAX.cast_unsigned()],
        }
    )*};
}

macro_rules! floats {
    ($($variant:ident: $type:ty, native: $native:ty, bits: $bits:ty, summed: $summed:ty;)*) => {$(
        element! {
            $variant: $type,
            native: $native,
            computed: $native,
            bits: $bits,
            fractional: Self,
            summed: $summed,
            range: [Self::NEG_INFINITY, Self::INFINITY],
            orders: [0, 1 << (<$bits>::BITS - 1)],
        }
    )*};
}

integers! {
    U8: u8, I8: i8;
    U16: u16, I16: i16;
    U32: u32, I32: i32;
    U64: u64, I64: i64;
}

floats! {
    F16: f16, native: F16, bits: u16, summed: f32;
    Bf16: bf16, native: Bf16, bits: u16, summed: f32;
    F32: f32, native: f32, bits: u32, summed: f32;
    F64: f64, native: f64, bits: u64, summed: f64;
}

sums! {
    u8 => u32: Sum<u8, u32>;
    u8 => u64: Sum<u8, u64>;
    u16 => u32: Sum<u16, u32>;
    u16 => u64: Sum<u16, u64>;
    u32 => u64: Sum<u32, u64>;
    i8 => i32: Sum<i8, i32>;
    i8 => i64: Sum<i8, i64>;
    i16 => i32: Sum<i16, i32>;
    i16 => i64: Sum<i16, i64>;
    i32 => i64: Sum<i32, i64>;
    f16 => f32: Sum<F16, f32>;
    bf16 => f32: Sum<Bf16, f32>;
    f32 => f64: Sum<f32, f64>;
}

macro_rules! indices {
    ($($type:ty: $constructor:ident),*) => {$(
        impl Index for $type {
            const LIMIT: u64 = Self::MAX as u64;

            fn indices(array: Global<Self>) -> Indices {
                Indices::$constructor(array.cast())
            }
        }
    )*};
}

indices!(u32: u32, i32: i32, u64: u64, i64: u64);

/// The same bits as the type that a kernel has for them.
///
/// # Safety
/// `U` has the layout of `T`, and takes every value of it.
pub(crate) unsafe fn retype<T: Copy, U: Copy>(value: T) -> U {
    const { assert!(size_of::<T>() == size_of::<U>()) };
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&value) }
}

/// An item as the type whose kernels compute with it.
pub(crate) fn computed<T: Element>(item: T) -> T::Computed {
    // SAFETY: both are plain numbers of one size.
    unsafe { retype(item) }
}
