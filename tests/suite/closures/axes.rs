//! Reductions and scans by closures along an axis.

use proptest::prelude::*;
use warpfold::closures::{Items, LogSumExp, Value, Variance};
use warpfold::*;
use warpfold_tests::*;

use crate::axes::arrays::arrays;
use crate::scan::plain_scan;

/// Affine maps whose two parts differ in size.
fn compose((g1, o1): (u8, u32), (g2, o2): (u8, u32)) -> (u8, u32) {
    (g2.wrapping_mul(g1), g2.wrapping_mul(o1 as u8).wrapping_add(o2 as u8).into())
}

type Map = (Value<u8>, Value<u32>);

fn symbolic_compose((g1, o1): Map, (g2, o2): Map) -> Map {
    (g2 * g1, (g2 * o1.cast::<u8>() + o2.cast::<u8>()).cast())
}

#[test]
fn a_non_commutative_closure_keeps_its_order_along_every_axis() {
    check(60, (arrays(3000), 0..3_usize, any::<bool>()), |setup, (array, start, is_gathered)| {
        let (stream, axis) = (&setup.stream(), array.axis());
        let maps = random_affine_maps(setup.seed, array.len());
        let maps =
            Vec::from_iter(maps.into_iter().map(|[gain, offset]| (gain as u8, offset >> 24)));
        let (gains, offsets): (Vec<_>, Vec<_>) = maps.iter().copied().unzip();
        let (gains, offsets) =
            (Guarded::new(stream, start, &gains), Guarded::new(stream, start, &offsets));
        // A gather is computed into the stage, where an array is copied.
        let items = || match is_gathered {
            true => gains.slice().items().zip(Items::indices(maps.len()).gather(offsets.slice())),
            false => gains.slice().items().zip(offsets.slice()),
        };

        let totals = items().along(axis).reduce((1, 0), symbolic_compose).collect(stream).unwrap();
        let totals = stream
            .download(&totals.0)
            .unwrap()
            .into_iter()
            .zip(stream.download(&totals.1).unwrap());
        assert_eq!(
            Vec::from_iter(totals),
            array.each(&maps, |line| line.iter().copied().fold((1, 0), compose))
        );

        let mut output = Guarded::<u32>::output(stream, 1, maps.len());
        let running = items().along(axis).scan(symbolic_compose).map(|(_, offset)| offset);
        running.write(stream, output.slice_mut()).unwrap();
        let scan =
            |line: &[_]| plain_scan(line, None, false, compose).0.iter().map(|map| map.1).collect();
        output.expect(stream, &array.mapped(&maps, vec![Guarded::guard(); maps.len()], scan));
    });
}

#[test]
fn positions_count_along_the_axis() {
    check(40, arrays(2000), |setup, array| {
        let (stream, items) = (&setup.stream(), random::<i16>(setup.seed, array.len()));
        let (input, mut output) =
            (stream.upload(&items).unwrap(), Guarded::output(stream, 0, items.len()));
        let running =
            |line: &[i16]| {
                let steps = Vec::from_iter(0..line.len() as u64);
                plain_scan(&steps, None, false, |a, b| {
                    if line[b as usize] > line[a as usize] { b } else { a }
                })
                .0
            };
        let found = input.items().along(array.axis()).aggregate(ArgMax).collect(stream).unwrap();
        let expected = array.each(&items, |line| running(line).pop().unwrap_or(u64::MAX));
        assert_eq!(stream.download(&found).unwrap(), expected);
        input
            .items()
            .along(array.axis())
            .accumulate(ArgMax)
            .write(stream, output.slice_mut())
            .unwrap();
        output.expect(stream, &array.mapped(&items, vec![Guarded::guard(); items.len()], running));
    });
}

#[test]
fn variances_and_log_sum_exps_match_their_definitions() {
    check(20, arrays(3000), |setup, array| {
        let (stream, items) = (&setup.stream(), random::<f64>(setup.seed, array.len()));
        let input = stream.upload(&items).unwrap();
        let lines = input.items().along(array.axis());
        let variances = lines.clone().aggregate(Variance::new(0)).collect(stream).unwrap();
        let logs = lines.aggregate(LogSumExp).collect(stream).unwrap();
        let variance = |line: &[f64]| {
            let mean = line.iter().sum::<f64>() / line.len() as f64;
            line.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / line.len() as f64
        };
        let log = |line: &[f64]| line.iter().map(|x| x.exp()).sum::<f64>().ln();
        for (found, expected) in
            [(variances, array.each(&items, variance)), (logs, array.each(&items, log))]
        {
            for (found, expected) in stream.download(&found).unwrap().into_iter().zip(expected) {
                let is_same = found == expected || found.is_nan() && expected.is_nan();
                assert!(is_same || (found - expected).abs() < 1e-10, "{found} is not {expected}");
            }
        }
    });
}

#[test]
fn a_chain_that_does_not_fit_the_shape_is_refused() -> Result<()> {
    let (stream, rows) = (&stream(), ArrayAxis::new(&[2, 3], 1)?);
    let (items, count) = (stream.zeroed::<u32>(7)?, stream.scalar(2)?);
    let message = |items: Slice<u32>| {
        items.items().along(rows).aggregate(Sum).collect(stream).unwrap_err().to_string()
    };
    assert_eq!(
        message(items.as_slice()),
        "the first input has 7 items, but needs 6 to match the axis's shape"
    );
    assert_eq!(
        message(items.slice(..6)?.prefix(&count)),
        "the chain has its length on the device, but an axis's shape fixes it"
    );
    Ok(())
}
