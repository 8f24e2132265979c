//! Segmented scans and reductions against plain loops.

mod few;
pub mod layout;

use layout::{Layout, shapes};
use proptest::prelude::*;
use warpfold::*;
use warpfold_device::Operator;
use warpfold_test_kernels::{Affine, TestKernels};
use warpfold_tests::*;

use crate::reduce::Summary;
use crate::scan::{options, plain_scan};

#[test]
fn a_non_commutative_reduction_keeps_its_order() {
    check(150, (shapes(), 0..5_usize), |setup, (shape, start)| {
        let stream = setup.stream();
        let layout = Layout::new(&stream, setup.seed, shape, true);
        let items = random_affine_maps(setup.seed, layout.len);
        let (input, mut output) = (
            Guarded::new(&stream, start, &items),
            Guarded::output(&stream, 1, layout.ranges.len()),
        );
        let (compose, initial) = (
            Custom::new(TestKernels, Affine).with_identity([1, 0]),
            (start % 2 == 1).then_some([3, 5]),
        );
        DeviceSegmentedReduce::reduce(
            &stream,
            input.slice(),
            layout.segments(),
            output.slice_mut(),
            compose,
            initial.map(Operand::from),
        )
        .unwrap();
        let fold = |maps: &[[u32; 2]]| {
            maps.iter().fold(initial.unwrap_or([1, 0]), |a, &b| Affine.apply(a, b))
        };
        output.expect(&stream, &layout.each(&items, fold));
    });
}

#[test]
fn a_non_commutative_scan_keeps_its_order() {
    check(
        100,
        (shapes(), 0..5_usize, any::<[bool; 2]>()),
        |setup, (shape, start, [exclusive, seeded])| {
            let stream = setup.stream();
            let layout = Layout::new(&stream, setup.seed, shape, false);
            let (maps, initial) = (
                random_affine_maps(setup.seed, layout.len),
                (exclusive || seeded).then_some([3, 5]),
            );
            let (mut items, compose) =
                (Guarded::new(&stream, start, &maps), Custom::new(TestKernels, Affine));
            DeviceSegmentedScan::scan_in_place(
                &stream,
                items.slice_mut(),
                layout.segments(),
                compose,
                options(exclusive, initial),
            )
            .unwrap();
            let scan = |maps: &[[u32; 2]]| {
                plain_scan(maps, initial, exclusive, |a, b| Affine.apply(a, b)).0
            };
            items.expect(&stream, &layout.scanned(&maps, maps.clone(), scan));
        },
    );
}

fn every_reduction_matches_a_loop<T: Sample>() {
    check(6, shapes(), |setup, shape| {
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed, shape, true);
        let (items, segments, count) =
            (random::<T>(setup.seed, layout.len), layout.segments(), layout.ranges.len());
        let (input, expected) = (&stream.upload(&items).unwrap(), layout.each(&items, Summary::of));
        macro_rules! expect {
            ($operator:expr, $type:ty, $field:expr) => {
                let mut output = Guarded::<$type>::output(stream, 0, count);
                DeviceSegmentedReduce::reduce(
                    stream,
                    input,
                    segments,
                    output.slice_mut(),
                    $operator,
                    None,
                )
                .unwrap();
                assert_eq!(output.items(stream), Vec::from_iter(expected.iter().map($field)));
            };
        }
        expect!(Sum, T, |summary| summary.sum);
        expect!(Min, T, |summary| summary.extremes[0]);
        expect!(ArgMax, u64, |summary| summary.positions[1]);
        expect!(CountNonZero, u64, |summary| summary.non_zeros);
        let (mut pairs, mut squares) =
            (stream.allocate(count).unwrap(), stream.allocate(count).unwrap());
        DeviceSegmentedReduce::reduce(stream, input, segments, &mut pairs, MinMax, None).unwrap();
        assert_eq!(
            stream.download(&pairs),
            Ok(expected.iter().map(|summary| summary.extremes).collect())
        );
        DeviceSegmentedReduce::dot(stream, input, input, segments, &mut squares).unwrap();
        assert_eq!(
            stream.download(&squares),
            Ok(expected.iter().map(|summary| summary.square).collect())
        );
    });
}
for_each_type!(every_reduction_matches_a_loop);

fn sums_match<I: Sample + SumInto<O>, O: Sample>() {
    check(6, (shapes(), any::<bool>()), |setup, (shape, exclusive)| {
        let stream = setup.stream();
        let layout = Layout::new(&stream, setup.seed, shape, false);
        let items = random::<I>(setup.seed, layout.len);
        let (input, mut output) =
            (stream.upload(&items).unwrap(), Guarded::<O>::output(&stream, 3, layout.len));
        let exact = Vec::from_iter(items.iter().map(|item| item.to_i128()));
        let initial = stream.scalar(O::from_i128(2)).unwrap();
        let options = options(exclusive, None).initial(&initial);
        DeviceSegmentedScan::scan(
            &stream,
            &input,
            layout.segments(),
            output.slice_mut(),
            Sum,
            options,
        )
        .unwrap();
        let scan = |items: &[i128]| {
            plain_scan(items, Some(2), exclusive, |a, b| a + b)
                .0
                .into_iter()
                .map(O::from_i128)
                .collect()
        };
        output.expect(&stream, &layout.scanned(&exact, vec![Guarded::guard(); layout.len], scan));

        let mut sums = Guarded::<O>::output(&stream, 0, layout.ranges.len());
        DeviceSegmentedReduce::reduce(
            &stream,
            &input,
            layout.segments(),
            sums.slice_mut(),
            Sum,
            Some((&initial).into()),
        )
        .unwrap();
        sums.expect(
            &stream,
            &layout.each(&exact, |items| O::from_i128(2 + items.iter().sum::<i128>())),
        );
    });
}

fn sums_start_each_segment_from_a_device_scalar<T: Sample>() {
    sums_match::<T, T>();
}
for_each_type!(sums_start_each_segment_from_a_device_scalar);

#[test]
fn sums_widen() {
    sums_match::<u8, u64>();
    sums_match::<i16, i32>();
    sums_match::<f16, f32>();
}

#[test]
fn ten_million_items_reduce_in_ragged_segments() {
    let (stream, offsets) = (stream(), [0_u32, 1, 1, 9_000_001, 9_000_001, 9_000_033, 10_000_000]);
    let (ones, mut sums) =
        (stream.filled(10_000_000, 1_u8).unwrap(), stream.allocate::<u32>(6).unwrap());
    DeviceSegmentedReduce::reduce(
        &stream,
        &ones,
        Segments::offsets(&stream.upload(&offsets).unwrap()),
        &mut sums,
        Sum,
        None,
    )
    .unwrap();
    assert_eq!(stream.download(&sums).unwrap(), [1, 0, 9_000_000, 0, 32, 999_967]);
}

#[test]
fn the_number_of_segments_can_live_on_the_device() {
    let stream = stream();
    let (input, offsets) = (
        stream.upload(&[1, 2, 3, 4, 5, 6, 7]).unwrap(),
        stream.upload(&[0_u32, 3, 3, 7, 99, 0]).unwrap(),
    );
    let (count, mut sums) = (stream.scalar(4).unwrap(), Guarded::<i32>::output(&stream, 0, 5));
    DeviceSegmentedReduce::reduce(
        &stream,
        &input,
        Segments::offsets(offsets.prefix(&count)),
        sums.slice_mut(),
        Sum,
        None,
    )
    .unwrap();
    sums.expect(&stream, &[6, 0, 22]);
}
