//! An operator that a call cannot honour is refused.

use warpfold::*;
use warpfold_test_kernels::TestKernels;
use warpfold_test_kernels::misfits::{Borrowing, Mean};
use warpfold_tests::*;

fn refused_argument<T>(outcome: Result<T>) -> Option<&'static str> {
    match outcome {
        Err(Error::InvalidArgument { argument, .. }) => Some(argument),
        _ => None,
    }
}

#[test]
fn a_fold_that_cannot_resume_takes_no_initial_value() -> Result<()> {
    let (stream, mean) = (&stream(), Custom::new(TestKernels, Mean).with_identity(0));
    let (items, stored) = (stream.upload(&[2_u32, 4, 9, 1])?, stream.scalar(100_u32)?);
    let (mut all, mut two, mut one) = (stream.allocate(4)?, stream.allocate(2)?, stream.scalar(0)?);
    let pairs = Segments::fixed(2);
    for initial in [Operand::from(100), Operand::from(&stored)] {
        let options = || ScanOptions::inclusive().initial(initial);
        let outcomes = [
            DeviceReduce::reduce_into(stream, &items, &mut one, mean, Some(initial)),
            DeviceSegmentedReduce::reduce(stream, &items, pairs, &mut two, mean, Some(initial)),
            DeviceScan::scan(stream, &items, &mut all, mean, options()),
            DeviceScan::by_key(stream, &items, &items, &mut all, mean, options()),
            DeviceSegmentedScan::scan(stream, &items, pairs, &mut all, mean, options()),
        ];
        assert_eq!(outcomes.map(refused_argument), [Some("initial"); 5]);
    }
    assert_eq!(DeviceReduce::reduce(stream, &items, mean), Ok(4));
    DeviceScan::scan(stream, &items, &mut all, mean, ScanOptions::inclusive())?;
    assert_eq!(stream.download(&all)?, [2, 3, 5, 4]);
    Ok(())
}

#[test]
fn a_fold_that_cannot_resume_has_no_exclusive_scan() -> Result<()> {
    let (stream, mean) = (&stream(), Custom::new(TestKernels, Mean).with_identity(0));
    let (items, mut all) = (stream.upload(&[2_u32, 4, 9, 1])?, stream.allocate(4)?);
    let (pairs, exclusive) = (Segments::fixed(2), ScanOptions::exclusive);
    let outcomes = [
        DeviceScan::scan(stream, &items, &mut all, mean, exclusive()),
        DeviceSegmentedScan::scan(stream, &items, pairs, &mut all, mean, exclusive()),
    ];
    assert_eq!(outcomes.map(refused_argument), [Some("operator"); 2]);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn the_emulator_refuses_an_operator_or_predicate_that_holds_a_reference() -> Result<()> {
    let stream = &emulator(|_| ());
    let (items, mut kept) = (stream.upload(&[0_u32, 5])?, stream.allocate(2)?);
    for table in [&[1, 2, 3], &*vec![1, 2, 3].leak()] {
        let operator = Custom::new(TestKernels, Borrowing(table)).with_identity(0);
        let outcome = DeviceReduce::reduce(stream, &items, operator);
        assert_eq!(refused_argument(outcome), Some("operator"));
        let (predicate, mut count) =
            (CustomPredicate::new(TestKernels, Borrowing(table)), stream.scalar(0)?);
        let outcome = DeviceSelect::filter(stream, &items, predicate, &mut kept, &mut count);
        assert_eq!(refused_argument(outcome), Some("predicate"));
    }
    Ok(())
}
