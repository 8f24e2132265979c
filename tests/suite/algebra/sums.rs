//! Sums of two sparse matrices.

use fastrand::Rng;
use proptest::sample::select;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::support::*;
use crate::sparse::host::*;

pub fn sum<T: Whole>((alpha, a): (T, &Host<T>), (beta, b): (T, &Host<T>)) -> Host<T> {
    let terms = |factor: T, matrix: &Host<T>, row| {
        Vec::from_iter(matrix.entries(row).map(|(col, value)| (col, factor * value)))
    };
    let row = |row| merged(terms(alpha, a, row).into_iter().chain(terms(beta, b, row)));
    from_rows(a.cols, (0..a.shape().0).map(row))
}

fn sums_are_those_of_a_loop<T: Whole, O: Index, I: Index>() {
    check(
        10,
        (few_rows(1500), bases(), bases(), select(vec![3, 60, 2000])),
        |setup, (mut lengths, base, other_base, cols)| {
            let (stream, random) = (&setup.stream(), &mut Rng::with_seed(setup.seed));
            let left = any_matrix::<T>(random, &lengths, cols);
            if random.bool() {
                random.shuffle(&mut lengths);
            }
            let right = any_matrix::<T>(random, &lengths, cols);
            let (a, b) =
                (left.upload::<O, I>(stream, base), right.upload::<O, I>(stream, other_base));
            let mut c = a.add(stream, &b).unwrap();
            assert!(c.is_canonical() && c.base() == base);
            expect_matrix(stream, &c, &sum((T::ONE, &left), (T::ONE, &right)));
            let (alpha, beta) = (T::random(random), T::random(random));
            c.update_sum(stream, alpha, &b, beta, &a).unwrap();
            expect_matrix(stream, &c, &sum((alpha, &right), (beta, &left)));
        },
    );
}
for_each_size!(sums_are_those_of_a_loop);

#[test]
fn unsorted_duplicates_are_merged() -> Result<()> {
    let stream = &stream();
    let a = Csr::<f32>::from_host(stream, (1, 3), &[0, 3], &[2, 0, 2], &[1.0, 2.0, 3.0])?;
    let b = Csr::<f32>::from_host(stream, (1, 3), &[0, 2], &[2, 2], &[10.0, 20.0])?;
    expect_matrix(stream, &a.add(stream, &b)?, &from_rows(3, [[(0, 2.0), (2, 34.0)]]));
    Ok(())
}

#[test]
fn an_update_replays_with_new_factors() -> Result<()> {
    let (stream, random) = (&stream(), &mut Rng::with_seed(3));
    let [left, right] = [(); 2].map(|()| canonical(&Host::<f32>::random(random, &[30; 40], 90)));
    let [a, b] = [&left, &right].map(|host| host.upload::<u64, u32>(stream, IndexBase::Zero));
    let (mut c, mut beta) = (a.add(stream, &b)?, stream.scalar(0.0)?);
    // SAFETY: only this thread uses the buffers.
    let update = unsafe { stream.capture(|stream| c.update_sum(stream, 2.0, &a, &beta, &b)) }?;
    for factor in [5.0, -1.0] {
        stream.copy_from_host(&[factor], &mut beta)?;
        stream.replay(&update)?;
        expect_matrix(stream, &c, &sum((2.0, &left), (factor, &right)));
    }
    Ok(())
}
