//! Work that is cut into pieces or parts gives what one call on the device gives.

use bytemuck::Pod;
use proptest::collection::vec;
use warpfold::streaming::{HostSegments, Subtotal};
use warpfold::*;
use warpfold_device::Compiled;
use warpfold_device::algorithms::{ReduceOf, ScanOf, SegmentedReduceOf, SegmentedScanOf};
use warpfold_test_kernels::{CoarseMoment, TestKernels};
use warpfold_tests::{Sample, assert_same, check, for_each_type, random, stream};

/// Samples whose float sums are exact in `f32`, and soon too long for the 16-bit floats.
fn items<T: Sample>(seed: u64, len: usize) -> Vec<T> {
    let shift = |item: T| if T::FLOAT { T::from_i128(item.to_i128() + 19) } else { item };
    random(seed, len).into_iter().map(shift).collect()
}

fn collected<O: Pod>(
    work: impl FnOnce(&mut dyn FnMut(&[O]) -> Result<()>) -> Result<()>,
) -> Vec<O> {
    let mut all = Vec::new();
    work(&mut |piece| {
        all.extend_from_slice(piece);
        Ok(())
    })
    .unwrap();
    all
}

fn options<'a, T: Pod>(is_exclusive: bool, initial: Option<T>) -> ScanOptions<'a, T> {
    let options = if is_exclusive { ScanOptions::exclusive() } else { ScanOptions::inclusive() };
    initial.into_iter().fold(options, |options, initial| options.initial(Operand::Host(initial)))
}

/// Compares with one call: pieces, the parts between `cuts`, and the segments between them.
fn compare<T: Sample, P: Operation<T, T>>(
    streaming: Streaming,
    (input, cuts): (&[T], &[u64]),
    operator: P,
    (is_exclusive, initial): (bool, Option<T>),
) -> Result<()>
where
    P::Table: Compiled<ScanOf<P::Fold>> + Compiled<ReduceOf<P::Fold>>,
    P::Table: Compiled<SegmentedScanOf<P::Fold>> + Compiled<SegmentedReduceOf<P::Fold>>,
{
    let (stream, options) = (streaming.stream(), || options(is_exclusive, initial));
    let (whole, mut output) = (stream.upload(input)?, stream.allocate::<T>(input.len())?);
    DeviceScan::scan(stream, &whole, &mut output, operator, options())?;
    let (scan, total) =
        (stream.download(&output)?, DeviceReduce::reduce(stream, &whole, operator)?);

    assert_same(&collected(|sink| streaming.scan_to(input, operator, options(), sink)), &scan);
    assert_same(&[streaming.reduce(input, operator)?], &[total]);

    stream.zero(&mut output)?;
    let mut before = Subtotal::empty(operator);
    for part in cuts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize) {
        let items = whole.slice(part.clone())?;
        before.scan(stream, items, output.slice_mut(part)?, options())?;
        before = before.then(&Subtotal::of(stream, items, operator)?);
    }
    assert_same(&stream.download(&output)?, &scan);
    assert_same(before.finish().as_slice(), &[total]);

    let (on_host, offsets) =
        (HostSegments::offsets(cuts.to_vec(), input.len())?, stream.upload(cuts)?);
    let (segments, mut totals) =
        (Segments::offsets(&offsets), stream.allocate::<T>(cuts.len() - 1)?);
    DeviceSegmentedScan::scan(stream, &whole, segments, &mut output, operator, options())?;
    assert_same(
        &collected(|sink| streaming.scan_segments_to(input, &on_host, operator, options(), sink)),
        &stream.download(&output)?,
    );
    DeviceSegmentedReduce::reduce(stream, &whole, segments, &mut totals, operator, None)?;
    assert_same(
        &collected(|sink| streaming.reduce_segments_to(input, &on_host, operator, sink)),
        &stream.download(&totals)?,
    );
    Ok(())
}

fn pieces_parts_and_segments_give_the_bits_of_one_call<T: Sample>() {
    check(
        4,
        (1500..3000_u64, vec(0..3000_u64, 0..6), 4000..9000_u64),
        |setup, (len, cuts, budget)| {
            let (stream, input) = (setup.stream(), items::<T>(setup.seed, len as usize));
            let mut cuts = Vec::from_iter(cuts.iter().map(|&cut| cut.min(len)).chain([0, len]));
            cuts.sort_unstable();
            let streaming = Streaming::new(&stream).memory_budget(budget);
            let kind = (setup.seed & 1 == 0, Some(input[0]).filter(|_| setup.seed & 2 == 0));
            compare(streaming, (&input, &cuts), Sum, kind).unwrap();
            compare(streaming, (&input, &cuts), Min, kind).unwrap();
            let found = DeviceReduce::argmax(&stream, &stream.upload(&input).unwrap());
            assert_eq!(streaming.argmax(&input), found);
        },
    );
}
for_each_type!(pieces_parts_and_segments_give_the_bits_of_one_call);

#[test]
fn a_fold_of_ones_own_keeps_its_accumulator_and_its_indices_across_pieces() -> Result<()> {
    let (stream, input) = (stream(), Vec::from_iter((0..4000_u32).map(|item| item % 61)));
    let streaming = Streaming::new(&stream).memory_budget(5000);
    let operator = Custom::new(TestKernels, CoarseMoment);
    let running = (0..).zip(&input).scan(0_u64, |sum, (index, &item)| {
        *sum += index * u64::from(item);
        Some((*sum >> 16) as u32)
    });
    let expected = Vec::from_iter(running);
    let options = ScanOptions::inclusive();
    assert_same(&collected(|sink| streaming.scan_to(&input, operator, options, sink)), &expected);
    assert_eq!(streaming.reduce(&input, operator)?, expected[3999]);
    Ok(())
}

#[test]
fn wrong_segments_and_options_are_named() -> Result<()> {
    let refused =
        |offsets: &[i32]| HostSegments::offsets(offsets.to_vec(), 3).unwrap_err().to_string();
    assert_eq!(refused(&[0, 2, 1]), "offsets[2] is 1, but the offset before it is 2");
    assert_eq!(refused(&[-1]), "offsets[0] is -1, outside the input's 3 items");

    let (stream, segments) = (stream(), HostSegments::offsets([0, 2], 2)?);
    let scan = |input: &[u32], options| {
        let sink = |_: &[u32]| Ok::<_, Error>(());
        let scanned =
            Streaming::new(&stream).scan_segments_to(input, &segments, Sum, options, sink);
        scanned.unwrap_err().to_string()
    };
    let mut total = stream.scalar(0_u32)?;
    assert!(scan(&[1], ScanOptions::inclusive()).starts_with("input has 1 items, but needs 2"));
    assert!(scan(&[1, 2], ScanOptions::inclusive().total(&mut total)).contains("ask for a total"));
    Ok(())
}
