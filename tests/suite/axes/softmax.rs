//! The softmax against its definition in `f64`.

use warpfold::*;
use warpfold_tests::*;

use super::arrays::arrays;

fn log_softmax(line: &[f64]) -> Vec<f64> {
    let greatest = line.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let log = line.iter().map(|x| (x - greatest).exp()).sum::<f64>().ln();
    line.iter().map(|x| x - greatest - log).collect()
}

/// A result may be off by `relative` times itself, or by `least`.
fn both_kinds_match<T: FloatElement + Into<f64>>(narrow: fn(f64) -> T, relative: f64, least: f64) {
    check(12, (arrays(8000), 0..3_usize), |setup, (array, start)| {
        let (stream, mut random) = (&setup.stream(), fastrand::Rng::with_seed(setup.seed));
        let centre = [0.0, 1000.0, -200.0][start];
        let items = Vec::from_iter((0..array.len()).map(|_| narrow(centre + 8.0 * random.f64())));
        let (mut input, mut output) =
            (Guarded::new(stream, start, &items), Guarded::new(stream, 1, &items));
        DeviceSoftmax::softmax(stream, input.slice(), array.axis(), output.slice_mut()).unwrap();
        DeviceSoftmax::log_softmax_in_place(stream, input.slice_mut(), array.axis()).unwrap();

        let exact = Vec::from_iter(items.into_iter().map(Into::into));
        let weights = |line: &[f64]| log_softmax(line).into_iter().map(f64::exp).collect();
        for (found, expected, least) in [
            (output, array.mapped(&exact, exact.clone(), weights), least),
            (input, array.mapped(&exact, exact.clone(), log_softmax), relative),
        ] {
            for (index, (found, expected)) in
                found.items(stream).into_iter().zip(expected).enumerate()
            {
                let error = (found.into() - expected).abs();
                assert!(
                    error <= least.max(relative * expected.abs()),
                    "item {index} is {found}, not {expected}"
                );
            }
        }
    });
}

#[test]
fn both_kinds_match_their_definitions_in_every_float() {
    both_kinds_match(|x| x as f32, 2e-6, 0.0);
    both_kinds_match(|x| x, 1e-13, 0.0);
    // Half a unit of the last place, and a little for the arithmetic.
    both_kinds_match(f16::from_f64, 0.501 / 1024.0, 3e-8);
    both_kinds_match(bf16::from_f64, 0.501 / 128.0, 0.0);
}

#[test]
fn small_masked_items_weigh_nothing_and_other_special_values_spoil_only_their_line() -> Result<()> {
    let stream = &stream();
    stream.set_tuning(Some(tiny_tuning(2)));
    for len in [3, 100, 700] {
        let mut rows = vec![vec![f32::NEG_INFINITY; len]; 5];
        (rows[0][len - 1], rows[0][len - 2], rows[1][0]) = (f32::MAX, f32::MAX, f32::MIN);
        (rows[2][0], rows[2][1], rows[3][0], rows[3][1]) = (1.0, f32::NAN, 1.0, f32::INFINITY);
        // Filled, since `initcheck` does not see bulk stores.
        let (mut items, mut logs) = (stream.upload(&rows.concat())?, stream.filled(5 * len, 7.0)?);
        DeviceSoftmax::log_softmax(stream, &items, ArrayAxis::new(&[5, len], 1)?, &mut logs)?;
        DeviceSoftmax::softmax_in_place(stream, &mut items, ArrayAxis::new(&[5, len], 1)?)?;

        let mut expected = vec![0.0; 2 * len];
        expected[len - 2..=len].copy_from_slice(&[0.5, 0.5, 1.0]);
        let (weights, logs) = (stream.download(&items)?, stream.download(&logs)?);
        assert_same(&weights[..2 * len], &expected);
        assert_same(&logs[..2 * len], &Vec::from_iter(expected.into_iter().map(f32::ln)));
        assert!(weights[2 * len..].iter().chain(&logs[2 * len..]).all(|item| item.is_nan()));
    }
    Ok(())
}
