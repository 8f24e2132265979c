//! What a row runs on: a stream, and a timer.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::Result;
use bytemuck::Pod;
use criterion::{Criterion, SamplingMode};
use warpfold::{Device, Slice, Stream};

use crate::library::Function;
use crate::options::{Mode, Options};

const SAMPLES: usize = 10;
/// The most items that a row takes in a smoke test.
const SMOKE_LEN: usize = 4096;

/// One call to be timed.
pub type Work<'a> = &'a mut dyn FnMut() -> Result<()>;

pub struct Bench<'a> {
    pub options: &'a Options,
    /// The row's name.
    pub name: &'a str,
    pub stream: Stream,
    /// The type and the generator's arguments of each input so far, with commas between.
    pub recipes: RefCell<Vec<String>>,
    /// The functions that start and stop the device's timer. The emulator has none.
    timer: Option<(Function, Function)>,
}

impl<'a> Bench<'a> {
    pub fn new(options: &'a Options, device: &Device, name: &'a str) -> Result<Self> {
        let stream = device.stream()?;
        let mut bench = Self { options, name, stream, recipes: RefCell::default(), timer: None };
        if !options.smoke {
            let find = |name| bench.function("support", name);
            bench.timer = Some((find("start_timer")?, find("stop_timer")?));
        }
        Ok(bench)
    }

    /// `len`, or something small in a smoke test.
    pub fn scaled(&self, len: usize) -> usize {
        if self.options.smoke { len.min(SMOKE_LEN) } else { len }
    }

    /// The function `name` of `peers/<file>.cu`, or of a file in `peers/typed`.
    pub fn function(&self, file: &str, name: &str) -> Result<Function> {
        Function::load(&self.options.peers, file, name, &self.stream)
    }

    /// Where a slice starts, for work that a peer puts on this stream.
    pub fn address<'s, T: Pod>(&self, slice: impl Into<Slice<'s, T>>) -> Result<u64> {
        // SAFETY: nothing is launched.
        Ok(unsafe { self.stream.enqueue(|call| call.read("slice", slice)) }?.address())
    }

    /// The seconds between two device events around `work`, which starts on an idle stream.
    pub fn time(&self, work: Work) -> Result<f64> {
        let Some((start, stop)) = &self.timer else {
            let start = Instant::now();
            return work().map(|()| start.elapsed().as_secs_f64());
        };
        let mut milliseconds = 0_f32;
        let arguments = [(&raw mut milliseconds).expose_provenance() as u64];
        // SAFETY: the function takes no arguments.
        unsafe { start.call(&[]) }?;
        work()?;
        // SAFETY: the function writes one float before it returns.
        unsafe { stop.call(&arguments) }?;
        Ok(f64::from(milliseconds) / 1e3)
    }

    /// The median time of `calls` calls.
    pub fn median_of(&self, calls: usize, work: Work) -> Result<f64> {
        (0..calls).map(|_| self.time(work)).collect::<Result<_>>().map(median)
    }

    /// The median time of a call of `work`, which has run before.
    pub fn sample(&self, side: &str, work: Work) -> Result<f64> {
        if self.options.mode != Mode::Sweep {
            return self.sample_with_criterion(side, work);
        }
        // About 3 ms of calls, but 11 if those fit in 50 ms.
        let once = self.time(work)?;
        match ((3e-3 / once) as usize).min(101).max(((50e-3 / once) as usize).min(11)) {
            0 => Ok(once),
            calls => self.median_of(calls, work),
        }
    }

    fn sample_with_criterion(&self, side: &str, work: Work) -> Result<f64> {
        let mut criterion = Criterion::default()
            .without_plots()
            .sample_size(SAMPLES)
            .warm_up_time(Duration::from_millis(3))
            .measurement_time(Duration::from_millis(20))
            .nresamples(1001);
        let (mut samples, mut failure) = (Vec::new(), None);
        let mut group = criterion.benchmark_group(self.name);
        group.sampling_mode(SamplingMode::Flat).bench_function(side, |bencher| {
            bencher.iter_custom(|calls| {
                let times = (0..calls).map(|_| self.time(work)).collect::<Result<Vec<_>>>();
                let times = times.unwrap_or_else(|error| {
                    failure.get_or_insert(error);
                    // Criterion cannot be stopped, and finishes soonest if calls seem slow.
                    std::thread::sleep(Duration::from_millis(3));
                    vec![1.0 + samples.len() as f64]
                });
                let total = Duration::from_secs_f64(times.iter().sum());
                samples.push(times);
                total
            });
        });
        group.finish();
        // The batches before the last ones were the warm-up.
        failure.map_or_else(|| Ok(median(samples[samples.len() - SAMPLES..].concat())), Err)
    }

    /// The bytes a second, read plus written, of the best copy among five pairs of 1 GiB buffers.
    pub fn copy_rate(&self) -> Result<f64> {
        let len = self.scaled(1 << 28);
        let pair = |_| Ok((self.random::<u32>(len)?, self.stream.allocate(len)?));
        let mut pairs = (0..5).map(pair).collect::<Result<Vec<_>>>()?;
        let mut best = f64::INFINITY;
        // In rounds, since an idle GPU takes a while to raise its clocks.
        for _ in 0..3 {
            for (from, to) in &mut pairs {
                let copy = &mut || Ok(self.stream.copy(&*from, &mut *to)?);
                best = best.min(self.median_of(SAMPLES + 1, copy)?);
            }
        }
        Ok(2.0 * (len * size_of::<u32>()) as f64 / best)
    }
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
}
