//! A GPU, or the emulator.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::heap::Heap;
use crate::runtime::{self, Backend, Event};
use crate::{DeviceInfo, DeviceOptions, Error, Result, Runtime};

/// A GPU, or the emulator. Clones are the same device.
///
/// A GPU is used through its primary context, which other CUDA libraries share. The context, its
/// compiled kernels and its pool of memory last as long as the process, so opening it again is cheap.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Arc<dyn Backend>,
    heap: Arc<Heap>,
    uses_pool: bool,
    allocated: AtomicU64,
    peak: AtomicU64,
}

/// A device's memory, in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemoryUse {
    /// What no program has taken, and what is `pooled`: the room for new buffers.
    pub free: u64,
    /// What the device has.
    pub total: u64,
    /// The buffers and scratch made through this `Device` and its clones.
    pub allocated: u64,
    /// The most that `allocated` has been.
    pub peak: u64,
    /// What this process has freed on the card, and keeps for reuse.
    pub pooled: u64,
    /// The scratch that all of this process's streams on the card keep.
    pub scratch: u64,
    /// What `pooled` and `scratch` are held to: see [`Device::set_keep_limit`].
    pub keep_limit: u64,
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

    /// The first GPU, or the emulator if there is no driver or no GPU. A driver that is there but
    /// does not work, or is [hidden by a stub](Error::StubDriver), is an error.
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
        Self::on(backend, options)
    }

    pub(crate) fn on(backend: Arc<dyn Backend>, options: &DeviceOptions) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            heap: Heap::of(&backend)?,
            backend,
            uses_pool: options.memory_pool,
            allocated: AtomicU64::new(0),
            peak: AtomicU64::new(0),
        })))
    }

    /// The file that was loaded as the driver, if it is the CUDA toolkit's stub: one cause of
    /// [`Error::NoDriver`].
    ///
    /// ```
    /// if let Some(stub) = warpfold::Device::driver_stub() {
    ///     eprintln!("{} is on LD_LIBRARY_PATH", stub.display());
    /// }
    /// ```
    pub fn driver_stub() -> Option<PathBuf> {
        runtime::driver_stub()
    }

    /// What this device is.
    pub fn info(&self) -> &DeviceInfo {
        self.backend().info()
    }

    /// How much memory is free and in use.
    pub fn memory(&self) -> Result<MemoryUse> {
        let ((free, total), heap) = (self.backend().free_and_total()?, self.heap());
        let pooled = heap.pooled()?;
        Ok(MemoryUse {
            free: total.min(free + pooled),
            total,
            allocated: self.0.allocated.load(Relaxed),
            peak: self.0.peak.load(Relaxed),
            pooled,
            scratch: heap.scratch(),
            keep_limit: heap.limit(),
        })
    }

    /// Bounds the idle memory that this process keeps on the card: streams' scratch, and what the
    /// pool keeps of dropped buffers. By default that is an eighth of the card.
    ///
    /// Scratch above the limit is freed after each call, and the pool shrinks at each wait.
    ///
    /// ```
    /// let device = warpfold::Device::emulator()?;
    /// let stream = device.stream()?;
    /// device.set_keep_limit(1 << 20);
    /// drop(stream.allocate::<u8>(5 << 20)?);
    /// stream.synchronize()?;
    /// assert!(device.memory()?.pooled <= 1 << 20);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn set_keep_limit(&self, bytes: u64) {
        self.heap().set_limit(bytes);
    }

    /// Gives the driver all idle memory now, so that another library can have it: every stream's
    /// scratch, the pool's, and pinned memory. It waits for the work that last used that memory.
    ///
    /// A call does this by itself, for the card's memory, before it returns [`Error::OutOfMemory`].
    ///
    /// ```
    /// let device = warpfold::Device::emulator()?;
    /// let stream = device.stream()?;
    /// drop(stream.scratch::<u8>(1 << 20)?);
    /// device.release_memory();
    /// assert_eq!((device.memory()?.scratch, device.memory()?.pooled), (0, 0));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn release_memory(&self) {
        self.heap().give_back();
        self.backend().trim_pinned();
    }

    /// The greatest value that emulated kernels have passed to
    /// [`probe`](warpfold_device::simt::probe) under `name`, if any. A GPU always gives `None`.
    ///
    /// The emulator itself notes the size of every launch's blocks, as `threads` and `shared bytes`.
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

    pub(crate) fn heap(&self) -> &Heap {
        &self.0.heap
    }

    pub(crate) fn uses_pool(&self) -> bool {
        self.0.uses_pool
    }

    pub(crate) fn event(&self) -> Result<Event> {
        Event::new(&self.0.backend)
    }

    pub(crate) fn count_allocation(&self, bytes: u64) {
        self.0.peak.fetch_max(self.0.allocated.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }

    pub(crate) fn count_free(&self, bytes: u64) {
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
