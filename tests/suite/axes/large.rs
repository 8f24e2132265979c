//! Axes of arrays with more than 2^32 items.

use warpfold::*;
use warpfold_tests::*;

#[test]
#[ignore = "needs a GPU"]
fn each_axis_scans_and_reduces_past_32_bits() -> Result<()> {
    let (_alone, stream) = large_stream();
    let past = (1 << 32) + 77;
    let shapes =
        [[1, 70_001, 65_537], [1, past / 3, 3], [1, 2, past / 2], [past / 5, 5, 1], [1, past, 1]];
    for shape @ [outer, len, inner] in shapes {
        let (axis, mut items) =
            (ArrayAxis::new(&shape, 1)?, stream.filled(outer * len * inner, 1_u8)?);
        let mut sums = stream.allocate::<u8>(axis.lines())?;
        DeviceReduce::along(&stream, &items, axis, &mut sums, Sum, None)?;
        expect_every_item(&sums, |_| len as u8);
        DeviceScan::along_in_place(
            &stream,
            &mut items,
            axis.reversed(),
            Sum,
            ScanOptions::inclusive(),
        )?;
        let (len, inner) = (len as u64, inner as u64);
        expect_every_item(&items, |i| (len - i / inner % len) as u8);
    }

    let (mut items, mut position) = (stream.zeroed::<u8>(past)?, stream.allocate(1)?);
    DeviceTransform::fill(&stream, items.slice_mut(past - 9..)?, 1)?;
    DeviceReduce::along(&stream, &items, ArrayAxis::new(&[past], 0)?, &mut position, ArgMax, None)?;
    assert_eq!(stream.download(&position)?, [past as u64 - 9]);
    Ok(())
}
