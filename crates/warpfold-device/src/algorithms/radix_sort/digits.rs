//! From keys to digits.

use crate::number::{Bf16, F16};

/// A key that orders as an unsigned integer of its size does.
pub trait RadixKey: Copy + 'static {
    /// That integer. Both zeros of a float give the same one, and every NaN the greatest.
    fn radix(self) -> u64;
}

macro_rules! unsigned {
    ($($type:ty),*) => {$(
        impl RadixKey for $type {
            #[inline(always)]
            fn radix(self) -> u64 {
                self.into()
            }
        }
    )*};
}

unsigned!(u8, u16, u32, u64);

macro_rules! floats {
    ($($type:ty: $bits:ty, $key:ident => $to_bits:expr, $infinity:expr;)*) => {$(
        impl RadixKey for $type {
            #[inline(always)]
            fn radix(self) -> u64 {
                const SIGN: $bits = 1 << (<$bits>::BITS - 1);
                let $key = self;
                let bits: $bits = $to_bits;
                let ordered = if bits > SIGN { !bits } else { bits | SIGN };
                (if bits & !SIGN > $infinity { <$bits>::MAX } else { ordered }).into()
            }
        }
    )*};
}

floats! {
    F16: u16, key => key.0, 0x7c00;
    Bf16: u16, key => key.0, 0x7f80;
    f32: u32, key => key.to_bits(), f32::INFINITY.to_bits();
    f64: u64, key => key.to_bits(), f64::INFINITY.to_bits();
}

/// The bits that a sort looks at, shared evenly among its passes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Digits {
    /// The bits of each radix to flip first: the sign of a signed key, and all to descend.
    pub flip: u64,
    pub first_bit: u32,
    pub end_bit: u32,
    /// Bits a pass: at most 8. The last passes may get fewer, or none.
    pub width: u32,
    pub passes: u32,
}

impl Digits {
    /// The digit of one pass.
    #[inline(always)]
    pub fn of_pass(&self, pass: u32) -> Digit {
        let start = self.first_bit + pass * self.width;
        let (width, shift) = (self.end_bit.saturating_sub(start).min(self.width), start % 64);
        Digit { shift, flip: (self.flip >> shift) as u32, mask: (1 << width) - 1 }
    }
}

/// The bits that one pass looks at.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Digit {
    shift: u32,
    flip: u32,
    mask: u32,
}

impl Digit {
    /// No bits, so zero for every key.
    pub(super) const NONE: Self = Self { shift: 0, flip: 0, mask: 0 };

    /// The digit of a key's radix.
    #[inline(always)]
    pub fn of(&self, radix: u64) -> u32 {
        ((radix >> self.shift) as u32 ^ self.flip) & self.mask
    }
}
