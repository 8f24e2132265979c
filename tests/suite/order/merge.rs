//! Sorts and merges by comparators, good and bad.

use warpfold::*;
use warpfold_test_kernels::{ByDigit, TestKernels};
use warpfold_tests::*;

use super::*;
use crate::keys::any_bits;

fn by_digit(base: u32) -> CustomFunction<TestKernels, ByDigit> {
    CustomFunction::new(TestKernels, ByDigit(base))
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items
}

#[test]
fn a_kernel_crates_comparator_sorts_and_merges_stably() {
    check(16, (lengths(6000), 0..=100_usize, 1..1000_u32), |setup, (len, percent, base)| {
        let (stream, mut items) = (&setup.stream(), any_bits::<[u32; 3]>(setup.seed, len));
        let (input, mut output) =
            (Guarded::new(stream, 1, &items), Guarded::output(stream, 3, len));
        DeviceMergeSort::sort_with(stream, input.slice(), output.slice_mut(), by_digit(base))
            .unwrap();
        let (first, second) = items.split_at_mut(len * percent / 100);
        let [first, second] = [first, second].map(|half| {
            half.sort_by_key(|item| item[0] % base);
            stream.upload(half).unwrap()
        });
        items.sort_by_key(|item| item[0] % base);
        output.expect(stream, &items);
        let mut merged = Guarded::output(stream, 3, len);
        DeviceMerge::merge_with(stream, &first, &second, merged.slice_mut(), by_digit(base))
            .unwrap();
        merged.expect(stream, &items);
    });
}

#[test]
fn a_comparator_that_is_no_order_gives_a_permutation() {
    check(16, lengths(6000), |setup, len| {
        let (stream, items) = (&setup.stream(), any_bits::<[u32; 3]>(setup.seed, len));
        let (input, mut output) = (stream.upload(&items).unwrap(), Guarded::output(stream, 3, len));
        DeviceMergeSort::sort_with(stream, &input, output.slice_mut(), by_digit(0)).unwrap();
        assert_same(&sorted(output.items(stream)), &sorted(items.clone()));
        let (first, second) = (input.slice(..len / 3).unwrap(), input.slice(len / 3..).unwrap());
        let mut merged = Guarded::output(stream, 3, len);
        DeviceMerge::merge_with(stream, first, second, merged.slice_mut(), by_digit(1000)).unwrap();
        assert_same(&sorted(merged.items(stream)), &sorted(items));
    });
}

#[test]
fn last_digits_sort_stably_and_less_or_equal_loses_nothing() -> Result<()> {
    let stream = tiny_stream();
    let (items, mut output) = (stream.upload(&[31_u32, 12, 21, 42, 11])?, stream.allocate(5)?);
    DeviceMergeSort::sort_by(&stream, &items, &mut output, |a, b| (a % 10).lt(b % 10))?;
    assert_eq!(stream.download(&output)?, [31, 21, 11, 12, 42]);
    for items in [vec![31, 12, 21, 42, 11], any_bits::<u32>(1, 2000)] {
        let (input, mut output) = (stream.upload(&items)?, stream.allocate(items.len())?);
        DeviceMergeSort::sort_by(&stream, &input, &mut output, |a, b| (a % 10).le(b % 10))?;
        assert_eq!(sorted(stream.download(&output)?), sorted(items));
    }
    Ok(())
}

#[test]
fn closures_order_several_columns_up_to_a_length_on_the_device() {
    check(5, lengths(2500), |setup, len| {
        let stream = &setup.stream();
        let (first, second) = (varied::<u8>(3, len + 5), random::<f64>(setup.seed, len + 5));
        let (count, arrays) = (
            stream.scalar(len as u64).unwrap(),
            (stream.upload(&first).unwrap(), stream.upload(&second).unwrap()),
        );
        let mut outputs = (
            Guarded::output(stream, 1, len + 5),
            Guarded::output(stream, 1, len + 5),
            Guarded::output(stream, 1, len + 5),
        );
        let rows = arrays.0.prefix(&count).items().zip(&arrays.1).enumerate();
        let to = (outputs.0.slice_mut(), (outputs.1.slice_mut(), outputs.2.slice_mut()));
        DeviceMergeSort::sort_by(stream, rows, to, |(_, a), (_, b)| {
            a.0.lt(b.0) | (a.0.eq(b.0) & a.1.gt(b.1))
        })
        .unwrap();
        let mut order = Vec::from_iter(0..len);
        order.sort_by_key(|&index| (first[index], -second[index] as i64));
        outputs.0.expect(stream, &Vec::from_iter(order.iter().map(|&index| index as u64)));
        outputs.1.expect(stream, &at(&first, &order));
        outputs.2.expect(stream, &at(&second, &order));
    });
}

#[test]
fn closures_merge_pairs_with_the_first_inputs_ties_first() {
    check(6, (lengths(3000), lengths(3000)), |setup, (left, right)| {
        let stream = &setup.stream();
        let keys = [sorted(random::<i16>(setup.seed, left)), sorted(random(!setup.seed, right))];
        let values = Vec::from_iter(0..(left + right) as u32);
        let [first, second] = keys.each_ref().map(|keys| stream.upload(keys).unwrap());
        let (numbers, used) = (stream.upload(&values).unwrap(), right / 2);
        let count = stream.scalar(used as u64).unwrap();
        let (first, second) = (
            (&first, numbers.slice(..left).unwrap()),
            (second.prefix(&count), numbers.slice(left..).unwrap()),
        );
        let (mut merged, mut moved) =
            (Guarded::output(stream, 1, left + right), Guarded::output(stream, 1, left + right));
        DeviceMerge::merge_by(
            stream,
            first,
            second,
            (merged.slice_mut(), moved.slice_mut()),
            |a, b| a.0.lt(b.0),
        )
        .unwrap();
        let both = [&keys[0], &keys[1][..used]].concat();
        let order = stable_order(&both, false);
        merged.expect(stream, &gather(&both, &order));
        moved.expect(stream, &order);
    });
}
