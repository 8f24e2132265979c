//! Gathers, neighbours, values of segments, and generated items.

use warpfold::closures::Items;
use warpfold::*;
use warpfold_device::math::philox;
use warpfold_tests::*;

use crate::scan::plain_scan;
use crate::segmented::layout::{Layout, shapes};

#[test]
fn a_gather_feeds_every_kind_of_end() {
    check(20, (lengths(6000), 1..300_usize), |setup, (len, entries)| {
        let (stream, table) = (&setup.stream(), random::<i32>(setup.seed, entries));
        let indices =
            Vec::from_iter(random::<u16>(setup.seed, len).iter().map(|i| i % entries as u16));
        let (device_table, device_indices) =
            (Guarded::new(stream, 1, &table), Guarded::new(stream, 3, &indices));
        let gathered =
            device_indices.slice().items().gather(device_table.slice().items().cast::<i64>());
        let expected = Vec::from_iter(indices.iter().map(|&i| i64::from(table[usize::from(i)])));
        let download = |buffer: Result<Buffer<i64>>| stream.download(&buffer.unwrap()).unwrap();

        assert_same(&download(gathered.clone().collect(stream)), &expected);
        assert_eq!(gathered.clone().sum(stream), Ok(expected.iter().sum()));
        let running = plain_scan(&expected, Some(0), true, |a, b| a + b).0;
        assert_same(
            &download(gathered.clone().exclusive_accumulate(Sum).collect(stream)),
            &running,
        );
        let positive = Vec::from_iter(expected.iter().filter(|&&x| x > 0).map(|x| -x));
        assert_same(&download(gathered.filter(|x| x.gt(0)).map(|x| -x).collect(stream)), &positive);
    });
}

#[test]
fn small_gathers_check_only_the_indices_that_count() -> Result<()> {
    let stream = &stream();
    let (table, mut indices) = (stream.upload(&[10_u32, 20, 30])?, vec![2_i32; 3000]);
    (indices[0], indices[1700], indices[2900]) = (-4, 3, i32::MIN);
    let indices = stream.upload(&indices)?;
    let message = |outcome: Result<u32>| outcome.unwrap_err().to_string();
    assert_eq!(
        message(indices.items().gather(&table).sum(stream)),
        "indices[0] is -4, outside the table's 3 items"
    );
    let later = indices.slice(1..)?.items().gather(&table).collect(stream)?;
    assert_eq!(message(stream.read(&later, 0)), "indices[1699] is 3, outside the table's 3 items");

    let valid = indices.items().filter(|i| i.ge(0) & i.lt(3));
    assert_eq!(valid.clone().gather(&table).sum(stream)?, 30 * 2997);
    let two = stream.scalar(2)?;
    assert_eq!(
        message(valid.gather(table.prefix(&two)).sum(stream)),
        "indices[1] is 2, outside the table's 2 items"
    );
    let four = stream.scalar(4)?;
    let overcounted = Items::indices(3).gather(table.prefix(&four)).sum(stream);
    assert_eq!(message(overcounted), "a slice's count is 4, but it has room for 3 items");
    let offsets = stream.upload(&[1_u32, 1700])?;
    let sums = indices.items().gather(&table).segments(Segments::offsets(&offsets)).aggregate(Sum);
    assert_eq!(stream.download(&sums.collect(stream)?)?, [30 * 1699]);
    Ok(())
}

#[test]
fn neighbours_stop_at_both_ends() {
    check(20, (lengths(6000), 0..4_usize), |setup, (len, start)| {
        let (stream, items) = (&setup.stream(), random::<u16>(setup.seed, len));
        let (input, padded) =
            (Guarded::new(stream, start, &items), [&[7], &items[..], &[9]].concat());
        let differences = input.slice().items().with_previous(7).map(|(before, x)| x - before);
        let expected =
            Vec::from_iter(padded.windows(2).take(len).map(|pair| pair[1].wrapping_sub(pair[0])));
        assert_same(&stream.download(&differences.collect(stream).unwrap()).unwrap(), &expected);

        let around = input.slice().items().with_previous(7).with_next((0, 9));
        let peaks = around.filter(|((before, x), (_, after))| x.gt(before) & x.gt(after));
        let expected = padded.windows(3).filter(|three| three[1] > three[0].max(three[2]));
        assert_eq!(peaks.count(stream), Ok(expected.count() as u64));
    });
}

#[test]
fn each_item_gets_the_value_of_its_segment() {
    check(40, shapes(), |setup, shape| {
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed, shape, false);
        let values = random::<u32>(setup.seed, layout.ranges.len());
        let device_values = stream.upload(&values).unwrap();
        let zipped = Items::indices(layout.len).zip_segments(layout.segments(), &device_values);
        let zipped = zipped.map(|(index, value)| index + value.cast::<u64>());

        let sums =
            zipped.clone().segments(layout.segments()).aggregate(Sum).collect(stream).unwrap();
        let each = layout.ranges.iter().zip(&values);
        let each = each.map(|(range, &value)| {
            Vec::from_iter(range.clone().map(|i| i as u64 + u64::from(value)))
        });
        let each = Vec::from_iter(each);
        assert_same(
            &stream.download(&sums).unwrap(),
            &Vec::from_iter(each.iter().map(|it| it.iter().sum())),
        );

        let uncovered =
            (0..layout.len).find(|i| !layout.ranges.iter().any(|range| range.contains(i)));
        match stream.download(&zipped.collect(stream).unwrap()) {
            Err(Error::Fault(fault)) => {
                assert_eq!(Some(fault.position as usize), uncovered, "{fault}")
            }
            all => assert_eq!((all, uncovered), (Ok(each.concat()), None)),
        }
    });
}

#[test]
fn rows_of_any_length_divide_exactly() {
    check(30, (1..5000_usize, 1..4_usize), |setup, (len, rows)| {
        let stream = &setup.stream();
        let numbered =
            Items::indices(len * rows).zip_segments(Segments::fixed(len), Items::indices(rows));
        assert_eq!(numbered.all(stream, |(index, row)| (index / len as u64).eq(row)), Ok(true));
    });
}

#[test]
fn small_random_items_are_philox_of_the_seed_and_the_index() -> Result<()> {
    let (stream, seed) = (&stream(), 0x1234_5678_9abc_def0);
    let columns = Items::random::<(u32, f32, f64, i8, bool)>(300, seed).collect(stream)?;
    let words = |draw| (0..300).map(move |index| philox(seed, [index, 0, draw, 0]));
    assert!(words(0).map(|it| it[0]).eq(stream.download(&columns.0)?));
    assert!(words(0).map(|it| (it[1] >> 8) as f32 / 16_777_216.0).eq(stream.download(&columns.1)?));
    let double =
        |it: [u32; 4]| ((u64::from(it[3]) << 32 | u64::from(it[2])) >> 11) as f64 / 2_f64.powi(53);
    assert!(words(0).map(double).eq(stream.download(&columns.2)?));
    assert!(words(1).map(|it| (it[0] >> 24) as i8).eq(stream.download(&columns.3)?));
    assert!(words(1).map(|it| (it[1] >> 31) as u8).eq(stream.download(&columns.4)?));
    let range = Items::random::<bf16>(3000, seed).aggregate(MinMax).get(stream)?;
    assert_eq!(range, (bf16::ZERO, bf16::from_f32(255.0 / 256.0)));
    Ok(())
}
