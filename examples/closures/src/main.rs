//! Runs five computations, on a GPU if there is one, and checks each against a plain loop.
#![forbid(unsafe_code)]

mod computations;

use anyhow::{Result, ensure};
use warpfold::closures::Items;
use warpfold::{Device, Runtime, Stream};

const ROWS: usize = 12;
const COLUMNS: usize = 1000;
const LEN: usize = ROWS * COLUMNS;

fn main() -> Result<()> {
    let device = Device::gpu_or_emulator()?;
    println!("on {device}");
    let stream = device.stream()?;
    [softmax, revenue, by_key, recurrence, pi].iter().try_for_each(|check| check(&stream))
}

/// Numbers from 0 to 1, spread evenly by the golden ratio.
fn numbers(start: usize) -> impl Iterator<Item = f64> {
    (start..start + LEN).map(|i| (i as f64 * 0.618_033_988_749_895).fract())
}

fn expect_near(name: &str, found: &[f64], expected: &[f64], share: f64) -> Result<()> {
    ensure!(found.len() == expected.len(), "{name}: the lengths differ");
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_near = (found - expected).abs() <= share * expected.abs();
        ensure!(is_near, "{name}[{i}] is {found}, and a loop gives {expected}");
    }
    println!("{name}: agrees with a loop, and ends in {:.6}", found[found.len() - 1]);
    Ok(())
}

fn softmax(stream: &Stream) -> Result<()> {
    let logits = Vec::from_iter(numbers(0).map(|x| (90.0 + 20.0 * x) as f32));
    let found = computations::softmax(stream, &stream.upload(&logits)?, COLUMNS)?;
    let mut expected = Vec::new();
    for row in logits.chunks(COLUMNS) {
        let powers = || row.iter().map(|&x| f64::from(x).exp());
        let total: f64 = powers().sum();
        expected.extend(powers().map(|power| power / total));
    }
    let found = Vec::from_iter(stream.download(&found)?.into_iter().map(f64::from));
    expect_near("softmax", &found, &expected, 2e-5)
}

fn revenue(stream: &Stream) -> Result<()> {
    let price = Vec::from_iter(numbers(0).map(|x| 20.0 * x));
    let amount = Vec::from_iter((0..LEN as u32).map(|i| i % 7));
    let found =
        computations::revenue(stream, &stream.upload(&price)?, &stream.upload(&amount)?, 9.5)?;
    let dear = price.iter().zip(&amount).filter(|&(&price, _)| price > 9.5);
    let expected = dear.map(|(price, &amount)| price * f64::from(amount)).sum();
    expect_near("revenue", &[found], &[expected], 1e-12)
}

fn by_key(stream: &Stream) -> Result<()> {
    let keys = Vec::from_iter((1..=LEN).map(|i| i.isqrt() as u16));
    let values = Vec::from_iter(numbers(0).map(|x| 1e6 + x));
    let (unique, means, variances) =
        computations::by_key(stream, &stream.upload(&keys)?, &stream.upload(&values)?)?;
    ensure!(unique.into_iter().eq(1..=keys[LEN - 1]), "the keys are wrong");
    let (mut rest, mut expected_means, mut expected_variances) =
        (&values[..], Vec::new(), Vec::new());
    for run in keys.chunk_by(u16::eq) {
        let group;
        (group, rest) = rest.split_at(run.len());
        let mean = group.iter().sum::<f64>() / run.len() as f64;
        expected_means.push(mean);
        expected_variances
            .push(group.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (run.len() - 1) as f64);
    }
    expect_near("means by key", &means, &expected_means, 1e-12)?;
    expect_near("variances by key", &variances, &expected_variances, 1e-8)
}

fn recurrence(stream: &Stream) -> Result<()> {
    let (gain, offset) = (Vec::from_iter(numbers(0)), Vec::from_iter(numbers(LEN)));
    let found = computations::recurrence(stream, &stream.upload(&gain)?, &stream.upload(&offset)?)?;
    let (mut y, mut expected) = (0.0, Vec::new());
    for (gain, offset) in gain.iter().zip(&offset) {
        y = gain * y + offset;
        expected.push(y);
    }
    expect_near("recurrence", &stream.download(&found)?, &expected, 1e-12)
}

fn pi(stream: &Stream) -> Result<()> {
    const SEED: u64 = 2026;
    let (x, y) = Items::random::<(f32, f32)>(LEN, SEED).collect(stream)?;
    let points = stream.download(&x)?.into_iter().zip(stream.download(&y)?);
    let expected = 4.0 * points.filter(|(x, y)| x * x + y * y < 1.0).count() as f64 / LEN as f64;
    expect_near("pi from a few draws", &[computations::pi(stream, LEN, SEED)?], &[expected], 0.0)?;

    let is_emulated = stream.device().info().runtime == Runtime::Emulator;
    let draws = if is_emulated { 200_000 } else { 10_000_000_000 };
    let estimate = computations::pi(stream, draws, SEED)?;
    // One draw has a standard deviation of 1.64.
    let deviations = (estimate - std::f64::consts::PI).abs() / (1.64 / (draws as f64).sqrt());
    ensure!(deviations < 4.0, "{estimate} is {deviations} standard deviations from pi");
    println!("pi from {draws} draws: {estimate:.6}");
    Ok(())
}

#[test]
fn every_computation_agrees_with_a_loop() -> Result<()> {
    main()
}
