//! Past 2^32 items. They need a GPU with 80 GB.

use warpfold::closures::Items;
use warpfold::*;
use warpfold_tests::*;

const LEN: usize = (1 << 32) + (1 << 21);

/// 0 to 127, again and again.
fn cycles(stream: &Stream) -> Result<Buffer<u8>> {
    Items::indices(LEN).map(|index| (index & 127).cast::<u8>()).collect(stream)
}

#[test]
#[ignore = "needs a GPU"]
fn top_keys_and_ranks_are_found_past_32_bits() -> Result<()> {
    let (_alone, stream) = large_stream();
    let (mut keys, mut indices, mut key) =
        (cycles(&stream)?, stream.allocate::<u64>(5)?, stream.scalar(0)?);
    stream.copy_from_host(&[200, 201, 200], keys.slice_mut(LEN - 3..)?)?;
    let expected = [LEN - 2, LEN - 3, LEN - 1, 127, 255].map(|index| index as u64);
    DeviceTopK::indices(&stream, &keys, &mut indices, TopK::largest(5))?;
    assert_eq!(stream.download(&indices)?, expected);
    DeviceTopK::kth(&stream, &keys, &mut key, TopK::smallest(LEN - 1))?;
    assert_eq!(stream.get(&key)?, 200);

    let (floats, mut median) = (keys.items().cast::<f32>().collect(&stream)?, stream.scalar(0.0)?);
    DeviceTopK::indices(&stream, &floats, &mut indices, TopK::largest(5))?;
    assert_eq!(stream.download(&indices)?, expected);
    DeviceTopK::median(&stream, &floats, Groups::WHOLE, &mut median)?;
    assert_eq!(stream.get(&median)?, 63.5);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn short_segments_and_one_of_everything_sort_past_32_bits() -> Result<()> {
    let (_alone, stream) = large_stream();
    let (keys, mut sorted, each) = (cycles(&stream)?, stream.allocate(LEN)?, LEN as u64 / 128);
    DeviceSegmentedSort::keys(
        &stream,
        &keys,
        Segments::fixed(1024),
        &mut sorted,
        SortOptions::descending(),
    )?;
    expect_every_item(&sorted, |index| 127 - (index % 1024 / 8) as u8);
    let offsets = stream.upload(&[0, LEN as u64])?;
    DeviceSegmentedSort::keys(
        &stream,
        &keys,
        Segments::offsets(&offsets),
        &mut sorted,
        SortOptions::ascending(),
    )?;
    expect_every_item(&sorted, |index| (index / each) as u8);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn merges_and_merge_sorts_go_past_32_bits() -> Result<()> {
    let (_alone, stream) = large_stream();
    let (keys, mut sorted, each) = (cycles(&stream)?, stream.allocate(LEN)?, LEN as u64 / 128);
    DeviceMergeSort::sort_by(&stream, &keys, &mut sorted, |a, b| a.lt(b))?;
    expect_every_item(&sorted, |index| (index / each) as u8);
    let mut merged = stream.allocate(2 * LEN)?;
    DeviceMerge::merge_by(&stream, &sorted, &sorted, &mut merged, |a, b| a.lt(b))?;
    expect_every_item(&merged, |index| (index / (2 * each)) as u8);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn one_bin_counts_past_32_bits_and_runs_decode_there() -> Result<()> {
    let (_alone, stream) = large_stream();
    let (values, repeats) = (stream.upload(&[9_u8, 200])?, stream.upload(&[LEN as u64 - 5, 5])?);
    let (mut bytes, mut count, mut counts) =
        (stream.allocate(LEN)?, stream.scalar(0)?, stream.allocate(2)?);
    DeviceRunLengthDecode::repeat(&stream, &values, &repeats, &mut bytes, &mut count)?;
    assert_eq!((stream.get(&count)?, stream.read(&bytes, LEN - 5)?), (LEN as u64, 200));
    DeviceHistogram::count(&stream, &bytes, Bins::even(0.0..=256.0), &mut counts)?;
    assert_eq!(stream.download(&counts)?, [LEN as u64 - 5, 5]);
    let floats = bytes.items().cast::<f32>().collect(&stream)?;
    DeviceHistogram::count(&stream, &floats, Bins::even(0.0..=256.0), &mut counts)?;
    assert_eq!(stream.download(&counts)?, [LEN as u64 - 5, 5]);
    Ok(())
}
