//! Selection and partition against plain loops.

use warpfold::*;
use warpfold_test_kernels::{IsOdd, TestKernels};
use warpfold_tests::*;

/// A call that is given its two outputs and its count.
type Selection<'a, T> = &'a dyn Fn(SliceMut<T>, SliceMut<T>, &mut Scalar<u64>) -> Result<()>;

fn flags_and_comparisons_match_a_loop<T: Sample>() {
    check(
        18,
        (lengths(9000), 0..9_usize, 0..6_usize, 0..=4_u8),
        |setup, (len, start, relation, density)| {
            let (stream, items) = (&setup.stream(), random::<T>(setup.seed, len));
            let flags = Vec::from_iter(
                random::<u8>(!setup.seed, len)
                    .into_iter()
                    .map(|byte| if byte % 4 < density { byte | 2 } else { 0 }),
            );
            let (input, device_flags) =
                (Guarded::new(stream, start, &items), Guarded::new(stream, start / 2, &flags));
            let (input, device_flags) = (input.slice(), device_flags.slice());
            let expect = |keep: &dyn Fn(usize) -> bool, partitions, run: Selection<T>| {
                let (mut selected, mut rejected) =
                    (Guarded::output(stream, start, len), Guarded::output(stream, 1, len));
                let mut count = stream.scalar(99).unwrap();
                run(selected.slice_mut(), rejected.slice_mut(), &mut count).unwrap();
                let those =
                    |kept| Vec::from_iter((0..len).filter(|&i| keep(i) == kept).map(|i| items[i]));
                selected.expect(stream, &those(true));
                rejected.expect(stream, &if partitions { those(false) } else { vec![] });
                assert_eq!(stream.get(&count), Ok(those(true).len() as u64));
            };
            let flagged = |i: usize| flags[i] != 0;
            expect(&flagged, false, &|kept, _, count| {
                DeviceSelect::flagged(stream, input, device_flags, kept, count)
            });
            expect(&flagged, true, &|kept, rest, count| {
                DevicePartition::flagged(stream, input, device_flags, kept, rest, count)
            });

            let value = items.last().copied().unwrap_or(T::zeroed());
            let (comparison, holds): (_, fn(&T, &T) -> bool) = match relation {
                0 => (Comparison::Less(value), T::lt),
                1 => (Comparison::LessOrEqual(value), T::le),
                2 => (Comparison::Equal(value), T::eq),
                3 => (Comparison::NotEqual(value), T::ne),
                4 => (Comparison::GreaterOrEqual(value), T::ge),
                _ => (Comparison::Greater(value), T::gt),
            };
            let passes = |i: usize| holds(&items[i], &value);
            expect(&passes, false, &|kept, _, count| {
                DeviceSelect::filter(stream, input, comparison, kept, count)
            });
            expect(&passes, true, &|kept, rest, count| {
                DevicePartition::filter(stream, input, comparison, kept, rest, count)
            });

            let (mut indices, mut count) =
                (Guarded::<u32>::output(stream, 1, len), stream.scalar(0).unwrap());
            DeviceSelect::nonzero_indices(stream, input, indices.slice_mut(), &mut count).unwrap();
            indices.expect(
                stream,
                &Vec::from_iter((0..len as u32).filter(|&i| items[i as usize] != T::zeroed())),
            );
        },
    );
}
for_each_type!(flags_and_comparisons_match_a_loop);

#[test]
fn a_predicate_of_ones_own_selects() {
    let (stream, items) = (stream(), random::<u32>(1, 100_000));
    let (mut output, mut count) =
        (Guarded::output(&stream, 0, items.len()), stream.scalar(0).unwrap());
    let odd = CustomPredicate::new(TestKernels, IsOdd);
    DeviceSelect::filter(
        &stream,
        &stream.upload(&items).unwrap(),
        odd,
        output.slice_mut(),
        &mut count,
    )
    .unwrap();
    output.expect(&stream, &Vec::from_iter(items.into_iter().filter(|item| item % 2 == 1)));
}

#[test]
fn small_outputs_are_filled_and_reported() {
    let stream = stream();
    let input = stream.upload(&Vec::from_iter(0..5000)).unwrap();
    let (mut short, mut long, mut count) = (
        Guarded::output(&stream, 1, 100),
        stream.allocate(5000).unwrap(),
        stream.scalar(0).unwrap(),
    );
    DeviceSelect::filter(&stream, &input, Comparison::Less(4000), short.slice_mut(), &mut count)
        .unwrap();
    assert_eq!(
        stream.synchronize().unwrap_err().to_string(),
        "4000 items are selected, but the output has room for 100"
    );
    assert_eq!(stream.get(&count), Ok(100));
    short.expect(&stream, &Vec::from_iter(0..100));

    DevicePartition::filter(
        &stream,
        &input,
        Comparison::Less(4000),
        &mut long,
        short.slice_mut(),
        &mut count,
    )
    .unwrap();
    assert_eq!(
        stream.synchronize().unwrap_err().to_string(),
        "1000 items are rejected, but rejected has room for 100"
    );
    short.expect(&stream, &Vec::from_iter(4000..4100));
}

#[test]
fn an_index_type_too_narrow_is_refused() {
    let stream = emulator(|options| options.emulator_checks = false);
    let (input, mut output) =
        (stream.allocate::<u8>((1 << 31) + 1).unwrap(), stream.allocate::<i32>(1).unwrap());
    let error =
        DeviceSelect::nonzero_indices(&stream, &input, &mut output, &mut stream.scalar(0).unwrap())
            .unwrap_err();
    assert_eq!(error.to_string(), "output must hold 2147483648, but i32 holds at most 2147483647");
}
