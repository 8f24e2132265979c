//! The bits of float results along an axis.

use warpfold::*;
use warpfold_tests::*;

/// The sums, running sums and softmaxes of 30 x `len` x 7 items along each axis, and as long rows. The
/// slices start `start` items into their buffers.
fn all_results(stream: &Stream, len: usize, start: usize) -> Result<Vec<f32>> {
    let mut random = fastrand::Rng::with_seed(5);
    let items =
        Vec::from_iter((0..210 * len).map(|_| random.f32() * 10_f32.powi(random.i32(-3..2))));
    let (input, mut output) =
        (Guarded::new(stream, start, &items), Guarded::<f32>::output(stream, start, items.len()));
    let along = |axis| ArrayAxis::new(&[30, len, 7], axis);
    let mut results = Vec::new();
    for axis in [along(0)?, along(1)?, along(2)?, ArrayAxis::new(&[3, 70 * len], 1)?] {
        let mut sums = stream.allocate::<f32>(axis.lines())?;
        DeviceReduce::along(stream, input.slice(), axis, &mut sums, Sum, None)?;
        results.extend(stream.download(&sums)?);
        DeviceScan::along(
            stream,
            input.slice(),
            axis,
            output.slice_mut(),
            Sum,
            ScanOptions::inclusive(),
        )?;
        results.extend(output.items(stream));
        DeviceSoftmax::softmax(stream, input.slice(), axis, output.slice_mut())?;
        results.extend(output.items(stream));
    }
    Ok(results)
}

#[test]
fn every_schedule_and_alignment_gives_the_same_bits() {
    expect_bits_of_every_schedule(5, |stream, start| all_results(stream, 37, start));
}

#[test]
#[ignore = "needs a GPU"]
fn the_emulator_has_the_bits_of_the_gpu() {
    expect_bits_of_the_gpu(|stream| all_results(stream, 3001, 0));
}

#[test]
fn equal_rows_have_equal_sums_wherever_they_lie() -> Result<()> {
    let (stream, row) = (&stream(), Vec::from_iter((1..=1001).map(|i| 1.0 / i as f32)));
    let (rows, mut sums) = (stream.upload(&row.repeat(9))?, stream.allocate::<f32>(9)?);
    DeviceSegmentedReduce::reduce(stream, &rows, Segments::fixed(row.len()), &mut sums, Sum, None)?;
    let sums = stream.download(&sums)?;
    assert_same(&sums, &[sums[0]; 9]);
    // The harmonic number of 1001.
    assert!((sums[0] - 7.486_47).abs() < 1e-5, "{}", sums[0]);
    Ok(())
}
