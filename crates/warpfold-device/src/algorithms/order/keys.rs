//! Keys of any type, read as unsigned integers in the order that is wanted.

use core::ops::{BitAnd, BitOr, BitXor, Not, Range, Shl, Shr};

use crate::number::{Bf16, F16, Number};
use crate::simt::{Global, opaque};
use crate::sources::numeric::Encoding;
use crate::thread::{count_ones, each, trailing_zeros, unrolled};

/// `u32` or `u64`. A narrower key lies in the high bits.
pub trait Radix:
    Copy
    + Ord
    + Into<u64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + 'static
{
    const BITS: u32;
    const ZERO: Self;
    /// The low bits of `value`.
    fn low(value: u64) -> Self;
}

macro_rules! radixes {
    ($($type:ty),*) => {$(
        impl Radix for $type {
            const BITS: u32 = Self::BITS;
            const ZERO: Self = 0;

            #[inline(always)]
            fn low(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}

radixes!(u32, u64);

/// Runs `$body` with `$bits` as the unsigned type of `$bytes` bytes, which are at most a `$radix`'s.
macro_rules! by_bytes {
    ($bytes:expr, $radix:ty, $bits:ident => $body:expr) => {
        if <$radix as $crate::algorithms::order::Radix>::BITS == 64 && $bytes == 8 {
            by_bytes!(@ u64, $bits, $body)
        } else if $bytes == 4 {
            by_bytes!(@ u32, $bits, $body)
        } else if $bytes == 2 {
            by_bytes!(@ u16, $bits, $body)
        } else {
            by_bytes!(@ u8, $bits, $body)
        }
    };
    (@ $type:ty, $bits:ident, $body:expr) => {{
        type $bits = $type;
        $body
    }};
}
pub(crate) use by_bytes;

/// An array of keys, and how each becomes its *radix*. Both zeros of a float give the same one, and
/// so do all NaNs.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct OrderedKeys<W> {
    pub(super) array: Global<u8>,
    pub(super) bytes: u32,
    encoding: Encoding,
    /// The sign bit of a float, or zero.
    sign: W,
    /// A magnitude above this is a NaN.
    infinity: W,
    flip: W,
    /// The bits that are compared.
    compared: W,
    /// The bits that a key has.
    pub(super) mask: W,
}

impl<W: Radix> OrderedKeys<W> {
    /// Keys of `bytes` bytes, of which `bits` are compared.
    pub fn new(
        array: Global<u8>,
        (bytes, encoding): (u32, Encoding),
        bits: Range<u32>,
        is_descending: bool,
    ) -> Self {
        let aligned = |value: u64| W::low(value) << (W::BITS - 8 * bytes);
        let below = |bit: u32| ((1_u128 << bit) - 1) as u64;
        let (top, all) = (aligned(1 << (8 * bytes - 1)), !W::ZERO);
        let infinity = match (encoding, bytes) {
            (Encoding::Unsigned | Encoding::Signed, _) => None,
            (Encoding::BrainFloat, _) => Some(0x7f80),
            (Encoding::Float, 2) => Some(0x7c00),
            (Encoding::Float, 4) => Some(f32::INFINITY.to_bits().into()),
            (Encoding::Float, _) => Some(f64::INFINITY.to_bits()),
        };
        let flip = if encoding == Encoding::Signed { top } else { W::ZERO };
        Self {
            array,
            bytes,
            encoding,
            sign: infinity.map_or(W::ZERO, |_| top),
            infinity: infinity.map_or(all, aligned),
            flip: if is_descending { !flip } else { flip },
            compared: aligned(below(bits.end) & !below(bits.start)),
            mask: aligned(u64::MAX),
        }
    }

    /// The bits of a radix that are compared. All others are zero.
    #[inline(always)]
    pub fn compared_bits(&self) -> Range<u32> {
        let bits: u64 = self.compared.into();
        let start = trailing_zeros(bits) % u64::BITS;
        start..start + count_ones(bits)
    }

    /// The bits of a radix below a key's.
    #[inline(always)]
    pub(super) fn unused_bits(&self) -> u32 {
        W::BITS - 8 * self.bytes
    }

    /// The radixes of the keys at `first + step * STRIDE`, as far as those are before `first + len`.
    /// The last key stands in for the others, unless there is none.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn radixes<const N: usize, const STRIDE: u32>(
        &self,
        first: u64,
        len: u32,
    ) -> [W; N] {
        let bits = match opaque(len) {
            0 => [W::ZERO; N],
            len if len > (N as u32 - 1) * STRIDE => self.bits(first, |step| (step * STRIDE).into()),
            len => self.bits(first, |step| (step * STRIDE).min(len - 1).into()),
        };
        self.radixes_of(bits)
    }

    /// The radixes of the keys at these distances from `first`.
    #[inline(always)]
    pub(super) fn radixes_at<const N: usize>(&self, first: u64, places: &[u64; N]) -> [W; N] {
        self.radixes_of(self.bits(first, |step| places[step as usize]))
    }

    #[inline(always)]
    pub(super) fn radix(&self, index: u64) -> W {
        self.radixes_at(index, &[0])[0]
    }

    /// No load has a condition, so all are in flight together.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn bits<const N: usize>(&self, first: u64, place: impl Fn(u32) -> u64) -> [W; N] {
        by_bytes!(self.bytes, W, Bits => {
            let keys = opaque(self.array.cast::<Bits>().skip(first));
            let unused = W::BITS.saturating_sub(Bits::BITS);
            let keys: [Bits; N] = unrolled(|step| keys.load(place(step)));
            unrolled(|step| W::low(keys[step as usize].convert()) << unused)
        })
    }

    #[inline(always)]
    fn radixes_of<const N: usize>(&self, bits: [W; N]) -> [W; N] {
        let is_float = self.sign != W::ZERO;
        let ordered =
            if is_float { unrolled(|step| self.ordered(bits[step as usize])) } else { bits };
        unrolled(|step| (ordered[step as usize] ^ self.flip) & self.compared)
    }

    /// The bits of a float as an integer that ascends with it.
    #[inline(always)]
    fn ordered(&self, bits: W) -> W {
        let sign = !(!W::ZERO >> 1);
        let ordered = if bits > sign { !bits } else { bits | sign };
        if bits & !sign > self.infinity { !W::ZERO } else { ordered }
    }

    /// The bits of a key that has this radix.
    #[inline(always)]
    pub(super) fn bits_of(&self, radix: W) -> u64 {
        (self.high_bits_of(radix) >> self.unused_bits()).into()
    }

    #[inline(always)]
    fn high_bits_of(&self, radix: W) -> W {
        let ordered = radix ^ self.flip;
        if ordered < self.sign { !ordered } else { ordered ^ self.sign }
    }

    /// The keys that have these radixes, in the high bits. If a radix does not tell, they are read again
    /// from their places after `first`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn restore<const N: usize>(
        &self,
        radixes: &[W; N],
        first: u64,
        place: impl Fn(u32) -> u64,
    ) -> [W; N] {
        if (self.sign == W::ZERO) & (self.compared == self.mask) {
            return unrolled(|step| radixes[step as usize] ^ self.flip);
        }
        let mut is_shared = false;
        each(radixes, |_, radix| is_shared |= self.is_shared(radix));
        match is_shared {
            true => self.bits(first, place),
            false => unrolled(|step| self.high_bits_of(radixes[step as usize])),
        }
    }

    /// Whether keys of different bits have this radix.
    #[inline(always)]
    fn is_shared(&self, radix: W) -> bool {
        let is_zero = (self.sign != W::ZERO) & ((radix ^ self.flip) & self.mask == self.sign);
        (self.compared != self.mask) | is_zero | self.is_nan(radix)
    }

    #[inline(always)]
    pub(super) fn is_nan(&self, radix: W) -> bool {
        (self.sign != W::ZERO) & ((radix ^ self.flip) & self.mask == self.mask)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn value_of(&self, radix: W) -> f64 {
        let (bits, unused) = (self.bits_of(radix), 64 - 8 * self.bytes);
        match self.encoding {
            Encoding::Unsigned => bits as f64,
            Encoding::Signed => ((bits << unused).cast_signed() >> unused) as f64,
            Encoding::BrainFloat => Bf16(bits as u16).widen().into(),
            Encoding::Float if self.bytes == 2 => F16(bits as u16).widen().into(),
            Encoding::Float if self.bytes == 4 => f32::from_bits(bits as u32).into(),
            Encoding::Float => f64::from_bits(bits),
        }
    }
}
