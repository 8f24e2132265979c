//! Every sparse call that does not wait, captured once and replayed on new values.

use fastrand::Rng;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::host::*;
use super::plans::options;

/// The rows and the columns.
const SIDE: usize = 60;

/// Rows whose products take one launch, a search first, and a repair of split rows too.
fn matrices(random: &mut Rng) -> [Host<f32>; 3] {
    [5, 900, 3000].map(|longest| {
        Host::random(random, &[&[5; SIDE / 2][..], &[longest], &[0; SIDE / 2 - 1]].concat(), SIDE)
    })
}

fn transposed_product(a: &Host<f32>, x: &[f32]) -> Vec<f32> {
    let mut y = vec![0.0; a.cols];
    for (row, x) in x.iter().enumerate() {
        a.entries(row).for_each(|(col, value)| y[col] += value * x);
    }
    y
}

/// Captures `product` with its scalars on the device, and replays it as all its inputs change.
fn expect_replays(
    stream: &Stream,
    product: impl FnOnce(&Stream, [Slice<f32>; 3], SliceMut<f32>) -> Result<()>,
    mut next_product: impl FnMut(&mut Rng, &[f32]) -> Result<Vec<f32>>,
) -> Result<()> {
    let (random, mut y) = (&mut Rng::with_seed(2), stream.allocate(SIDE)?);
    let mut inputs = stream.allocate(2 + SIDE)?;
    let alpha_x_beta = [inputs.slice(..1)?, inputs.slice(2..)?, inputs.slice(1..2)?];
    // SAFETY: only this thread uses the buffers, and only the matrix's values change.
    let graph = unsafe { stream.capture(|stream| product(stream, alpha_x_beta, (&mut y).into())) }?;
    for (alpha, beta) in [(2.0, 3.0), (1.0, 0.0), (-3.0, 1.0)] {
        let (x, old) = (vector(random, SIDE), vector(random, SIDE));
        stream.copy_from_host(&[&[alpha, beta], &x[..]].concat(), &mut inputs)?;
        stream.copy_from_host(&old, &mut y)?;
        let expected = scaled(alpha, &next_product(random, &x)?, beta, &old);
        stream.replay(&graph)?;
        assert_equal(&stream.download(&y)?, &expected);
    }
    Ok(())
}

#[test]
fn products_with_and_without_a_plan_replay() -> Result<()> {
    let stream = &stream();
    for host in matrices(&mut Rng::with_seed(1)) {
        let a = host.upload::<u64, u32>(stream, IndexBase::Zero);
        let (plan, transposed) =
            (SpmvPlan::new(stream, a.view())?, TransposePlan::new(stream, a.view())?);
        let (along, across) = (
            |_: &mut Rng, x: &[f32]| Ok(host.times(x)),
            |_: &mut Rng, x: &[f32]| Ok(transposed_product(&host, x)),
        );
        expect_replays(stream, |s, [p, x, q], y| a.spmv_scaled(s, p, x, q, y), along)?;
        expect_replays(stream, |s, [p, x, q], y| plan.spmv_scaled(s, p, x, q, y), along)?;
        expect_replays(stream, |s, [p, x, q], y| transposed.spmv_scaled(s, p, x, q, y), across)?;
        let flipped = a.as_transpose();
        expect_replays(stream, |s, [p, x, q], y| flipped.spmv_atomic(s, p, x, q, y), across)?;
        expect_replays(stream, |s, [p, x, q], y| a.spmv_adjoint_atomic(s, p, x, q, y), across)?;
    }
    Ok(())
}

#[test]
fn a_plan_in_panels_takes_up_new_values_within_a_graph() -> Result<()> {
    let (stream, [.., mut host]) = (&stream(), matrices(&mut Rng::with_seed(1)));
    let a = host.upload::<u64, u32>(stream, IndexBase::Zero);
    let mut plan = SpmvPlan::with_options(stream, a, &options(false, Some(80)))?;
    assert_eq!(plan.format(), PlanFormat::Panels(3));
    let values = std::cell::RefCell::new(stream.allocate(host.values.len())?);
    let product = |stream: &Stream, [alpha, x, beta]: [Slice<f32>; 3], y: SliceMut<f32>| {
        plan.update_values(stream, |own| stream.copy(&*values.borrow(), own))?;
        plan.spmv_scaled(stream, alpha, x, beta, y)
    };
    expect_replays(stream, product, |random, x| {
        host.values = vector(random, host.values.len());
        stream.copy_from_host(&host.values, &mut *values.borrow_mut()).map(|()| host.times(x))
    })
}

#[test]
fn the_diagonal_and_the_dense_and_coordinate_forms_replay() -> Result<()> {
    let (stream, random) = (&stream(), &mut Rng::with_seed(1));
    let [_, mut host, _] = matrices(random);
    let (mut a, mut coo) = (host.upload::<u64, u32>(stream, IndexBase::Zero), None);
    let (mut diagonal, mut dense) = (stream.allocate(SIDE)?, stream.allocate(SIDE * SIDE)?);
    // SAFETY: only this thread uses the buffers, only the matrix's values change, and the
    // coordinates are used only after a replay.
    let graph = unsafe {
        stream.capture(|stream| {
            a.diagonal(stream, &mut diagonal)?;
            a.to_dense(stream, DenseMut::row_major(&mut dense, SIDE, SIDE)?)?;
            a.to_coo(stream).map(|made| coo = Some(made))
        })
    }?;
    let coo = coo.unwrap();
    let rows = Vec::from_iter((0..).zip(host.counts()).flat_map(|(row, count)| vec![row; count]));
    for _ in 0..3 {
        host.values = vector(random, host.values.len());
        stream.copy_from_host(&host.values, a.values_mut().unwrap())?;
        stream.replay(&graph)?;
        let items = Vec::from_iter((0..SIDE * SIDE).map(|at| host.item(at / SIDE, at % SIDE)));
        assert_equal(&stream.download(&dense)?, &items);
        let on_the_diagonal = Vec::from_iter(items.into_iter().step_by(SIDE + 1));
        assert_equal(&stream.download(&diagonal)?, &on_the_diagonal);
        assert_equal(&stream.download(coo.row_indices())?, &rows);
        assert_equal(&stream.download(coo.col_indices())?, &typed(&host.indices, IndexBase::Zero));
        assert_equal(&stream.download(coo.values())?, &host.values);
    }
    Ok(())
}
