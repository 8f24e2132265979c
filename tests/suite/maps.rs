//! Maps with a kernel crate's own function, against plain loops.

use warpfold::*;
use warpfold_test_kernels::{Rotate, TestKernels, Weigh};
use warpfold_tests::*;

#[test]
fn small_maps_match_a_loop() {
    check(6, lengths(5000), |setup, len| {
        let (stream, rotate) = (&stream(), CustomFunction::new(TestKernels, Rotate(5)));
        let bytes = random::<u8>(setup.seed, 3 * len);
        let rotated = |items: &[[u8; 3]]| {
            Vec::from_iter(items.iter().map(|&[a, b, c]| [b, c, a.wrapping_add(5)]))
        };
        let items = bytes.as_chunks().0;
        let (input, mut output) = (Guarded::new(stream, 1, items), Guarded::output(stream, 2, len));
        DeviceTransform::map(stream, input.slice(), output.slice_mut(), rotate).unwrap();
        output.expect(stream, &rotated(items));
        DeviceTransform::map_in_place(stream, output.slice_mut(), rotate).unwrap();
        output.expect(stream, &rotated(&rotated(items)));

        let (xs, ys) = (random::<u32>(setup.seed, len), random::<u64>(!setup.seed, len));
        let (x, y) = (Guarded::new(stream, 3, &xs), Guarded::new(stream, 1, &ys));
        let (mut output, count) = (Guarded::output(stream, 1, len), len / 2);
        let (weigh, counted) =
            (CustomFunction::new(TestKernels, Weigh), stream.scalar(count as u64).unwrap());
        let y = y.slice().prefix(&counted);
        DeviceTransform::map_zipped(stream, x.slice(), y, output.slice_mut(), weigh).unwrap();
        let products = xs.iter().zip(&ys).map(|(&x, y)| y.wrapping_mul(x.into()));
        output.expect(stream, &Vec::from_iter(products.take(count)));
    });
}

#[test]
fn a_map_refuses_lengths_that_differ() {
    let stream = &stream();
    let (input, mut output) = (stream.zeroed(3).unwrap(), stream.zeroed(4).unwrap());
    let rotate = CustomFunction::new(TestKernels, Rotate(0));
    let error = DeviceTransform::map(stream, &input, &mut output, rotate).unwrap_err();
    assert_eq!(error.to_string(), "output has 4 items, but needs 3 to match input");

    let (x, y) = (stream.zeroed(3).unwrap(), stream.zeroed(2).unwrap());
    let (mut output, weigh) = (stream.zeroed(3).unwrap(), CustomFunction::new(TestKernels, Weigh));
    let error = DeviceTransform::map_zipped(stream, &x, &y, &mut output, weigh).unwrap_err();
    assert_eq!(error.to_string(), "y has 2 items, but needs 3 to match x");
}
