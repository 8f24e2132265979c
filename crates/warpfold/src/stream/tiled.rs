//! Launching a single-pass kernel: a block for each tile, joined by a look-back.

use warpfold_device::grid::{Length, LookBack, Offset, Tiles};
use warpfold_device::{Compiled, Kernel};

use super::Call;
use crate::runtime::Grid;
use crate::tuning::{Tuning, Tunings};
use crate::{Error, Result};

fn shared_bytes<K: Kernel, A: Copy, O: Offset>(
    kernel: impl Fn(Tiles<O>, LookBack<A>) -> K,
    length: Length,
    threads: u32,
    quads: u32,
) -> u32 {
    kernel(Tiles::new(length, quads, 0, 0), LookBack::unused()).shared_bytes(threads)
}

/// The items in a tile of a long input, as [`Call::launch_tiles`] cuts it.
pub fn most_tile_items<K: Kernel, A: Copy, O: Offset>(
    tuning: Tuning,
    kernel: impl Fn(Tiles<O>, LookBack<A>) -> K,
) -> Result<u64> {
    tuning.check()?;
    let bytes = |threads, quads| shared_bytes(&kernel, Length::exact(0), threads, quads);
    let (threads, quads) = tuning.shape(u64::MAX, &bytes);
    Ok((threads * quads * 4).into())
}

impl Call<'_> {
    /// The tuning for this stream: the one that it was given, else that of its tier, fitted to its
    /// card's shared memory, L2 cache and multiprocessors.
    pub fn tuning(&self, tunings: &Tunings) -> Tuning {
        self.stream.tuning.get().unwrap_or_else(|| tunings.for_card(self.stream.device().info()))
    }

    /// Launches the kernel that `kernel` builds over `length` items, with the largest tiles that
    /// `tuning` allows. `kernel` is called several times: to size the tiles, and once a launch.
    pub fn launch_tiles<K: Kernel, A: Copy, O: Offset>(
        &self,
        table: impl Compiled<K> + Copy,
        length: Length,
        tuning: Tuning,
        kernel: impl Fn(Tiles<O>, LookBack<A>) -> K,
    ) -> Result<()> {
        self.launch_waves(length, tuning, kernel, |kernel, grid| self.launch(table, &kernel, grid))
    }

    /// As [`launch_tiles`](Self::launch_tiles), but hands each wave to `launch`.
    pub(crate) fn launch_waves<K: Kernel, A: Copy, O: Offset>(
        &self,
        length: Length,
        tuning: Tuning,
        kernel: impl Fn(Tiles<O>, LookBack<A>) -> K,
        mut launch: impl FnMut(K, Grid) -> Result<()>,
    ) -> Result<()> {
        tuning.check()?;
        let group_shift = tuning.group_tiles.ilog2();
        let shared_bytes = |threads, quads| shared_bytes(&kernel, length, threads, quads);
        let (threads, quads) = tuning.shape(length.capacity(), &shared_bytes);
        let tile_items = u64::from(threads * quads * 4);
        if length.capacity().checked_add(tile_items).is_none_or(|end| end > O::MAX) {
            let (len, offset) = (length.capacity(), std::any::type_name::<O>());
            let reason = format!(
                "has {len} items, which with a tile of {tile_items} is more than {offset} offsets hold"
            );
            return Err(Error::invalid("input", reason));
        }

        let tiles = length.capacity().div_ceil(tile_items).max(1);
        let prefetch_tiles = tuning.prefetch_bytes / shared_bytes(threads, quads).max(1);
        let wave_tiles = tiles.min(tuning.wave_tiles.into()) as u32;
        let scratch = self
            .stream()
            .look_back_scratch(LookBack::<A>::scratch_words(wave_tiles, group_shift))?;
        let look_back = LookBack::new(self.own(&scratch)?, scratch.bytes / 8, group_shift);
        let launched =
            (0..tiles).step_by(wave_tiles as usize).enumerate().try_for_each(|(wave, first)| {
                let tiles_left = (tiles - first).min(wave_tiles.into()) as u32;
                // Only a wave's parity, and whether it is the first, matter.
                let wave = if wave == 0 { 0 } else { 2 - (wave % 2) as u32 };
                let tiles = Tiles::new(length, quads, first, wave).prefetching(prefetch_tiles);
                launch(kernel(tiles, look_back), Grid::new(tiles_left, threads))
            });
        // A launch that the emulator stopped halfway leaves states that would look fresh.
        launched.inspect_err(|_| self.stream.scratch.forget_look_back())
    }

    /// Calls `launch` with a look-back that has room for `states` totals.
    pub(crate) fn with_look_back<A: Copy>(
        &self,
        states: u64,
        launch: impl FnOnce(LookBack<A>) -> Result<()>,
    ) -> Result<()> {
        // A tag's epoch lasts only until each word has had its turn to be cleared.
        if states * size_of::<A>().div_ceil(4) as u64 > 1 << 28 {
            return Err(Error::invalid("tuning", "cuts the input into too many tiles"));
        }
        let scratch =
            self.stream().look_back_scratch(LookBack::<A>::scratch_words(states as u32, 31))?;
        launch(LookBack::new(self.own(&scratch)?, scratch.bytes / 8, 0))
            .inspect_err(|_| self.stream.scratch.forget_look_back())
    }
}
