//! Float results: their bits, and their edge values.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use warpfold::*;
use warpfold_tests::*;

fn inexact(len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(5);
    (0..len).map(|_| random.f32() * 10_f32.powi(random.i32(-3..3))).collect()
}

/// The results of every family that adds floats, with the slices `start` items into their buffers.
fn all_results(stream: &Stream, len: usize, start: usize) -> Result<Vec<f32>> {
    let input = Guarded::new(stream, start, &inexact(len));
    let offsets = stream.upload(&[0, 5, 5, 700, len as u32 / 2, len as u32])?;
    let keys = stream.upload(&Vec::from_iter((0..len).map(|i| (i * 5 / len) as u8)))?;
    let (input, segments, mut output) =
        (input.slice(), Segments::offsets(&offsets), Guarded::<f32>::output(stream, start, len));
    let mut results =
        vec![DeviceReduce::sum(stream, input)?, DeviceReduce::dot(stream, input, input)?];
    DeviceScan::inclusive_sum(stream, input, output.slice_mut())?;
    results.extend(output.items(stream));
    DeviceSegmentedScan::scan(
        stream,
        input,
        segments,
        output.slice_mut(),
        Sum,
        ScanOptions::inclusive(),
    )?;
    results.extend(output.items(stream));
    let (mut five, mut unique, mut count) =
        (stream.allocate::<f32>(5)?, stream.allocate(5)?, stream.scalar(0)?);
    DeviceSegmentedReduce::reduce(stream, input, segments, &mut five, Sum, None)?;
    results.extend(stream.download(&five)?);
    DeviceReduce::by_key(stream, &keys, input, &mut unique, &mut five, &mut count, Sum)?;
    results.extend(stream.download(&five)?);
    Ok(results)
}

#[test]
fn every_schedule_and_alignment_gives_the_same_bits() {
    expect_bits_of_every_schedule(12, |stream, start| all_results(stream, 20_000, start));
}

#[test]
#[ignore = "needs a GPU"]
fn the_emulator_has_the_bits_of_the_gpu() {
    expect_bits_of_the_gpu(|stream| all_results(stream, 1_000_003, 0));
}

#[test]
fn a_scan_beside_other_work_has_one_bit_pattern() {
    let (len, runs) =
        if device().info().runtime == Runtime::Emulator { (100_003, 4) } else { (1_000_003, 100) };
    let done = AtomicBool::new(false);
    let patterns = std::thread::scope(|scope| {
        scope.spawn(|| {
            let stream = stream();
            let mut other = stream.filled(3 * len, 1_u64).unwrap();
            while !done.load(Relaxed) {
                DeviceScan::scan_in_place(&stream, &mut other, Sum, ScanOptions::inclusive())
                    .unwrap();
                stream.synchronize().unwrap();
            }
        });
        let stream = stream();
        let scan = |_| {
            let mut items = stream.upload(&inexact(len))?;
            DeviceScan::scan_in_place(&stream, &mut items, Sum, ScanOptions::inclusive())?;
            stream.download(&items)
        };
        let patterns: Result<Vec<_>> = (0..runs).map(scan).collect();
        done.store(true, Relaxed);
        patterns.unwrap()
    });
    patterns.iter().for_each(|pattern| assert_same(pattern, &patterns[0]));
}

/// The manual says that a running sum is not monotone, and steps down by rounding errors alone.
#[test]
fn a_running_sum_of_non_negative_floats_steps_down_only_by_rounding() {
    let (stream, items) = (stream(), inexact(300_000));
    let mut buffer = stream.upload(&items).unwrap();
    DeviceScan::scan_in_place(&stream, &mut buffer, Sum, ScanOptions::inclusive()).unwrap();
    let sums = stream.download(&buffer).unwrap();
    assert!(!sums.is_sorted());
    let mut exact = 0.0;
    for (item, sum) in items.into_iter().zip(sums) {
        exact += f64::from(item);
        assert!((f64::from(sum) - exact).abs() <= 32.0 * f64::from(f32::EPSILON) * exact);
    }
}

#[test]
fn one_nan_wins_from_every_position() {
    let stream = stream();
    stream.set_tuning(Some(tiny_tuning(2)));
    for position in 0..520 {
        let mut items = inexact(520);
        items[position] = f32::NAN;
        let input = stream.upload(&items).unwrap();
        assert!(DeviceReduce::max(&stream, &input).unwrap().unwrap().is_nan());
        assert!(
            DeviceReduce::reduce(&stream, &input, MinMax).unwrap().iter().all(|item| item.is_nan())
        );
        assert_eq!(DeviceReduce::argmin(&stream, &input), Ok(Some(position as u64)));
    }
}

#[test]
fn short_floats_add_up_in_f32() {
    let stream = stream();
    assert_eq!(
        DeviceReduce::sum(&stream, &stream.filled(4096, f16::ONE).unwrap()),
        Ok(f16::from_f32(4096.0))
    );
    assert_eq!(
        DeviceReduce::sum(&stream, &stream.filled(4096, bf16::ONE).unwrap()),
        Ok(bf16::from_f32(4096.0))
    );
}
