//! The shipped algorithms on items and operators of one's own: a table line each.

use anyhow::{Result, ensure};
use example_kernels::Kernels;
use example_kernels::lookup::random;
use example_kernels::operators::{
    Affine, Compose, GainBelow, Join, Multiply, Shear, Stretch, ToStretch,
};
use warpfold::{
    Custom, CustomFunction, CustomPredicate, DeviceReduce, DeviceScan, DeviceSegmentedScan,
    DeviceSelect, DeviceTransform, ScanOptions, Segments, Stream,
};

pub fn run(stream: &Stream, size: usize) -> Result<()> {
    ensure!(size > 0, "the example needs at least 1 item");
    linear_recurrence(stream, size)?;
    matrix_products(stream, size)?;
    best_stretches(stream, size)
}

/// `x[i] = gain[i] * x[i - 1] + offset[i]` from `x = 0` is the offset of the composed maps.
fn linear_recurrence(stream: &Stream, size: usize) -> Result<()> {
    let map = |i| Affine { gain: 1.0 - random(2 * i) / 1e4, offset: random(2 * i + 1) };
    let maps = Vec::from_iter((0..size as u64).map(map));
    let (input, mut output) = (stream.upload(&maps)?, stream.allocate(size)?);
    let check = |composed: Vec<Affine>, restart: usize| {
        let mut x = 0.0;
        for (i, (map, composed)) in maps.iter().zip(composed).enumerate() {
            x = if i % restart == 0 { map.offset } else { map.gain * x + map.offset };
            ensure!((composed.offset - x).abs() <= 1e-11 * x, "x[{i}] is {composed:?}, not {x}");
        }
        Ok(x)
    };

    let compose = Custom::new(Kernels, Compose);
    DeviceScan::scan(stream, &input, &mut output, compose, ScanOptions::inclusive())?;
    println!(
        "16-byte items: the recurrence ends at {:.6}",
        check(stream.download(&output)?, size)?
    );

    let offsets = Vec::from_iter((0..size as u64).step_by(1000).chain([size as u64]));
    let offsets = stream.upload(&offsets)?;
    let (segments, options) = (Segments::offsets(&offsets), ScanOptions::inclusive());
    DeviceSegmentedScan::scan(stream, &input, segments, &mut output, compose, options)?;
    println!("  restarted every 1000 steps, at {:.6}", check(stream.download(&output)?, 1000)?);

    let (limit, mut count) = (0.99999, stream.scalar(0)?);
    let damping = CustomPredicate::new(Kernels, GainBelow(limit));
    DeviceSelect::filter(stream, &input, damping, &mut output, &mut count)?;
    let selected = stream.download(output.prefix(&count))?;
    ensure!(selected.iter().eq(maps.iter().filter(|map| map.gain < limit)), "wrong selection");
    println!("  {} steps have a gain below {limit}", selected.len());
    Ok(())
}

fn matrix_products(stream: &Stream, size: usize) -> Result<()> {
    let shear = |i| [0, 1, 2].map(|entry| (256.0 * random(3 * i + entry)) as u8);
    let shears: Vec<Shear> = (0..size as u64).map(shear).collect();
    let (mut items, multiply) = (stream.upload(&shears)?, Custom::new(Kernels, Multiply));
    DeviceScan::scan_in_place(stream, &mut items, multiply, ScanOptions::inclusive())?;

    let matrix = |[a, b, c]: Shear| [[1, a, c], [0, 1, b], [0, 0, 1]];
    let mut product = matrix([0; 3]);
    for (i, (&shear, found)) in shears.iter().zip(stream.download(&items)?).enumerate() {
        let entry = |row: [u8; 3], column: usize| {
            (0..3).map(|k| u32::from(row[k]) * u32::from(matrix(shear)[k][column])).sum::<u32>()
                as u8
        };
        product = product.map(|row| [0, 1, 2].map(|column| entry(row, column)));
        ensure!(matrix(found) == product, "product {i} is {found:?}, not {product:?}");
    }
    println!("3-byte items: the product of the matrices is {product:?}");
    Ok(())
}

fn best_stretches(stream: &Stream, size: usize) -> Result<()> {
    let numbers = Vec::from_iter((0..size as u64).map(|i| (201.0 * random(i)) as i64 - 100));
    let (mut input, to_stretch) = (stream.allocate(size)?, CustomFunction::new(Kernels, ToStretch));
    DeviceTransform::map(stream, &stream.upload(&numbers)?, &mut input, to_stretch)?;
    let (mut output, join) = (stream.allocate(size)?, Custom::new(Kernels, Join));
    DeviceScan::scan(stream, &input, &mut output, join, ScanOptions::inclusive())?;

    let nothing = Stretch { len: 0, sum: 0, ..Stretch::of(i64::MIN / 2) };
    let mut so_far = nothing;
    for (&number, found) in numbers.iter().zip(stream.download(&output)?) {
        (so_far.len, so_far.sum) = (so_far.len + 1, so_far.sum + number);
        so_far.best_start = so_far.best_start.max(so_far.sum);
        so_far.best_end = so_far.best_end.max(0) + number;
        so_far.best = so_far.best.max(so_far.best_end);
        ensure!(found == so_far, "the scan gives {found:?}, not {so_far:?}");
    }
    let whole = DeviceReduce::reduce(stream, &input, join.with_identity(nothing))?;
    ensure!(whole == so_far, "the reduction gives {whole:?}, not {so_far:?}");
    println!("40-byte items: the best stretch adds up to {}", whole.best);
    Ok(())
}

#[cfg(test)]
mod tests {
    use warpfold::launch::Tuning;
    use warpfold::{Device, DeviceOptions};

    /// These kernels have more registers than such a block has room for, and are loaded with fewer.
    #[test]
    fn blocks_of_1024_threads_run() -> anyhow::Result<()> {
        let stream = Device::open(&DeviceOptions::from_env()?)?.stream()?;
        let shared_bytes = stream.device().info().max_shared_bytes;
        stream.set_tuning(Some(Tuning::new(1024, shared_bytes)));
        super::linear_recurrence(&stream, 10_000)
    }
}
