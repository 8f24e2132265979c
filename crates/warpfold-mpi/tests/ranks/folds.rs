//! Scans and reductions.

use warpfold::{
    Custom, DType, DeviceReduce, DeviceScan, DeviceTransform, Element, Max, MinMax, Operand,
    ScanOptions, Stream, Sum, Visitor,
};
use warpfold_mpi::{Distribution, Ranks};
use warpfold_test_kernels::{Affine, TestKernels};

use crate::{ONE_TO_FOUR, noise, on_ranks, part};

/// Even parts; empty ranks first, in the middle and last; and nothing at all.
fn distributions(ranks: &Ranks) -> [Distribution; 4] {
    let of = |lens: [usize; 4]| Distribution::from_local_len(ranks, lens[ranks.rank()]).unwrap();
    [Distribution::even(ranks, 10_001), of([0, 4000, 0, 33]), of([1, 0, 700, 0]), of([0; 4])]
}

/// `initial`, and its fold with each longer run of `items`.
fn folds<I: Copy, O: Copy>(initial: O, items: &[I], apply: impl Fn(O, I) -> O) -> Vec<O> {
    let mut folds = vec![initial];
    items.iter().for_each(|&item| folds.push(apply(folds[folds.len() - 1], item)));
    folds
}

#[test]
fn integers_are_exact_and_operands_keep_their_order() {
    on_ranks(ONE_TO_FOUR, |ranks, stream| {
        for distribution in distributions(ranks) {
            let (indices, local) = (0..distribution.global_len(), distribution.local_len());
            let items = Vec::from_iter(indices.clone().map(|index| noise(index) as u8));
            let sums = folds(0, &items, |sum, item| sum + u64::from(item));
            let (input, mut output) = (
                stream.upload(part(&items, &distribution)).unwrap(),
                stream.allocate::<u64>(local).unwrap(),
            );
            ranks.inclusive_scan(stream, &input, &mut output, Sum, None).unwrap();
            assert_eq!(stream.download(&output).unwrap(), part(&sums[1..], &distribution));
            ranks.exclusive_scan(stream, &input, &mut output, Sum, None).unwrap();
            assert_eq!(stream.download(&output).unwrap(), part(&sums, &distribution));
            assert_eq!(ranks.reduce(stream, &input, Sum), Ok(sums[items.len()]));
            let ends = items
                .iter()
                .fold([255, 0], |[least, most], &item| [item.min(least), item.max(most)]);
            assert_eq!(ranks.reduce(stream, &input, MinMax), Ok(ends));

            let maps = Vec::from_iter(
                indices.map(|index| [noise(index) as u32 | 1, noise(index + 7) as u32]),
            );
            let compose = |[a, b]: [u32; 2], [c, d]: [u32; 2]| {
                [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
            };
            let (input, mut output) = (
                stream.upload(part(&maps, &distribution)).unwrap(),
                stream.allocate(local).unwrap(),
            );
            let (affine, composed) =
                (Custom::new(TestKernels, Affine), folds([1, 0], &maps, compose));
            ranks.inclusive_scan(stream, &input, &mut output, affine, None).unwrap();
            assert_eq!(stream.download(&output).unwrap(), part(&composed[1..], &distribution));
            ranks.exclusive_scan(stream, &input, &mut output, affine, Some([3, 5])).unwrap();
            assert_eq!(
                stream.download(&output).unwrap(),
                part(&folds([3, 5], &maps, compose), &distribution)
            );
            assert_eq!(
                ranks.reduce(stream, &input, affine.with_identity([1, 0])),
                Ok(composed[maps.len()])
            );
        }
    });
}

#[test]
fn float_sums_are_within_a_bound_of_one_device_and_repeat() {
    on_ranks(ONE_TO_FOUR, |ranks, stream| {
        let distribution = Distribution::even(ranks, 10_001);
        let items = Vec::from_iter((0..10_001).map(|index| (noise(index) as f64).sqrt()));
        let mut whole = stream.allocate::<f64>(items.len()).unwrap();
        DeviceScan::inclusive_sum(stream, &stream.upload(&items).unwrap(), &mut whole).unwrap();
        let whole = stream.download(&whole).unwrap();

        let input = stream.upload(part(&items, &distribution)).unwrap();
        let run = || {
            let mut output = stream.allocate::<f64>(input.len()).unwrap();
            ranks.inclusive_scan(stream, &input, &mut output, Sum, None).unwrap();
            (
                stream.download(&output).unwrap(),
                ranks.reduce::<f64, f64, _>(stream, &input, Sum).unwrap(),
            )
        };
        let (sums, total) = run();
        let close = |found: &f64, expected: &f64| (found - expected).abs() <= 1e-13 * expected;
        assert!(
            sums.iter()
                .zip(part(&whole, &distribution))
                .all(|(found, expected)| close(found, expected))
        );
        assert!(close(&total, &whole[10_000]));
        assert_eq!(run(), (sums, total));
    });
}

/// Compares sums and maxima over ranks with those of one device, for the items and parts of a seed.
struct Compare<'a> {
    ranks: &'a Ranks,
    stream: &'a Stream,
    seed: u64,
}

impl Visitor for Compare<'_> {
    type Output = Result<(), Box<dyn std::error::Error>>;

    fn visit<T: Element>(self) -> Self::Output {
        let Self { ranks, stream, seed } = self;
        let len = (noise(4 * seed + ranks.rank() as u64) % 900).saturating_sub(150);
        let distribution = Distribution::from_local_len(ranks, len as usize)?;
        // Sums of these are exact in `f32`, and soon too long for the 16-bit floats.
        let numbers =
            (0..distribution.global_len()).map(|at| (noise(seed << 32 | at) % 40) as i32 - 9);
        let numbers = stream.upload(&Vec::from_iter(numbers))?;
        let (mut whole, mut sums) =
            (stream.allocate::<T>(numbers.len())?, stream.allocate::<T>(numbers.len())?);
        DeviceTransform::convert(stream, &numbers, &mut whole)?;
        let items = stream.download(&whole)?;
        let (input, mut output) =
            (stream.upload(part(&items, &distribution))?, stream.allocate::<T>(len as usize)?);

        let case = format!("{} with seed {seed}", T::DTYPE);
        assert_eq!(
            ranks.reduce::<T, T, _>(stream, &input, Sum)?,
            DeviceReduce::sum(stream, &whole)?,
            "{case}"
        );
        assert_eq!(
            ranks.reduce(stream, &input, Max)?,
            DeviceReduce::reduce(stream, &whole, Max)?,
            "{case}"
        );
        DeviceScan::inclusive_sum(stream, &whole, &mut sums)?;
        ranks.inclusive_scan(stream, &input, &mut output, Sum, None)?;
        assert!(
            stream.download(&output)? == part(&stream.download(&sums)?, &distribution),
            "{case}"
        );
        let initial = items.first().copied().unwrap_or(T::zeroed());
        DeviceScan::scan(
            stream,
            &whole,
            &mut sums,
            Sum,
            ScanOptions::exclusive().initial(Operand::Host(initial)),
        )?;
        ranks.exclusive_scan(stream, &input, &mut output, Sum, Some(initial))?;
        assert!(
            stream.download(&output)? == part(&stream.download(&sums)?, &distribution),
            "{case}"
        );
        Ok(())
    }
}

#[test]
fn every_item_type_gives_over_ranks_what_it_gives_on_one_device() {
    on_ranks(&[2, 4], |ranks, stream| {
        for (dtype, seed) in DType::ALL.iter().flat_map(|dtype| [dtype; 3]).zip(0..) {
            dtype.dispatch(Compare { ranks, stream, seed }).unwrap();
        }
    });
}
