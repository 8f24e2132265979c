//! Calls that are captured once and replayed on new data.

use std::panic::{AssertUnwindSafe, catch_unwind};

use warpfold::*;
use warpfold_tests::*;

use crate::scan::plain_scan;
use crate::workload::{self, Case, Checker};

#[test]
fn every_family_replays_on_new_inputs() -> Result<()> {
    let stream = stream();
    let len = if device().info().runtime == Runtime::Emulator { 900 } else { 300_001 };
    let mut in_waves = tiny_tuning(2);
    in_waves.wave_tiles = 4 * (len as u32).div_ceil(1000);
    for (family, tuning) in workload::all().flat_map(|one| [(one, None), (one, Some(in_waves))]) {
        let (mut case, mut checker) =
            (Case::new(&stream, family, 0, len)?, Checker::new(&stream, len)?);
        stream.set_tuning(tuning);
        // SAFETY: only this thread uses the buffers.
        let graph = unsafe { stream.capture(|stream| checker.call(stream, &case)) }?;
        for seed in 1..4 {
            case.refill(&stream, seed)?;
            stream.replay(&graph)?;
            checker.verify(&stream, &case, 0)?;
            checker.expect_all_right(&stream, |_| format!("replay {seed} of {case}, {tuning:?}"));
        }
    }
    Ok(())
}

#[test]
fn small_select_scan_and_reduce_follow_a_count_on_the_device() -> Result<()> {
    let (stream, len) = (stream(), 20_000);
    let (mut input, mut kept, mut sums) =
        (stream.zeroed::<i32>(len)?, stream.zeroed::<i32>(len)?, stream.zeroed::<i64>(len)?);
    let (mut count, mut total) = (stream.scalar(0)?, stream.scalar(0_i64)?);
    // SAFETY: only this thread uses the buffers.
    let graph = unsafe {
        stream.capture(|stream| {
            DeviceSelect::filter(stream, &input, Comparison::Greater(0), &mut kept, &mut count)?;
            DeviceScan::inclusive_sum(stream, kept.prefix(&count), &mut sums)?;
            DeviceReduce::reduce_into(stream, sums.prefix(&count), &mut total, Sum, None)
        })
    }?;
    for shift in [0, -2000, 40_000, -40_000, 25_000] {
        let items = Vec::from_iter(
            random::<i16>(shift as u64, len).into_iter().map(|item| i32::from(item) + shift),
        );
        stream.copy_from_host(&items, &mut input)?;
        stream.replay(&graph)?;
        let positive = Vec::from_iter(items.into_iter().filter(|&item| item > 0).map(i64::from));
        let expected = plain_scan(&positive, None, false, |a, b| a + b).0;
        assert_same(&stream.download(sums.prefix(&count))?, &expected);
        assert_eq!(stream.get(&total)?, expected.iter().sum());
    }
    Ok(())
}

#[test]
fn a_graph_owns_its_scratch_and_reports_faults() -> Result<()> {
    let stream = stream();
    let (mut begins, mut sums, mut scanned) =
        (stream.upload(&[0_u32, 3000])?, stream.zeroed::<u32>(2)?, stream.zeroed::<u32>(5000)?);
    let graph = {
        let (ones, ends) = (stream.filled(5000, 1_u32)?, stream.upload(&[3000_u32, 5000])?);
        let segments = Segments::ranges(&begins, &ends);
        // SAFETY: only this thread uses the buffers.
        unsafe {
            stream.capture(|stream| {
                DeviceSegmentedReduce::reduce(stream, &ones, segments, &mut sums, Sum, None)?;
                DeviceSegmentedScan::scan(
                    stream,
                    &ones,
                    segments,
                    &mut scanned,
                    Sum,
                    ScanOptions::inclusive(),
                )
            })
        }?
    };
    stream.release_scratch();
    for second in [3000, 5001, 4990] {
        stream.copy_from_host(&[0, second], &mut begins)?;
        stream.replay(&graph)?;
        if second > 5000 {
            assert!(matches!(stream.synchronize(), Err(Error::Fault(Fault { found: 5001, .. }))));
        } else {
            assert_eq!(
                (stream.download(&sums)?, stream.read(&scanned, 4999)?),
                (vec![3000, 5000 - second], 5000 - second)
            );
        }
    }
    assert_eq!(
        device().stream()?.replay(&graph).unwrap_err().to_string(),
        "graph was captured from another stream"
    );
    Ok(())
}

#[test]
fn a_panic_during_a_capture_leaves_the_stream_usable() -> Result<()> {
    let stream = stream();
    let mut items = stream.filled(10, 1_u32)?;
    let record = |stream: &Stream| stream.zero(&mut items).map(|()| panic!("on purpose"));
    // SAFETY: nothing is replayed.
    let capture = AssertUnwindSafe(|| unsafe { stream.capture(record) });
    assert!(catch_unwind(capture).is_err());
    assert_eq!(DeviceReduce::sum(&stream, &items), Ok(10));
    Ok(())
}

#[test]
fn a_wait_during_a_capture_is_refused() {
    let stream = stream();
    let ones = stream.filled(10, 1_u32).unwrap();
    // SAFETY: nothing is replayed.
    let error =
        unsafe { stream.capture(|stream| DeviceReduce::sum(stream, &ones).map(drop)) }.unwrap_err();
    assert_eq!(
        error.to_string(),
        "stream is capturing a graph, so it cannot wait or reach host memory"
    );
    assert_eq!(DeviceReduce::sum(&stream, &ones), Ok(10));
}
