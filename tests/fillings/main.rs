//! Writes filled templates to a folder, since `ptxas` cannot assemble a hole.
//!
//! Each file is `LABEL.ARCHITECTURE.ptx`. Between them they hold every template and every routine,
//! which `cargo xtask check-ptx` sees to.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use warpfold::closures::{Float, Items, LogSumExp, Value, Variance};
use warpfold::{
    ArgMax, ArrayAxis, Device, DeviceMerge, DeviceMergeSort, Segments, Sum, Tier, bf16, f16,
};

fn every_function<T: Float>(x: Value<T>) -> Value<T> {
    x.exp()
        .exp_m1()
        .ln()
        .ln_1p()
        .pow(x)
        .tanh()
        .sin()
        .cos()
        .sqrt()
        .floor()
        .ceil()
        .mul_add(x, -x.abs())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("name the folder to write to")?);
    let stream = &Device::emulator()?.stream()?;
    let keep = |label: &str| -> Result<(), Box<dyn Error>> {
        let expression = stream.last_expression().ok_or("no chain was launched")?;
        for (tier, architecture) in [(Tier::Portable, "sm_75"), (Tier::Tuned, "sm_90")] {
            fs::write(folder.join(format!("{label}.{architecture}.ptx")), expression.ptx(tier)?)?;
        }
        Ok(())
    };
    let (x, keys) = (stream.zeroed::<f32>(4)?, stream.zeroed::<u32>(4)?);
    let (offsets, mut count) = (stream.upload(&[0_u32, 4])?, stream.scalar(0)?);
    let (segments, mut unique) = (Segments::offsets(&offsets), stream.allocate(4)?);

    // A state of each size, in each template.
    macro_rules! folds {
        ($($label:literal: $items:expr, $operator:expr;)*) => {$(
            $items.aggregate($operator).get(stream)?;
            keep(concat!("reduce_", $label))?;
            let mut results = $items.accumulate($operator).collect(stream)?;
            keep(concat!("scan_", $label))?;
            $items.segments(segments).aggregate($operator).collect(stream)?;
            keep(concat!("segmented_reduce_", $label))?;
            $items.segments(segments).exclusive_accumulate($operator).collect(stream)?;
            keep(concat!("segmented_scan_", $label))?;
            $items.by_key(&keys).aggregate($operator).write_counted(stream, &mut unique, &mut results, &mut count)?;
            keep(concat!("reduce_by_key_", $label))?;
            $items.along(ArrayAxis::new(&[2, 2], 0)?).aggregate($operator).collect(stream)?;
            keep(concat!("axis_reduce_", $label))?;
            $items.along(ArrayAxis::new(&[2, 2], 0)?).accumulate($operator).collect(stream)?;
            keep(concat!("axis_scan_", $label))?;
        )*};
    }
    folds! {
        "gathered_sum": keys.items().gather(&x), Sum;
        "log_sum_exp": x.items(), LogSumExp;
        "argmax": x.items().cast::<i64>(), ArgMax;
        "variance": x.items().cast::<f64>(), Variance::new(1);
    }

    x.items().segments(segments).aggregate(Sum).collect(stream)?;
    keep("segmented_reduce_sum")?;
    keys.items().gather(&x).segments(segments).aggregate(LogSumExp).collect(stream)?;
    keep("gathered_reduce_log_sum_exp")?;

    let (mut sorted, mut wide) =
        (stream.allocate(4)?, [stream.allocate(4)?, stream.allocate(4)?, stream.allocate(4)?]);
    let [a, b, c] = &mut wide;
    DeviceMergeSort::sort_by(stream, &x, &mut sorted, |a, b| a.lt(b))?;
    keep("sort_1")?;
    DeviceMerge::merge_by(stream, Items::indices(1), Items::indices(3), &mut *a, |a, b| a.gt(b))?;
    keep("merge_2")?;
    let gathered = keys.items().gather(&x).enumerate();
    DeviceMergeSort::sort_by(stream, gathered, (&mut *a, &mut sorted), |a, b| a.1.lt(b.1))?;
    keep("sort_4")?;
    let triples = (Items::indices(4), Items::indices(4), Items::indices(4));
    DeviceMergeSort::sort_by(stream, triples, (a, b, c), |a, b| (a.0 ^ a.2).lt(b.1))?;
    keep("sort_8")?;

    x.items().zip(&keys).filter(|(x, key)| x.gt(1.0) ^ (key % 3).eq(1)).collect(stream)?;
    keep("select")?;
    x.items().map(|x| every_function(x).exp_approx().ln_approx()).collect(stream)?;
    keep("map_f32")?;
    x.items().map(|x| every_function(x.cast::<f64>()).cast::<f16>()).collect(stream)?;
    keep("map_f64")?;
    let drawn = Items::random::<(i8, u64, bf16)>(4, 1).zip_segments(segments, Items::indices(1));
    drawn
        .map(|((a, b, c), row)| (-a / c.cast::<i8>(), (b >> 3).cast::<bf16>(), row))
        .collect(stream)?;
    keep("map_generated")
}
