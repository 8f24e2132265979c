//! A prefix of a prefix.

use warpfold::*;
use warpfold_tests::*;

#[test]
fn a_prefix_of_a_prefix_is_the_shorter_one() -> Result<()> {
    let stream = &stream();
    let items = stream.upload(&[1_u32, 1, 1, 100, 100, 100])?;
    let (three, four, five) = (stream.scalar(3)?, stream.scalar(4)?, stream.scalar(5)?);
    for slice in [
        items.prefix(&three).prefix(&five),
        items.prefix(&five).prefix(&three),
        items.prefix(&four).prefix(&three).prefix(&five),
        items.prefix(&three).prefix(&three).prefix(&five).prefix(&five).prefix(&three),
    ] {
        assert_eq!(DeviceReduce::sum(stream, slice), Ok(3));
        assert_eq!(DeviceReduce::max(stream, slice), Ok(Some(1)));
        assert_eq!(stream.download(slice)?, [1, 1, 1]);
    }

    let mut output = stream.zeroed::<u32>(6)?;
    DeviceTransform::fill(stream, output.prefix_mut(&three).prefix(&five), 7)?;
    assert_eq!(stream.download(&output)?, [7, 7, 7, 0, 0, 0]);
    DeviceScan::inclusive_sum(stream, items.prefix(&five), output.prefix_mut(&four).prefix(&five))?;
    assert_eq!(stream.download(&output)?, [1, 2, 3, 103, 0, 0]);
    Ok(())
}

#[test]
fn either_count_past_the_capacity_is_an_error() -> Result<()> {
    let stream = &stream();
    let (items, three, nine) = (stream.zeroed::<u32>(6)?, stream.scalar(3)?, stream.scalar(9)?);
    for slice in [items.prefix(&nine).prefix(&three), items.prefix(&three).prefix(&nine)] {
        let error = DeviceReduce::sum(stream, slice).unwrap_err();
        assert_eq!(error.to_string(), "a slice's count is 9, but it has room for 6 items");
        assert!(stream.download(slice).is_err());
    }
    Ok(())
}

#[test]
fn more_counts_than_a_slice_holds_are_refused() -> Result<()> {
    let stream = &stream();
    let (items, counts) =
        (stream.zeroed::<u32>(6)?, [1, 2, 3, 4].map(|n| stream.scalar(n).unwrap()));
    let slice = counts.iter().fold(items.as_slice(), Slice::prefix);
    let error = DeviceReduce::sum(stream, slice).unwrap_err();
    assert_eq!(error.to_string(), "input is a prefix by more than 3 counts on the device");
    assert_eq!(stream.download(slice), Err(error));
    Ok(())
}
