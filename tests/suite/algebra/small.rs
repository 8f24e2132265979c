//! Every kernel once, for the sanitizers.

use fastrand::Rng;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::support::*;
use super::{dense, factors, products, solves, sums};
use crate::sparse::host::*;

#[test]
fn products_and_sums_run() -> Result<()> {
    let (stream, random) = (&stream(), &mut Rng::with_seed(1));
    let host = Host::<f32>::random(random, &[3, 0, 1100, 40, 7], 30);
    for cols in [3, 4, 32, 132] {
        dense::multiply_and_compare::<f32, u64, u32>(stream, random, &host, IndexBase::One, cols);
    }
    let [left, right] = products::with_long_rows::<f32>(900);
    let [a, b] = [&left, &right].map(|host| host.upload::<u64, u32>(stream, IndexBase::Zero));
    let (c, expected) = (a.matmul(stream, &b)?, products::product(&left, &right));
    expect_matrix(stream, &c.add(stream, &c)?, &sums::sum((1.0, &expected), (1.0, &expected)));
    Ok(())
}

#[test]
fn solves_and_factorisations_run() -> Result<()> {
    let (stream, random) = (&stream(), &mut Rng::with_seed(1));
    let lengths = [&[3; 40][..], &[300, 0, 2]].concat();
    let (host, form) = (solves::solvable(random, &lengths), (Triangle::Lower, Diagonal::Stored));
    solves::solve_and_compare::<f32, u64, u32>(stream, &host, IndexBase::One, form);
    let host = factors::dominant(random, &lengths, true);
    let a = host.upload(stream, IndexBase::Zero);
    factors::expect_factors(stream, &host, &a.ilu0(stream)?);
    factors::expect_factors(stream, &host, &a.ic0(stream)?);
    Ok(())
}
