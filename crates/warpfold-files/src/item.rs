//! The item types of a file, at compile time and at run time.

use crate::error::Outcome;
use crate::memory;
use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};
use num_complex::Complex;
use sealed::{Number, Sealed};
use std::fmt;

pub(crate) mod sealed {
    use super::Values;

    /// Any item, widened without loss.
    #[derive(Clone, Copy)]
    pub enum Number {
        Integer(i128),
        Real(f64),
        Complex(f64, f64),
    }

    pub trait Sealed: Sized {
        fn widen(self) -> Number;
        fn wrap(items: Vec<Self>) -> Values;
        fn unwrap(values: Values) -> Result<Vec<Self>, Values>;
    }
}

/// A type that files can hold: one for each [`ItemType`]. This trait is sealed.
pub trait Item: Pod + Send + Sync + Sealed {
    /// This type's name at run time.
    const TYPE: ItemType;
}

/// NumPy's `bool`: a byte that is true unless it is zero.
///
/// It is for writing. A file of it is read as `u8`, and says so in `is_bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bool(pub u8);

// SAFETY: it is a `u8`.
unsafe impl Zeroable for Bool {}
// SAFETY: it is a `u8`.
unsafe impl Pod for Bool {}

/// Something that can produce items of whichever type a file turns out to hold.
pub(crate) trait ItemSource {
    fn items<T: Item>(self) -> Outcome<Vec<T>>;
}

macro_rules! item_types {
    ($($variant:ident($type:ty), $code:literal, $widen:expr;)+) => {
        /// The type of a file's items. It prints as the Rust type's name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ItemType {
            $(#[doc = concat!("`", stringify!($type), "`, NumPy's `", $code, "`.")] $variant,)+
        }

        /// Items whose type is known only at run time.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Values {
            $(#[doc = concat!("Items of `", stringify!($type), "`.")] $variant(Vec<$type>),)+
        }

        impl ItemType {
            /// The size of one item in bytes.
            pub fn size(self) -> usize {
                match self { $(Self::$variant => size_of::<$type>(),)+ }
            }

            pub(crate) fn numpy_code(self) -> &'static str {
                match self { $(Self::$variant => $code,)+ }
            }

            pub(crate) fn from_numpy_code(code: &str) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)+ _ => None }
            }

            pub(crate) fn collect(self, source: impl ItemSource) -> Outcome<Values> {
                match self { $(Self::$variant => source.items().map(Values::$variant),)+ }
            }
        }

        impl fmt::Display for ItemType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let name = match self { $(Self::$variant => stringify!($type),)+ };
                f.pad(if *self == Self::Bool { "bool" } else { name })
            }
        }

        impl Values {
            /// The type of the items.
            pub fn item_type(&self) -> ItemType {
                match self { $(Self::$variant(_) => ItemType::$variant,)+ }
            }

            /// The items' bytes, in this machine's byte order.
            pub fn as_bytes(&self) -> &[u8] {
                match self { $(Self::$variant(items) => bytemuck::cast_slice(items),)+ }
            }

            /// The items at `positions`, which are within these.
            pub(crate) fn gather(&self, positions: &[usize]) -> Outcome<Self> {
                match self {
                    $(Self::$variant(items) => {
                        memory::collect(positions.iter().map(|&at| items[at])).map(Self::$variant)
                    })+
                }
            }

            /// Whether the item at `position` is zero, of either sign.
            pub(crate) fn is_zero(&self, position: usize) -> bool {
                let item = match self { $(Self::$variant(items) => items[position].widen(),)+ };
                matches!(item, Number::Integer(0) | Number::Real(0.0) | Number::Complex(0.0, 0.0))
            }

            pub(crate) fn truncate(&mut self, len: usize) {
                match self { $(Self::$variant(items) => items.truncate(len),)+ }
            }
        }

        $(impl Item for $type {
            const TYPE: ItemType = ItemType::$variant;
        }

        impl Sealed for $type {
            fn widen(self) -> Number {
                $widen(self)
            }

            fn wrap(items: Vec<Self>) -> Values {
                Values::$variant(items)
            }

            fn unwrap(values: Values) -> Result<Vec<Self>, Values> {
                match values { Values::$variant(items) => Ok(items), other => Err(other) }
            }
        })+
    };
}

item_types! {
    U8(u8), "u1", integer;
    U16(u16), "u2", integer;
    U32(u32), "u4", integer;
    U64(u64), "u8", integer;
    I8(i8), "i1", integer;
    I16(i16), "i2", integer;
    I32(i32), "i4", integer;
    I64(i64), "i8", integer;
    F16(f16), "f2", real;
    F32(f32), "f4", real;
    F64(f64), "f8", real;
    ComplexF32(Complex<f32>), "c8", complex;
    ComplexF64(Complex<f64>), "c16", complex;
    Bf16(bf16), "V2", real;
    Bool(Bool), "b1", truth;
}

fn integer(item: impl Into<i128>) -> Number {
    Number::Integer(item.into())
}

fn truth(item: Bool) -> Number {
    integer(item.0.min(1))
}

fn real(item: impl Into<f64>) -> Number {
    Number::Real(item.into())
}

fn complex(item: Complex<impl Into<f64>>) -> Number {
    Number::Complex(item.re.into(), item.im.into())
}

impl Values {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.as_bytes().len() / self.item_type().size()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items, if they are of type `T`.
    pub fn as_slice<T: Item>(&self) -> Option<&[T]> {
        (self.item_type() == T::TYPE).then(|| bytemuck::cast_slice(self.as_bytes()))
    }

    /// The items without a copy if they are of type `T`, else `self` back.
    pub fn into_vec<T: Item>(self) -> Result<Vec<T>, Self> {
        T::unwrap(self)
    }
}

impl AsRef<[u8]> for Values {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl<T: Item> From<Vec<T>> for Values {
    fn from(items: Vec<T>) -> Self {
        T::wrap(items)
    }
}
