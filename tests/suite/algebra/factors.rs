//! ILU(0) and IC(0), by the property that defines them.

use std::env;
use std::path::Path;

use fastrand::Rng;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::products::product;
use super::support::*;
use crate::sparse::host::*;

type Matrix = Host<Complex64>;

fn magnitude(value: Complex64) -> f64 {
    value.re.hypot(value.im)
}

/// Unsorted rows with a diagonal that outweighs them, and which may be made Hermitian.
pub fn dominant(random: &mut Rng, lengths: &[usize], is_hermitian: bool) -> Matrix {
    let host = Matrix::random(random, lengths, lengths.len().max(1));
    let mut rows = vec![vec![]; lengths.len()];
    for row in 0..lengths.len() {
        for (col, value) in host.entries(row).filter(|entry| entry.0 != row) {
            rows[row].push((col, value));
            rows[col].extend(is_hermitian.then_some((row, value.conj())));
        }
    }
    for (row, entries) in rows.iter_mut().enumerate() {
        entries.push((row, Complex64::from(1.0 + 13.0 * entries.len() as f64)));
    }
    from_rows(lengths.len(), rows)
}

/// Asserts that the factors have the pattern of `a`, and that their product equals it there.
pub fn expect_factors(
    stream: &Stream,
    a: &Matrix,
    factors: &IncompleteFactors<Complex64, i32, i64>,
) -> [Matrix; 2] {
    let [lower, upper] =
        [factors.lower(), factors.upper()].map(|factor| download(stream, factor.matrix()));
    let sizes = |host: &Matrix| Host {
        values: host.values.iter().map(|&it| magnitude(it).into()).collect(),
        ..host.clone()
    };
    let (a, both, scale) =
        (canonical(a), product(&lower, &upper), product(&sizes(&lower), &sizes(&upper)));
    for row in 0..a.cols {
        let columns = lower.entries(row).chain(upper.entries(row).skip(1)).map(|entry| entry.0);
        assert!(columns.eq(a.entries(row).map(|entry| entry.0)), "the pattern of row {row}");
        for (col, value) in a.entries(row) {
            let found = both.item(row, col);
            assert!(
                magnitude(found - value) <= 1e-13 * scale.item(row, col).re,
                "({row}, {col}) is {found}, not {value}"
            );
        }
    }
    [lower, upper]
}

#[test]
fn the_product_of_the_factors_is_the_matrix_on_its_pattern() {
    check(
        8,
        (few_rows(60), bases(), proptest::bool::ANY),
        |setup, (lengths, base, is_hermitian)| {
            let (stream, random) = (&setup.stream(), &mut Rng::with_seed(setup.seed));
            let host = dominant(random, &lengths, is_hermitian);
            let a = host.upload::<i32, i64>(stream, base);
            let factors = if is_hermitian { a.ic0(stream) } else { a.ilu0(stream) }.unwrap();
            let [lower, upper] = expect_factors(stream, &host, &factors);
            for row in 0..host.cols {
                let expected = if is_hermitian { upper.item(row, row) } else { Complex64::ONE };
                assert_eq!(lower.item(row, row), expected);
            }
            let (expected, mut x) =
                (vector(random, host.cols), stream.allocate(host.cols).unwrap());
            let b = stream.upload(&lower.times(&upper.times(&expected))).unwrap();
            factors.solve(stream, &b, &mut x).unwrap();
            let errors = stream
                .download(&x)
                .unwrap()
                .into_iter()
                .zip(expected)
                .map(|(x, expected)| magnitude(x - expected));
            assert!(errors.into_iter().all(|error| error < 1e-11));
        },
    );
}

#[test]
fn a_public_matrix_is_factorised_or_its_first_missing_pivot_named() {
    let Some(folder) = env::var_os("WARPFOLD_MATRICES").filter(|folder| !folder.is_empty()) else {
        return skip("WARPFOLD_MATRICES is not set");
    };
    let stream = &stream();
    let read = |name| {
        Csr::<Complex64, i32, i64>::read(stream, Path::new(&folder).join("real").join(name))
            .unwrap()
    };
    let a = read("young1c.mtx");
    expect_factors(stream, &download(stream, &a), &a.ilu0(stream).unwrap());
    let error = read("west0479.mtx").ilu0(stream).unwrap_err();
    assert_eq!(error.to_string(), "the pivot of row 0 is zero or missing");
}
