//! Filters, maps, scalings and choices of rows.

use fastrand::Rng;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::support::*;
use crate::sparse::host::*;

/// What `change` makes of each entry's value, if anything.
fn changed<T: Whole>(host: &Host<T>, change: impl Fn(usize, usize, T) -> Option<T>) -> Host<T> {
    let change = &change;
    let row = |row| {
        host.entries(row).filter_map(move |(col, value)| Some((col, change(row, col, value)?)))
    };
    from_rows(host.cols, (0..host.shape().0).map(row))
}

fn parts_are_those_of_a_loop<T: Whole, O: Index, I: Index>() {
    check(6, (few_rows(400), bases()), |setup, (lengths, base)| {
        let (stream, random) = (&setup.stream(), &mut Rng::with_seed(setup.seed));
        let host = any_matrix::<T>(random, &lengths, 30);
        let (mut a, rows) = (host.upload::<O, I>(stream, base), lengths.len());

        let upper = a.triangle(stream, Triangle::Upper).unwrap();
        expect_matrix(
            stream,
            &upper,
            &changed(&host, |row, col, value| (col >= row).then_some(value)),
        );
        let kept = a
            .filter(stream, |row, col, value| value.ne(T::ZERO) & ((row + col) % 3).ne(0))
            .unwrap();
        let keep = |row, col, value| (value != T::ZERO && (row + col) % 3 != 0).then_some(value);
        expect_matrix(stream, &kept, &changed(&host, keep));
        let mapped =
            a.map::<T>(stream, |row, col, value| row.lt(col).select(value * value, value)).unwrap();
        let map = |row, col, value| Some(if row < col { value * value } else { value });
        expect_matrix(stream, &mapped, &changed(&host, map));

        let chosen = Vec::from_iter((0..2 * rows).map(|_| random.u64(..rows as u64)));
        let part = a.select_rows(stream, &stream.upload(&chosen).unwrap()).unwrap();
        expect_matrix(
            stream,
            &part,
            &from_rows(30, chosen.iter().map(|&row| host.entries(row as usize))),
        );

        let mut sums = Guarded::output(stream, 1, rows);
        a.row_sums(stream, sums.slice_mut()).unwrap();
        assert_equal(&sums.items(stream), &host.times(&[T::ONE; 30]));
        let (left, right) = (vector::<T>(random, rows), vector::<T>(random, 30));
        a.scale_rows(stream, &stream.upload(&left).unwrap()).unwrap();
        a.scale_columns(stream, &stream.upload(&right).unwrap()).unwrap();
        expect_matrix(
            stream,
            &a,
            &changed(&host, |row, col, value| Some(left[row] * value * right[col])),
        );
    });
}

#[test]
fn parts_of_real_matrices_are_those_of_a_loop() {
    parts_are_those_of_a_loop::<f32, u64, u32>();
}

#[test]
fn parts_of_complex_matrices_are_those_of_a_loop() {
    parts_are_those_of_a_loop::<Complex64, i32, i64>();
}

#[test]
fn a_pattern_stays_one_until_it_is_scaled_and_a_csc_has_its_own_rows() -> Result<()> {
    let stream = &stream();
    let (offsets, rows) = (stream.upload(&[0, 2, 4])?, stream.upload(&[0, 1, 0, 1])?);
    let full = Csc::<f32>::from_pattern(stream, (2, 2), offsets, rows, IndexBase::Zero)?;
    let mut lower = full.triangle(stream, Triangle::Lower)?;
    assert!(lower.values().is_none() && lower.is_canonical());
    lower.scale_rows(stream, &stream.upload(&[2.0, 3.0])?)?;
    expect_matrix(
        stream,
        &lower.into_transpose(),
        &from_rows(2, [vec![(0, 2.0), (1, 3.0)], vec![(1, 3.0)]]),
    );
    Ok(())
}
