//! The device code of the examples. It is compiled twice: to PTX, and for the host's emulator.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

pub mod block_sums;
pub mod debugging;
pub mod line_ends;
pub mod lookup;
pub mod operators;
pub mod steps;

use warpfold_device::algorithms::{MapOf, ReduceOf, ScanOf, SegmentedScanOf, SelectOf};

warpfold_device::kernels! {
    /// Every kernel of this crate, under the name that errors and profilers show.
    pub struct Kernels;

    affine_scan: ScanOf<operators::Compose>;
    affine_segmented_scan: SegmentedScanOf<operators::Compose>;
    stable_select: SelectOf<operators::GainBelow>;
    shear_scan: ScanOf<operators::Multiply>;
    stretch_map: MapOf<operators::ToStretch>;
    stretch_scan: ScanOf<operators::Join>;
    stretch_reduce: ReduceOf<operators::Join>;
    add_scan: ScanOf<operators::Add>;
    add_reduce: ReduceOf<operators::Add>;

    block_sums: block_sums::BlockSums;
    line_ends: line_ends::LineEnds;
    lookup: lookup::Lookup;
    reciprocals: debugging::Reciprocals;
    multiply_add: steps::MultiplyAdd;
}
