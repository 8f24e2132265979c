//! Keys to be ordered, and their order by the standard library.

use std::cmp::Ordering;

use bytemuck::Pod;
use warpfold::SortOptions;
use warpfold_tests::Sample;

/// NumPy's order: both zeros are equal, and so are all NaNs, which come last.
pub fn numpy_order<T: PartialOrd>(left: &T, right: &T) -> Ordering {
    let is_nan = |key: &T| key.partial_cmp(key).is_none();
    left.partial_cmp(right).unwrap_or_else(|| is_nan(left).cmp(&is_nan(right)))
}

pub fn stable_order<T: PartialOrd>(keys: &[T], descending: bool) -> Vec<u32> {
    let mut order = Vec::from_iter(0..keys.len() as u32);
    order.sort_by(|&left, &right| {
        let ordering = numpy_order(&keys[left as usize], &keys[right as usize]);
        if descending { ordering.reverse() } else { ordering }
    });
    order
}

pub fn gather<T: Copy>(items: &[T], order: &[u32]) -> Vec<T> {
    order.iter().map(|&index| items[index as usize]).collect()
}

pub fn options(descending: bool) -> SortOptions {
    if descending { SortOptions::descending() } else { SortOptions::ascending() }
}

pub fn any_bits<T: Pod>(seed: u64, len: usize) -> Vec<T> {
    let (mut items, mut random) = (vec![T::zeroed(); len], fastrand::Rng::with_seed(seed));
    random.fill(bytemuck::cast_slice_mut(&mut items));
    items
}

/// Any bits at all, mixed with many copies of the edge values and of their negations.
pub fn keys<T: Sample>(seed: u64, len: usize) -> Vec<T> {
    let (mut keys, mut random) = (any_bits::<T>(seed, len), fastrand::Rng::with_seed(!seed));
    let all_ones = bytemuck::pod_read_unaligned(&vec![0xff; size_of::<T>()]);
    let edges = [T::zeroed(), T::from_i128(1), T::LIMITS[0], T::LIMITS[1], all_ones];
    for key in keys.iter_mut().step_by(3) {
        *key = edges[random.usize(..edges.len())];
        *bytemuck::bytes_of_mut(key).last_mut().unwrap() ^= random.u8(..2) << 7;
    }
    keys
}
