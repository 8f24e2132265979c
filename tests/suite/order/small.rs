//! Every call in one graph, replayed on new keys, and short enough for the sanitizers.

use warpfold::*;
use warpfold_tests::*;

use super::*;

#[test]
fn every_call_replays_on_new_keys() -> Result<()> {
    let (len, cuts) = (21_000, [0, 3, 3, 40, 1100, 21_000]);
    for stream in [stream(), tiny_stream()] {
        let (mut keys, offsets) =
            (stream.zeroed::<u32>(len)?, stream.upload(&cuts.map(|cut| cut as u32))?);
        let (segments, rows) = (Segments::offsets(&offsets), Segments::fixed(100));
        let zeros = |len| stream.zeroed::<u32>(len);
        let (mut sorted, mut best, mut firsts, mut numbers) =
            (zeros(len)?, zeros(50)?, zeros(len / 50)?, zeros(len)?);
        let (mut halves, mut merged, mut drawn) = (zeros(5000)?, zeros(10_000)?, zeros(1)?);
        let (mut counts, mut median, mut logits) =
            (stream.zeroed(16)?, stream.scalar(0.0)?, stream.zeroed::<f32>(5000)?);
        // SAFETY: only this thread uses the buffers.
        let graph = unsafe {
            stream.capture(|stream| {
                DeviceSegmentedSort::keys(
                    stream,
                    &keys,
                    segments,
                    &mut sorted,
                    SortOptions::ascending(),
                )?;
                DeviceTopK::keys(stream, &keys, &mut best, TopK::smallest(50))?;
                DeviceTopK::keys(stream, &keys, &mut firsts, TopK::smallest(2).of_each(rows))?;
                DeviceTopK::median(stream, &keys, Groups::WHOLE, &mut median)?;
                DeviceHistogram::count(
                    stream,
                    &keys,
                    Bins::even(0.0..=4_294_967_296.0),
                    &mut counts,
                )?;
                DeviceMergeSort::sort_by(stream, keys.slice(..5000)?, &mut halves, |a, b| a.lt(b))?;
                DeviceMerge::merge_by(stream, &halves, &halves, &mut merged, |a, b| a.lt(b))?;
                DeviceRunLengthDecode::segment_numbers(stream, segments, &mut numbers)?;
                DeviceSample::logits(
                    stream,
                    &logits,
                    &mut drawn,
                    SampleOptions::seeded(1).top_p(0.5),
                )
            })
        }?;
        for seed in [4, 5] {
            let items = varied::<u32>(seed, len);
            let in_order = |items: &[u32]| gather(items, &stable_order(items, false));
            stream.copy_from_host(&items, &mut keys)?;
            stream.copy_from_host(
                &[100.0 * seed as f32],
                logits.slice_mut(900 * seed as usize..)?.slice(..1)?,
            )?;
            stream.replay(&graph)?;
            let (all, ranges) = (in_order(&items), cuts.windows(2).map(|pair| pair[0]..pair[1]));
            assert_same(
                &stream.download(&sorted)?,
                &Vec::from_iter(ranges.clone().flat_map(|it| in_order(&items[it]))),
            );
            assert_same(
                &stream.download(&numbers)?,
                &Vec::from_iter((0..).zip(ranges).flat_map(|(k, it)| vec![k; it.len()])),
            );
            assert_same(&stream.download(&best)?, &all[..50]);
            assert_same(
                &stream.download(&firsts)?,
                &Vec::from_iter(items.chunks(100).flat_map(|row| in_order(row)[..2].to_vec())),
            );
            assert_eq!(
                stream.get(&median)?,
                f64::from(all[len / 2 - 1]).midpoint(all[len / 2].into())
            );
            let count = |bin| items.iter().filter(|&&item| item >> 28 == bin).count() as u64;
            assert_same(&stream.download(&counts)?, &Vec::from_iter((0..16).map(count)));
            assert_same(&stream.download(&merged)?, &in_order(&items[..5000].repeat(2)));
            assert_eq!(stream.download(&drawn)?, [900 * seed as u32]);
        }
    }
    Ok(())
}
