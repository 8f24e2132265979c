//! The k-th key, medians and quantiles.

use warpfold::*;
use warpfold_tests::*;

use super::*;
use crate::keys::numpy_order;
use crate::segmented::layout::{Layout, shapes};

fn the_kth_key_is_that_of_a_sort<T: Sample>() {
    check(4, (1..9000_usize, any::<usize>(), any::<bool>()), |setup, (len, k, largest)| {
        let (stream, keys, k) =
            (&setup.stream(), varied::<T>(setup.seed ^ size_of::<T>() as u64, len), k % len + 1);
        let (input, mut output) = (Guarded::new(stream, 1, &keys), Guarded::output(stream, 1, 1));
        let top = if largest { TopK::largest(k) } else { TopK::smallest(k) };
        DeviceTopK::kth(stream, input.slice(), output.slice_mut(), top).unwrap();
        let (found, expected) =
            (output.items(stream)[0], keys[stable_order(&keys, largest)[k - 1] as usize]);
        assert!(numpy_order(&found, &expected).is_eq(), "{found} is not {expected}");
    });
}
for_each_type!(the_kth_key_is_that_of_a_sort: i8, f16, f32, u64);

/// Exact for small whole keys, and fractions that are multiples of 1/64.
fn plain_quantile<T: Sample>(keys: &[T], fraction: f64) -> f64 {
    let mut keys = Vec::from_iter(keys.iter().map(|key| key.to_i128() as f64));
    keys.sort_by(f64::total_cmp);
    let Some(last) = keys.len().checked_sub(1) else { return f64::NAN };
    let place = fraction * last as f64;
    let (low, high) = (keys[place.floor() as usize], keys[place.ceil() as usize]);
    low + (high - low) * place.fract()
}

/// Far apart, so that neighbours often differ in their first digit, or close together.
fn whole_keys<T: Sample>(seed: u64, len: usize) -> Vec<T> {
    let key =
        |&bits: &i16| T::from_i128(if seed.is_multiple_of(2) { bits } else { bits % 3 }.into());
    random(seed, len).iter().map(key).collect()
}

fn quantiles_of_segments_are_interpolated<T: Sample>() {
    let fractions = prop_oneof![
        proptest::collection::vec(0..=64_u8, 0..3),
        Just((0..=64).step_by(4).collect())
    ];
    check(10, (shapes(), fractions), |setup, ((mut lengths, form), fractions)| {
        let mut short = 0..if setup.seed % 3 == 0 { 100 } else { 2 };
        lengths.retain(|&len| len > 30 || short.next().is_some());
        lengths.push(setup.seed as usize % 7000);
        let (stream, fractions) =
            (&setup.stream(), Vec::from_iter(fractions.iter().map(|&it| f64::from(it) / 64.0)));
        let layout = Layout::new(stream, setup.seed, (lengths, form), false);
        let keys = whole_keys::<T>(setup.seed, layout.len);
        let (input, mut output) = (
            stream.upload(&keys).unwrap(),
            Guarded::output(stream, 1, layout.ranges.len() * fractions.len()),
        );
        DeviceTopK::quantiles(stream, &input, layout.segments(), &fractions, output.slice_mut())
            .unwrap();
        let each = layout.each(&keys, |keys| {
            Vec::from_iter(fractions.iter().map(|&it| plain_quantile(keys, it)))
        });
        output.expect(stream, &each.concat());
    });
}
for_each_type!(quantiles_of_segments_are_interpolated: i16, bf16, f64);

#[test]
fn quantiles_take_the_place_of_their_axis() {
    check(8, shapes_of_arrays(), |setup, (shape @ [outer, _, inner], axis)| {
        let (stream, keys) =
            (&setup.stream(), whole_keys::<f32>(setup.seed, shape.iter().product()));
        let (input, mut output) =
            (stream.upload(&keys).unwrap(), Guarded::output(stream, 1, 2 * outer * inner));
        DeviceTopK::quantiles(stream, &input, axis, &[0.25, 0.5], output.slice_mut()).unwrap();
        let found = output.items(stream);
        for (line, places) in lines_of(shape).iter().zip(lines_of([outer, 2, inner])) {
            assert_same(
                &at(&found, &places),
                &[0.25, 0.5].map(|it| plain_quantile(&at(&keys, line), it)),
            );
        }
    });
}

#[test]
fn a_median_is_nan_with_a_nan_and_keeps_infinities() -> Result<()> {
    let (stream, infinity) = (tiny_stream(), f32::INFINITY);
    for copies in [1, 100, 3000] {
        for (pair, expected) in [
            ([1.0, -f32::NAN], f64::NAN),
            ([-1e30, 1e30], 0.0),
            ([1.0, infinity], f64::INFINITY),
            ([-infinity, -infinity], f64::NEG_INFINITY),
        ] {
            let (keys, mut median) = (stream.upload(&pair.repeat(copies))?, stream.scalar(7.0)?);
            DeviceTopK::median(&stream, &keys, Groups::WHOLE, &mut median)?;
            assert_same(&[stream.get(&median)?], &[expected]);
        }
    }
    Ok(())
}
