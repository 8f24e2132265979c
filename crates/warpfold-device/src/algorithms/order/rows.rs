//! A key's radix and its index, as one number.

use super::Radix;
use crate::simt::{Shared, keep_rolled};
use crate::thread::{each, unrolled};

/// Orders by radix, and then by index.
pub trait KeyRow: Copy + 'static {
    type Radix: Radix;
    /// After every real row.
    const LAST: Self;
    /// The rows that a thread holds: an odd number, so that threads start in different banks.
    const ITEMS: u32 = if size_of::<Self>() == 8 { 15 } else { 9 };

    fn new(radix: Self::Radix, index: u64) -> Self;
    /// The inverse of [`new`](Self::new), for keys that have the bits `mask`.
    fn parts(self, mask: Self::Radix) -> (Self::Radix, u64);
    /// A row that orders first by where its segment starts in a tile. Both numbers are below 2^16.
    fn in_tile(head: u32, radix: Self::Radix, index: u32) -> Self;
    /// The inverse of [`in_tile`](Self::in_tile).
    fn tile_parts(self) -> (u32, Self::Radix, u32);
    fn precedes(self, other: Self) -> bool;
    /// Its low 64 bits.
    fn word(self) -> u64;
    /// The row with one of its bits cleared.
    fn without(self, bit: u32) -> Self;

    /// How many of `count` rows, a multiple of four, precede this one.
    #[inline(always)]
    fn rank_among(self, mut rows: Shared<Self>, count: u32) -> u32 {
        let (end, mut rank) = (rows.skip(count), 0);
        while rows.address() < end.address() {
            keep_rolled();
            let others: [Self; 4] = unrolled(|nth| rows.load(nth));
            each(&others, |_, other| rank += u32::from(other.precedes(self)));
            rows = rows.skip(4);
        }
        rank
    }

    #[inline(always)]
    fn earlier(self, other: Self) -> Self {
        if other.precedes(self) { other } else { self }
    }
}

/// For keys of up to 32 bits. The index has all bits that the key has not.
impl KeyRow for u64 {
    type Radix = u32;
    const LAST: Self = Self::MAX;

    #[inline(always)]
    fn new(radix: u32, index: u64) -> Self {
        Self::from(radix) << 32 | index
    }

    #[inline(always)]
    fn parts(self, mask: u32) -> (u32, u64) {
        ((self >> 32) as u32 & mask, self & !(Self::from(mask) << 32))
    }

    #[inline(always)]
    fn in_tile(head: u32, radix: u32, index: u32) -> Self {
        Self::new(head << 16 | radix >> 16, (radix << 16 | index).into())
    }

    #[inline(always)]
    fn tile_parts(self) -> (u32, u32, u32) {
        ((self >> 48) as u32, (self >> 16) as u32, self as u32 & 0xffff)
    }

    #[inline(always)]
    fn precedes(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn word(self) -> u64 {
        self
    }

    #[inline(always)]
    fn without(self, bit: u32) -> Self {
        self & !(1 << bit)
    }
}

/// For any key and any index.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct WideRow {
    high: u64,
    low: u64,
}

impl KeyRow for WideRow {
    type Radix = u64;
    const LAST: Self = Self { high: u64::MAX, low: u64::MAX };

    #[inline(always)]
    fn new(radix: u64, index: u64) -> Self {
        Self { high: radix, low: index }
    }

    #[inline(always)]
    fn parts(self, _: u64) -> (u64, u64) {
        (self.high, self.low)
    }

    #[inline(always)]
    fn in_tile(head: u32, radix: u64, index: u32) -> Self {
        Self { high: u64::from(head) << 32 | radix >> 32, low: radix << 32 | u64::from(index) }
    }

    #[inline(always)]
    fn tile_parts(self) -> (u32, u64, u32) {
        ((self.high >> 32) as u32, self.high << 32 | self.low >> 32, self.low as u32)
    }

    #[inline(always)]
    fn precedes(self, other: Self) -> bool {
        (self.high < other.high) | ((self.high == other.high) & (self.low < other.low))
    }

    #[inline(always)]
    fn word(self) -> u64 {
        self.low
    }

    #[inline(always)]
    fn without(self, bit: u32) -> Self {
        match bit.checked_sub(u64::BITS) {
            Some(bit) => Self { high: self.high.without(bit), ..self },
            None => Self { low: self.low.without(bit), ..self },
        }
    }
}

/// Calls `$kernel.$method::<N>(..)` with the [`KeyRow::ITEMS`] of `$row`.
macro_rules! with_items {
    ($row:ty, $kernel:ident.$method:ident($($argument:expr),*)) => {
        if const { <$row as $crate::algorithms::order::KeyRow>::ITEMS == 15 } {
            $kernel.$method::<15>($($argument),*)
        } else {
            $kernel.$method::<9>($($argument),*)
        }
    };
}
pub(super) use with_items;
