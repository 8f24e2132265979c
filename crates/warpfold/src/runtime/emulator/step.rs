//! A command in the form that the emulator runs, at once or from a graph.

use std::mem::MaybeUninit;
use std::ptr::{copy, with_exposed_provenance_mut};

use warpfold_device::internal::Ptx;
use warpfold_device::internal::host::with_filling;
use warpfold_emulator::internal::{self, Failure, Probes, Region};

use super::order::Touch;
use crate::runtime::{Bound, Grid, Launch};
use crate::{DeviceOptions, Tier};

pub fn pointer(address: u64) -> *mut u8 {
    with_exposed_provenance_mut(address as usize)
}

#[derive(Clone)]
pub enum Step {
    Launch(Recorded),
    Fill { to: u64, byte: u8, bytes: usize },
    Copy { to: u64, from: u64, bytes: usize, route: Route },
}

/// Between which memories a copy goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    OnDevice,
    Upload,
    Download,
}

/// A launch that owns its parameters.
#[derive(Clone)]
pub struct Recorded {
    name: &'static str,
    ptx: &'static Ptx,
    entry: unsafe fn(*const u8),
    parameters: Vec<MaybeUninit<u8>>,
    grid: Grid,
    shared_bytes: u32,
    regions: Vec<Region>,
    bound: Option<Bound>,
}

impl Recorded {
    pub fn new(launch: Launch) -> Self {
        Self {
            name: launch.name,
            ptx: launch.ptx,
            entry: launch.emulate,
            parameters: launch.parameters.to_vec(),
            grid: launch.grid,
            shared_bytes: launch.shared_bytes,
            regions: launch.regions.to_vec(),
            bound: launch.bound.cloned(),
        }
    }

    pub fn launch(&self) -> Launch<'_> {
        Launch {
            name: self.name,
            ptx: self.ptx,
            emulate: self.entry,
            parameters: &self.parameters,
            grid: self.grid,
            shared_bytes: self.shared_bytes,
            regions: &self.regions,
            bound: self.bound.as_ref(),
        }
    }
}

impl Step {
    pub fn touches(&self) -> Vec<Touch> {
        let touch = |by, start, bytes: usize, writes| Touch {
            by,
            addresses: start..start + bytes as u64,
            writes,
        };
        match *self {
            Self::Launch(Recorded { name: by, ref regions, .. }) => (regions.iter().cloned())
                .map(|Region { addresses, writable }| Touch { by, addresses, writes: writable })
                .collect(),
            Self::Fill { to, bytes, .. } => vec![touch("a fill", to, bytes, true)],
            Self::Copy { to, from, bytes, route } => {
                let by = match route {
                    Route::OnDevice => "a copy",
                    Route::Upload => "an upload",
                    Route::Download => "a download",
                };
                vec![touch(by, from, bytes, false), touch(by, to, bytes, true)]
            }
        }
    }

    /// # Safety
    /// The memory that the step touches is valid.
    pub unsafe fn run(&self, options: &DeviceOptions, tier: Tier) -> Result<Probes, Failure> {
        // SAFETY: the caller's promise.
        unsafe {
            match *self {
                Self::Launch(ref launch) => {
                    let run = || {
                        internal::run(internal::Launch {
                            name: launch.name,
                            entry: launch.entry,
                            parameters: launch.parameters.as_ptr().cast(),
                            blocks: launch.grid.blocks,
                            threads: launch.grid.threads,
                            shared_bytes: launch.shared_bytes,
                            regions: &launch.regions,
                            schedule: options.schedule,
                            checks: options.emulator_checks,
                            async_copy: tier == Tier::Tuned,
                        })
                    };
                    let Some(Bound { filling, captures }) = &launch.bound else { return run() };
                    return with_filling(
                        &|hole, words| filling.interpret(hole, captures, words),
                        run,
                    );
                }
                Self::Fill { to, byte, bytes } => pointer(to).write_bytes(byte, bytes),
                Self::Copy { to, from, bytes, .. } => copy(pointer(from), pointer(to), bytes),
            }
        }
        Ok(Probes::new())
    }
}
