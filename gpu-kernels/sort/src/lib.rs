//! The kernels of `warpfold`'s radix sort. Not a stable interface: use them through that crate.
//!
//! Signed keys use the kernels of the unsigned type of their width, and values are moved by size.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

use warpfold_device::Compiled;
use warpfold_device::internal::radix_sort::{DigitHistogram, SortPass, SortTile, TicketedPass};
use warpfold_device::number::{Bf16, F16};

/// A table that can sort keys of type `K`.
pub trait Sorts<K>:
    Copy
    + Default
    + Compiled<DigitHistogram<K>>
    + Compiled<SortPass<K>>
    + Compiled<TicketedPass<K>>
    + Compiled<SortTile<K>>
{
}

impl<K> Sorts<K> for SortKernels where
    Self: Compiled<DigitHistogram<K>>
        + Compiled<SortPass<K>>
        + Compiled<TicketedPass<K>>
        + Compiled<SortTile<K>>
{
}

warpfold_device::kernels! {
    #![panics(trap)]
    /// The table of the sort's kernels.
    pub struct SortKernels;
    digit_histogram_u8: DigitHistogram<u8>;
    sort_pass_u8: SortPass<u8>;
    sort_pass_ticketed_u8: TicketedPass<u8>;
    sort_tile_u8: SortTile<u8>;
    digit_histogram_u16: DigitHistogram<u16>;
    sort_pass_u16: SortPass<u16>;
    sort_pass_ticketed_u16: TicketedPass<u16>;
    sort_tile_u16: SortTile<u16>;
    digit_histogram_u32: DigitHistogram<u32>;
    sort_pass_u32: SortPass<u32>;
    sort_pass_ticketed_u32: TicketedPass<u32>;
    sort_tile_u32: SortTile<u32>;
    digit_histogram_u64: DigitHistogram<u64>;
    sort_pass_u64: SortPass<u64>;
    sort_pass_ticketed_u64: TicketedPass<u64>;
    sort_tile_u64: SortTile<u64>;
    digit_histogram_f16: DigitHistogram<F16>;
    sort_pass_f16: SortPass<F16>;
    sort_pass_ticketed_f16: TicketedPass<F16>;
    sort_tile_f16: SortTile<F16>;
    digit_histogram_bf16: DigitHistogram<Bf16>;
    sort_pass_bf16: SortPass<Bf16>;
    sort_pass_ticketed_bf16: TicketedPass<Bf16>;
    sort_tile_bf16: SortTile<Bf16>;
    digit_histogram_f32: DigitHistogram<f32>;
    sort_pass_f32: SortPass<f32>;
    sort_pass_ticketed_f32: TicketedPass<f32>;
    sort_tile_f32: SortTile<f32>;
    digit_histogram_f64: DigitHistogram<f64>;
    sort_pass_f64: SortPass<f64>;
    sort_pass_ticketed_f64: TicketedPass<f64>;
    sort_tile_f64: SortTile<f64>;
}
