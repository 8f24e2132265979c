//! What passes from one launch to the next keeps the accumulator's width.

use warpfold::*;
use warpfold_tests::*;

/// Sums of 16-bit floats whose running value neither type holds, in launches of 512 items.
fn no_family_narrows_its_carry<T: Element>(narrow: fn(f32) -> T, big: f32) -> Result<()> {
    let (stream, mut tuning) = (&stream(), tiny_tuning(2));
    tuning.wave_tiles = 4;
    stream.set_tuning(Some(tuning));
    let items = [vec![big; 1500], vec![1.0; 100], vec![-big; 1500]].concat();
    let (len, total) = (items.len(), narrow(100.0));
    let running = items.iter().scan(0.0, |sum, item| {
        *sum += item;
        Some(narrow(*sum))
    });
    let running = Vec::from_iter(running);
    let input = stream.upload(&Vec::from_iter(items.into_iter().map(narrow)))?;
    let (keys, whole) = (stream.zeroed::<u8>(len)?, Segments::fixed(len));
    let (ones, inclusive) = (stream.filled(len, narrow(1.0))?, ScanOptions::inclusive);

    let mut all = [(); 3].map(|()| stream.allocate::<T>(len).unwrap());
    let mut one = [(); 6].map(|()| stream.scalar(narrow(0.0)).unwrap());
    DeviceScan::scan(stream, &input, &mut all[0], Sum, inclusive().total(&mut one[0]))?;
    DeviceScan::by_key(stream, &keys, &input, &mut all[1], Sum, ScanOptions::inclusive())?;
    DeviceSegmentedScan::scan(stream, &input, whole, &mut all[2], Sum, ScanOptions::inclusive())?;
    DeviceReduce::reduce_into(stream, &input, &mut one[1], Sum, None)?;
    DeviceReduce::dot_into(stream, &input, &ones, &mut one[2])?;
    DeviceSegmentedReduce::reduce(stream, &input, whole, &mut one[3], Sum, None)?;
    DeviceSegmentedReduce::dot(stream, &input, &ones, whole, &mut one[4])?;
    let (mut key, mut runs) = (stream.scalar(0)?, stream.scalar(0)?);
    DeviceReduce::by_key(stream, &keys, &input, &mut key, &mut one[5], &mut runs, Sum)?;

    assert_eq!(one.map(|sum| stream.get(&sum).unwrap()), [total; 6]);
    assert_eq!(all.map(|sums| stream.download(&sums).unwrap() == running), [true; 3]);
    Ok(())
}

#[test]
fn f16_sums_pass_its_greatest_value_and_come_back() -> Result<()> {
    no_family_narrows_its_carry(f16::from_f32, 1023.0)
}

#[test]
fn bf16_sums_keep_their_low_bits() -> Result<()> {
    no_family_narrows_its_carry(bf16::from_f32, 255.0)
}
