//! What runs on the device.

use warpfold::closures::{Items, LogSumExp, Variance};
use warpfold::{Buffer, Result, Segments, Stream};

/// The softmax of each row of `columns` logits.
pub fn softmax(stream: &Stream, logits: &Buffer<f32>, columns: usize) -> Result<Buffer<f32>> {
    let rows = Segments::fixed(columns);
    let totals = logits.items().segments(rows).aggregate(LogSumExp).collect(stream)?;
    logits.items().zip_segments(rows, &totals).map(|(x, total)| (x - total).exp()).collect(stream)
}

/// The sum of price times amount, over the prices above `least`.
pub fn revenue(
    stream: &Stream,
    price: &Buffer<f64>,
    amount: &Buffer<u32>,
    least: f64,
) -> Result<f64> {
    let dear = price.items().zip(amount).filter(|(price, _)| price.gt(least));
    dear.map(|(price, amount)| price * amount.cast::<f64>()).sum(stream)
}

/// For each run of equal keys, the key, and the mean and sample variance of its values.
pub fn by_key(stream: &Stream, keys: &Buffer<u16>, values: &Buffer<f64>) -> Result<Groups> {
    let (mut unique, mut count) = (stream.allocate(keys.len())?, stream.scalar(0)?);
    let (mut means, mut variances) = (stream.allocate(keys.len())?, stream.allocate(keys.len())?);
    let groups = values.items().by_key(keys).aggregate(Variance::new(1).with_mean());
    groups.write_counted(stream, &mut unique, (&mut means, &mut variances), &mut count)?;
    let found = |column: &Buffer<f64>| stream.download(column.prefix(&count));
    Ok((stream.download(unique.prefix(&count))?, found(&means)?, found(&variances)?))
}

/// Keys, means and variances.
pub type Groups = (Vec<u16>, Vec<f64>, Vec<f64>);

/// `y[i] = gain[i] * y[i - 1] + offset[i]`, from 0.
pub fn recurrence(
    stream: &Stream,
    gain: &Buffer<f64>,
    offset: &Buffer<f64>,
) -> Result<Buffer<f64>> {
    let steps = gain.items().zip(offset).scan(|(g1, o1), (g2, o2)| (g2 * g1, g2 * o1 + o2));
    steps.map(|(_, y)| y).collect(stream)
}

/// Four times the share of random points in the unit square that are within the circle.
pub fn pi(stream: &Stream, draws: usize, seed: u64) -> Result<f64> {
    let points = Items::random::<(f32, f32)>(draws, seed);
    let hits = points.filter(|(x, y)| (x * x + y * y).lt(1.0)).count(stream)?;
    Ok(4.0 * hits as f64 / draws as f64)
}
