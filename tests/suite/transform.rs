//! Item-by-item operations against plain loops.

use warpfold::*;
use warpfold_tests::*;

fn every_operation_matches_a_loop<T: Sample>() {
    check(4, lengths(3000), |setup, len| {
        let (stream, xs, ys) =
            (&stream(), random::<T>(setup.seed, len), random::<T>(!setup.seed, len));
        let (x, y, mut output) = (
            &stream.upload(&xs).unwrap(),
            &stream.upload(&ys).unwrap(),
            Guarded::<T>::output(stream, 3, len),
        );
        let (number, pairs) =
            (T::from_i128, || xs.iter().zip(&ys).map(|(x, y)| (x.to_i128(), y.to_i128())));

        DeviceTransform::fill(stream, output.slice_mut(), number(5)).unwrap();
        output.expect(stream, &vec![number(5); len]);
        DeviceTransform::sequence(stream, output.slice_mut(), number(-7), number(3)).unwrap();
        output.expect(stream, &Vec::from_iter((0..len as i128).map(|i| number(3 * i - 7))));
        DeviceTransform::multiply(stream, x, y, output.slice_mut()).unwrap();
        assert_eq!(
            output.items(stream),
            Vec::from_iter(pairs().map(|(x, y)| number(x.wrapping_mul(y))))
        );
        if !T::FLOAT {
            DeviceTransform::divide(stream, x, y, output.slice_mut()).unwrap();
            output.expect(
                stream,
                &Vec::from_iter(pairs().map(|(x, y)| number(x.checked_div(y).unwrap_or(0)))),
            );
        }
        stream.copy(y, output.slice_mut()).unwrap();
        DeviceTransform::axpby(
            stream,
            &stream.scalar(number(3)).unwrap(),
            x,
            number(-2),
            output.slice_mut(),
        )
        .unwrap();
        assert_eq!(
            output.items(stream),
            Vec::from_iter(pairs().map(|(x, y)| number(3 * x - 2 * y)))
        );

        let mut order = Vec::from_iter(0..len as i32);
        fastrand::Rng::with_seed(setup.seed).shuffle(&mut order);
        let (indices, mut back) =
            (&stream.upload(&order).unwrap(), Guarded::output(stream, 1, len));
        DeviceTransform::gather(stream, x, indices, output.slice_mut()).unwrap();
        output.expect(stream, &Vec::from_iter(order.iter().map(|&i| xs[i as usize])));
        DeviceTransform::scatter(stream, output.slice(), indices, back.slice_mut()).unwrap();
        back.expect(stream, &xs);

        let mut sorted = xs.clone();
        sorted.sort_by_key(|item| item.to_i128());
        let (haystack, mut bounds) =
            (&stream.upload(&sorted).unwrap(), Guarded::<u64>::output(stream, 1, len));
        DeviceTransform::lower_bounds(stream, haystack, y, bounds.slice_mut()).unwrap();
        bounds.expect(
            stream,
            &Vec::from_iter(ys.iter().map(|y| sorted.partition_point(|item| item < y) as u64)),
        );
        DeviceTransform::upper_bounds(stream, haystack, y, bounds.slice_mut()).unwrap();
        bounds.expect(
            stream,
            &Vec::from_iter(ys.iter().map(|y| sorted.partition_point(|item| item <= y) as u64)),
        );
    });
}
for_each_type!(every_operation_matches_a_loop);

fn convert<I: Element, O: Element>(items: &[I]) -> Vec<O> {
    let stream = stream();
    let mut output = stream.allocate(items.len()).unwrap();
    DeviceTransform::convert(&stream, &stream.upload(items).unwrap(), &mut output).unwrap();
    stream.download(&output).unwrap()
}

fn conversions_wrap_round_and_saturate<T: Sample>() {
    let (items, integers) = (random::<T>(1, 300), random::<i16>(2, 300));
    assert_eq!(
        convert::<T, i64>(&items),
        Vec::from_iter(items.iter().map(|item| item.to_i128() as i64))
    );
    assert_eq!(
        convert::<T, f64>(&items),
        Vec::from_iter(items.iter().map(|item| item.to_i128() as f64))
    );
    assert_eq!(
        convert::<i16, T>(&integers),
        Vec::from_iter(integers.iter().map(|&item| T::from_i128(item.into())))
    );
    assert_eq!(convert::<f64, T>(&f64::LIMITS), T::LIMITS);
    if !T::FLOAT {
        assert_eq!(convert::<f32, T>(&[f32::NAN, 2.9]), [0, 2].map(T::from_i128));
        assert_eq!(convert::<f64, T>(&[-1e300, 1e300]), T::LIMITS);
    }
}
for_each_type!(conversions_wrap_round_and_saturate);

#[test]
fn conversions_to_short_floats_round_once() {
    assert_eq!(
        convert::<f64, f16>(&[2049.0, 2_049.000_000_001]),
        [2048.0, 2050.0].map(f16::from_f32)
    );
    let halfway = 257_u64 << 54;
    assert_eq!(
        convert::<u64, bf16>(&[halfway, halfway + 1]),
        [256_u64 << 54, 258 << 54].map(|value| bf16::from_f32(value as f32))
    );
}

#[test]
fn float_edge_values_follow_numpy() {
    let stream = &stream();
    let (x, mut y) =
        (&stream.upload(&[1.0, -3.0]).unwrap(), stream.upload(&[f64::NAN, f64::INFINITY]).unwrap());
    DeviceTransform::axpby(stream, 2.0, x, 0.0, &mut y).unwrap();
    assert_eq!(stream.download(&y).unwrap(), [2.0, -6.0]);
    DeviceTransform::divide(stream, x, &stream.upload(&[3.0, 0.0]).unwrap(), &mut y).unwrap();
    assert_eq!(stream.download(&y).unwrap(), [1.0 / 3.0, f64::NEG_INFINITY]);
    let (sorted, queries) = (
        stream.upload(&[-0.0, 0.0, f32::NAN]).unwrap(),
        stream.upload(&[0.0, f32::NAN, f32::INFINITY]).unwrap(),
    );
    let mut bounds = stream.allocate::<u32>(3).unwrap();
    DeviceTransform::lower_bounds(stream, &sorted, &queries, &mut bounds).unwrap();
    assert_eq!(stream.download(&bounds).unwrap(), [0, 2, 2]);
    DeviceTransform::upper_bounds(stream, &sorted, &queries, &mut bounds).unwrap();
    assert_eq!(stream.download(&bounds).unwrap(), [2, 3, 2]);
}

#[test]
fn small_indices_out_of_range_report_the_first_call_and_lowest_position() {
    let stream = &stream();
    let mut wild = Vec::from_iter((0..3000).map(|i| if i < 1234 { i } else { 3000 + i }));
    let (input, mut output) =
        (&stream.filled(3000, 1_u16).unwrap(), Guarded::output(stream, 1, 3000));
    DeviceTransform::gather(
        stream,
        input,
        &stream.upload::<i64>(&wild).unwrap(),
        output.slice_mut(),
    )
    .unwrap();
    wild[5] = -1;
    let later = stream.upload(&wild).unwrap();
    DeviceTransform::scatter(stream, input, &later, output.slice_mut()).unwrap();
    assert_eq!(
        stream.synchronize().unwrap_err().to_string(),
        "indices[1234] is 4234, but the input has 3000 items"
    );
    DeviceTransform::scatter(stream, input, &later, output.slice_mut()).unwrap();
    assert_eq!(
        stream.synchronize().unwrap_err().to_string(),
        "indices[5] is -1, but the output has 3000 items"
    );
    assert_eq!(output.items(stream)[..5], [1; 5]);
}

#[test]
fn small_packs_give_what_single_items_do() -> Result<()> {
    fn compare<I: Element, O: Element>(stream: &Stream) -> Result<()> {
        let bytes = random::<u8>(7, 601 * size_of::<I>());
        let items: Vec<I> = bytemuck::pod_collect_to_vec(&bytes);
        // An array that starts one item into a buffer is not aligned for packs.
        let [packed, single] = [0, 1].map(|start| {
            let (input, mut output) =
                (Guarded::new(stream, start, &items), Guarded::<O>::output(stream, start, 601));
            DeviceTransform::convert(stream, input.slice(), output.slice_mut()).unwrap();
            format!("{:?}", output.items(stream))
        });
        assert!(packed == single, "{} to {}", I::DTYPE, O::DTYPE);
        Ok(())
    }
    fn from<I: Element>(stream: &Stream) -> Result<()> {
        compare::<I, i8>(stream)?;
        compare::<I, bf16>(stream)?;
        compare::<I, u32>(stream)?;
        compare::<I, f64>(stream)
    }
    [from::<u8>, from::<i16>, from::<f16>, from::<bf16>, from::<f32>, from::<i64>]
        .iter()
        .try_for_each(|from| from(&stream()))
}

#[test]
fn f32_saturates_at_the_ends_of_wide_integers() {
    let items =
        [2_147_483_520_f32, 2_147_483_648.0, -2_147_483_904.0, 1.9e19, f32::NAN, -0.9, 3e38, 1.0];
    assert_eq!(convert::<f32, i32>(&items), items.map(|item| item as i32));
    assert_eq!(convert::<f32, u64>(&items), items.map(|item| item as u64));
}

#[test]
fn integers_of_every_size_round_once_to_bf16() {
    // Just below, at and just above the midpoint of 2^power and the next `bf16`.
    for power in 10..64 {
        let (low, half) = (1_u64 << power, 1 << (power - 8));
        let expected = [low, low, low + 2 * half].map(|item| bf16::from_f32(item as f32));
        assert_eq!(convert::<u64, bf16>(&[low + half - 1, low + half, low + half + 1]), expected);
    }
}
