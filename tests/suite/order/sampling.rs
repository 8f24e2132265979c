//! The sampler's draws against their probabilities.

use warpfold::*;
use warpfold_tests::*;

use super::*;

/// How often each item is drawn from `rows` copies of `row`.
fn drawn<T: FloatElement>(
    row: &[T],
    are_logits: bool,
    rows: usize,
    options: SampleOptions,
) -> Vec<f64> {
    let stream = &tiny_stream();
    let (input, mut output) =
        (stream.upload(&row.repeat(rows)).unwrap(), Guarded::<u32>::output(stream, 1, rows));
    match are_logits {
        true => DeviceSample::logits(stream, &input, output.slice_mut(), options).unwrap(),
        false => DeviceSample::probabilities(stream, &input, output.slice_mut(), options).unwrap(),
    }
    let mut counts = vec![0.0; row.len()];
    output.items(stream).iter().for_each(|&index| counts[index as usize] += 1.0);
    counts
}

/// Pearson's test, at about one in 10^4 by the approximation of Wilson and Hilferty.
fn fits(counts: &[f64], weights: &[f64]) -> bool {
    let scale = counts.iter().sum::<f64>() / weights.iter().sum::<f64>();
    let pairs = || counts.iter().zip(weights).filter(|&(&count, &weight)| count + weight > 0.0);
    let statistic: f64 =
        pairs().map(|(count, weight)| (count - weight * scale).powi(2) / (weight * scale)).sum();
    let freedom = (pairs().count() - 1).max(1) as f64;
    let variance = 2.0 / (9.0 * freedom);
    statistic < freedom * (1.0 - variance + 3.72 * variance.sqrt()).powi(3)
}

/// The weights that top-k and then top-p leave.
fn cut(weights: &[f64], k: usize, p: f64) -> Vec<f64> {
    let order = Vec::from_iter(stable_order(weights, true).into_iter().take(k));
    let (mut kept, mut before, total) =
        (vec![0.0; weights.len()], 0.0, gather(weights, &order).iter().sum::<f64>());
    for index in order {
        if before == 0.0 || before < p * total {
            kept[index as usize] = weights[index as usize];
        }
        before += weights[index as usize];
    }
    kept
}

#[test]
fn draws_pass_a_chi_squared_test_that_other_weights_fail() {
    let logits = Vec::from_iter((0..45).map(|index| f64::from(index * 7 % 11) / 4.0 - 300.0));
    for (seed, temperature, k, p) in
        [(1, 1.0, 99, 1.0), (2, 0.7, 99, 0.6), (3, 2.0, 9, 1.0), (4, 1.0, 20, 0.8)]
    {
        let options = SampleOptions::seeded(seed).temperature(temperature).top_k(k).top_p(p);
        let weights = |temperature: f64| {
            Vec::from_iter(logits.iter().map(|it| ((it + 300.0) / temperature).exp()))
        };
        let counts = match seed {
            1 => drawn(&logits, true, 1500, options),
            2 => drawn(&weights(1.0), false, 1500, options),
            _ => drawn(&Vec::from_iter(logits.iter().map(|&it| it as f32)), true, 1500, options),
        };
        assert!(fits(&counts, &cut(&weights(temperature), k, p)), "seed {seed}: {counts:?}");
        assert!(!fits(&counts, &cut(&weights(temperature / 6.0), k, p)), "seed {seed}: {counts:?}");
    }
}

#[test]
fn top_p_takes_the_earlier_of_equal_probabilities() {
    let counts =
        drawn(&[0.25_f32, 0.5, 0.25, 0.0], false, 900, SampleOptions::seeded(5).top_p(0.7));
    assert!(fits(&counts, &[1.0, 2.0, 0.0, 0.0]), "{counts:?}");
}

#[test]
fn the_few_possible_items_of_a_long_row_are_found() {
    let (mut row, mut weights) = (vec![f16::NEG_INFINITY; 2500], vec![0.0; 2500]);
    for index in [0, 1023, 1056, 2499] {
        (row[index], weights[index]) = (f16::ONE, 1.0);
    }
    assert!(fits(&drawn(&row, true, 80, SampleOptions::seeded(6)), &weights));
}

#[test]
fn no_temperature_and_no_share_give_the_first_greatest() {
    let row = [1.0, 3.0, -0.5, 3.0].map(bf16::from_f32);
    for options in [SampleOptions::seeded(1).temperature(0.0), SampleOptions::seeded(1).top_p(0.0)]
    {
        assert_eq!(drawn(&row, true, 20, options), [0.0, 20.0, 0.0, 0.0]);
        assert_eq!(drawn(&row[..1], true, 3, options), [3.0]);
    }
}

#[test]
fn a_seed_gives_the_same_draws_from_the_host_and_the_device() -> Result<()> {
    let stream = stream();
    let (logits, seed) = (stream.upload(&random::<f32>(1, 40 * 300))?, stream.scalar(8)?);
    let draw = |options: SampleOptions| {
        let mut output = stream.allocate::<u64>(40)?;
        DeviceSample::logits(&stream, &logits, &mut output, options.top_p(0.9))?;
        stream.download(&output)
    };
    assert_eq!(draw(SampleOptions::seeded(8))?, draw(SampleOptions::seeded(&seed))?);
    assert_ne!(draw(SampleOptions::seeded(8))?, draw(SampleOptions::seeded(9))?);
    Ok(())
}
