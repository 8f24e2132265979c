//! Item types that are known only at run time.

use std::fmt;

use half::{bf16, f16};

macro_rules! dtypes {
    ($($variant:ident: $type:ident;)*) => {
        /// The name of an [`Element`](crate::Element) type. Prints as, and parses from, the Rust name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($type), "`")] $variant,)*
        }

        impl DType {
            /// Every type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The bytes of one item.
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$type>(),)*
                }
            }
        }

        impl fmt::Display for DType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => stringify!($type),)*
                })
            }
        }
    };
}

dtypes! {
    U8: u8;
    U16: u16;
    U32: u32;
    U64: u64;
    I8: i8;
    I16: i16;
    I32: i32;
    I64: i64;
    F16: f16;
    Bf16: bf16;
    F32: f32;
    F64: f64;
}
