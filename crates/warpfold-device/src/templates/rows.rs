//! The rows of a sort or a merge whose comparator a filling gives.

use super::hole::{Both, halves, hole};
use crate::algorithms::merge_sort::Merged;

/// Items of `W` words.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct FilledRows<const W: usize>;

/// Aligned to its size, so that it moves in the widest pieces.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FilledRow<A, const W: usize>([A; 0], [u32; W]);

macro_rules! rows {
    ($($words:literal: $alignment:ty),*) => {$(
        impl Merged for FilledRows<$words> {
            type Row = FilledRow<$alignment, $words>;

            #[inline(always)]
            fn get(&self, is_second: bool, index: u64) -> Self::Row {
                FilledRow([], hole!(Row, Both(halves(index), u32::from(is_second))))
            }

            #[inline(always)]
            fn less(&self, left: Self::Row, right: Self::Row) -> bool {
                let is_less: u32 = hole!(Less, [left.1, right.1]);
                is_less != 0
            }

            #[inline(always)]
            fn put(&self, index: u64, row: Self::Row) {
                hole!(PutRow, Both(halves(index), row.1))
            }
        }
    )*};
}

rows!(1: u32, 2: u64, 4: crate::algorithms::order::WideRow, 8: crate::algorithms::order::WideRow);
