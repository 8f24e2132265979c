//! What the emulator is asked to run.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Diagnostic;

/// How the emulator orders the threads and blocks of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Schedule {
    /// Decides who runs next. The same seed gives the same run.
    pub seed: u64,
    /// The most blocks in flight at once. Fewer are used if their threads would exceed 8,192.
    pub resident_blocks: u32,
    /// Whether the block that started last always runs first, which makes every look-back as long
    /// as it can be. Otherwise blocks run in random order, and some stall.
    pub newest_first: bool,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { seed: 0, resident_blocks: 5, newest_first: false }
    }
}

/// Global memory that a launch may touch.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "internal")]
pub struct Region {
    pub addresses: Range<u64>,
    pub writable: bool,
}

/// One launch of a kernel.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "internal")]
pub struct Launch<'a> {
    pub name: &'static str,
    pub entry: unsafe fn(*const u8),
    pub parameters: *const u8,
    pub blocks: u32,
    pub threads: u32,
    pub shared_bytes: u32,
    pub regions: &'a [Region],
    pub schedule: Schedule,
    /// Whether accesses to memory are checked.
    pub checks: bool,
    /// Whether the emulated card has the tuned tier's instructions.
    pub async_copy: bool,
}

/// The greatest value that each probe saw.
pub type Probes = BTreeMap<&'static str, u64>;

/// Why a launch did not run to its end.
#[derive(Debug)]
pub enum Failure {
    /// The kernel made a mistake.
    Mistake(Diagnostic),
    /// Nothing ran, since the host lacks the memory for the threads.
    OutOfMemory {
        /// In bytes.
        needed: u64,
    },
}
