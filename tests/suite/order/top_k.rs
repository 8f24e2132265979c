//! The first `k` of each group.

use warpfold::*;
use warpfold_tests::*;

use super::*;
use crate::keys::any_bits;
use crate::segmented::layout::{Layout, shapes};

fn top(k: usize, largest: bool) -> TopK<'static> {
    if largest { TopK::largest(k) } else { TopK::smallest(k) }
}

/// Checks the keys and the indices that `top` gives, which are the first `k` in `outputs`.
fn expect_first<T: Sample>(
    stream: &Stream,
    keys: &[T],
    top: TopK,
    groups: (&Places, bool),
    outputs: &Places,
    k: usize,
) {
    let (len, input) = (outputs.iter().map(Vec::len).sum(), Guarded::new(stream, 3, keys));
    let (mut best, mut indices) =
        (Guarded::output(stream, 1, len), Guarded::output(stream, 2, len));
    DeviceTopK::keys_and_indices(stream, input.slice(), best.slice_mut(), indices.slice_mut(), top)
        .unwrap();
    let expected = Expected::new(keys, groups, (outputs, len), k);
    indices.expect(stream, &expected.indices);
    best.expect(stream, &expected.keys);
}

/// Around a warp, and around half of a tiny tile, where the way changes.
fn sizes() -> impl Strategy<Value = usize> {
    prop_oneof![0..3_usize, 3..35_usize, 35..130_usize, 239..242_usize, 242..3000_usize]
}

fn the_first_keys_are_those_of_a_stable_sort<T: Sample>() {
    check(5, (lengths(9000), sizes(), any::<bool>()), |setup, (len, k, largest)| {
        let (keys, whole) =
            (varied::<T>(setup.seed ^ size_of::<T>() as u64, len), lines_of([1, len, 1]));
        expect_first(
            &setup.stream(),
            &keys,
            top(k, largest),
            (&whole, largest),
            &lines_of([1, k, 1]),
            k,
        );
    });
}
for_each_type!(the_first_keys_are_those_of_a_stable_sort: u8, f16, i32, f64);

fn each_segment_gives_its_own<T: Sample>() {
    check(30, (shapes(), sizes(), any::<bool>()), |setup, ((mut lengths, form), k, largest)| {
        // With few short segments, they are not simply sorted.
        let mut short = 0..if setup.seed % 3 == 0 { 100 } else { 3 };
        lengths.retain(|&len| len > 30 || short.next().is_some());
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed, (lengths, form), false);
        let (groups, outputs) = (places_of(&layout.ranges), lines_of([layout.ranges.len(), k, 1]));
        let top = top(k, largest).of_each(layout.segments());
        expect_first(
            stream,
            &varied::<T>(setup.seed, layout.len),
            top,
            (&groups, largest),
            &outputs,
            k,
        );
    });
}
for_each_type!(each_segment_gives_its_own: f32, i64);

#[test]
fn each_line_gives_its_own_with_k_on_the_device() {
    check(24, (shapes_of_arrays(), 0..40_usize, 0..4_usize), |setup, ((shape, axis), k, spare)| {
        let (stream, [outer, _, inner]) = (&setup.stream(), shape);
        let (keys, on_device) =
            (varied::<f32>(setup.seed, shape.iter().product()), stream.scalar(k as u64).unwrap());
        let top = TopK::largest(k + spare).of_each(axis).k_on_device(&on_device);
        expect_first(
            stream,
            &keys,
            top,
            (&lines_of(shape), true),
            &lines_of([outer, k + spare, inner]),
            k,
        );
    });
}

#[test]
fn k_may_be_the_length_or_past_it_and_values_follow() -> Result<()> {
    let stream = tiny_stream();
    for (len, k) in
        [(0, 0), (0, 5), (40, 0), (32, 32), (256, 256), (200, 256), (1500, 1500), (1500, 1501)]
    {
        let (keys, values) = (varied::<f32>(4, len), any_bits::<[u8; 5]>(1, len));
        let (mut best, mut moved) =
            (Guarded::output(&stream, 1, k), Guarded::output(&stream, 1, k));
        let inputs = (stream.upload(&keys)?, stream.upload(&values)?);
        DeviceTopK::pairs(
            &stream,
            &inputs.0,
            &inputs.1,
            best.slice_mut(),
            moved.slice_mut(),
            TopK::smallest(k),
        )?;
        let expected =
            Expected::new(&keys, (&lines_of([1, len, 1]), false), (&lines_of([1, k, 1]), k), k);
        best.expect(&stream, &expected.keys);
        moved.expect(&stream, &expected.values(&values));
    }
    Ok(())
}

#[test]
fn a_length_on_the_device_hides_the_keys_past_it() -> Result<()> {
    let (stream, keys) = (tiny_stream(), Vec::from_iter(0..20_000_u32));
    let input = stream.upload(&keys)?;
    for len in [0, 2, 700, 13_001] {
        let (count, mut best) = (stream.scalar(len.into())?, Guarded::output(&stream, 0, 3));
        DeviceTopK::keys(&stream, input.prefix(&count), best.slice_mut(), TopK::largest(3))?;
        best.expect(&stream, &Vec::from_iter((0..len).rev().take(3)));
    }
    Ok(())
}

#[test]
fn keys_that_get_ever_better_or_mislead_the_sample_are_only_slower() {
    let (stream, len) = (tiny_stream(), 30_000_u32);
    let peak = Vec::from_iter((0..len).map(|index| index.min(len - index)));
    let comb =
        Vec::from_iter((0..len).map(|index| if index % 32 < 3 { peak[index as usize] } else { 0 }));
    for (keys, k) in [(&peak, 7), (&peak, 256), (&comb, 40), (&comb, 256)] {
        let (whole, first) = (lines_of([1, keys.len(), 1]), lines_of([1, k, 1]));
        expect_first(&stream, keys, TopK::largest(k), (&whole, true), &first, k);
    }
}

/// With tiny tiles, these take a list and a block, or a list and a sort.
fn a_large_k_of_long_groups_is_found_in_lists<T: Sample>() {
    let stream = &tiny_stream();
    for (rows, len, k) in [(1, 30_000, 100), (2, 20_000, 700), (1, 30_000, 2500)] {
        let (keys, groups) = (varied::<T>(k as u64, rows * len), lines_of([rows, len, 1]));
        let top = TopK::smallest(k).of_each(Segments::fixed(len));
        expect_first(stream, &keys, top, (&groups, false), &lines_of([rows, k, 1]), k);
    }
    let ranges = [3..40_000, 40_000..40_000, 40_000..40_200, 40_200..47_000];
    let offsets = stream.upload(&[3_u32, 40_000, 40_000, 40_200, 47_000]).unwrap();
    let (top, first) =
        (TopK::largest(300).of_each(Segments::offsets(&offsets)), lines_of([4, 300, 1]));
    expect_first(stream, &varied::<T>(5, 47_010), top, (&places_of(&ranges), true), &first, 300);
}
for_each_type!(a_large_k_of_long_groups_is_found_in_lists: u8, f32, i64);

#[test]
fn a_list_that_the_sample_leaves_too_short_or_too_long_is_mended() {
    // With tiny tiles, one key in every 25 of these is sampled.
    let (len, stride, k) = (12_000, 25, 600);
    for sampled in [0, u32::MAX] {
        let mut keys = Vec::from_iter((0..len as u32).map(|index| 1 + index % 977));
        for nth in 0..len as u64 / u64::from(stride) {
            keys[warpfold_device::internal::order::sampled_index(nth, stride) as usize] = sampled;
        }
        let (stream, whole, first) = (tiny_stream(), lines_of([1, len, 1]), lines_of([1, k, 1]));
        expect_first(&stream, &keys, TopK::largest(k), (&whole, true), &first, k);
        if stream.device().info().runtime == Runtime::Emulator {
            assert_eq!(stream.device().probe("top-k lists mended"), Some(1));
        }
    }
}
