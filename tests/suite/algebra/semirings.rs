//! Products with a vector over semirings.

use fastrand::Rng;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::support::*;
use crate::sparse::host::*;

fn product(stream: &Stream, a: &Csr<i64>, semiring: &Semiring<i64>, x: &[i64]) -> Vec<i64> {
    let (x, mut y) = (Guarded::new(stream, 3, x), Guarded::output(stream, 1, a.rows()));
    a.spmv_over(stream, semiring, x.slice(), y.slice_mut()).unwrap();
    y.items(stream)
}

#[test]
fn each_semiring_gives_what_a_loop_does() {
    type Plain = fn(i64, i64) -> i64;
    check(12, (few_rows(700), bases()), |setup, (lengths, base)| {
        let (stream, random) = (&setup.stream(), &mut Rng::with_seed(setup.seed));
        let (host, x) = (Host::<i64>::random(random, &lengths, 50), vector(random, 50));
        let a = host.upload(stream, base);
        // Neither operation of the last is commutative.
        let last = Semiring::new(0, |left, right| right.eq(0).select(left, right), |a, x| a - x);
        let cases: [(_, i64, Plain, Plain); 5] = [
            (Semiring::plus_times(), 0, |l, r| l + r, |a, x| a * x),
            (Semiring::min_plus(), i64::MAX, i64::min, |a, x| a + x),
            (Semiring::max_times(), i64::MIN, i64::max, |a, x| a * x),
            (Semiring::or_and(), 0, |l, r| l | r, |a, x| (a != 0 && x != 0).into()),
            (last, 0, |l, r| if r == 0 { l } else { r }, |a, x| a - x),
        ];
        for (semiring, zero, add, multiply) in cases {
            let row = |row| host.entries(row).map(|(col, a)| multiply(a, x[col])).fold(zero, add);
            assert_equal(
                &product(stream, &a, &semiring, &x),
                &Vec::from_iter((0..a.rows()).map(row)),
            );
        }
    });
}

#[test]
fn a_mask_leaves_the_other_rows_alone() {
    let (stream, random) = (&stream(), &mut Rng::with_seed(1));
    let host = Host::<Complex64>::random(random, &[3, 0, 400, 7, 0, 1], 9);
    let (x, old, mask) = (vector(random, 9), vector(random, 6), [1, 9, 0, 1, 0, 0_u8]);
    let (a, mut y) =
        (host.upload::<i32, i64>(stream, IndexBase::One), Guarded::new(stream, 1, &old));
    let (input, flags) = (stream.upload(&x).unwrap(), stream.upload(&mask).unwrap());
    a.spmv_masked(stream, &Semiring::plus_times(), &input, &flags, y.slice_mut()).unwrap();
    let new = host.times(&x);
    assert_equal(&y.items(stream), &[new[0], new[1], old[2], new[3], old[4], old[5]]);
}

#[test]
fn an_edge_that_costs_nothing_is_an_edge() -> Result<()> {
    let stream = &stream();
    // Row `to` has the edges that end there.
    let a = Csr::<f32>::from_host(stream, (4, 4), &[0, 0, 1, 3, 3], &[0, 0, 1], &[0.0, 5.0, 2.0])?;
    let far = f32::INFINITY;
    let (mut best, mut step) = (stream.upload(&[0.0, far, far, far])?, stream.allocate(4)?);
    // SAFETY: only this thread uses the buffers.
    let round = unsafe {
        stream.capture(|stream| {
            a.spmv_over(stream, &Semiring::min_plus(), &best, &mut step)?;
            let best = best.in_place();
            step.items().zip(best).map(|(step, best)| step.min(best)).write(stream, best)
        })
    }?;
    (0..3).try_for_each(|_| stream.replay(&round))?;
    assert_eq!(stream.download(&best)?, [0.0, 0.0, 2.0, far]);
    Ok(())
}

#[test]
fn the_integers_infinities_absorb_and_sums_stop_there() {
    let (stream, (least, most)) = (&stream(), (i64::MIN, i64::MAX));
    let host = from_rows(4, [[(0, -5)], [(1, 5)], [(2, -5)], [(3, 2)]]);
    let (a, x) = (host.upload(stream, IndexBase::Zero), [most, most - 1, least + 1, least]);
    assert_eq!(product(stream, &a, &Semiring::min_plus(), &x), [most, most, least, least + 2]);
    assert_eq!(product(stream, &a, &Semiring::max_times(), &x)[3], least);
}
