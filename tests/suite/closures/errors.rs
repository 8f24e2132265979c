//! What a chain refuses, and how it says so.

use std::cell::{Cell, RefCell};

use warpfold::closures::{Items, MAX_CAPTURES, MAX_OPERATIONS, Value, Variance};
use warpfold::*;
use warpfold_tests::*;

#[track_caller]
fn assert_says<T: std::fmt::Debug>(outcome: Result<T>, expected: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn lengths_that_differ_are_named() -> Result<()> {
    let stream = &stream();
    let (three, mut four, mut count) =
        (stream.zeroed::<u32>(3)?, stream.zeroed::<u32>(4)?, stream.scalar(0)?);
    let mismatch =
        |argument, other| Err(Error::LengthMismatch { argument, len: 4, other, expected: 3 });
    let zipped = Items::new((&three, &three, &four)).count(stream);
    assert_eq!(zipped.map(drop), mismatch("the third input", "the first input"));
    assert_eq!(
        three.items().write(stream, &mut four),
        mismatch("the first output", "the first input")
    );
    assert_eq!(
        three.items().accumulate(Sum).write(stream, &mut four),
        mismatch("the first output", "the first input")
    );
    let by_key = three.items().by_key(&four).accumulate(Sum).collect(stream);
    assert_eq!(by_key.map(drop), mismatch("keys", "the first input"));
    let sums = three.items().segments(Segments::fixed(1)).aggregate(Sum).write(stream, &mut four);
    assert_eq!(sums, mismatch("the first output", "the number of segments"));
    let values = three.items().zip_segments(Segments::fixed(1), &four).count(stream);
    assert_eq!(values.map(drop), mismatch("values", "the number of segments"));
    assert_says(
        three.items().aggregate(Sum).write(stream, &mut four),
        "needs 1 to match a single value",
    );

    let mut short = stream.zeroed::<u32>(3)?;
    let pairs = three.items().map(|x| (x, x)).filter(|_| true);
    let uneven = pairs.write_counted(stream, (&mut short, &mut four), &mut count);
    assert_eq!(uneven, mismatch("the second output", "the first output"));
    four.items().filter(|_| true).write_counted(stream, &mut short, &mut count)?;
    assert_says(stream.synchronize(), "4 items are selected, but the output has room for 3");
    Ok(())
}

#[test]
fn an_array_in_place_is_read_only_where_it_is_written() -> Result<()> {
    let stream = &stream();
    let (mut buffer, mut count) = (stream.zeroed::<u32>(64)?, stream.scalar(0)?);
    let x = buffer.in_place();
    assert_says(
        x.items().with_previous(0).map(|(a, b)| b - a).write(stream, x),
        "the first input is in place",
    );
    assert_says(x.items().gather(x).write(stream, x), "table is in place");
    assert_says(x.items().map(|x| (x, x)).write(stream, (x, x)), "the second output overlaps");
    assert_says(x.items().filter(|x| x.eq(0)).write_counted(stream, x, &mut count), "overlaps");
    assert_says(x.items().segments(Segments::fixed(1)).aggregate(Sum).write(stream, x), "overlaps");
    let other = stream.zeroed::<u32>(64)?;
    let nested = |_| {
        let (mut room, mut count) = (stream.zeroed::<u32>(64).unwrap(), stream.scalar(0).unwrap());
        let outcomes = [
            x.items().write(stream, x),
            other.items().segments(Segments::fixed(1)).aggregate(Sum).write(stream, x),
            other.items().filter(|_| true).write_counted(stream, x, &mut count),
            other.items().partition(stream, |_| true, &mut room, x, &mut count),
            DeviceMergeSort::sort_by(stream, &other, x, |a, b| a.lt(b)),
        ];
        for outcome in outcomes {
            assert_says(outcome, "in a chain that runs within another's closure");
        }
        0_u32
    };
    x.items().map(nested).write(stream, x)
}

#[test]
fn a_value_that_escapes_its_closure_is_refused() -> Result<()> {
    let (stream, kept) = (&stream(), Cell::new(None));
    let x = stream.upload(&[1_u32, 2])?;
    let leaking = x.items().map(|x| {
        kept.set(Some(x));
        x
    });
    let expected = "the closure uses a symbolic value from outside itself";
    assert_says(leaking.clone().map(|x| x + kept.get().unwrap()).sum(stream), expected);
    assert_eq!(leaking.sum(stream)?, 3);
    assert_says(x.items().map(|x| x + kept.get().unwrap()).sum(stream), expected);
    let early = Value::new(1_u32) + 2;
    assert_says(x.items().map(|x| x * early).sum(stream), expected);
    assert_says(x.items().reduce(early, |a, b| a + b).get(stream), expected);
    assert_eq!(x.items().sum(stream)?, 3);
    Ok(())
}

#[test]
fn a_closure_that_panics_or_runs_a_chain_leaves_the_thread_usable() -> Result<()> {
    let stream = &stream();
    let x = stream.upload(&[1_u32, 2])?;
    let panicking = || {
        x.items()
            .map(|x| if stream.scratch_bytes() < u64::MAX { panic!("planted") } else { x })
            .sum(stream)
    };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panicking)).is_err());
    assert_eq!(x.items().map(|item| item * x.items().sum(stream).unwrap() + item).sum(stream)?, 12);
    Ok(())
}

#[test]
fn a_chain_past_a_stated_size_is_refused() -> Result<()> {
    let stream = &stream();
    let x = stream.upload(&[1_u64])?;
    let doubled =
        |times: usize| x.items().map(move |x| (0..times).fold(x, |x, _| x + x)).sum(stream);
    assert_eq!(doubled(MAX_OPERATIONS - 32)?, 0);
    assert_says(doubled(MAX_OPERATIONS), "takes its chain past 2048 operations");
    let added = |times: usize| x.items().map(move |x| (0..times).fold(x, |x, _| x + 1)).sum(stream);
    assert_eq!(added(MAX_CAPTURES - 2)?, 255);
    assert_says(added(MAX_CAPTURES), "takes its chain past 256 numbers and arrays");
    let differences = (0..40).fold(x.items(), |x, _| x.with_previous(0).map(|(a, b)| b - a));
    assert_says(differences.sum(stream), "takes its chain past");
    let jumps = (0..40).fold(x.items(), |x, _| x.clone().gather(x));
    assert_says(jumps.sum(stream), "takes its chain past");
    let doublings = (0..16).fold(x.items(), |x, _| x.clone().zip(x).map(|(a, b)| a + b));
    assert_says(doublings.sum(stream), "takes its chain past");
    assert_says(Items::indices(usize::MAX).sum(stream), "a sequence has fewer than 2^63 items");
    let twice = x.items().aggregate((Variance::new(0), Variance::new(1))).get(stream);
    assert_says(twice, "the operator keeps 48 bytes, and at most 32 fit");
    Ok(())
}

#[test]
fn wrong_offsets_are_faults_wherever_they_are_used() -> Result<()> {
    let stream = &stream();
    let (x, values) = (stream.zeroed::<u32>(500)?, stream.zeroed::<u32>(3)?);
    for (offsets, expected) in [
        ([0, 300, 200, 500], "offsets[2] is 200"),
        ([0, -7, 200, 500], "offsets[1] is -7"),
        ([0, 100, 200, 900], "offsets[3] is 900"),
    ] {
        let offsets = stream.upload::<i32>(&offsets)?;
        let segments = Segments::offsets(&offsets);
        x.items().segments(segments).aggregate(Sum).collect(stream)?;
        assert_says(stream.synchronize(), expected);
        Items::indices(x.len()).gather(&x).segments(segments).aggregate(Sum).collect(stream)?;
        assert_says(stream.synchronize(), expected);
        x.items().segments(segments).accumulate(Sum).collect(stream)?;
        assert_says(stream.synchronize(), expected);
        x.items().zip_segments(segments, &values).collect(stream)?;
        assert_says(stream.synchronize(), expected);
    }
    Ok(())
}

#[test]
fn memory_of_another_device_is_refused() -> Result<()> {
    let (stream, other) = (&stream(), emulator(|_| {}));
    let (x, scalar) = (stream.zeroed::<u32>(1)?, other.scalar(1_u32)?);
    assert_says(
        x.items().map(|x| x + &scalar).sum(stream),
        "a captured scalar lives on another device",
    );
    assert_says(
        x.items().zip(&other.zeroed::<u8>(1)?).count(stream),
        "the second input lives on another device",
    );
    Ok(())
}

#[test]
fn a_scalar_cannot_be_written_between_its_capture_and_the_launch() -> Result<()> {
    let (stream, other) = (&stream(), RefCell::new(None));
    let (second, x) = (stream.device().stream()?, stream.upload(&[1_u32, 2])?);
    let factor = RefCell::new(stream.scalar(10_u32)?);
    let scaled = x.items().map(|x| {
        let product = x * &*factor.borrow();
        other.replace(Some(second.copy_from_host(&[7], &mut *factor.borrow_mut())));
        product
    });
    assert_eq!(stream.download(&scaled.collect(stream)?)?, [10, 20]);
    assert_says(other.take().unwrap(), "a captured scalar");
    second.copy_from_host(&[7], &mut *factor.borrow_mut())
}
