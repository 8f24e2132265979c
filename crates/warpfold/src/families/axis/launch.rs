//! Launching a kernel that takes a box of an array for each block.

use warpfold_device::Kernel;
use warpfold_device::grid::LookBack;
use warpfold_device::internal::{AxisTiles, Entry, Lines};

use super::plan::plan;
use crate::Result;
use crate::launch::{Call, Grid, Tunings};

/// A kernel's boxes, ready to be launched.
#[derive(Clone, Copy)]
pub struct Boxes {
    pub tiles: AxisTiles,
    grid: Grid,
}

impl Boxes {
    /// Those of `lines`, of which there are some, for the kernel that `kernel` builds. Its narrowest
    /// array has items of `item_bytes`.
    pub fn new<K: Kernel, A: Copy>(
        call: &Call,
        lines: Lines,
        (tunings, item_bytes): (&Tunings, usize),
        kernel: impl Fn(AxisTiles, LookBack<A>) -> K,
    ) -> Result<Self> {
        let shared_bytes = |tiles, threads| kernel(tiles, LookBack::unused()).shared_bytes(threads);
        let (tiles, grid) = plan(lines, call.tuning(tunings), item_bytes, &shared_bytes)?;
        Ok(Self { tiles, grid })
    }

    pub fn launch<K: Kernel, A: Copy>(
        self,
        call: &Call,
        entry: fn() -> Entry<K>,
        kernel: impl Fn(AxisTiles, LookBack<A>) -> K,
    ) -> Result<()> {
        let launch =
            |look_back| call.launch_entry(entry(), &kernel(self.tiles, look_back), self.grid);
        match self.tiles.trees.states() {
            0 => launch(LookBack::unused()),
            states => call.with_look_back(states, launch),
        }
    }
}
