//! Matrices as lists of entries on the host, and their way to and from the device.

use std::collections::BTreeMap;

use fastrand::Rng;
use warpfold::{Index, Slice, Stream};
use warpfold_sparse::*;

use crate::sparse::host::Whole;

pub type Entry<T> = (usize, usize, T);

/// A third of them are in one row, and many are in one place.
pub fn random_entries<T: Whole>(
    seed: u64,
    (rows, cols): (usize, usize),
    len: usize,
) -> Vec<Entry<T>> {
    let random = &mut Rng::with_seed(seed);
    let entry = |_| match random.u8(..6) {
        0 if seed.is_multiple_of(2) => (rows - 1, cols - 1, T::random(random)),
        1 | 2 => (rows / 2, random.usize(..cols), T::random(random)),
        _ => (random.usize(..rows), random.usize(..cols), T::random(random)),
    };
    (0..len).map(entry).collect()
}

pub fn upload<T: Value, I: Index>(
    stream: &Stream,
    shape: (usize, usize),
    entries: &[Entry<T>],
    base: IndexBase,
) -> Coo<T, I> {
    let indices = |part: fn(&Entry<T>) -> usize| {
        let index = |entry| I::try_from(part(entry) as u64 + base as u64).ok().unwrap();
        stream.upload(&Vec::from_iter(entries.iter().map(index))).unwrap()
    };
    let values = stream.upload(&Vec::from_iter(entries.iter().map(|entry| entry.2))).unwrap();
    Coo::from_parts(stream, shape, indices(|entry| entry.0), indices(|entry| entry.1), values, base)
        .unwrap()
}

pub fn positions<I: Index>(stream: &Stream, stored: Slice<I>, base: IndexBase) -> Vec<usize> {
    let position = |stored: I| (stored.try_into().ok().unwrap() - base as u64) as usize;
    stream.download(stored).unwrap().into_iter().map(position).collect()
}

/// The line, place and value of each entry, in their stored order.
pub fn stored<A: Axis, S: Storage, T: Value, O: Index, I: Index>(
    stream: &Stream,
    a: &Compressed<A, S, T, O, I>,
) -> Vec<Entry<T>> {
    let (offsets, indices) =
        (positions(stream, a.offsets(), a.base()), positions(stream, a.indices(), a.base()));
    let values =
        a.values().map_or(vec![T::ONE; a.nnz()], |values| stream.download(values).unwrap());
    let lines = offsets
        .windows(2)
        .enumerate()
        .flat_map(|(line, ends)| (ends[0]..ends[1]).map(move |at| (line, at)));
    lines.map(|(line, at)| (line, indices[at], values[at])).collect()
}

pub fn summed<T: Value>(entries: &[Entry<T>]) -> Vec<Entry<T>> {
    let mut sums = BTreeMap::new();
    for &(row, col, value) in entries {
        sums.entry((row, col)).and_modify(|sum| *sum = *sum + value).or_insert(value);
    }
    sums.into_iter().map(|((row, col), sum)| (row, col, sum)).collect()
}

pub fn flipped<T: Value>(entries: &[Entry<T>]) -> Vec<Entry<T>> {
    entries.iter().map(|&(row, col, value)| (col, row, value)).collect()
}

/// A CSR of these entries as they come within each row: unsorted, and with duplicates.
pub fn unsorted_csr<T: Value, O: Index, I: Index>(
    stream: &Stream,
    shape: (usize, usize),
    entries: &mut [Entry<T>],
    base: IndexBase,
) -> Csr<T, O, I> {
    entries.sort_by_key(|entry| entry.0);
    let offset = |row| entries.partition_point(|entry| entry.0 < row) as u64 + base as u64;
    let offsets = Vec::from_iter((0..=shape.0).map(|row| O::try_from(offset(row)).ok().unwrap()));
    let (_, cols, values) = upload(stream, shape, entries, base).into_parts();
    Csr::<T, O, I>::from_parts(stream, shape, stream.upload(&offsets).unwrap(), cols, values, base)
        .unwrap()
}

/// One row, with 1.0 in its first and last column.
pub fn wide_row<I: Index>(stream: &Stream, cols: usize) -> Csr<f64, u64, I> {
    let mut builder = CooBuilder::new((1, cols)).unwrap();
    builder.insert(0, cols - 1, 1.0).unwrap();
    builder.insert(0, 0, 1.0).unwrap();
    builder.to_coo(stream).unwrap().to_csr(stream).unwrap()
}
