//! Compiling kernels before their first call.

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::runtime::Emulator;
use crate::{Device, DeviceOptions, Result, Runtime, Stream};

impl Device {
    /// Compiles, on several threads, the kernels that `rehearse` launches, and gives their names.
    ///
    /// A kernel's first call otherwise compiles it, which takes a tenth of a second or more, and may
    /// wait for the whole card. Compiled kernels serve every `Device` of the card and tier.
    ///
    /// `rehearse` runs on an emulator that stands for this card, so give it short inputs of its own.
    /// Where a call picks its kernel by the data, as a sparse product does, give it such data. Sorts, top-k and
    /// segmented calls have other kernels for short inputs.
    ///
    /// ```
    /// use warpfold::{Device, DeviceReduce, DeviceScan};
    ///
    /// let kernels = Device::gpu_or_emulator()?.warm_up(|stream| {
    ///     let (input, mut sums) = (stream.zeroed::<f32>(1)?, stream.allocate::<f32>(1)?);
    ///     DeviceScan::inclusive_sum(stream, &input, &mut sums)?;
    ///     DeviceReduce::sum(stream, &sums).map(drop)
    /// })?;
    /// assert_eq!(kernels, ["reduce_sum_f32", "scan_sum_f32"]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn warm_up(
        &self,
        rehearse: impl FnOnce(&Stream) -> Result<()>,
    ) -> Result<Vec<&'static str>> {
        let options = DeviceOptions {
            tier: self.info().tier,
            emulator_checks: false,
            emulator_compute_capability: self.info().compute_capability,
            ..DeviceOptions::new(Runtime::Emulator)
        };
        let emulator = Arc::new(Emulator::noting_launches(&options)?);
        rehearse(&Self::on(emulator.clone(), &options)?.stream()?)?;

        let (launches, next) = (emulator.take_launches(), AtomicUsize::new(0));
        let compile_some = || {
            std::iter::from_fn(|| launches.get(next.fetch_add(1, Relaxed))).try_for_each(|noted| {
                self.heap().with_room(|| self.backend().compile(&noted.launch()))
            })
        };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(launches.len());
        thread::scope(|scope| {
            let threads = Vec::from_iter((0..threads).map(|_| scope.spawn(compile_some)));
            threads
                .into_iter()
                .try_for_each(|it| it.join().unwrap_or_else(|why| resume_unwind(why)))
        })?;
        Ok(BTreeSet::from_iter(launches.iter().map(|noted| noted.launch().name))
            .into_iter()
            .collect())
    }
}
