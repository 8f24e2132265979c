//! Look-backs from eight streams at once, on a card that another kernel hogs.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use cudarc::driver::CudaContext;
use cudarc::driver::sys::CUdevice_attribute as Attribute;
use fastrand::Rng;
use warpfold::launch::{Grid, Tuning};
use warpfold::*;
use warpfold_test_kernels::TestKernels;
use warpfold_test_kernels::stress::Hog;
use warpfold_tests::*;

use crate::workload::{Case, Checker, LOOK_BACKS, mixed_length};

const STREAMS: u64 = 8;
/// The calls that a stream has in flight between two waits.
const BATCH: usize = 50;
/// How long no batch may end before that is called a hang.
const PATIENCE: Duration = Duration::from_secs(60);

/// What each stream does.
struct Load {
    cases: usize,
    calls: usize,
    /// Lengths are below `2^bits`, and within this many doublings of that.
    bits: u32,
    octaves: u32,
}

/// The family's own tuning, or any from tiles of one warp on, in any groups and waves.
fn any_tuning(random: &mut Rng, bits: u32) -> Option<Tuning> {
    let mut tuning = tiny_tuning(1 << random.u32(..6));
    (tuning.threads, tuning.max_items_per_thread) = (32 * random.u32(1..=8), 4 << random.u32(..4));
    (tuning.min_tiles, tuning.prefetch_bytes) = (1, random.u32(..2) << 20);
    tuning.wave_tiles = tuning.group_tiles.max(1 << random.u32(bits - 11..=bits - 7));
    (random.u8(..3) > 0).then_some(tuning)
}

/// One stream's cases.
struct Worker {
    stream: Stream,
    cases: Vec<Case>,
    checker: Checker,
    random: Rng,
}

impl Worker {
    fn new(seed: u64, load: &Load) -> Result<Self> {
        let (stream, mut random) = (stream(), Rng::with_seed(seed));
        let families = LOOK_BACKS.iter().cycle().skip(seed as usize * load.cases).take(load.cases);
        let case = |family| {
            let len = mixed_length(&mut random, load.bits, load.octaves);
            Case::new(&stream, family, random.u64(..), len)
        };
        let cases = families.map(case).collect::<Result<_>>()?;
        Ok(Self { checker: Checker::new(&stream, 1 << load.bits)?, stream, cases, random })
    }

    /// Makes the calls, and returns how many words were compared.
    fn run(self, load: &Load, calls: &AtomicU32) -> Result<u64> {
        let Self { stream, cases, mut checker, mut random } = self;
        let mut words = 0;
        for done in (0..load.calls).step_by(BATCH) {
            let draw =
                |_| (&cases[random.usize(..cases.len())], any_tuning(&mut random, load.bits));
            let batch = Vec::from_iter((done..load.calls).take(BATCH).map(draw));
            for (label, &(case, tuning)) in (0..).zip(&batch) {
                stream.set_tuning(tuning);
                checker.call(&stream, case)?;
                checker.verify(&stream, case, label)?;
            }
            words = checker.expect_all_right(&stream, |label| {
                let (case, tuning) = batch[label as usize];
                format!("{case}, {tuning:?}")
            });
            calls.fetch_add(batch.len() as u32, Relaxed);
        }
        Ok(words)
    }
}

/// Launches that hold from half of the card to all of it.
///
/// Each is short and ends by itself, since the driver waits for the whole card when it loads a
/// kernel or frees memory. Two streams overlap them, so that the card has no rest between.
struct Hogs {
    streams: [(Stream, Scalar<u64>); 2],
    ones: Buffer<u32>,
    /// The blocks whose threads and shared memory fill the card.
    blocks: u32,
    shared_bytes: u32,
    loads_a_thread: u32,
    turns: usize,
    loads: u64,
}

impl Hogs {
    const THREADS: u32 = 128;
    /// The part of the card that each launch of one stream's turn takes.
    const SIXTEENTHS: [u32; 5] = [4, 7, 6, 16, 5];

    fn new() -> Result<Self> {
        let (blocks, shared_bytes, loads_a_thread, len) = match device().info().ordinal {
            None => (1, 16, 20, 1 << 10),
            Some(ordinal) => {
                let card = CudaContext::new(ordinal as usize).unwrap();
                let [units, threads, shared_bytes] = [
                    Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                    Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                    Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
                ]
                .map(|attribute| card.attribute(attribute).unwrap().cast_unsigned());
                // The driver takes another KiB for each block. The ones are several times the L2 cache.
                let each = threads / Self::THREADS;
                (units * each, (shared_bytes / each - 1024) & !1023, 500, 1 << 26)
            }
        };
        let with_sum = |stream: Stream| stream.scalar(0).map(|sum| (stream, sum));
        let streams = [with_sum(stream())?, with_sum(stream())?];
        let ones = streams[0].0.filled(len, 1)?;
        Ok(Self { streams, ones, blocks, shared_bytes, loads_a_thread, turns: 0, loads: 0 })
    }

    /// Waits until one stream is idle, and gives it more.
    fn take_turn(&mut self) -> Result<()> {
        let (stream, sum) = &mut self.streams[self.turns % 2];
        self.turns += 1;
        stream.synchronize()?;
        Self::SIXTEENTHS.into_iter().try_for_each(|part| {
            let grid = Grid::new((self.blocks * part).div_ceil(16), Self::THREADS);
            self.loads += u64::from(grid.blocks * grid.threads) * u64::from(self.loads_a_thread);
            // SAFETY: the kernel reads within the ones, and adds to the sum atomically.
            unsafe {
                stream.enqueue(|call| {
                    let kernel = Hog {
                        ones: call.read("ones", &self.ones)?,
                        sum: call.write("sum", &mut *sum)?,
                        len: self.ones.len() as u32,
                        loads: self.loads_a_thread,
                        shared_bytes: self.shared_bytes,
                    };
                    call.launch(TestKernels, &kernel, grid)
                })
            }
        })
    }

    /// Goes on until told to stop, and returns the launches made and the bytes that they read.
    fn run(mut self, stop: &AtomicBool) -> Result<(usize, u64)> {
        while !stop.load(Relaxed) {
            self.take_turn()?;
        }
        let sums = self.streams.iter().map(|(stream, sum)| stream.get(sum));
        assert_eq!(sums.sum::<Result<u64>>()?, self.loads);
        Ok((self.turns * Self::SIXTEENTHS.len(), 4 * self.loads))
    }
}

/// Waits for `is_over`. A thread cannot be called back from a wait on a card, so a hang ends the
/// process.
fn watch(calls: &AtomicU32, is_over: impl Fn() -> bool) {
    let (mut seen, mut since) = (calls.load(Relaxed), Instant::now());
    while !is_over() {
        thread::sleep(Duration::from_millis(10));
        if calls.load(Relaxed) > seen {
            (seen, since) = (calls.load(Relaxed), Instant::now());
        } else if since.elapsed() > PATIENCE {
            let report = format!("HUNG: no batch has ended in {PATIENCE:?}, after {seen} calls\n");
            _ = std::io::Write::write_all(&mut std::io::stderr(), report.as_bytes());
            std::process::exit(1);
        }
    }
}

fn run_beside_the_hogs(load: &Load) -> Result<()> {
    let workers = thread::scope(|scope| {
        let made = Vec::from_iter((0..STREAMS).map(|n| scope.spawn(move || Worker::new(n, load))));
        made.into_iter().map(|worker| worker.join().unwrap()).collect::<Result<Vec<_>>>()
    })?;
    let (calls, stop, mut hogs) = (&AtomicU32::new(0), &AtomicBool::new(false), Hogs::new()?);
    hogs.take_turn()?;
    let start = Instant::now();
    let (words, (launches, bytes)) = thread::scope(|scope| {
        let hogs = scope.spawn(move || hogs.run(stop));
        let spawn = |worker: Worker| scope.spawn(move || worker.run(load, calls));
        let workers = Vec::from_iter(workers.into_iter().map(spawn));
        watch(calls, || workers.iter().all(|worker| worker.is_finished()));
        stop.store(true, Relaxed);
        watch(calls, || hogs.is_finished());
        let words = workers.into_iter().map(|worker| worker.join().unwrap()).sum::<Result<u64>>();
        Ok::<_, Error>((words?, hogs.join().unwrap()?))
    })?;
    println!(
        "COUNTED {} look-back calls from {STREAMS} streams, all {words} words right, beside \
         {launches} hogs that read {:.0} GB, in {:.1?} on {}",
        calls.load(Relaxed),
        bytes as f64 / 1e9,
        start.elapsed(),
        device(),
    );
    Ok(())
}

#[test]
fn eight_streams_beside_a_hog_get_every_item_right() -> Result<()> {
    run_beside_the_hogs(&Load { cases: 4, calls: 8, bits: 12, octaves: 3 })
}

mod stress {
    use super::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn a_hundred_thousand_look_backs_beside_a_hog_get_every_item_right() -> Result<()> {
        let _alone = large_stream();
        let cases = 4 * LOOK_BACKS.len();
        run_beside_the_hogs(&Load { cases, calls: 12_500, bits: 20, octaves: 7 })
    }
}
