//! Run-length decoding, and unique by key.

use std::iter::repeat_n;

use warpfold::*;
use warpfold_tests::*;

use super::*;
use crate::keys::any_bits;
use crate::segmented::layout::{Layout, shapes};

#[test]
fn each_item_gets_its_segments_number() {
    check(30, shapes(), |setup, shape| {
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed, shape, false);
        let (mut output, mut expected) =
            (Guarded::output(stream, 1, layout.len), vec![Guarded::guard(); layout.len]);
        DeviceRunLengthDecode::segment_numbers(stream, layout.segments(), output.slice_mut())
            .unwrap();
        (0_u32..)
            .zip(&layout.ranges)
            .for_each(|(number, range)| expected[range.clone()].fill(number));
        output.expect(stream, &expected);
    });
}

#[test]
fn values_are_repeated_by_their_counts() {
    check(16, (shapes(), 0..900_usize), |setup, ((lengths, unused), spare)| {
        let (stream, runs) = (&setup.stream(), lengths.len().saturating_sub(unused.into()));
        let values = any_bits::<[u8; 6]>(setup.seed, lengths.len());
        let expected = Vec::from_iter(
            values.iter().zip(&lengths[..runs]).flat_map(|(&value, &len)| repeat_n(value, len)),
        );
        let counts = stream.upload(&Vec::from_iter(lengths.iter().map(|&len| len as u32))).unwrap();
        let (values, runs) = (stream.upload(&values).unwrap(), stream.scalar(runs as u64).unwrap());
        let (mut output, mut count) =
            (Guarded::output(stream, 1, expected.len() + spare), stream.scalar(7).unwrap());
        DeviceRunLengthDecode::repeat(
            stream,
            &values,
            counts.prefix(&runs),
            output.slice_mut(),
            &mut count,
        )
        .unwrap();
        output.expect(stream, &expected);
        assert_eq!(stream.get(&count).unwrap(), expected.len() as u64);
    });
}

#[test]
fn the_first_pair_of_each_run_is_kept() {
    check(6, lengths(3000), |setup, len| {
        let key = |&byte: &u8| [0.0, -0.0, 1.0, 1.0, f32::NAN][usize::from(byte % 5)];
        let (stream, keys) =
            (&setup.stream(), Vec::from_iter(random(setup.seed, len).iter().map(key)));
        let inputs =
            (stream.upload(&keys).unwrap(), stream.upload(&Vec::from_iter(0..len as u32)).unwrap());
        let (mut unique, mut firsts) =
            (Guarded::output(stream, 1, len), Guarded::output(stream, 1, len));
        let mut count = stream.scalar(7).unwrap();
        DeviceSelect::unique_by_key(
            stream,
            &inputs.0,
            &inputs.1,
            unique.slice_mut(),
            firsts.slice_mut(),
            &mut count,
        )
        .unwrap();
        let heads = Vec::from_iter(
            (0..len).filter(|&at| at == 0 || keys[at - 1] != keys[at]).map(|at| at as u32),
        );
        firsts.expect(stream, &heads);
        unique.expect(stream, &gather(&keys, &heads));
        assert_eq!(stream.get(&count).unwrap(), heads.len() as u64);
    });
}
