//! How many threads a launch has.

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

    pub(crate) fn check(self) -> Result<()> {
        let Self { blocks, threads } = self;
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
}
