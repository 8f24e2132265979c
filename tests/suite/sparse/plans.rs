//! Products with a plan, in each of its formats.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use proptest::sample::select;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::host::*;

pub fn options(narrow_columns: bool, panel_bytes: Option<u64>) -> PlanOptions {
    let mut options = PlanOptions::default();
    (options.narrow_columns, options.panel_bytes) = (narrow_columns, panel_bytes);
    options
}

fn planned_products_equal_a_plain_loop<T: Whole, O: Index, I: Index>() {
    let shapes = (row_lengths(), select(vec![1, 300, 40_000, 200_000]), bases());
    let settings = (select(vec![3, 50, 300, 2048]), 1..5_u32, 1..20_usize);
    check(20, (shapes, settings), |setup, ((lengths, cols, base), (span, warps, panels))| {
        let (stream, random) = (setup.stream(), &mut Rng::with_seed(setup.seed));
        let host = Host::<T>::random(random, &lengths, cols);
        let mut options = options(random.bool(), Some((cols * size_of::<T>() / panels + 1) as u64));
        // Tiny spans are many, and so are kept for tiny matrices.
        options.span = Some((span as u32).max((host.values.len() + lengths.len()) as u32 / 60));
        options.threads = Some(32 * warps);
        let a = host.upload::<O, I>(&stream, base);
        let plan = SpmvPlan::with_options(&stream, a, &options).unwrap();

        let (x, y) = (vector(random, cols), vector(random, lengths.len()));
        let (alpha, beta) = (T::random(random), T::random(random));
        let (input, mut output) = (Guarded::new(&stream, 3, &x), Guarded::new(&stream, 1, &y));
        plan.spmv_scaled(&stream, alpha, input.slice(), beta, output.slice_mut()).unwrap();
        assert_equal(&output.items(&stream), &scaled(alpha, &host.times(&x), beta, &y));
    });
}
for_each_matrix_type!(planned_products_equal_a_plain_loop);

#[test]
fn each_format_reports_its_size_and_takes_up_new_values_in_a_graph() -> Result<()> {
    let random = &mut Rng::with_seed(1);
    for (cols, options, format) in [
        (60_000, options(true, None), PlanFormat::Columns16),
        (200_000, options(true, None), PlanFormat::Columns32),
        (200_000, options(true, Some(200_000)), PlanFormat::Panels(4)),
        (200_000, options(false, None), PlanFormat::Original),
    ] {
        let stream = Device::open(&DeviceOptions::from_env()?)?.stream()?;
        let in_use = || stream.device().memory().unwrap().allocated - stream.scratch_bytes();
        let mut host = Host::<f32>::random(random, &[&[20; 50][..], &[5000]].concat(), cols);
        let (a, before) = (host.upload::<u32, u64>(&stream, IndexBase::One), in_use());
        let mut plan = SpmvPlan::with_options(&stream, a, &options)?;
        assert_eq!((plan.format(), plan.bytes()), (format, in_use() - before));

        let x = vector(random, cols);
        let (input, mut y) = (stream.upload(&x)?, stream.allocate(51)?);
        // SAFETY: only this thread uses the buffers.
        let graph = unsafe { stream.capture(|stream| plan.spmv(stream, &input, &mut y)) }?;
        for _ in 0..2 {
            stream.replay(&graph)?;
            assert_equal(&stream.download(&y)?, &host.times(&x));
            host.values = vector(random, 6000);
            plan.update_values(&stream, |values| stream.copy_from_host(&host.values, values))?;
        }
        assert_equal(&stream.download(plan.into_matrix().values().unwrap())?, &host.values);
    }
    Ok(())
}

#[test]
fn a_plan_agrees_with_its_matrix_after_a_panic_or_a_stream_of_another_device() -> Result<()> {
    let (stream, other, random) = (stream(), emulator(|_| ()), &mut Rng::with_seed(5));
    let mut host = Host::<f64>::random(random, &[40; 30], 900);
    let a = host.upload::<u64, u32>(&stream, IndexBase::Zero);
    let mut plan = SpmvPlan::with_options(&stream, a, &options(false, Some(2400)))?;
    assert_eq!(plan.format(), PlanFormat::Panels(3));
    let (x, mut y) = (vector(random, 900), stream.allocate(30)?);

    host.values.fill(2.0);
    let panicked = catch_unwind(AssertUnwindSafe(|| {
        plan.update_values::<()>(&stream, |values| {
            DeviceTransform::fill(&stream, values, 2.0)?;
            panic!("after the values have changed")
        })
    }));
    assert!(panicked.is_err());
    let refused = plan.update_values(&other, |values| DeviceTransform::fill(&stream, values, 3.0));
    assert!(matches!(refused, Err(Error::WrongDevice { .. })), "{refused:?}");

    plan.spmv(&stream, &stream.upload(&x)?, &mut y)?;
    assert_equal(&stream.download(&y)?, &host.times(&x));
    assert_equal(&stream.download(plan.matrix().values().unwrap())?, &host.values);
    Ok(())
}

#[test]
fn a_builder_keeps_no_entry_of_an_iterator_that_panics() -> Result<()> {
    let mut builder = CooBuilder::<f64>::new((3, 3))?;
    let entries = (0..3).map(|row| (row, 0, [1.0, 2.0].get(row).copied().unwrap()));
    assert!(catch_unwind(AssertUnwindSafe(|| builder.add_all(entries))).is_err());
    assert_eq!(builder.to_coo(&stream())?.nnz(), 0);
    Ok(())
}

#[test]
fn sixteen_pages_fit_a_chunk_and_seventeen_do_not() -> Result<()> {
    let (stream, random) = (stream(), &mut Rng::with_seed(2));
    for (pages, format) in [(16, PlanFormat::Columns16), (17, PlanFormat::Original)] {
        let mut host = Host::<f64>::random(random, &[2 * pages], pages * 4096);
        host.indices =
            (0..pages).rev().flat_map(|page| [page * 4096, page * 4096 + 4095]).collect();
        let plan = SpmvPlan::new(&stream, host.upload::<u64, u32>(&stream, IndexBase::Zero))?;
        let (x, mut y) = (vector(random, host.cols), stream.allocate(1)?);
        plan.spmv(&stream, &stream.upload(&x)?, &mut y)?;
        assert_eq!((plan.format(), stream.download(&y)?), (format, host.times(&x)));
    }
    Ok(())
}

#[test]
fn columns_that_stay_near_each_other_get_no_panels() -> Result<()> {
    let stream = stream();
    let band = Host::from_dense((600, 600), |row, col| f64::from(row.abs_diff(col) < 9));
    let a = band.upload::<u64, u32>(&stream, IndexBase::Zero);
    let plan = SpmvPlan::with_options(&stream, a, &options(false, Some(1200)))?;
    assert_eq!((plan.format(), plan.bytes()), (PlanFormat::Original, 0));
    Ok(())
}

#[test]
fn a_pattern_in_panels_multiplies_but_has_no_values_to_update() -> Result<()> {
    let (stream, random) = (stream(), &mut Rng::with_seed(3));
    let mut host = Host::<f64>::random(random, &[40; 30], 900);
    host.values.fill(1.0);
    let (offsets, indices, _) = host.upload::<u64, u32>(&stream, IndexBase::Zero).into_parts();
    let a = Csr::from_pattern(&stream, (30, 900), offsets, indices, IndexBase::Zero)?;
    let mut plan = SpmvPlan::with_options(&stream, a, &options(false, Some(2400)))?;
    let (x, mut y) = (vector(random, 900), stream.allocate(30)?);
    plan.spmv(&stream, &stream.upload(&x)?, &mut y)?;
    assert_eq!((plan.format(), stream.download(&y)?), (PlanFormat::Panels(3), host.times(&x)));
    let refused = plan.update_values(&stream, |_| Ok(())).unwrap_err();
    assert_eq!(refused.to_string(), "matrix is a pattern, which has no values");
    Ok(())
}

#[test]
fn a_plan_does_without_a_copy_that_there_is_no_room_for() -> Result<()> {
    let (stream, random) =
        (emulator(|options| options.emulator_memory = 260_000), &mut Rng::with_seed(4));
    let host = Host::<f64>::random(random, &[100; 200], 300);
    let (x, mut y) = (vector(random, 300), stream.allocate(200)?);
    let plan = SpmvPlan::new(&stream, host.upload::<u64, u32>(&stream, IndexBase::Zero))?;
    plan.spmv(&stream, &stream.upload(&x)?, &mut y)?;
    assert_eq!((plan.format(), stream.download(&y)?), (PlanFormat::Original, host.times(&x)));
    Ok(())
}
