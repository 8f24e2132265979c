//! The first call of a process, which has the driver compile its kernel.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use warpfold::closures::LogSumExp;
use warpfold::{Buffer, DeviceScan, Segments, Stream};

use crate::bench::Bench;
use crate::options::{Mode, Options};
use crate::row::{Outcome, Row, Target};

const LEN: usize = 1024;

/// Makes the numbers from 1 to [`LEN`] of as many ones.
type Call = fn(&Stream, &Buffer<i32>) -> warpfold::Result<Buffer<i32>>;

const CALLS: [(&str, Call); 4] = [
    ("first-call", |stream, ones| {
        let mut sums = stream.allocate(LEN)?;
        DeviceScan::inclusive_sum(stream, ones, &mut sums).map(|()| sums)
    }),
    ("closures/first-call/map", |stream, ones| {
        ones.items().enumerate().map(|(i, x)| i.cast::<i32>() + x).collect(stream)
    }),
    ("closures/first-call/scan", |stream, ones| ones.items().scan(|a, b| a + b).collect(stream)),
    ("closures/first-call/log-sum-exp-of-rows", |stream, ones| {
        let numbers = ones.items().enumerate().map(|(i, x)| i.cast::<f32>() + x.cast::<f32>());
        numbers
            .segments(Segments::fixed(1))
            .aggregate(LogSumExp)
            .map(|x| x.cast::<i32>())
            .collect(stream)
    }),
];

pub fn rows() -> [Row; 4] {
    let within = |seconds| Target { seconds: Some(seconds), ..Target::default() };
    let goal = |name: &str| within(if name.starts_with("closures/") { 0.1 } else { 0.05 });
    CALLS.map(|(name, _)| Row::new(name, (within(0.5), goal(name)), in_a_new_process))
}

fn in_a_new_process(bench: &Bench) -> Result<Option<Outcome>> {
    if bench.options.mode != Mode::Table {
        return Ok(None);
    }
    let mut child = Command::new(std::env::current_exe()?);
    child.args(["first-call", bench.name]).args(bench.options.smoke.then_some("--smoke"));
    child.args(bench.options.tier.iter().map(|tier| format!("--tier={tier}")));
    let output = child.env("CUDA_CACHE_DISABLE", "1").output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let ours = String::from_utf8(output.stdout)?.trim().parse()?;
    Ok(Some(Outcome { bytes: 0, ours, peer: None }))
}

/// Prints the seconds, by the host's clock, from an open context to a call's result on the host.
pub fn child(options: &Options) -> Result<()> {
    let is_named = |name: &str| options.rows.iter().all(|row| row == name);
    let (_, call) =
        CALLS.into_iter().find(|(name, _)| is_named(name)).context("no such first call")?;
    let device = options.device(None)?;
    let start = Instant::now();
    let stream = device.stream()?;
    let numbers = stream.download(&call(&stream, &stream.upload(&[1; LEN])?)?)?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(numbers.into_iter().eq(1..=LEN as i32), "the first call is wrong");
    println!("{seconds}");
    Ok(())
}
