//! Launching one kernel of a call.

use warpfold_device::{Compiled, Kernel};

use super::Call;
use crate::runtime::{Command, Launch};
use crate::{Error, Result};

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grid {
    /// Blocks in the grid: below 2^31.
    pub blocks: u32,
    /// Threads in a block: a multiple of 32, up to 1024.
    pub threads: u32,
}

impl Grid {
    /// `blocks` blocks of `threads` threads.
    pub fn new(blocks: u32, threads: u32) -> Self {
        Self { blocks, threads }
    }
}

impl Call<'_> {
    /// Launches `kernel`, which `table` holds. A grid of no blocks does nothing.
    pub fn launch<K: Kernel, T: Compiled<K>>(
        &self,
        _table: T,
        kernel: &K,
        grid: Grid,
    ) -> Result<()> {
        let entry = T::entry();
        check_grid(grid)?;
        let (shared_bytes, most) =
            (kernel.shared_bytes(grid.threads), self.stream.device().info().max_shared_bytes);
        if shared_bytes > most {
            let reason = format!(
                "needs {shared_bytes} bytes of shared memory a block, and the device has {most}"
            );
            return Err(Error::invalid(entry.name, reason));
        }
        // SAFETY: any bytes, padding too, are valid as `MaybeUninit`.
        let parameters = unsafe {
            std::slice::from_raw_parts(std::ptr::from_ref(kernel).cast(), size_of::<K>())
        };
        let (name, ptx, emulate, regions) =
            (entry.name, entry.ptx, entry.emulate, &self.arguments.borrow().regions);
        let launch = Launch { name, ptx, emulate, parameters, grid, shared_bytes, regions };
        self.submit(grid.blocks as usize, Command::Launch(launch))
    }
}

fn check_grid(Grid { blocks, threads }: Grid) -> Result<()> {
    if !(32..=1024).contains(&threads) || !threads.is_multiple_of(32) {
        return Err(Error::invalid(
            "grid",
            format!("has {threads} threads a block, not a multiple of 32 up to 1024"),
        ));
    }
    if blocks >= 1 << 31 {
        return Err(Error::invalid(
            "grid",
            format!("has {blocks} blocks, and the limit is 2^31 - 1"),
        ));
    }
    Ok(())
}
