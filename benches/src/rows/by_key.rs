//! Work on runs of equal keys, beside CUB's.

use anyhow::Result;
use warpfold::{
    DType, DeviceReduce, DeviceRunLengthEncode, DeviceScan, DeviceSelect, ScanOptions, Sum,
};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Item, Pattern, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job};
use crate::row::{Outcome, Row, ratio};

/// The first two take `i32` keys beside their items, and the others' items are the keys.
#[derive(Clone, Copy)]
enum Call {
    Scan,
    Reduce,
    RunLengths,
    Unique,
}

#[derive(Clone, Copy)]
struct ByKey {
    call: Call,
    keys: Pattern,
    len: usize,
}

pub fn rows() -> Vec<Row> {
    let targets = (ratio(0.95), ratio(1.15));
    let job = |call, run, len| ByKey { call, keys: Pattern::Ramp { run, step: 1 }, len };
    vec![
        job(Call::Scan, 32, 1 << 28).row("by-key/scan", targets, DType::I32),
        job(Call::Reduce, 32, 1 << 28).row("by-key/reduce", targets, DType::I32),
        job(Call::RunLengths, 1, 1 << 27).row(
            "cliffs/by-key/run-lengths/distinct",
            ANY_CASE,
            DType::U32,
        ),
    ]
}

pub fn draw(dice: &mut Dice) -> Row {
    let (name, call) = dice.pick(&[
        ("scan", Call::Scan),
        ("reduce", Call::Reduce),
        ("run-lengths", Call::RunLengths),
        ("unique", Call::Unique),
    ]);
    let (dtype, len, values) = (dice.dtype(), dice.len(), dice.pick(&[2, 100]));
    let (short, any) = (dice.size(1..=16), dice.size(1..=len));
    let run = dice.pick(&[short, any]) as i64;
    let name = format!("by-key/{name}/{dtype}/{values}-values/runs-{run}/{len}");
    ByKey { call, keys: Pattern::Runs { run, values }, len }.row(name, ANY_CASE, dtype)
}

impl Job for ByKey {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let job = Self { len: bench.scaled(self.len), ..self };
        match self.call {
            Call::Scan => job.scan::<T>(bench),
            Call::Reduce => job.sum::<T>(bench),
            Call::RunLengths => job.run_lengths::<T>(bench),
            Call::Unique => job.unique::<T>(bench),
        }
    }
}

impl ByKey {
    /// The most runs that there can be, and how many there are on average.
    fn runs(self) -> (usize, usize) {
        match self.keys {
            Pattern::Ramp { run, .. } => [self.len.div_ceil(run as usize); 2].into(),
            Pattern::Runs { run, values } => {
                let most = self.len.div_ceil(run as usize);
                (most, most - most / values as usize)
            }
            _ => (self.len, self.len),
        }
    }

    fn scan<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (keys, input) =
            (bench.generate::<i32>(self.len, self.keys)?, bench.random::<T>(self.len)?);
        let mut output = bench.stream.allocate::<T>(self.len)?;
        let mut case = Case::new(bench, (4 + 2 * size_of::<T>()) * self.len);
        let arguments = [
            bench.address(&input)?,
            case.output("output", &output)?,
            self.len as u64,
            bench.address(&keys)?,
        ];
        // SAFETY: those are the peer's arguments.
        unsafe {
            case.peer_by_each_offset(&typed::<T>("cub_scan"), "sum_by_key", self.len, &arguments)
        }?;
        case.run(|stream| {
            DeviceScan::by_key(stream, &keys, &input, &mut output, Sum, ScanOptions::inclusive())
        })
    }

    fn sum<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (keys, input) =
            (bench.generate::<i32>(self.len, self.keys)?, bench.random::<T>(self.len)?);
        let (stream, (room, runs)) = (&bench.stream, self.runs());
        let (mut unique, mut sums) = (stream.allocate::<i32>(room)?, stream.allocate::<T>(room)?);
        let mut count = stream.scalar(0_u64)?;
        let mut case = Case::new(bench, (4 + size_of::<T>()) * (self.len + runs));
        let arguments = [
            bench.address(&input)?,
            case.output("sums", &sums)?,
            case.output("count", &count)?,
            self.len as u64,
            bench.address(&keys)?,
            case.output("unique_keys", &unique)?,
        ];
        // SAFETY: those are the peer's arguments, and the outputs have room for every run.
        unsafe {
            case.peer_by_each_offset(&typed::<T>("cub_select"), "sum_by_key", self.len, &arguments)
        }?;
        case.run(|stream| {
            DeviceReduce::by_key(stream, &keys, &input, &mut unique, &mut sums, &mut count, Sum)
        })
    }

    fn run_lengths<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (stream, (room, runs)) = (&bench.stream, self.runs());
        let (keys, mut count) = (bench.generate::<T>(self.len, self.keys)?, stream.scalar(0_u64)?);
        let (mut unique, mut lengths) =
            (stream.allocate::<T>(room)?, stream.allocate::<u64>(room)?);
        let mut case = Case::new(bench, size_of::<T>() * (self.len + runs) + 8 * runs);
        let arguments = [
            bench.address(&keys)?,
            case.output("unique_keys", &unique)?,
            case.output("count", &count)?,
            self.len as u64,
            case.output("lengths", &lengths)?,
        ];
        // SAFETY: those are the peer's arguments, and the outputs have room for every run.
        unsafe {
            case.peer_by_each_offset(&typed::<T>("cub_select"), "run_lengths", self.len, &arguments)
        }?;
        case.run(|stream| {
            DeviceRunLengthEncode::encode(stream, &keys, &mut unique, &mut lengths, &mut count)
        })
    }

    fn unique<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (stream, (room, runs)) = (&bench.stream, self.runs());
        let (keys, mut count) = (bench.generate::<T>(self.len, self.keys)?, stream.scalar(0_u64)?);
        let mut unique = stream.allocate::<T>(room)?;
        let mut case = Case::new(bench, size_of::<T>() * (self.len + runs));
        let arguments = [
            bench.address(&keys)?,
            case.output("output", &unique)?,
            case.output("count", &count)?,
            self.len as u64,
        ];
        // SAFETY: those are the peer's arguments, and the output has room for every run.
        unsafe { case.peer(&typed::<T>("cub_select"), "unique", &arguments) }?;
        case.run(|stream| DeviceSelect::unique(stream, &keys, &mut unique, &mut count))
    }
}
