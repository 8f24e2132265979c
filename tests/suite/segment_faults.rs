//! Wrong segments give a clear error, and nothing is touched out of bounds.

use warpfold::*;
use warpfold_tests::*;

/// What a reduction and a scan of `len` items in `segments` report.
fn outcomes(stream: &Stream, len: usize, segments: Segments) -> [Result<()>; 2] {
    let input = Guarded::new(stream, 1, &vec![1_u32; len]);
    let mut sums = Guarded::<u32>::output(stream, 1, segments.count(len).unwrap());
    let mut scanned = Guarded::<u32>::output(stream, 1, len);
    DeviceSegmentedReduce::reduce(stream, input.slice(), segments, sums.slice_mut(), Sum, None)
        .unwrap();
    let reduced = stream.synchronize();
    // An accumulator that is wider than the items takes another way through the kernel.
    let mut positions = stream.allocate(segments.count(len).unwrap()).unwrap();
    DeviceSegmentedReduce::reduce(stream, input.slice(), segments, &mut positions, ArgMax, None)
        .unwrap();
    assert_eq!(stream.synchronize(), reduced);
    DeviceSegmentedScan::scan(
        stream,
        input.slice(),
        segments,
        scanned.slice_mut(),
        Sum,
        ScanOptions::inclusive(),
    )
    .unwrap();
    let outcomes = [reduced, stream.synchronize()];
    _ = (sums.items(stream), scanned.items(stream));
    outcomes
}

fn messages(stream: &Stream, segments: Segments) -> [String; 2] {
    outcomes(stream, 10, segments)
        .map(|outcome| outcome.map_or_else(|error| error.to_string(), |()| "fine".to_owned()))
}

#[test]
fn small_wrong_offsets_name_their_place_and_both_values() {
    let stream = stream();
    for (offsets, message) in [
        (&[0, 7, 3, 10], "offsets[2] is 3, but the offset before it is 7"),
        (&[0, 3, 11, 12], "offsets[2] is 11, outside the input's 10 items"),
        (&[-1, 3, 5, 10], "offsets[0] is -1, outside the input's 10 items"),
        (&[0, 3, 5, 10], "fine"),
    ] {
        assert_eq!(
            messages(&stream, Segments::offsets(&stream.upload::<i32>(offsets).unwrap())),
            [message; 2]
        );
    }
}

#[test]
fn small_wrong_ranges_name_their_place_and_both_values() {
    let stream = stream();
    let report = |begins: [u32; 3], ends: [u32; 3]| {
        messages(
            &stream,
            Segments::ranges(&stream.upload(&begins).unwrap(), &stream.upload(&ends).unwrap()),
        )
    };
    assert_eq!(report([0, 2, 5], [2, 5, 11]), ["ends[2] is 11, outside the input's 10 items"; 2]);
    assert_eq!(
        report([0, 6, 6], [2, 5, 9]),
        ["begins[1] is 6, outside 0 to ends[1], which is 5"; 2]
    );
    let overlap = "begins[1] is 0, but the range before it ends at 10: a scan's ranges must ascend and not overlap";
    assert_eq!(report([0, 0, 0], [10, 0, 10]), ["fine", overlap]);
}

#[test]
fn the_first_wrong_offset_is_reported_whatever_follows() {
    check(60, (1..5000_usize, 2..3000_usize, 1..40_usize), |setup, (len, count, wrong)| {
        let (stream, mut random) = (setup.stream(), fastrand::Rng::with_seed(setup.seed));
        let mut offsets = Vec::from_iter((0..count).map(|_| random.u64(..=len as u64)));
        offsets.sort_unstable();
        for _ in 0..wrong * wrong {
            offsets[random.usize(..count)] = random.u64(..) >> random.u32(..64);
        }
        let first =
            (0..count).find(|&k| offsets[k] > len as u64 || k > 0 && offsets[k] < offsets[k - 1]);
        for outcome in outcomes(&stream, len, Segments::offsets(&stream.upload(&offsets).unwrap()))
        {
            let reported = outcome.err().map(|error| match error {
                Error::Fault(fault) => (fault.position as usize, fault.found),
                other => panic!("{other}"),
            });
            assert_eq!(reported, first.map(|k| (k, offsets[k])));
        }
    });
}

#[test]
fn shapes_that_cannot_fit_are_refused_at_once() {
    let stream = stream();
    let (input, mut output) = (stream.zeroed::<u32>(10).unwrap(), stream.zeroed::<u32>(3).unwrap());
    let mut refusal = |segments| {
        DeviceSegmentedReduce::reduce(&stream, &input, segments, &mut output, Sum, None)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        refusal(Segments::fixed(3)),
        "segments have 3 items each, which does not divide the input's 10"
    );
    assert_eq!(
        refusal(Segments::fixed(0)),
        "segments have 0 items each, which does not divide the input's 10"
    );
    assert_eq!(
        refusal(Segments::fixed(5)),
        "output has 3 items, but needs 2 to match the number of segments"
    );
}
