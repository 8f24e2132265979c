//! The sort of each segment, or each line.

use std::cmp::Ordering;

use warpfold::*;
use warpfold_tests::*;

use super::*;
use crate::keys::{any_bits, numpy_order, options};
use crate::segmented::layout::{Layout, shapes};

/// Items in no segment keep their place.
fn sorted_segments<T: Sample>(
    keys: &[T],
    ranges: &[Range<usize>],
    descending: bool,
) -> Expected<T> {
    let mut groups = places_of(ranges);
    let mut is_covered = vec![false; keys.len()];
    groups.iter().flatten().for_each(|&place| is_covered[place] = true);
    groups.extend((0..keys.len()).filter(|&place| !is_covered[place]).map(|place| vec![place]));
    Expected::new(keys, (&groups, descending), (&groups, keys.len()), usize::MAX)
}

fn segments_of_any_keys_sort_stably<T: Sample>() {
    check(4, (shapes(), any::<bool>()), |setup, (shape, descending)| {
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed ^ size_of::<T>() as u64, shape, false);
        let keys = varied::<T>(setup.seed, layout.len);
        let input = Guarded::new(stream, 3, &keys);
        let (mut sorted, mut indices) =
            (Guarded::output(stream, 1, layout.len), Guarded::output(stream, 2, layout.len));
        let (segments, order) = (layout.segments(), options(descending));
        DeviceSegmentedSort::keys_and_indices(
            stream,
            input.slice(),
            segments,
            sorted.slice_mut(),
            indices.slice_mut(),
            order,
        )
        .unwrap();
        let expected = sorted_segments(&keys, &layout.ranges, descending);
        indices.expect(stream, &expected.indices);
        sorted.expect(stream, &expected.keys);
    });
}
for_each_type!(segments_of_any_keys_sort_stably);

#[test]
fn small_inputs_in_any_form_are_placed_by_counting() -> Result<()> {
    let (stream, emulated) = (stream(), emulator(|_| {}));
    for (stream, form) in [(&stream, 0), (&stream, 2), (&stream, 3), (&emulated, 1)] {
        let lengths = [vec![70, 0, 0, 1, 33, 400], vec![2; 40]].concat();
        let layout = Layout::new(stream, 2 + u64::from(form), (lengths, form), false);
        let (keys, groups) = (varied::<f32>(4, layout.len), places_of(&layout.ranges));
        let (input, segments) = (stream.upload(&keys)?, layout.segments());
        let mut indices = Guarded::output(stream, 1, layout.len);
        DeviceSegmentedSort::indices(stream, &input, segments, indices.slice_mut(), options(true))?;
        indices.expect(stream, &sorted_segments(&keys, &layout.ranges, true).indices);

        let (outputs, len) = (lines_of([groups.len(), 5, 1]), 5 * groups.len());
        let mut best = Guarded::output(stream, 1, len);
        DeviceTopK::keys(stream, &input, best.slice_mut(), TopK::smallest(5).of_each(segments))?;
        best.expect(stream, &Expected::new(&keys, (&groups, false), (&outputs, len), 5).keys);
    }
    assert!(emulated.device().probe("rows placed by counting") >= Some(584));
    Ok(())
}

#[test]
fn small_segments_are_sorted_by_warps_unless_one_piece_is_longer() -> Result<()> {
    let (stream, emulated) = (tiny_stream(), emulator(|_| {}));
    emulated.set_tuning(Some(tiny_tuning(2)));
    for (stream, longest) in [(&stream, 9), (&stream, 64), (&stream, 65), (&emulated, 64)] {
        let lengths = (0..300).map(|k| if k % 50 < 5 { longest } else { k * k % 7 });
        let ends = lengths.scan(2, |end, len| {
            *end += len;
            Some(*end as u32)
        });
        let offsets = Vec::from_iter([2].into_iter().chain(ends));
        let ranges = Vec::from_iter(offsets.windows(2).map(|it| it[0] as usize..it[1] as usize));
        let (offsets, every_other) =
            (stream.upload(&offsets)?, Vec::from_iter(ranges.iter().step_by(2).cloned()));
        let bounds = |bound: fn(&Range<usize>) -> usize| {
            stream.upload(&Vec::from_iter(every_other.iter().map(|it| bound(it) as u64)))
        };
        let (begins, ends) = (bounds(|it| it.start)?, bounds(|it| it.end)?);
        let forms = [
            (Segments::offsets(&offsets), &ranges),
            (Segments::ranges(&begins, &ends), &every_other),
        ];
        for ((segments, ranges), gap) in forms.into_iter().flat_map(|form| [(form, 3), (form, 400)])
        {
            let keys = varied::<f64>(gap as u64, ranges[ranges.len() - 1].end + 6 + gap);
            let (input, mut indices) =
                (stream.upload(&keys)?, Guarded::output(stream, 1, keys.len()));
            DeviceSegmentedSort::indices(
                stream,
                &input,
                segments,
                indices.slice_mut(),
                options(false),
            )?;
            indices.expect(stream, &sorted_segments(&keys, ranges, false).indices);
        }
    }
    assert_eq!(emulated.device().probe("longest segment of a warp's sort"), Some(64));
    Ok(())
}

#[test]
fn keys_that_differ_in_few_bits_are_sorted_by_their_digits() -> Result<()> {
    let (stream, emulated) = (stream(), emulator(|_| {}));
    let lengths =
        [vec![1, 0, 900, 4321, 300, 40_000, 4320, 8641], vec![270; 20], vec![3; 50]].concat();
    for (stream, form, bits) in [
        (&stream, 0, 0..8),
        (&stream, 1, 0..16),
        (&stream, 2, 13..21),
        (&stream, 0, 29..32),
        (&stream, 1, 7..7),
        (&emulated, 0, 24..32),
    ] {
        let layout = Layout::new(stream, bits.end.into(), (lengths.clone(), form), false);
        let keys = any_bits::<u32>(bits.start.into(), layout.len);
        let field = |&key| ((u64::from(key) % (1 << bits.end)) >> bits.start) as u32;
        let expected =
            sorted_segments(&Vec::from_iter(keys.iter().map(field)), &layout.ranges, true);
        let (input, order) = (stream.upload(&keys)?, SortOptions::descending().bits(bits));
        let (mut sorted, mut indices) =
            (Guarded::output(stream, 1, layout.len), Guarded::output(stream, 2, layout.len));
        let outputs = (sorted.slice_mut(), indices.slice_mut());
        DeviceSegmentedSort::keys_and_indices(
            stream,
            &input,
            layout.segments(),
            outputs.0,
            outputs.1,
            order,
        )?;
        indices.expect(stream, &expected.indices);
        sorted.expect(stream, &expected.values(&keys));
    }
    assert_eq!(emulated.device().probe("parts that were spread"), Some(10));
    assert_eq!(emulated.device().probe("digits of a tile's sort"), Some(3));
    Ok(())
}

#[test]
fn values_of_any_size_follow_keys_that_are_sorted_by_some_bits() {
    check(30, (shapes(), 0..=32_u32, 0..=32_u32), |setup, (shape, a, b)| {
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed, shape, false);
        let (len, bits) = (layout.len, if a % 2 == 0 { 0..32 } else { a.min(b)..a.max(b) });
        let (keys, values) =
            (varied::<u32>(setup.seed, len), any_bits::<[u16; 3]>(!setup.seed, len));
        let (mut sorted, mut moved) =
            (Guarded::output(stream, 1, len), Guarded::output(stream, 2, len));
        let inputs = (stream.upload(&keys).unwrap(), stream.upload(&values).unwrap());
        let (segments, order) = (layout.segments(), SortOptions::ascending().bits(bits.clone()));
        DeviceSegmentedSort::pairs(
            stream,
            &inputs.0,
            &inputs.1,
            segments,
            sorted.slice_mut(),
            moved.slice_mut(),
            order,
        )
        .unwrap();
        let fields = Vec::from_iter(
            keys.iter().map(|&key| ((u64::from(key) % (1 << bits.end)) >> bits.start) as u32),
        );
        let expected = sorted_segments(&fields, &layout.ranges, false);
        sorted.expect(stream, &expected.values(&keys));
        moved.expect(stream, &expected.values(&values));
    });
}

#[test]
fn each_line_of_an_axis_is_sorted_forwards_or_backwards() {
    check(16, (shapes_of_arrays(), any::<bool>()), |setup, ((shape, axis), is_reversed)| {
        let (stream, len, mut lines) = (&setup.stream(), shape.iter().product(), lines_of(shape));
        let axis = if is_reversed { axis.reversed() } else { axis };
        lines.iter_mut().filter(|_| is_reversed).for_each(|line| line.reverse());
        let keys = varied::<f32>(setup.seed, len);
        let (mut sorted, mut indices) =
            (Guarded::output(stream, 1, len), Guarded::output(stream, 2, len));
        let (input, order) = (stream.upload(&keys).unwrap(), SortOptions::descending());
        DeviceSegmentedSort::keys_and_indices(
            stream,
            &input,
            axis,
            sorted.slice_mut(),
            indices.slice_mut(),
            order,
        )
        .unwrap();
        let expected = Expected::new(&keys, (&lines, true), (&lines, len), usize::MAX);
        indices.expect(stream, &expected.indices);
        sorted.expect(stream, &expected.keys);
    });
}

#[test]
fn the_padding_between_rows_is_left_alone() -> Result<()> {
    let stream = stream();
    let (padded, mut sorted) = (stream.upload(&[2_u32, 1, 99, 4, 3])?, stream.zeroed(5)?);
    let rows = ArrayAxis::new(&[2, 2], 1)?.leading_dimension(3)?;
    DeviceSegmentedSort::keys(&stream, &padded, rows, &mut sorted, SortOptions::ascending())?;
    assert_eq!(stream.download(&sorted)?, [1, 2, 0, 3, 4]);
    Ok(())
}

#[test]
fn a_length_on_the_device_cuts_the_last_segment_short() -> Result<()> {
    let (stream, keys) = (tiny_stream(), varied::<u32>(5, 6000));
    let input = stream.upload(&keys)?;
    for (each, len) in [(6000, 0), (6000, 4097), (2000, 2300), (2000, 5999), (3, 1000)] {
        let (count, mut sorted) = (stream.scalar(len as u64)?, Guarded::output(&stream, 1, 6000));
        let (rows, order) = (Segments::fixed(each), SortOptions::ascending());
        DeviceSegmentedSort::keys(&stream, input.prefix(&count), rows, sorted.slice_mut(), order)?;
        let mut expected = keys[..len].to_vec();
        expected.chunks_mut(each).for_each(<[_]>::sort);
        sorted.expect(&stream, &expected);
    }
    Ok(())
}

#[test]
fn queries_are_found_within_their_own_segments() {
    check(10, shapes(), |setup, shape| {
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed, shape, false);
        let keys =
            sorted_segments(&varied::<f32>(setup.seed, layout.len), &layout.ranges, false).keys;
        let queries = keys_near(&keys, setup.seed, 3 * layout.ranges.len());
        let arrays = (stream.upload(&keys).unwrap(), stream.upload(&queries).unwrap());
        let (sorted, sought) = ((&arrays.0, layout.segments()), (&arrays.1, Segments::fixed(3)));
        let [mut lower, mut upper] =
            [(); 2].map(|()| Guarded::<u32>::output(stream, 1, queries.len()));
        DeviceTransform::segmented_lower_bounds(stream, sorted, sought, lower.slice_mut()).unwrap();
        DeviceTransform::segmented_upper_bounds(stream, sorted, sought, upper.slice_mut()).unwrap();
        for (output, counts) in [(lower, Ordering::is_lt as fn(_) -> _), (upper, Ordering::is_le)] {
            let place = |(nth, query): (usize, &f32)| {
                let segment = &keys[layout.ranges[nth / 3].clone()];
                segment.iter().filter(|key| counts(numpy_order(*key, query))).count() as u32
            };
            output.expect(stream, &Vec::from_iter(queries.iter().enumerate().map(place)));
        }
    });
}

/// Some of `keys`, and some others.
fn keys_near(keys: &[f32], seed: u64, len: usize) -> Vec<f32> {
    let mut queries = crate::keys::keys(!seed, len);
    queries.iter_mut().step_by(2).zip(keys).for_each(|(query, &key)| *query = key);
    queries
}
