//! Runs one example, on the device that `WARPFOLD_DEVICE` names: a GPU if there is one.

use anyhow::{Context, Result, bail};
use example::{block_sums, debugging, line_ends, lookup, own_sum, recurrence, with_cudarc};
use warpfold::{Device, DeviceOptions, Runtime};

const USAGE: &str =
    "usage: example lookup|recurrence|block-sums|line-ends|own-sum|debugging|cudarc [SIZE]";

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let (name, size) = match &arguments[..] {
        [name] => (name, None),
        [name, size] => (name, Some(size.parse().context(USAGE)?)),
        _ => bail!(USAGE),
    };
    let device = Device::open(&DeviceOptions::from_env()?)?;
    let emulated = device.info().runtime == Runtime::Emulator;
    let size_or = |on_gpu: usize| size.unwrap_or(if emulated { 50_000 } else { on_gpu });
    let stream = device.stream()?;
    println!("on {device}");
    match name.as_str() {
        "lookup" => lookup::run(&stream, size_or(1_000_000)),
        "recurrence" => recurrence::run(&stream, size_or(10_000_000)),
        "block-sums" => block_sums::run(&stream, size_or(10_000_000)),
        "line-ends" => line_ends::run(&stream, size_or(1 << 30)),
        "own-sum" => own_sum::run(&stream, size_or(1 << 28)),
        "debugging" => debugging::run(&stream, size.unwrap_or(3)),
        "cudarc" if emulated => {
            println!("skipped: cudarc has no emulator, and needs a GPU");
            Ok(())
        }
        "cudarc" => with_cudarc::run(&device, size_or(10_000_000)),
        _ => bail!(USAGE),
    }
}
