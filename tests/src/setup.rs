//! Devices, tunings and schedules for tests.

use std::io::Write;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use warpfold::launch::Tuning;
use warpfold::{Device, DeviceOptions, Runtime, Stream, Tier};

fn options() -> DeviceOptions {
    DeviceOptions::from_env().expect("the environment names a device")
}

/// The device under test.
pub fn device() -> &'static Device {
    static DEVICE: LazyLock<Device> =
        LazyLock::new(|| Device::open(&options()).expect("the device opens"));
    &DEVICE
}

/// A new stream on the device under test.
pub fn stream() -> Stream {
    device().stream().unwrap()
}

/// A stream on a new emulator, in the tier under test, with `change` made to its options.
pub fn emulator(change: impl FnOnce(&mut DeviceOptions)) -> Stream {
    let mut options = options();
    options.runtime = Some(Runtime::Emulator);
    change(&mut options);
    Device::open(&options).unwrap().stream().unwrap()
}

/// Fails on the emulator. The test that calls it is marked `#[ignore = "needs a GPU"]`.
pub fn require_gpu() {
    assert_ne!(device().info().runtime, Runtime::Emulator, "this test needs a GPU");
}

/// Says, past the capture of output, that the calling test does not run here.
pub fn skip(reason: &str) {
    let test = std::thread::current();
    _ = writeln!(std::io::stderr(), "SKIPPED {}: {reason}", test.name().unwrap_or("a test"));
}

/// Tiles of one warp and 128 items, in groups of `group_tiles`.
pub fn tiny_tuning(group_tiles: u32) -> Tuning {
    let mut tuning = Tuning::new(32, 16 << 10).limit_items_per_thread(4);
    tuning.group_tiles = group_tiles;
    tuning
}

/// A tuning and, on the emulator, a schedule and a tier.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// Seeds the schedule, and the test's data.
    pub seed: u64,
    tuning: Option<Tuning>,
    resident_blocks: u32,
    portable: bool,
}

impl Setup {
    /// Mostly tunings so small that short inputs span many tiles, groups and waves.
    fn any() -> impl Strategy<Value = Self> {
        let tuning = (1..4_u32, 1..6_u32, 0..6_u32, 1..9_u32).prop_map(
            |(warps, quads, group_shift, groups)| {
                let mut tuning = tiny_tuning(1 << group_shift);
                (tuning.threads, tuning.max_items_per_thread, tuning.min_tiles) =
                    (32 * warps, 4 * quads * quads, 1 + groups % 2 * 7);
                (tuning.wave_tiles, tuning.prefetch_bytes) =
                    (groups << group_shift, (groups - 1) << 11);
                tuning
            },
        );
        (any::<u64>(), proptest::option::weighted(0.8, tuning), 1..12_u32, any::<bool>()).prop_map(
            |(seed, tuning, resident_blocks, portable)| Self {
                seed,
                tuning,
                resident_blocks,
                portable,
            },
        )
    }

    /// A stream that is set up so.
    pub fn stream(&self) -> Stream {
        let stream = match device().info().runtime {
            Runtime::Emulator => emulator(|options| {
                (options.schedule.seed, options.schedule.resident_blocks) =
                    (self.seed, self.resident_blocks);
                if self.portable {
                    options.tier = Tier::Portable;
                }
            }),
            _ => stream(),
        };
        stream.set_tuning(self.tuning);
        stream
    }
}

/// Lengths up to about `most`, many of them around a warp, a tiny tile, and 32 and 33 such tiles.
pub fn lengths(most: usize) -> impl Strategy<Value = usize> {
    let edges = proptest::sample::select(vec![1, 32, 128, 384, 1337, 32 * 128, 33 * 128]);
    prop_oneof![(edges, 0..3_usize).prop_map(|(edge, step)| edge + step - 1), 0..most]
}

/// Runs `test` on `cases` seeded setups and inputs, and shrinks one that fails.
pub fn check<S: Strategy>(cases: u32, inputs: S, test: impl Fn(Setup, S::Value)) {
    let rng_seed = RngSeed::Fixed(options().schedule.seed);
    let config = Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&(Setup::any(), inputs), |(setup, input)| {
        test(setup, input);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
