//! Maps, filters and partitions.

use num_complex::{Complex32, Complex64};
use proptest::prelude::*;
use warpfold::closures::Items;
use warpfold::*;
use warpfold_tests::*;

fn a_map_moves_items_at_any_alignment<T: Sample>() {
    check(6, (lengths(30_000), 0..3_usize, 0..3_usize), |setup, (len, from, to)| {
        let (stream, items) = (&setup.stream(), random::<T>(setup.seed, len));
        let input = Guarded::new(stream, from / 2, &items);
        let (mut copies, mut signs) =
            (Guarded::output(stream, to / 2, len), Guarded::output(stream, 0, len));
        let chain = input.slice().items().map(|x| (x, x.gt(T::zeroed())));
        chain.write(stream, (copies.slice_mut(), signs.slice_mut())).unwrap();
        copies.expect(stream, &items);
        signs.expect(stream, &Vec::from_iter(items.iter().map(|&x| u8::from(x > T::zeroed()))));
    });
}
for_each_type!(a_map_moves_items_at_any_alignment: u8, i16, bf16, f32, i64);

#[test]
fn a_map_reads_four_types_and_overwrites_one() {
    check(12, (lengths(9000), 0..2_usize), |setup, (len, start)| {
        let (stream, seed) = (&setup.stream(), setup.seed);
        let (a, b, c, d) = (
            random::<u8>(seed, len),
            random::<i16>(!seed, len),
            random::<f32>(seed, len),
            random::<i64>(seed / 2, len),
        );
        let (bytes, shorts, floats) =
            (stream.upload(&a).unwrap(), stream.upload(&b).unwrap(), stream.upload(&c).unwrap());
        let (mut longs, bias) = (Guarded::new(stream, start, &d), stream.scalar(7_i64).unwrap());
        let sums = longs.slice_mut().in_place();
        let chain = Items::new((&bytes, &shorts, &floats, sums))
            .map(|(a, b, c, d)| a.cast::<i64>() * b.cast::<i64>() - c.cast::<i64>() + (d ^ &bias));
        chain.write(stream, sums).unwrap();
        let sum =
            |i: usize| (i64::from(a[i]) * i64::from(b[i]) - c[i] as i64).wrapping_add(d[i] ^ 7);
        longs.expect(stream, &Vec::from_iter((0..len).map(sum)));
    });
}

#[test]
fn filters_and_partitions_keep_columns_together() {
    check(30, (lengths(9000), 0..5_usize, any::<u8>()), |setup, (len, start, limit)| {
        let (stream, keys, values) =
            (&setup.stream(), random::<u8>(setup.seed, len), random::<i64>(setup.seed, len));
        let (device_keys, device_values) =
            (Guarded::new(stream, start, &keys), Guarded::new(stream, 1, &values));
        let rows = device_keys.slice().items().zip(device_values.slice());
        let (below, others): (Vec<_>, Vec<_>) = (0..len).partition(|&i| keys[i] < limit);
        let columns = || (Guarded::output(stream, start, len), Guarded::output(stream, 0, len));
        let (mut selected, mut rejected, mut count) =
            (columns(), columns(), stream.scalar(9).unwrap());

        let outputs = [&mut selected, &mut rejected]
            .map(|(keys, values)| (keys.slice_mut(), values.slice_mut()));
        let [first, second] = outputs;
        rows.clone()
            .partition(stream, |(key, _)| key.lt(limit), first, second, &mut count)
            .unwrap();
        assert_eq!(stream.get(&count), Ok(below.len() as u64));
        for (columns, places) in [(selected, &below), (rejected, &others)] {
            columns.0.expect(stream, &Vec::from_iter(places.iter().map(|&i| keys[i])));
            columns.1.expect(stream, &Vec::from_iter(places.iter().map(|&i| values[i])));
        }

        let odd = rows
            .enumerate()
            .filter(|(_, (key, _))| key.lt(limit))
            .map(|(i, (_, value))| (i, value));
        let odd = odd.filter(|(_, value)| (value & 1).eq(1)).map(|(i, _)| i.cast::<u32>());
        let expected = below.iter().filter(|&&i| values[i] & 1 == 1).map(|&i| i as u32);
        assert_same(
            &stream.download(&odd.collect(stream).unwrap()).unwrap(),
            &Vec::from_iter(expected),
        );
    });
}

#[test]
fn small_chains_follow_a_count_on_the_device_in_a_graph() -> Result<()> {
    let (stream, len) = (stream(), 5000);
    let (mut input, mut kept, mut sums) =
        (stream.zeroed::<i32>(len)?, stream.zeroed::<i32>(len)?, stream.zeroed::<i64>(len)?);
    let (mut steps, mut count, mut peak) =
        (stream.zeroed::<i64>(len)?, stream.scalar(0)?, stream.scalar(0)?);
    // SAFETY: only this thread uses the buffers.
    let graph = unsafe {
        stream.capture(|stream| {
            input
                .items()
                .filter(|x| x.gt(0))
                .map(|x| 2 * x)
                .write_counted(stream, &mut kept, &mut count)?;
            kept.prefix(&count).items().cast::<i64>().accumulate(Sum).write(stream, &mut sums)?;
            sums.prefix(&count).items().aggregate(Max).write(stream, &mut peak)?;
            sums.prefix(&count)
                .items()
                .with_next(&peak)
                .map(|(a, b)| b - a)
                .write(stream, &mut steps)
        })
    }?;
    for shift in [0, 40_000, -40_000, 25_000] {
        let items = Vec::from_iter(
            random::<i16>(shift as u64, len).into_iter().map(|x| i32::from(x) + shift),
        );
        stream.copy_from_host(&items, &mut input)?;
        DeviceTransform::fill(&stream, &mut steps, -1)?;
        stream.replay(&graph)?;
        let doubled = Vec::from_iter(items.iter().filter(|&&x| x > 0).map(|&x| 2 * i64::from(x)));
        let step =
            |i: usize| doubled.get(i + 1).map_or(-i64::from(i >= doubled.len()), |&next| next);
        assert_same(&stream.download(&steps)?, &Vec::from_iter((0..len).map(step)));
        assert_eq!(
            stream.get(&peak)?,
            if doubled.is_empty() { i64::MIN } else { doubled.iter().sum() }
        );
    }
    Ok(())
}

#[test]
fn small_complex_items_have_sums_scans_dots_and_axpby() -> Result<()> {
    let (stream, z) = (stream(), Complex64::new(1.0, 2.0));
    let (x, mut y) = (stream.upload(&[z; 600])?, stream.upload(&[z.conj(); 600])?);
    assert_eq!(DeviceReduce::sum(&stream, &x)?, Complex64::new(600.0, 1200.0));
    // Filled, since `initcheck` does not see bulk stores.
    let mut running = stream.upload(&[Complex64::ZERO; 600])?;
    x.items().accumulate(Sum).write(&stream, &mut running)?;
    assert_eq!(stream.download(&running)?, Vec::from_iter((1..=600).map(|n| z * f64::from(n))));
    assert_eq!(DeviceReduce::dot(&stream, &x, &y)?, Complex64::new(3000.0, 0.0));

    let (a, b, old) = (Complex64::i(), stream.scalar(Complex64::new(2.0, 0.0))?, y.in_place());
    x.items().zip(old).map(|(x, y)| a * x + &b * y).write(&stream, old)?;
    assert_eq!(stream.download(&y)?, [Complex64::new(0.0, -3.0); 600]);
    DeviceTransform::axpby(&stream, &b, &x, a, &mut y)?;
    assert_eq!(stream.download(&y)?, [Complex64::new(5.0, 4.0); 600]);
    let mut spoilt = stream.upload(&[z * f64::NAN; 600])?;
    DeviceTransform::axpby(&stream, a, &x, &stream.scalar(Complex64::ZERO)?, &mut spoilt)?;
    assert_eq!(stream.download(&spoilt)?, [Complex64::new(-2.0, 1.0); 600]);

    // The square of these magnitudes overflows.
    let huge = stream.upload(&[
        Complex32::new(3.0, 4.0) * 2_f32.powi(100),
        Complex32::new(4.0, -2.0) * 2_f32.powi(100),
    ])?;
    let ratios = huge.items().map(|z| z / z.conj().conj().scale(2.0)).collect(&stream)?;
    assert_eq!(stream.download(&ratios)?, [Complex32::new(0.5, 0.0); 2]);
    let quotient = x.slice(..1)?.items().map(|z| z / Complex64::new(1.0, 1.0)).sum(&stream)?;
    assert_eq!(quotient, Complex64::new(1.5, 0.5));
    let by_zero = Items::constant(1, Complex64::ONE).map(|z| z / Complex64::ZERO).sum(&stream)?;
    assert!(by_zero.re == f64::INFINITY && by_zero.im.is_nan());
    Ok(())
}
