//! Checks that float results keep their bits.

use warpfold::{Result, Stream};

use crate::{assert_same, device, emulator, require_gpu, stream, tiny_tuning};

/// Expects the same `results` under each of `schedules`. Its second argument, which differs every
/// time, is how many items into their buffers the slices should start.
pub fn expect_bits_of_every_schedule(
    schedules: u32,
    results: impl Fn(&Stream, usize) -> Result<Vec<f32>>,
) {
    let under = |seed: u32| {
        let stream = emulator(|options| {
            options.schedule.seed = seed.into();
            options.schedule.resident_blocks = 1 + 9 * seed;
            options.schedule.newest_first = seed % 4 == 3;
        });
        stream.set_tuning(Some(tiny_tuning(2)));
        results(&stream, seed as usize).unwrap()
    };
    let first = under(0);
    (1..schedules).for_each(|seed| assert_same(&under(seed), &first));
}

/// Expects the same `results` on the GPU under test and on an emulator of its tier.
pub fn expect_bits_of_the_gpu(results: impl Fn(&Stream) -> Result<Vec<f32>>) {
    require_gpu();
    let emulator =
        emulator(|options| (options.tier, options.emulator_checks) = (device().info().tier, false));
    assert_same(&results(&stream()).unwrap(), &results(&emulator).unwrap());
}
