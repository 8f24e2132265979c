//! Shapes that are refused.

use warpfold::*;
use warpfold_tests::*;

fn message<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn a_wrong_axis_names_its_cause() {
    assert_eq!(message(ArrayAxis::new(&[2, 3], 2)), "axis is 2, but the shape [2, 3] has 2 axes");
    assert_eq!(message(ArrayAxis::new(&[], 0)), "axis is 0, but the shape [] has 0 axes");
    assert_eq!(
        message(ArrayAxis::new(&[1 << 40, 0, 1 << 30], 1)),
        "shape is [1099511627776, 0, 1073741824], which has more items than 64 bits count"
    );
    let padded =
        |shape: &[usize], axis, items| ArrayAxis::new(shape, axis)?.leading_dimension(items);
    assert_eq!(message(padded(&[2, 3], 0, 2)), "the leading dimension is 2, but a row has 3 items");
    assert_eq!(
        message(padded(&[2, 3, 4], 0, 4)),
        "the leading dimension needs one of the last two axes, and 2 follow this one"
    );
    assert_eq!(
        message(padded(&[4, 3], 1, 1 << 62)),
        "the leading dimension is 4611686018427387904, so 4 rows have more items than 64 bits count"
    );
}

#[test]
fn slices_that_do_not_fit_the_shape_are_refused() -> Result<()> {
    let (stream, rows) = (&stream(), ArrayAxis::new(&[2, 3], 1)?);
    let (input, mut output) = (stream.zeroed::<f32>(9)?, stream.zeroed::<f32>(9)?);
    let mut reduce = |items, axis, lines| {
        DeviceReduce::along(
            stream,
            input.slice(..items)?,
            axis,
            output.slice_mut(..lines)?,
            Sum,
            None,
        )
    };
    assert_eq!(
        message(reduce(5, rows, 2)),
        "input has 5 items, but needs 6 to match the axis's shape"
    );
    assert_eq!(
        message(reduce(6, rows, 3)),
        "output has 3 items, but needs 2 to match the number of lines"
    );
    let padded = rows.leading_dimension(4)?;
    assert_eq!(
        [6, 7, 8, 9].map(|items| reduce(items, padded, 2).is_ok()),
        [false, true, true, false]
    );

    let (six, count, mut total) = (input.slice(..6)?, stream.scalar(3)?, stream.scalar(0.0)?);
    let mut scan = |input, len, options| {
        DeviceScan::along(stream, input, rows, output.slice_mut(..len)?, Sum, options)
    };
    let inclusive = ScanOptions::inclusive;
    assert_eq!(
        message(scan(six, 7, inclusive())),
        "output has 7 items, but needs 6 to match the axis's shape"
    );
    assert!(
        message(scan(six.prefix(&count), 6, inclusive()))
            .starts_with("input has its length on the device")
    );
    assert!(
        message(scan(six, 6, inclusive().total(&mut total))).starts_with("options ask for a total")
    );
    Ok(())
}

#[test]
fn rows_whose_length_is_on_the_device_are_still_segments() -> Result<()> {
    let stream = &stream();
    let (items, count, mut sums) =
        (stream.filled(6, 1)?, stream.scalar(3)?, stream.allocate::<i32>(3)?);
    DeviceSegmentedReduce::reduce(
        stream,
        items.prefix(&count),
        Segments::fixed(2),
        &mut sums,
        Sum,
        None,
    )?;
    assert_eq!(stream.download(&sums)?, [2, 1, 0]);
    Ok(())
}

#[test]
fn one_row_may_have_any_leading_dimension() -> Result<()> {
    let (stream, columns) = (stream(), ArrayAxis::new(&[1, 100], 0)?.leading_dimension(1 << 62)?);
    let (items, mut sums) = (stream.filled(100, 2.0_f32)?, stream.zeroed::<f32>(100)?);
    DeviceReduce::along(&stream, &items, columns, &mut sums, Sum, None)?;
    assert_eq!(stream.download(&sums)?, [2.0; 100]);
    Ok(())
}
