//! A few segments, which teams of warps own, but for the long ones.

use proptest::prelude::*;
use warpfold::*;
use warpfold_tests::*;

use super::layout::Layout;
use crate::reduce::Summary;
use crate::scan::{options, plain_scan};

/// Blocks of `warps` warps, each of which holds 128 items at a time. Only a scan that fits in two has no teams.
fn tune(stream: &Stream, warps: u32) {
    let mut tuning = tiny_tuning(2);
    (tuning.threads, tuning.wave_tiles) = (32 * warps, 2);
    stream.set_tuning(Some(tuning));
}

/// The positions show the order of combination, since the items have few values.
fn reduce_and_scan(
    stream: &Stream,
    seed: u64,
    shape: (Vec<usize>, u8),
    start: usize,
) -> Result<()> {
    let layout = Layout::new(stream, seed, shape.clone(), true);
    let items = Vec::from_iter(random::<u8>(seed, layout.len).into_iter().map(|item| item % 3));
    let (input, count) = (Guarded::new(stream, start, &items), layout.ranges.len());
    let (mut sums, mut positions) =
        (Guarded::<u32>::output(stream, 1, count), Guarded::output(stream, 1, count));
    let segments = layout.segments();
    DeviceSegmentedReduce::reduce(
        stream,
        input.slice(),
        segments,
        sums.slice_mut(),
        Sum,
        Some(7.into()),
    )?;
    sums.expect(
        stream,
        &layout.each(&items, |items| items.iter().fold(7, |sum, &item| sum + u32::from(item))),
    );
    DeviceSegmentedReduce::reduce(
        stream,
        input.slice(),
        segments,
        positions.slice_mut(),
        ArgMax,
        None,
    )?;
    positions.expect(stream, &layout.each(&items, |items| Summary::of(items).positions[1]));

    let layout = Layout::new(stream, seed, shape, false);
    let (items, exclusive) = (random::<i16>(seed, layout.len), start % 2 == 1);
    let mut scanned = Guarded::new(stream, start, &items);
    let options = options(exclusive, Some(5));
    DeviceSegmentedScan::scan_in_place(
        stream,
        scanned.slice_mut(),
        layout.segments(),
        Sum,
        options,
    )?;
    let scan = |items: &[i16]| plain_scan(items, Some(5), exclusive, i16::wrapping_add).0;
    scanned.expect(stream, &layout.scanned(&items, items.clone(), scan));
    Ok(())
}

#[test]
fn short_and_long_segments_in_any_mixture_match_a_loop() {
    let lengths = prop_oneof![4 => 0..40_usize, 2 => 40..600_usize, 1 => 500..3000_usize];
    let shapes = (proptest::collection::vec(lengths, 1..40), 0..3_u8);
    check(40, (shapes, 0..17_usize, 1..5_u32), |setup, (shape, start, warps)| {
        let stream = setup.stream();
        tune(&stream, warps);
        reduce_and_scan(&stream, setup.seed, shape, start).unwrap();
    });
}

#[test]
fn small_scans_with_no_teams_join_over_more_blocks_than_a_warp_waits_for() -> Result<()> {
    let lengths = [vec![0, 1, 255, 256, 9000], vec![3; 300], vec![0; 50], vec![700, 4]].concat();
    let (stream, emulated) = (stream(), emulator(|_| {}));
    for (stream, form) in [(&stream, 0), (&stream, 2), (&emulated, 1)] {
        for tuning in [None, Some(tiny_tuning(2))] {
            stream.set_tuning(tuning);
            reduce_and_scan(stream, form.into(), (lengths.clone(), form), form.into())?;
        }
    }
    assert!(emulated.device().probe("blocks of a short scan") > Some(40));
    Ok(())
}

#[test]
fn small_long_segments_are_found_among_as_many_as_a_block_can_survey() -> Result<()> {
    let mut lengths = vec![2; 2048];
    (lengths[0], lengths[64], lengths[65], lengths[2047]) = (513, 3000, 512, 700);
    let (stream, emulated) = (stream(), emulator(|_| {}));
    for (stream, form) in [(&stream, 0), (&stream, 2), (&emulated, 1)] {
        tune(stream, 2);
        reduce_and_scan(stream, 1, (lengths.clone(), form), 3)?;
    }
    assert_eq!(emulated.device().probe("items of long segments"), Some(513 + 3000 + 700));
    Ok(())
}

#[test]
fn long_segments_are_found_among_more_than_a_warp_looks_at_together() -> Result<()> {
    let mut lengths = vec![256; 1100];
    (lengths[3], lengths[1027], lengths[1099]) = (5000, 4000, 3000);
    let (stream, emulated, by_offsets) = (stream(), emulator(|_| {}), emulator(|_| {}));
    for (stream, form) in [(&stream, 1), (&emulated, 2), (&by_offsets, 1)] {
        tune(stream, 1);
        reduce_and_scan(stream, 1, (lengths.clone(), form), 3)?;
    }
    for stream in [emulated, by_offsets] {
        assert!(stream.device().probe("items of long segments") >= Some(12_000));
    }
    Ok(())
}

#[test]
fn small_segments_that_a_launch_of_its_own_surveys_may_be_long_or_wrong() -> Result<()> {
    let (stream, count) = (&stream(), 1500);
    tune(stream, 1);
    for (form, last) in [(0, 6), (2, 6), (0, 3000), (2, 3000)] {
        let lengths = [vec![50; count - 1], vec![last]].concat();
        reduce_and_scan(stream, 2, (lengths, form), 1)?;
    }
    let mut offsets = Vec::from_iter((0..=count).map(|segment| 50 * segment as u32));
    offsets[1400] = 0;
    let (mut items, offsets) = (stream.filled(50 * count, 1)?, stream.upload(&offsets)?);
    let (segments, inclusive) = (Segments::offsets(&offsets), ScanOptions::inclusive());
    DeviceSegmentedScan::scan_in_place(stream, &mut items, segments, Sum, inclusive)?;
    let error = stream.synchronize().unwrap_err().to_string();
    assert_eq!(error, "offsets[1400] is 0, but the offset before it is 69950");
    assert_same(&stream.download(&items)?, &vec![1; 50 * count]);
    Ok(())
}

#[test]
fn long_ranges_may_all_cover_the_same_items() -> Result<()> {
    let (stream, begins) = (stream(), Vec::from_iter(0..100_u32));
    tune(&stream, 1);
    let (ones, mut sums) = (stream.filled(700, 1_u32)?, stream.allocate::<u32>(100)?);
    let (firsts, ends) = (stream.upload(&begins)?, stream.filled(100, 700_u32)?);
    DeviceSegmentedReduce::reduce(
        &stream,
        &ones,
        Segments::ranges(&firsts, &ends),
        &mut sums,
        Sum,
        None,
    )?;
    assert_same(&stream.download(&sums)?, &Vec::from_iter(begins.iter().map(|begin| 700 - begin)));
    Ok(())
}

#[test]
fn a_scan_of_segments_that_overlap_by_mistake_writes_nothing() -> Result<()> {
    let streams = [stream(), stream(), stream()];
    streams[1].set_tuning(Some(tiny_tuning(2)));
    tune(&streams[2], 1);
    for stream in &streams {
        let (mut items, offsets) = (stream.filled(900, 1)?, stream.upload(&[0, 600, 300, 900])?);
        let (segments, inclusive) = (Segments::offsets(&offsets), ScanOptions::inclusive());
        DeviceSegmentedScan::scan_in_place(stream, &mut items, segments, Sum, inclusive)?;
        let error = stream.synchronize().unwrap_err().to_string();
        assert_eq!(error, "offsets[2] is 300, but the offset before it is 600");
        assert_same(&stream.download(&items)?, &[1; 900]);
        reduce_and_scan(stream, 1, (vec![300; 3], 0), 0)?;
    }
    Ok(())
}
