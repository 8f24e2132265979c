//! From the name of an item type to generic code on that type.

use std::str::FromStr;

use crate::{DType, Element, Error, SumInto, bf16, f16};

/// Generic work on the type that a [`DType`] names.
pub trait Visitor {
    /// The result.
    type Output;
    /// Does the work.
    fn visit<T: Element>(self) -> Self::Output;
}

/// Generic work on the input and output types of a sum.
pub trait SumVisitor {
    /// The result.
    type Output;
    /// Does the work.
    fn visit<I: Element + SumInto<O>, O: Element>(self) -> Self::Output;
}

macro_rules! dispatch {
    ($($variant:ident: $type:ident $(=> $($wide_variant:ident: $wide:ident),*)?;)*) => {
        impl DType {
            /// Calls `visitor` with this type.
            ///
            /// ```
            /// use warpfold::{DType, Element, Visitor};
            ///
            /// struct Bits;
            /// impl Visitor for Bits {
            ///     type Output = usize;
            ///     fn visit<T: Element>(self) -> usize { 8 * size_of::<T>() }
            /// }
            /// assert_eq!("bf16".parse::<DType>()?.dispatch(Bits), 16);
            /// # Ok::<(), warpfold::Error>(())
            /// ```
            pub fn dispatch<V: Visitor>(self, visitor: V) -> V::Output {
                match self {
                    $(Self::$variant => visitor.visit::<$type>(),)*
                }
            }

            /// Calls `visitor` with this type and `output`, if a sum of one into the other is shipped.
            pub fn dispatch_sum<V: SumVisitor>(self, output: Self, visitor: V) -> Option<V::Output> {
                match (self, output) {
                    $((Self::$variant, Self::$variant) => Some(visitor.visit::<$type, $type>()),
                    $($((Self::$variant, Self::$wide_variant) => Some(visitor.visit::<$type, $wide>()),)*)?)*
                    _ => None,
                }
            }
        }
    };
}

dispatch! {
    U8: u8 => U32: u32, U64: u64;
    U16: u16 => U32: u32, U64: u64;
    U32: u32 => U64: u64;
    U64: u64;
    I8: i8 => I32: i32, I64: i64;
    I16: i16 => I32: i32, I64: i64;
    I32: i32 => I64: i64;
    I64: i64;
    F16: f16 => F32: f32;
    Bf16: bf16 => F32: f32;
    F32: f32 => F64: f64;
    F64: f64;
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|dtype| dtype.to_string() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(Self::to_string).collect();
            Error::invalid("type", format!("is {name:?}, not one of {}", names.join(", ")))
        })
    }
}
