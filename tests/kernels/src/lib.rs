//! The operators and instantiations that only tests and benchmarks need.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

pub mod blocks;
pub mod math;
pub mod misfits;
pub mod sorts;
pub mod stress;

use warpfold_device::Operator;
use warpfold_device::algorithms::{
    AxisReduceOf, AxisScanOf, MapOf, MapZippedOf, MergeSortOf, Reduce, ReduceByKeyOf, ReduceOf,
    Scan, ScanOf, SegmentedReduceOf, SegmentedScanOf, Select, SelectOf,
};
use warpfold_device::folds::Sum;
use warpfold_device::sources::{
    Constant, Counting, Flagged, Function, Gather, Load, Map, Scatter, Store, Zip,
};

/// Composes maps `x -> a x + b`, written `[a, b]`, in wrapping arithmetic. Not commutative.
#[derive(Clone, Copy, Debug)]
pub struct Affine;

impl Operator for Affine {
    type Item = [u32; 2];

    fn apply(&self, [a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    }
}

/// Joins intervals `[start, end]`, and panics unless they are neighbours and not empty.
#[derive(Clone, Copy, Debug)]
pub struct Neighbours;

impl Operator for Neighbours {
    type Item = [u32; 2];

    fn apply(&self, left: [u32; 2], right: [u32; 2]) -> [u32; 2] {
        assert!(left[0] < left[1] && left[1] == right[0] && right[0] < right[1]);
        [left[0], right[1]]
    }
}

/// The right operand, unless it is zero.
#[derive(Clone, Copy, Debug)]
pub struct LastNonZero;

impl Operator for LastNonZero {
    type Item = u32;

    fn apply(&self, left: u32, right: u32) -> u32 {
        if right == 0 { left } else { right }
    }
}

/// The sum of each item times its index, written without its low 16 bits.
#[derive(Clone, Copy, Debug)]
pub struct CoarseMoment;

impl warpfold_device::Fold for CoarseMoment {
    type Input = u32;
    type Accumulator = u64;
    type Output = u32;

    fn lift(&self, item: u32, index: u64) -> u64 {
        index.wrapping_mul(item.into())
    }

    fn combine(&self, left: u64, right: u64) -> u64 {
        left.wrapping_add(right)
    }

    fn finish(&self, total: u64) -> u32 {
        (total >> 16) as u32
    }

    fn resume(&self, initial: u32) -> Option<u64> {
        Some(u64::from(initial) << 16)
    }
}

/// Whether an item is odd.
#[derive(Clone, Copy, Debug)]
pub struct IsOdd;

impl Function for IsOdd {
    type Input = u32;
    type Output = bool;

    fn call(&self, item: u32) -> bool {
        item % 2 == 1
    }
}

/// An item times its index.
#[derive(Clone, Copy, Debug)]
pub struct Weigh;

impl Function for Weigh {
    type Input = (u32, u64);
    type Output = u64;

    fn call(&self, (item, index): (u32, u64)) -> u64 {
        u64::from(item).wrapping_mul(index)
    }
}

/// Rotates three bytes, and adds a number to the one that wraps around.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Rotate(pub u8);

impl Function for Rotate {
    type Input = [u8; 3];
    type Output = [u8; 3];

    fn call(&self, [a, b, c]: [u8; 3]) -> [u8; 3] {
        [b, c, a.wrapping_add(self.0)]
    }
}

/// Whether one item's first word is less than another's, modulo this number. With zero, a hash of
/// the two decides, which is no order.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ByDigit(pub u32);

impl Function for ByDigit {
    type Input = ([u32; 3], [u32; 3]);
    type Output = bool;

    fn call(&self, ([left, ..], [right, ..]): Self::Input) -> bool {
        match self.0 {
            0 => (left ^ right.rotate_left(7)).wrapping_mul(0x9e37_79b1) >> 31 == 0,
            base => left % base < right % base,
        }
    }
}

type Weighed = Map<Zip<Gather<Load<u32>>, Counting>, Weigh>;

warpfold_device::kernels! {
    #![panics(trap)]
    /// The table of test kernels.
    pub struct TestKernels;
    test_scan_affine: ScanOf<Affine>;
    test_reduce_affine: ReduceOf<Affine>;
    test_segmented_scan_affine: SegmentedScanOf<Affine>;
    test_segmented_reduce_affine: SegmentedReduceOf<Affine>;
    test_reduce_by_key_affine: ReduceByKeyOf<Affine>;
    test_scan_neighbours: ScanOf<Neighbours>;
    test_reduce_neighbours: ReduceOf<Neighbours>;
    test_scan_last_non_zero: ScanOf<LastNonZero>;
    test_scan_coarse_moment: ScanOf<CoarseMoment>;
    test_reduce_coarse_moment: ReduceOf<CoarseMoment>;
    test_axis_reduce_affine: AxisReduceOf<Affine>;
    test_axis_scan_affine: AxisScanOf<Affine>;
    test_select_odd: SelectOf<IsOdd>;
    test_scan_mean: ScanOf<misfits::Mean>;
    test_reduce_mean: ReduceOf<misfits::Mean>;
    test_segmented_scan_mean: SegmentedScanOf<misfits::Mean>;
    test_segmented_reduce_mean: SegmentedReduceOf<misfits::Mean>;
    test_reduce_borrowing: ReduceOf<misfits::Borrowing>;
    test_select_borrowing: SelectOf<misfits::Borrowing>;
    test_map_weigh: MapZippedOf<Weigh>;
    test_map_rotate: MapOf<Rotate>;
    test_merge_sort_by_digit: MergeSortOf<[u32; 3], ByDigit>;
    test_math_f32: MapOf<math::Exact<f32>>;
    test_math_f64: MapOf<math::Exact<f64>>;
    test_math_approximate: MapOf<math::Approximate>;
    test_math_philox: MapOf<math::Philox>;
    test_scan_fused: Scan<Weighed, Scatter<Store<u64>>, Sum<u64>>;
    test_reduce_constant: Reduce<Constant<u64>, Sum<u64>>;
    test_scan_offset_16: ScanOf<Sum<u32>, u16>;
    test_scan_offset_32: ScanOf<Sum<u32>, u32>;
    test_reduce_offset_16: ReduceOf<Sum<u32>, u16>;
    test_select_offset_16: Select<Map<Load<u32>, Flagged<IsOdd>>, Store<u32>, u16>;
}
