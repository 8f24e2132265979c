//! Matrices as lists of rows on the host.

use std::collections::BTreeMap;

use fastrand::Rng;
use proptest::prelude::*;
use warpfold::{Index, Slice, Stream};
use warpfold_sparse::Csr;

use crate::sparse::host::{Host, Whole, assert_equal};

/// The lengths of a few rows: short, mostly empty, or with long ones among them.
pub fn few_rows(longest: usize) -> impl Strategy<Value = Vec<usize>> {
    use proptest::collection::vec;
    prop_oneof![
        vec(0..9_usize, 0..80),
        vec(prop_oneof![30 => Just(0), 1 => 1..40_usize], 0..200),
        vec(prop_oneof![12 => 0..5_usize, 3 => 15..70_usize, 1 => longest / 2..longest], 1..40),
    ]
}

/// The matrix with these rows.
pub fn from_rows<T, R: IntoIterator<Item = (usize, T)>>(
    cols: usize,
    rows: impl IntoIterator<Item = R>,
) -> Host<T> {
    let mut matrix = Host { cols, offsets: vec![0], indices: vec![], values: vec![] };
    for row in rows {
        for (column, value) in row {
            matrix.indices.push(column);
            matrix.values.push(value);
        }
        matrix.offsets.push(matrix.indices.len());
    }
    matrix
}

/// The entries in the order of their columns, with duplicates added up.
pub fn merged<T: Whole>(entries: impl Iterator<Item = (usize, T)>) -> BTreeMap<usize, T> {
    let mut row = BTreeMap::new();
    for (column, value) in entries {
        row.entry(column).and_modify(|sum| *sum = *sum + value).or_insert(value);
    }
    row
}

pub fn canonical<T: Whole>(matrix: &Host<T>) -> Host<T> {
    from_rows(matrix.cols, (0..matrix.shape().0).map(|row| merged(matrix.entries(row))))
}

/// Rows of about these `lengths`, which half the time are canonical.
pub fn any_matrix<T: Whole>(random: &mut Rng, lengths: &[usize], cols: usize) -> Host<T> {
    let matrix = Host::random(random, lengths, cols);
    if random.bool() { canonical(&matrix) } else { matrix }
}

pub fn download<T: Whole, O: Index, I: Index>(stream: &Stream, matrix: &Csr<T, O, I>) -> Host<T> {
    fn positions<P: Index>(stream: &Stream, array: Slice<P>, base: u64) -> Vec<usize> {
        let position = |stored: P| (stored.try_into().ok().unwrap() - base) as usize;
        stream.download(array).unwrap().into_iter().map(position).collect()
    }
    let values = matrix.values().map(|values| stream.download(values).unwrap());
    Host {
        cols: matrix.cols(),
        offsets: positions(stream, matrix.offsets(), matrix.base() as u64),
        indices: positions(stream, matrix.indices(), matrix.base() as u64),
        values: values.unwrap_or_else(|| vec![T::ONE; matrix.nnz()]),
    }
}

#[track_caller]
pub fn expect_matrix<T: Whole, O: Index, I: Index>(
    stream: &Stream,
    matrix: &Csr<T, O, I>,
    expected: &Host<T>,
) {
    let found = download(stream, matrix);
    assert_eq!(found.shape(), expected.shape());
    assert_equal(&found.offsets, &expected.offsets);
    assert_equal(&found.indices, &expected.indices);
    assert_equal(&found.values, &expected.values);
}

/// Declares a module of tests that call `$test` with values of each size, and indices of each width.
macro_rules! for_each_size {
    ($test:ident) => {
        mod $test {
            #[test]
            fn f32_u64_u32() {
                super::$test::<f32, u64, u32>();
            }

            #[test]
            fn i64_u64_u32() {
                super::$test::<i64, u64, u32>();
            }

            #[test]
            fn complex64_i32_i64() {
                super::$test::<warpfold_sparse::Complex64, i32, i64>();
            }
        }
    };
}
pub(super) use for_each_size;
