//! Operations on runs of equal keys, against plain loops.

use proptest::prelude::*;
use warpfold::*;
use warpfold_device::Operator;
use warpfold_test_kernels::{Affine, TestKernels};
use warpfold_tests::*;

use crate::scan::{greatest, options, plain_scan};

/// Keys that change about every `run` items.
pub fn keys<K: Sample>(seed: u64, len: usize, run: usize) -> Vec<K> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut key = K::sample(&mut random);
    let next = |_| {
        if random.usize(..run) == 0 {
            key = K::sample(&mut random);
        }
        key
    };
    (0..len).map(next).collect()
}

pub fn runs<'a, K: PartialEq, T>(
    keys: &'a [K],
    mut items: &'a [T],
) -> impl Iterator<Item = &'a [T]> {
    keys.chunk_by(K::eq).map(move |run| items.split_off(..run.len()).unwrap())
}

fn shapes() -> impl Strategy<Value = (usize, usize, usize)> {
    (lengths(9000), proptest::sample::select(vec![1, 3, 40, 2000]), 0..9_usize)
}

fn keys_of_any_type_cut_a_non_commutative_fold<K: Sample>() {
    check(12, (shapes(), any::<bool>()), |setup, ((len, run, start), exclusive)| {
        let (stream, keys, maps) =
            (&setup.stream(), keys::<K>(setup.seed, len, run), random_affine_maps(setup.seed, len));
        let (device_keys, mut items) =
            (Guarded::new(stream, start, &keys), Guarded::new(stream, start / 2, &maps));
        let (compose, op) = (Custom::new(TestKernels, Affine), |a, b| Affine.apply(a, b));
        let firsts = Vec::from_iter(keys.chunk_by(K::eq).map(|run| run[0]));
        let outputs = || (Guarded::output(stream, 1, len), stream.scalar(99).unwrap());

        let ((mut unique, mut count), mut folds) = (outputs(), Guarded::output(stream, 1, len));
        DeviceReduce::by_key(
            stream,
            device_keys.slice(),
            items.slice(),
            unique.slice_mut(),
            folds.slice_mut(),
            &mut count,
            compose,
        )
        .unwrap();
        unique.expect(stream, &firsts);
        folds.expect(
            stream,
            &Vec::from_iter(runs(&keys, &maps).map(|run| run.iter().copied().reduce(op).unwrap())),
        );
        assert_eq!(stream.get(&count), Ok(firsts.len() as u64));

        let ((mut unique, mut count), mut lengths) = (outputs(), Guarded::output(stream, 1, len));
        DeviceRunLengthEncode::encode(
            stream,
            device_keys.slice(),
            unique.slice_mut(),
            lengths.slice_mut(),
            &mut count,
        )
        .unwrap();
        unique.expect(stream, &firsts);
        lengths.expect(stream, &Vec::from_iter(keys.chunk_by(K::eq).map(|run| run.len() as u64)));

        let (mut unique, mut count) = outputs();
        DeviceSelect::unique(stream, device_keys.slice(), unique.slice_mut(), &mut count).unwrap();
        unique.expect(stream, &firsts);
        assert_eq!(stream.get(&count), Ok(firsts.len() as u64));

        let initial = exclusive.then_some([3, 5]);
        DeviceScan::by_key_in_place(
            stream,
            device_keys.slice(),
            items.slice_mut(),
            compose,
            options(exclusive, initial),
        )
        .unwrap();
        items.expect(
            stream,
            &Vec::from_iter(
                runs(&keys, &maps).flat_map(|run| plain_scan(run, initial, exclusive, op).0),
            ),
        );
    });
}
for_each_type!(keys_of_any_type_cut_a_non_commutative_fold);

fn items_of_any_type_match_a_loop<T: Sample>() {
    check(5, shapes(), |setup, (len, run, _)| {
        let (stream, keys, items) =
            (&setup.stream(), keys::<u32>(setup.seed, len, run), random::<T>(setup.seed, len));
        let (device_keys, input) =
            (&stream.upload(&keys).unwrap(), &stream.upload(&items).unwrap());
        let (mut output, mut unique, mut count) = (
            stream.allocate::<T>(len).unwrap(),
            stream.allocate(len).unwrap(),
            stream.scalar(0).unwrap(),
        );
        DeviceScan::by_key(stream, device_keys, input, &mut output, Max, ScanOptions::inclusive())
            .unwrap();
        assert_eq!(
            stream.download(&output),
            Ok(runs(&keys, &items)
                .flat_map(|run| plain_scan(run, None, false, greatest).0)
                .collect())
        );
        DeviceReduce::by_key(stream, device_keys, input, &mut unique, &mut output, &mut count, Sum)
            .unwrap();
        let sums = runs(&keys, &items)
            .map(|run| T::from_i128(run.iter().map(|item| item.to_i128()).sum()));
        assert_eq!(stream.download(output.prefix(&count)), Ok(sums.collect()));
        DeviceReduce::by_key(stream, device_keys, input, &mut unique, &mut output, &mut count, Max)
            .unwrap();
        let highs = runs(&keys, &items).map(|run| run.iter().copied().fold(T::LIMITS[0], greatest));
        assert_eq!(stream.download(output.prefix(&count)), Ok(highs.collect()));
    });
}
for_each_type!(items_of_any_type_match_a_loop);

fn run_lengths<K: Element>(keys: &[K], room: usize) -> Result<Vec<u64>> {
    let stream = stream();
    let (mut unique, mut lengths) =
        (Guarded::output(&stream, 1, room), Guarded::output(&stream, 1, room));
    let mut count = stream.scalar(99)?;
    DeviceRunLengthEncode::encode(
        &stream,
        &stream.upload(keys)?,
        unique.slice_mut(),
        lengths.slice_mut(),
        &mut count,
    )?;
    let count = stream.get(&count);
    _ = unique.items(&stream);
    let lengths = lengths.items(&stream);
    Ok(lengths[..count? as usize].to_vec())
}

#[test]
fn float_keys_compare_as_floats() {
    assert_eq!(run_lengths(&[f32::NAN], 1), Ok(vec![1]));
    assert_eq!(run_lengths::<f32>(&[], 0), Ok(vec![]));
    let keys = [0.0, -0.0, f32::NAN, f32::NAN, f32::INFINITY, f32::INFINITY, f32::NEG_INFINITY];
    assert_eq!(run_lengths(&keys, 7), Ok(vec![2, 1, 1, 2, 1]));
    assert_eq!(run_lengths(&keys.map(f64::from), 7), Ok(vec![2, 1, 1, 2, 1]));
    assert_eq!(run_lengths(&keys.map(f16::from_f32), 7), Ok(vec![2, 1, 1, 2, 1]));
    assert_eq!(run_lengths(&keys.map(bf16::from_f32), 7), Ok(vec![2, 1, 1, 2, 1]));
}

#[test]
fn more_runs_than_room_are_a_fault() {
    let error = run_lengths(&Vec::from_iter(0..5000), 4999).unwrap_err();
    assert_eq!(error.to_string(), "there are 5000 runs, but the output has room for 4999");
}
