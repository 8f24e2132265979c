//! A file's items as the types that matrices are computed and written in.

use bytemuck::cast_slice;
use num_complex::{Complex32, Complex64};
use warpfold::{Error, Result};
use warpfold_files::{Bool, Item, ItemType, Values, bf16, f16};

use crate::Value;
use crate::interop::host::collect;

/// Gives the item at a position of an array's bytes.
pub(super) type Read<T> = fn(&[u8], usize) -> T;

#[inline(always)]
fn item<S: Item>(bytes: &[u8], at: usize) -> S {
    bytemuck::pod_read_unaligned(&bytes[at * size_of::<S>()..][..size_of::<S>()])
}

/// Reads the items of `bytes`, which are of type `stored`, as [`file_values`] converts them.
pub(super) fn rounding<T: Value + Item>(stored: ItemType, bytes: &[u8]) -> Result<Read<T>> {
    let read = nearest(stored)?;
    if matches!(T::TYPE, ItemType::I32 | ItemType::I64) && stored != T::TYPE {
        check_whole(stored, bytes, T::TYPE)?;
    }
    Ok(read)
}

/// Fails unless the signed type `wanted` holds every item exactly.
fn check_whole(stored: ItemType, bytes: &[u8], wanted: ItemType) -> Result<()> {
    let (read, limit) = (nearest::<f64>(stored)?, (1_u64 << (8 * wanted.size() - 1)) as f64);
    let misfit = |at| match (stored, read(bytes, at)) {
        (ItemType::U64, _) => {
            Some(item::<u64>(bytes, at)).filter(|&it| it >= limit as u64).map(|it| it.to_string())
        }
        (_, value) if value.fract() == 0.0 && (-limit..limit).contains(&value) => None,
        (ItemType::I64, _) => Some(item::<i64>(bytes, at).to_string()),
        (_, value) => Some(value.to_string()),
    };
    match (0..bytes.len() / stored.size()).find_map(misfit) {
        Some(value) => Err(Error::invalid(
            "the values",
            format!("include {value}, which {wanted} cannot hold"),
        )),
        None => Ok(()),
    }
}

/// Reads items of `stored` rounded to `T`, which must be complex if they are.
fn nearest<T: Value + Item>(stored: ItemType) -> Result<Read<T>> {
    fn real<S: Item + Into<f64>, T: Value>(bytes: &[u8], at: usize) -> T {
        T::nearest(Complex64::new(item::<S>(bytes, at).into(), 0.0))
    }
    let is_complex = size_of::<T>() > size_of::<T::Magnitude>();
    Ok(match stored {
        _ if stored == T::TYPE => item::<T>,
        ItemType::U8 | ItemType::Bool => real::<u8, T>,
        ItemType::U16 => real::<u16, T>,
        ItemType::U32 => real::<u32, T>,
        ItemType::U64 if T::TYPE == ItemType::I64 => item::<T>,
        ItemType::U64 => |bytes, at| T::nearest((item::<u64>(bytes, at) as f64).into()),
        ItemType::I8 => real::<i8, T>,
        ItemType::I16 => real::<i16, T>,
        ItemType::I32 => real::<i32, T>,
        ItemType::I64 => |bytes, at| T::nearest((item::<i64>(bytes, at) as f64).into()),
        ItemType::F16 => real::<f16, T>,
        ItemType::Bf16 => real::<bf16, T>,
        ItemType::F32 => real::<f32, T>,
        ItemType::F64 => real::<f64, T>,
        ItemType::ComplexF32 if is_complex => |bytes, at| {
            let Complex32 { re, im } = item(bytes, at);
            T::nearest(Complex64::new(re.into(), im.into()))
        },
        ItemType::ComplexF64 if is_complex => |bytes, at| T::nearest(item(bytes, at)),
        _ => {
            let reason = format!("are {stored}, which {} cannot hold", T::TYPE);
            return Err(Error::invalid("the values", reason));
        }
    })
}

/// Every item of `bytes`, rounded to `T`.
pub(super) fn rounded<T: Value + Item>(stored: ItemType, bytes: &[u8]) -> Result<Vec<T>> {
    let read = rounding(stored, bytes)?;
    collect("values", (0..bytes.len() / stored.size()).map(|at| Ok(read(bytes, at))))
}

/// The values of a file, rounded to `T`, which must be complex if they are. An integer type must
/// hold each of them exactly.
pub fn file_values<T: Value + Item>(values: Values) -> Result<Vec<T>> {
    values.into_vec().or_else(|values| rounded(values.item_type(), values.as_bytes()))
}

/// The items as they are, if they are of type `T`.
pub(super) fn unchanged<T: Item>(stored: ItemType, bytes: &[u8]) -> Option<&[T]> {
    // An empty array need not be aligned.
    (stored == T::TYPE).then(|| if bytes.is_empty() { &[] } else { cast_slice(bytes) })
}

/// A type that holds a file's items without loss, and in which duplicates add up.
pub(super) trait Exact: Item + PartialEq {
    /// The float type in which the device tells these items from zero.
    type Probe: Value + Item;

    fn plus(self, other: Self) -> Self;
}

macro_rules! exact {
    ($($type:ty: $probe:ty, $plus:expr;)*) => {$(
        impl Exact for $type {
            type Probe = $probe;

            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
        }
    )*};
}

exact! {
    Bool: f32, |left: Self, right: Self| Self(left.0 | right.0);
    i64: f32, Self::wrapping_add;
    u64: f32, Self::wrapping_add;
    f32: Self, std::ops::Add::add;
    f64: Self, std::ops::Add::add;
    Complex32: Self, std::ops::Add::add;
    Complex64: Self, std::ops::Add::add;
}

/// Work on a file's items in their [`Exact`] type.
pub(super) trait ExactJob {
    type Output;

    fn run<U: Exact>(self, read: Read<U>) -> Result<Self::Output>;
}

pub(super) fn with_exact<J: ExactJob>(stored: ItemType, job: J) -> Result<J::Output> {
    fn signed<S: Item + Into<i64>>(bytes: &[u8], at: usize) -> i64 {
        item::<S>(bytes, at).into()
    }
    match stored {
        ItemType::Bool => job.run(item::<Bool>),
        ItemType::U8 => job.run(signed::<u8>),
        ItemType::U16 => job.run(signed::<u16>),
        ItemType::U32 => job.run(signed::<u32>),
        ItemType::U64 => job.run(item::<u64>),
        ItemType::I8 => job.run(signed::<i8>),
        ItemType::I16 => job.run(signed::<i16>),
        ItemType::I32 => job.run(signed::<i32>),
        ItemType::I64 => job.run(item::<i64>),
        ItemType::F16 | ItemType::Bf16 | ItemType::F32 => job.run(nearest::<f32>(stored)?),
        ItemType::F64 => job.run(item::<f64>),
        ItemType::ComplexF32 => job.run(item::<Complex32>),
        _ => job.run(nearest::<Complex64>(stored)?),
    }
}
