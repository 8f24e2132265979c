//! Triangular solves.

use fastrand::Rng;
use proptest::prelude::any;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::support::*;
use crate::sparse::host::*;

/// A square matrix with unsorted rows whose diagonal, given in two parts, is 1, -2 or 4.
pub fn solvable<T: Whole>(random: &mut Rng, lengths: &[usize]) -> Host<T> {
    let host = Host::<T>::random(random, lengths, lengths.len().max(1));
    let row = |row| {
        let mut entries = Vec::from_iter(host.entries(row).filter(|entry| entry.0 != row));
        entries.extend([(row, T::whole(3, 1)), (row, T::whole([-2, -5, 1][row % 3], -1))]);
        random.shuffle(&mut entries);
        entries
    };
    from_rows(lengths.len(), (0..lengths.len()).map(row))
}

/// Solves for a right-hand side whose solution is whole, so that no step rounds.
pub fn solve_and_compare<T: Whole + FloatValue, O: Index, I: Index>(
    stream: &Stream,
    host: &Host<T>,
    base: IndexBase,
    (triangle, diagonal): (Triangle, Diagonal),
) {
    let (len, mut levels) = (host.cols, vec![0; host.cols]);
    let is_needed = |row, col| col != row && (col < row) == (triangle == Triangle::Lower);
    let used = from_rows(
        len,
        (0..len).map(|row| {
            let pivot = if diagonal == Diagonal::Unit { T::ONE } else { host.item(row, row) };
            host.entries(row).filter(move |entry| is_needed(row, entry.0)).chain([(row, pivot)])
        }),
    );
    for step in 0..len {
        let row = if triangle == Triangle::Lower { step } else { len - 1 - step };
        levels[row] = 1 + used.entries(row).map(|(col, _)| levels[col]).max().unwrap();
    }
    let plan =
        TriangularPlan::new(stream, host.upload::<O, I>(stream, base), triangle, diagonal).unwrap();
    assert_eq!(plan.levels(), levels.into_iter().max().unwrap_or(0));
    let expected = vector(&mut Rng::with_seed(len as u64), len);
    let (mut b, mut x) =
        (Guarded::new(stream, 1, &used.times(&expected)), Guarded::output(stream, 3, len));
    plan.solve(stream, b.slice(), x.slice_mut()).unwrap();
    plan.solve_in_place(stream, b.slice_mut()).unwrap();
    assert_equal(&x.items(stream), &expected);
    assert_equal(&b.items(stream), &expected);
}

fn solutions_are_exact<T: Whole + FloatValue, O: Index, I: Index>() {
    check(
        16,
        (few_rows(600), bases(), any::<[bool; 2]>()),
        |setup, (lengths, base, [is_lower, is_unit])| {
            let host = solvable::<T>(&mut Rng::with_seed(setup.seed), &lengths);
            let triangle = if is_lower { Triangle::Lower } else { Triangle::Upper };
            let diagonal = if is_unit { Diagonal::Unit } else { Diagonal::Stored };
            solve_and_compare::<T, O, I>(&setup.stream(), &host, base, (triangle, diagonal));
        },
    );
}

#[test]
fn real_solutions_are_exact() {
    solutions_are_exact::<f32, u64, u32>();
}

#[test]
fn complex_solutions_are_exact() {
    solutions_are_exact::<Complex64, i32, i64>();
}

/// Ones on the diagonal, and minus ones beside it.
pub fn tridiagonal(len: usize) -> Host<f32> {
    let row = |row: usize| {
        (row.saturating_sub(1)..len.min(row + 2))
            .map(move |col| (col, if col == row { 1.0 } else { -1.0 }))
    };
    from_rows(len, (0..len).map(row))
}

#[test]
fn a_chain_ends_whichever_block_runs_first() {
    for (resident_blocks, triangle) in [(1, Triangle::Lower), (4, Triangle::Upper)] {
        let stream = emulator(|options| {
            (options.schedule.newest_first, options.schedule.resident_blocks) =
                (true, resident_blocks)
        });
        solve_and_compare::<f32, u64, u32>(
            &stream,
            &tridiagonal(700),
            IndexBase::Zero,
            (triangle, Diagonal::Stored),
        );
    }
}

#[test]
fn no_value_is_taken_for_one_that_is_yet_to_come() -> Result<()> {
    let stream = &stream();
    let plan = TriangularPlan::new(
        stream,
        tridiagonal(3).upload::<u64, u32>(stream, IndexBase::Zero),
        Triangle::Lower,
        Diagonal::Unit,
    )?;
    for first in [f32::from_bits(!0), 0.0] {
        let mut x = stream.upload(&[first, 0.0, 0.0])?;
        plan.solve_in_place(stream, &mut x)?;
        assert!(stream.download(&x)?.iter().all(|x| x.is_nan() == first.is_nan()));
    }
    Ok(())
}

#[test]
fn a_replay_sees_new_values() -> Result<()> {
    let stream = &stream();
    let a = Csr::<f32>::from_host(stream, (2, 2), &[0, 1, 3], &[0, 0, 1], &[1.0; 3])?;
    let mut plan = TriangularPlan::new(stream, a, Triangle::Lower, Diagonal::Stored)?;
    let (b, mut x) = (stream.upload(&[8.0, 20.0])?, stream.allocate(2)?);
    // SAFETY: only this thread uses the buffers.
    let solve = unsafe { stream.capture(|stream| plan.solve(stream, &b, &mut x)) }?;
    for (values, expected) in [([2.0, 1.0, 4.0], [4.0, 4.0]), ([8.0, 2.0, 3.0], [1.0, 6.0])] {
        stream.copy_from_host(&values, plan.values_mut().unwrap())?;
        stream.replay(&solve)?;
        assert_eq!(stream.download(&x)?, expected);
    }
    Ok(())
}
