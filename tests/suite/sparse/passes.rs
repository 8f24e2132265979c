//! Products that go over the matrix once for each panel of columns.

use fastrand::Rng;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::host::*;

const COLS: usize = 24_001;

/// Options under which a third of `x` stays in the cache, and nothing is copied.
fn without_copies<T>() -> PlanOptions {
    let mut options = PlanOptions::default();
    (options.narrow_columns, options.copy_matrix) = (false, false);
    options.panel_bytes = Some((COLS.div_ceil(3) * size_of::<T>()) as u64);
    options
}

/// Short rows, an empty one and one that is split, with an entry at each end of each third.
fn scattered<T: Whole>(random: &mut Rng) -> Host<T> {
    let mut host = Host::random(random, &[&[7; 200][..], &[0, 3000, 90]].concat(), COLS);
    host.indices[..6].copy_from_slice(&[0, 8000, 8001, 16_001, 16_002, 24_000]);
    host
}

fn check_pattern<T: Whole>(base: IndexBase) -> Result<()> {
    let (stream, random) = (stream(), &mut Rng::with_seed(1));
    let mut host = scattered::<T>(random);
    host.values.fill(T::ONE);
    let (offsets, indices, _) = host.upload::<u64, i32>(&stream, base).into_parts();
    let a = Csr::from_pattern(&stream, host.shape(), offsets, indices, base)?;
    let plan = SpmvPlan::with_options(&stream, a, &without_copies::<T>())?;
    assert_eq!(plan.format(), PlanFormat::Passes(3));

    let (x, y) = (vector(random, COLS), vector(random, 203));
    let (alpha, beta) = (T::whole(2, -1), T::whole(-3, 2));
    let (input, mut output) = (Guarded::new(&stream, 3, &x), Guarded::new(&stream, 1, &y));
    plan.spmv_scaled(&stream, alpha, input.slice(), beta, output.slice_mut())?;
    assert_equal(&output.items(&stream), &scaled(alpha, &host.times(&x), beta, &y));
    Ok(())
}

#[test]
fn small_patterns_of_every_type_take_each_entry_once() -> Result<()> {
    check_pattern::<f32>(IndexBase::One)?;
    check_pattern::<f64>(IndexBase::Zero)?;
    check_pattern::<Complex32>(IndexBase::Zero)?;
    check_pattern::<Complex64>(IndexBase::One)
}

#[test]
fn an_infinite_value_outside_a_panel_makes_no_nan() -> Result<()> {
    let (stream, random) = (stream(), &mut Rng::with_seed(2));
    let (mut host, mut x) = (scattered::<f32>(random), vector(random, COLS));
    (host.values[0], x[0]) = (f32::INFINITY, 1.0);
    let a = host.upload::<u32, u32>(&stream, IndexBase::Zero);
    let plan = SpmvPlan::with_options(&stream, a, &without_copies::<f32>())?;
    let mut y = stream.filled(203, f32::NAN)?;
    plan.spmv(&stream, &stream.upload(&x)?, &mut y)?;
    assert_eq!(plan.format(), PlanFormat::Passes(3));
    assert_equal(&stream.download(&y)?, &host.times(&x));
    Ok(())
}

#[test]
fn far_columns_that_many_rows_share_take_one_pass() -> Result<()> {
    let stream = stream();
    let mut host = scattered::<f32>(&mut Rng::with_seed(3));
    host.indices.iter_mut().for_each(|column| *column -= *column % 100);
    let a = host.upload::<u32, u32>(&stream, IndexBase::Zero);
    let plan = SpmvPlan::with_options(&stream, a, &without_copies::<f32>())?;
    assert_eq!(plan.format(), PlanFormat::Original);
    Ok(())
}
