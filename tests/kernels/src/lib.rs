//! The operators and instantiations that only tests and benchmarks need.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

pub mod blocks;
pub mod stress;

use warpfold_device::Operator;
use warpfold_device::algorithms::{
    Reduce, ReduceByKeyOf, ReduceOf, Scan, ScanOf, SegmentedReduceOf, SegmentedScanOf, Select,
    SelectOf,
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
    test_select_odd: SelectOf<IsOdd>;
    test_scan_fused: Scan<Weighed, Scatter<Store<u64>>, Sum<u64>>;
    test_reduce_constant: Reduce<Constant<u64>, Sum<u64>>;
    test_scan_offset_16: ScanOf<Sum<u32>, u16>;
    test_scan_offset_32: ScanOf<Sum<u32>, u32>;
    test_reduce_offset_16: ReduceOf<Sum<u32>, u16>;
    test_select_offset_16: Select<Map<Load<u32>, Flagged<IsOdd>>, Store<u32>, u16>;
}
