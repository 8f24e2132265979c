//! A GPU, or the emulator.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::runtime::{self, Backend};
use crate::{DeviceOptions, Error, Result, Runtime, Stream, Tier};

/// A GPU, or the emulator. Clones are the same device.
///
/// A GPU is used through its primary context, which other CUDA libraries share.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    allocated: AtomicU64,
    peak: AtomicU64,
}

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
}

/// A device's memory, in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemoryUse {
    /// What no program has taken.
    pub free: u64,
    /// What the device has.
    pub total: u64,
    /// The buffers and scratch made through this `Device` and its clones.
    pub allocated: u64,
    /// The most that `allocated` has been.
    pub peak: u64,
}

impl Device {
    /// GPU number `ordinal`. A missing GPU is an error.
    pub fn gpu(ordinal: u32) -> Result<Self> {
        Self::open(&DeviceOptions { ordinal, ..DeviceOptions::new(Runtime::Cudarc) })
    }

    /// A new emulator, which stands for an H100.
    pub fn emulator() -> Result<Self> {
        Self::open(&DeviceOptions::new(Runtime::Emulator))
    }

    /// The first GPU, or the emulator if there is no driver or no GPU.
    pub fn gpu_or_emulator() -> Result<Self> {
        Self::open(&DeviceOptions::default())
    }

    /// The device that `options` describe.
    ///
    /// ```
    /// use warpfold::{Device, DeviceOptions, Runtime, Tier};
    ///
    /// let mut options = DeviceOptions::new(Runtime::Emulator);
    /// options.tier = Tier::Portable;
    /// assert_eq!(Device::open(&options)?.info().tier, Tier::Portable);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn open(options: &DeviceOptions) -> Result<Self> {
        let backend = match runtime::open(options.runtime.unwrap_or(Runtime::Cudarc), options) {
            Err(Error::NoDriver | Error::NoSuchGpu { count: 0, .. })
                if options.runtime.is_none() =>
            {
                runtime::open(Runtime::Emulator, options)
            }
            backend => backend,
        }?;
        Ok(Self(Arc::new(Shared {
            backend,
            allocated: AtomicU64::new(0),
            peak: AtomicU64::new(0),
        })))
    }

    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self)
    }

    /// What this device is.
    pub fn info(&self) -> &DeviceInfo {
        self.backend().info()
    }

    /// How much memory is free and in use.
    pub fn memory(&self) -> Result<MemoryUse> {
        let (free, total) = self.backend().free_and_total()?;
        Ok(MemoryUse {
            free,
            total,
            allocated: self.0.allocated.load(Relaxed),
            peak: self.0.peak.load(Relaxed),
        })
    }

    /// The greatest value that emulated kernels have passed to `simt::probe` under `name`.
    #[doc(hidden)]
    pub fn probe(&self, name: &str) -> Option<u64> {
        self.backend().probe(name)
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// Whether the two can use each other's buffers.
    pub(crate) fn shares_memory_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.info().ordinal.is_some_and(|o| other.info().ordinal == Some(o))
    }

    /// Allocates `bytes`, which is not zero.
    pub(crate) fn allocate(&self, bytes: u64) -> Result<u64> {
        let Some(address) = self.backend().allocate(bytes)? else {
            let (free, total) = self.backend().free_and_total()?;
            return Err(Error::OutOfMemory { needed: bytes, free, total });
        };
        self.0.peak.fetch_max(self.0.allocated.fetch_add(bytes, Relaxed) + bytes, Relaxed);
        Ok(address)
    }

    /// # Safety
    /// The arguments are those of one [`allocate`](Self::allocate), and nothing uses the memory.
    pub(crate) unsafe fn free(&self, address: u64, bytes: u64) {
        // SAFETY: the caller's promise.
        unsafe { self.backend().free(address, bytes) };
        self.0.allocated.fetch_sub(bytes, Relaxed);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.info() {
            DeviceInfo { name, ordinal: Some(ordinal), .. } => write!(f, "gpu:{ordinal}, {name}"),
            DeviceInfo { name, .. } => f.write_str(name),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(self.info()).finish()
    }
}
