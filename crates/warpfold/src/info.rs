//! What a runtime says of its device.

use crate::{Runtime, Tier};

/// What a device is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The card's name, or `emulator`.
    pub name: String,
    /// What runs the kernels.
    pub runtime: Runtime,
    /// The GPU's number, or `None` for the emulator.
    pub ordinal: Option<u32>,
    /// Major and minor.
    pub compute_capability: (u32, u32),
    /// The CUDA version that the driver supports, or `None` for the emulator.
    pub driver_version: Option<(u32, u32)>,
    /// The tier in use.
    pub tier: Tier,
    /// The most shared memory that a block may have, in bytes.
    pub max_shared_bytes: u32,
    /// How many multiprocessors there are.
    pub multiprocessors: u32,
    /// The shared memory that the blocks on one multiprocessor share out, in bytes.
    pub multiprocessor_shared_bytes: u32,
    /// The size of the L2 cache, in bytes.
    pub l2_bytes: u64,
}

impl DeviceInfo {
    /// The most shared memory that a block may have, if a multiprocessor is to hold two.
    pub(crate) fn shared_bytes_for_two(&self) -> u32 {
        let reserved = self.multiprocessor_shared_bytes.saturating_sub(self.max_shared_bytes);
        (self.multiprocessor_shared_bytes / 2).saturating_sub(reserved)
    }
}
