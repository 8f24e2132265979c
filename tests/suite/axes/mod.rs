//! Scans and reductions along an axis, against plain loops.

pub mod arrays;
mod errors;
mod floats;
mod large;
mod softmax;

use arrays::{Array, arrays};
use proptest::prelude::*;
use warpfold::*;
use warpfold_device::Operator;
use warpfold_test_kernels::{Affine, TestKernels};
use warpfold_tests::*;

use crate::reduce::Summary;
use crate::scan::{greatest, options, plain_scan};

fn compose(stream: &Stream, array: &Array, seed: u64, start: usize, exclusive: bool) {
    let maps = random_affine_maps(seed, array.len());
    let (axis, mut items) = (array.axis(), Guarded::new(stream, start, &maps));
    let compose = Custom::new(TestKernels, Affine).with_identity([1, 0]);
    let (initial, op) = ((start % 2 == 1).then_some([3, 5]), |a, b| Affine.apply(a, b));

    let mut totals = Guarded::output(stream, 1, axis.lines());
    let seed = initial.map(Operand::from);
    DeviceReduce::along(stream, items.slice(), axis, totals.slice_mut(), compose, seed).unwrap();
    let initial_or_identity = initial.unwrap_or([1, 0]);
    totals.expect(
        stream,
        &array.each(&maps, |line| line.iter().copied().fold(initial_or_identity, op)),
    );

    DeviceScan::along_in_place(
        stream,
        items.slice_mut(),
        axis,
        compose,
        options(exclusive, initial),
    )
    .unwrap();
    let scan = |line: &[_]| plain_scan(line, Some(initial_or_identity), exclusive, op).0;
    items.expect(stream, &array.mapped(&maps, maps.clone(), scan));
}

#[test]
fn a_non_commutative_operator_keeps_its_order_along_every_axis() {
    check(300, (arrays(12_000), 0..4_usize, any::<bool>()), |setup, (array, start, exclusive)| {
        compose(&setup.stream(), &array, setup.seed, start, exclusive);
    });
}

#[test]
fn small_lines_that_are_cut_join_over_many_levels() {
    let stream = stream();
    stream.set_tuning(Some(tiny_tuning(2)));
    for (shape, axis) in [(&[2, 3000][..], 1), (&[900, 3], 0), (&[2, 200, 19], 1), (&[70, 16], 1)] {
        compose(&stream, &Array::contiguous(shape, axis), 1, 1, false);
    }
}

fn every_reduction_matches_a_loop<T: Sample>() {
    check(8, (arrays(6000), 0..17_usize), |setup, (array, start)| {
        let (stream, items, axis) =
            (&setup.stream(), random::<T>(setup.seed, array.len()), array.axis());
        let (input, expected) =
            (Guarded::new(stream, start, &items), array.each(&items, Summary::of));
        macro_rules! expect {
            ($operator:expr, $type:ty, $field:expr) => {
                let mut output = Guarded::<$type>::output(stream, 0, axis.lines());
                DeviceReduce::along(
                    stream,
                    input.slice(),
                    axis,
                    output.slice_mut(),
                    $operator,
                    None,
                )
                .unwrap();
                assert_eq!(output.items(stream), Vec::from_iter(expected.iter().map($field)));
            };
        }
        expect!(Sum, T, |summary| summary.sum);
        expect!(Max, T, |summary| summary.extremes[1]);
        expect!(MinMax, [T; 2], |summary| summary.extremes);
        expect!(ArgMin, u64, |summary| summary.positions[0]);
        expect!(CountNonZero, u64, |summary| summary.non_zeros);
    });
}
for_each_type!(every_reduction_matches_a_loop: u8, i16, u32, i64, f16, bf16, f32, f64);

fn sums_match<I: Sample + SumInto<O>, O: Sample>() {
    check(20, (arrays(6000), 0..17_usize, 0..3_usize), |setup, (array, from, to)| {
        let (stream, items) = (&setup.stream(), random::<I>(setup.seed, array.len()));
        let (from, exclusive) = (from * (from % 2), from % 3 == 0);
        let (input, mut output) =
            (Guarded::new(stream, from, &items), Guarded::<O>::output(stream, to, items.len()));
        let initial = stream.scalar(O::from_i128(2)).unwrap();
        let options = options(exclusive, None).initial(&initial);
        DeviceScan::along(stream, input.slice(), array.axis(), output.slice_mut(), Sum, options)
            .unwrap();
        let scan = |line: &[i128]| {
            plain_scan(line, Some(2), exclusive, |a, b| a + b)
                .0
                .into_iter()
                .map(O::from_i128)
                .collect()
        };
        let exact = Vec::from_iter(items.iter().map(|item| item.to_i128()));
        output.expect(stream, &array.mapped(&exact, vec![Guarded::guard(); items.len()], scan));
    });
}

#[test]
fn running_sums_of_every_size_start_each_line_from_a_device_scalar() {
    sums_match::<u8, u8>();
    sums_match::<bf16, bf16>();
    sums_match::<f32, f32>();
    sums_match::<u8, u64>();
    sums_match::<i16, i32>();
}

#[test]
fn a_running_maximum_matches_a_loop() {
    check(10, arrays(6000), |setup, array| {
        let (stream, items) = (&setup.stream(), random::<i32>(setup.seed, array.len()));
        let mut highs = Guarded::new(stream, 0, &items);
        DeviceScan::along_in_place(
            stream,
            highs.slice_mut(),
            array.axis(),
            Max,
            options(true, None),
        )
        .unwrap();
        let scan = |line: &[i32]| plain_scan(line, Some(i32::MIN), true, greatest).0;
        highs.expect(stream, &array.mapped(&items, items.clone(), scan));
    });
}

#[test]
fn a_graph_scans_cut_columns_on_every_replay_between_other_look_backs() -> Result<()> {
    let (stream, columns) = (stream(), ArrayAxis::new(&[9000, 2], 0)?);
    let (mut input, mut output) = (stream.zeroed::<u32>(18_000)?, stream.zeroed::<u32>(18_000)?);
    let mut total = stream.scalar(0_u32)?;
    // SAFETY: only this thread uses the buffers.
    let graph = unsafe {
        stream.capture(|stream| {
            DeviceScan::along(stream, &input, columns, &mut output, Sum, ScanOptions::inclusive())?;
            DeviceReduce::reduce_into(stream, &output, &mut total, Max, None)
        })
    }?;
    for item in 1..4 {
        DeviceTransform::fill(&stream, &mut input, item)?;
        stream.replay(&graph)?;
        assert_same(
            &stream.download(&output)?,
            &Vec::from_iter((0..18_000).map(|i| (i / 2 + 1) * item)),
        );
        assert_eq!(stream.get(&total)?, 9000 * item);
    }
    Ok(())
}

#[test]
fn closures_see_the_indices_of_a_narrow_matrix_with_a_leading_dimension() -> Result<()> {
    let (stream, pitch) = (&stream(), 3);
    for (rows, cols) in [(4, 1), (1000, 1), (4, 2), (1000, 2)] {
        let columns = ArrayAxis::new(&[rows, cols], 0)?.leading_dimension(pitch)?;
        let indices = closures::Items::indices(rows * pitch);
        let sum = |rows: usize, col| (0..rows).map(|row| (row * pitch + col) as u64).sum::<u64>();
        let sums = indices.clone().along(columns).aggregate(Sum).collect(stream)?;
        assert_same(&stream.download(&sums)?, &Vec::from_iter((0..cols).map(|col| sum(rows, col))));

        let running = indices.clone().along(columns).accumulate(Sum).collect(stream)?;
        let first_column = Vec::from_iter(stream.download(&running)?.into_iter().step_by(pitch));
        assert_same(&first_column, &Vec::from_iter((1..=rows).map(|rows| sum(rows, 0))));

        let items = indices.collect(stream)?;
        let last = items.items().along(columns).aggregate(ArgMax).collect(stream)?;
        assert_same(&stream.download(&last)?, &vec![rows as u64 - 1; cols]);
    }
    Ok(())
}
