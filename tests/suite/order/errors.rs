//! Bad arguments and bad data, after each of which the stream goes on.

use warpfold::*;
use warpfold_tests::*;

use super::*;

#[track_caller]
fn expect_error(stream: &Stream, call: Result<()>, message: &str) {
    assert_eq!(call.and_then(|()| stream.synchronize()).unwrap_err().to_string(), message);
    stream.synchronize().unwrap();
}

#[test]
fn wrong_segments_are_reported_and_nothing_is_written() -> Result<()> {
    let stream = &tiny_stream();
    let keys = stream.upload(&varied::<u32>(4, 5000))?;
    let (decreasing, too_far) =
        (stream.upload(&[0, 4000, 10, 5000])?, stream.upload(&[0, 9, 9, -1])?);
    let (begins, ends) = (stream.upload(&[0, 5, 3000])?, stream.upload(&[4000, 4000, 5000])?);
    for (segments, message) in [
        (Segments::offsets(&decreasing), "offsets[2] is 10, but the offset before it is 4000"),
        (Segments::offsets(&too_far), "offsets[3] is -1, outside the input's 5000 items"),
        (Segments::ranges(&begins, &ends), "begins[1] is 5, but the range before it ends at 4000"),
    ] {
        let (mut all, mut few, mut medians) = (
            Guarded::<u32>::output(stream, 1, 5000),
            Guarded::output(stream, 1, 6),
            Guarded::output(stream, 1, 3),
        );
        let expect = |call: Result<()>| {
            let error = call.and_then(|()| stream.synchronize()).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        };
        expect(DeviceSegmentedSort::keys(
            stream,
            &keys,
            segments,
            all.slice_mut(),
            SortOptions::ascending(),
        ));
        expect(DeviceRunLengthDecode::segment_numbers(stream, segments, all.slice_mut()));
        expect(DeviceTopK::keys(
            stream,
            &keys,
            few.slice_mut(),
            TopK::largest(2).of_each(segments),
        ));
        expect(DeviceTopK::median(stream, &keys, segments, medians.slice_mut()));
        all.expect(stream, &[]);
        few.expect(stream, &[]);
        medians.expect(stream, &[]);
    }
    Ok(())
}

#[test]
fn a_k_or_a_fraction_that_does_not_fit_is_named() -> Result<()> {
    let stream = &stream();
    let (keys, mut two, nine) =
        (stream.upload(&[1_u32, 2, 3, 4])?, stream.allocate(2)?, stream.scalar(9)?);
    let rows = Segments::fixed(2);
    let call = DeviceTopK::keys(stream, &keys, &mut two, TopK::largest(2).of_each(rows));
    expect_error(
        stream,
        call,
        "keys_out has 2 items, but needs 4 to match the results of all groups",
    );
    let call = DeviceTopK::keys(stream, &keys, &mut two, TopK::largest(2).k_on_device(&nine));
    expect_error(stream, call, "k is 9 on the device, but there is room for 2");
    for k in [0, 3] {
        let call = DeviceTopK::kth(stream, &keys, &mut two, TopK::largest(k).of_each(rows));
        expect_error(stream, call, &format!("k is {k}, outside 1 to the 2 keys of group 0"));
    }
    let call = DeviceTopK::quantiles(
        stream,
        &keys,
        Groups::WHOLE,
        &[0.5, f64::NAN],
        &mut stream.allocate(2)?,
    );
    expect_error(stream, call, "fractions[1] is NaN, outside 0 to 1");
    Ok(())
}

#[test]
fn bad_bins_and_the_first_item_without_one_are_named() -> Result<()> {
    let (stream, mut items) = (&tiny_stream(), vec![1_i8; 5000]);
    (items[2777], items[2778], items[4999]) = (-3, 100, 4);
    let (items, mut counts) = (stream.upload(&items)?, stream.allocate(4)?);
    let (edges, floats) = (stream.upload(&[0_i8, 5, 5, 4, 9])?, stream.upload(&[1.0_f32])?);
    for (bins, message) in [
        (Bins::indices(), "items[2777] is -3, outside the 4 bins"),
        (Bins::edges(&edges), "edges[3] is below the edge before it, or one of the two is NaN"),
        (Bins::edges(edges.slice(1..)?), "edges has 4 items, but needs 5 to match counts"),
        (Bins::even(2.0..=1.0), "the range is 2 to 1, which does not ascend by a finite step"),
        (
            Bins::even(0.0..=f64::INFINITY),
            "the range is 0 to inf, which does not ascend by a finite step",
        ),
    ] {
        expect_error(stream, DeviceHistogram::count(stream, &items, bins, &mut counts), message);
    }
    let call = DeviceHistogram::count(stream, &floats, Bins::indices(), &mut counts);
    expect_error(stream, call, "items are f32, and only integers can be the numbers of bins");
    let call =
        DeviceHistogram::count(stream, &floats, Bins::even(0.0..=1.0), counts.slice_mut(..0)?);
    expect_error(stream, call, "counts has 0 bins, outside 1 to 2^31");
    Ok(())
}

#[test]
fn rows_without_weights_and_bad_options_are_named() -> Result<()> {
    let (stream, seeded) = (&stream(), SampleOptions::seeded(1));
    let mut output = stream.allocate::<u32>(2)?;
    for row in [[0.0, f32::NAN], [f32::INFINITY, 0.0], [f32::NEG_INFINITY; 2]] {
        let call = DeviceSample::logits(
            stream,
            &stream.upload(&[[1.0; 2], row].concat())?,
            &mut output,
            seeded,
        );
        expect_error(
            stream,
            call,
            "row 1 of logits has a NaN or plus infinity, or only minus infinities",
        );
    }
    for row in [[0.0_f32, 0.0], [2.0, -1.0]] {
        let call = DeviceSample::probabilities(
            stream,
            &stream.upload(&row.repeat(2))?,
            &mut output,
            seeded,
        );
        expect_error(
            stream,
            call,
            "row 0 of probabilities has one that is negative or not finite, or only zeros",
        );
    }
    let logits = stream.zeroed::<f32>(5)?;
    for (options, message) in [
        (seeded, "logits has 5 items, but needs 4 to match the output's rows"),
        (seeded.top_k(0), "top_k is 0, which leaves nothing to draw"),
        (seeded.top_p(1.5), "top_p is 1.5, outside 0 to 1"),
        (seeded.temperature(-1.0), "temperature is -1, but must be finite and at least 0"),
    ] {
        expect_error(stream, DeviceSample::logits(stream, &logits, &mut output, options), message);
    }
    Ok(())
}

#[test]
fn outputs_without_room_are_named() -> Result<()> {
    let stream = &stream();
    let (values, mut output, mut count) =
        (stream.upload(&[1_u32, 2])?, stream.allocate(3)?, stream.scalar(0)?);
    let call = DeviceRunLengthDecode::repeat(
        stream,
        &values,
        &stream.upload(&[3_u32, 4])?,
        &mut output,
        &mut count,
    );
    expect_error(stream, call, "the first 2 counts add up to 7, but the output has room for 3");
    let call = DeviceMerge::merge_by(stream, &values, &values, &mut output, |a, b| a.lt(b));
    expect_error(stream, call, "the first output has 3 items, but needs 4 to match the two inputs");
    Ok(())
}

#[test]
fn an_empty_array_may_have_any_number_of_empty_lines() -> Result<()> {
    let (stream, lines) = (&stream(), ArrayAxis::new(&[1 << 62, 0], 1)?);
    let (keys, mut output) = (stream.allocate::<u32>(0)?, stream.allocate(0)?);
    DeviceSegmentedSort::keys(stream, &keys, lines, &mut output, SortOptions::ascending())?;
    DeviceTopK::keys(stream, &keys, &mut output, TopK::largest(0).of_each(lines))?;
    stream.synchronize()
}
