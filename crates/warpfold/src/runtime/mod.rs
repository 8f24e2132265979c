//! The three runtimes, behind one trait.

mod driver;
mod emulator;
mod event;
mod filling;
mod gpu;
mod grid;
mod mailbox;
mod modules;
mod pinned;
mod ptx;
mod stub;

use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError};

use warpfold_device::internal::Ptx;
use warpfold_emulator::internal::Region;

pub use self::emulator::Emulator;
pub use self::event::Event;
pub use self::filling::{Bound, Filled, Filling};
pub use self::grid::Grid;
pub use self::ptx::{module as module_text, ptx};
pub use self::stub::driver_stub;
use crate::{DeviceInfo, DeviceOptions, Error, Result, Runtime, Tier};

/// A runtime's name for a stream, an event, a pool or a graph.
pub type Handle = usize;

/// A GPU's handle for the legacy default stream.
pub const LEGACY_STREAM: Handle = 1;
/// A GPU's handle for the calling thread's own stream.
pub const PER_THREAD_STREAM: Handle = 2;

/// One launch, with the kernel's type erased.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub name: &'static str,
    pub ptx: &'static Ptx,
    pub emulate: unsafe fn(*const u8),
    pub parameters: &'a [MaybeUninit<u8>],
    pub grid: Grid,
    pub shared_bytes: u32,
    /// The memory that the kernel may touch.
    pub regions: &'a [Region],
    /// What fills the kernel's holes, if it is a template.
    pub bound: Option<&'a Bound>,
}

impl Launch<'_> {
    /// The kernel's bytes, and for a template its filling's after them.
    fn all_parameters(&self) -> Cow<'_, [MaybeUninit<u8>]> {
        let Some(Bound { captures, .. }) = self.bound else { return self.parameters.into() };
        let mut bytes = Vec::with_capacity(self.parameters.len() + 8 * (captures.len() + 1));
        bytes.extend_from_slice(self.parameters);
        bytes.resize(bytes.len().next_multiple_of(8), MaybeUninit::new(0));
        bytes.extend(bytemuck::cast_slice(captures).iter().copied().map(MaybeUninit::new));
        bytes.into()
    }

    /// What tells its code from that of every other kernel.
    fn module_key(&self) -> (usize, &'static str) {
        let filling = self.bound.map(|bound| Arc::as_ptr(&bound.filling).addr());
        (filling.unwrap_or(std::ptr::from_ref(self.ptx).addr()), self.name)
    }
}

/// Work for a stream. Addresses are on the device, and pointers on the host.
#[derive(Clone, Copy)]
pub enum Command<'a> {
    Launch(Launch<'a>),
    Fill { to: u64, byte: u8, bytes: usize },
    Copy { to: u64, from: u64, bytes: usize },
    Upload { to: u64, from: *const u8, bytes: usize },
    Download { to: *mut u8, from: u64, bytes: usize },
    Replay(Handle),
}

/// What a runtime does. Handles passed in are live ones of the same device.
pub trait Backend: Send + Sync {
    fn info(&self) -> &DeviceInfo;
    fn free_and_total(&self) -> Result<(u64, u64)>;
    fn allocate(&self, bytes: u64) -> Result<u64>;
    /// # Safety
    /// The arguments are those of one `allocate`, and nothing uses the memory.
    unsafe fn free(&self, address: u64, bytes: u64);

    /// A pool for allocations in stream order, unless the device has none.
    fn create_pool(&self) -> Option<Handle>;
    fn allocate_on(&self, pool: Handle, stream: Handle, bytes: u64) -> Result<u64>;
    /// # Safety
    /// The memory is that of one `allocate_on`, and only work that `stream` follows uses it.
    unsafe fn free_on(&self, stream: Handle, address: u64, bytes: u64) -> Result<()>;
    /// What the pool has taken from the device.
    fn pool_bytes(&self, pool: Handle) -> Result<u64>;
    /// Has every wait trim the pool to `bytes`.
    fn bound_pool(&self, pool: Handle, bytes: u64);
    /// Shrinks the pool towards `bytes`, by memory whose frees are known to have run.
    fn trim_pool(&self, pool: Handle, bytes: u64);

    /// Zeroed host memory that copies need not be staged for, or `None` if it is not to be had.
    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>>;
    /// # Safety
    /// The arguments are those of one `allocate_pinned`, and nothing uses the memory.
    unsafe fn free_pinned(&self, start: NonNull<u8>, bytes: usize);
    /// Frees the pinned memory that is kept for reuse.
    fn trim_pinned(&self) {}

    /// Makes the kernel ready, as its first launch would.
    fn compile(&self, _launch: &Launch) -> Result<()> {
        Ok(())
    }

    fn create_stream(&self) -> Result<Handle>;
    fn destroy_stream(&self, stream: Handle);
    /// # Safety
    /// The memory that the command touches stays valid, and free of races, until it has run.
    unsafe fn submit(&self, stream: Handle, command: Command) -> Result<()>;
    /// Makes later work on `then` wait for the work now on `first`.
    fn order(&self, first: Handle, then: Handle) -> Result<()>;
    fn wait(&self, stream: Handle) -> Result<()>;

    fn create_event(&self) -> Result<Handle>;
    fn record_event(&self, event: Handle, stream: Handle) -> Result<()>;
    fn follow_event(&self, stream: Handle, event: Handle) -> Result<()>;
    fn has_happened(&self, event: Handle) -> bool;
    fn wait_for_event(&self, event: Handle) -> Result<()>;
    fn destroy_event(&self, event: Handle);

    /// Whether all work on `stream` is known to have run. It does not wait.
    fn is_idle(&self, _stream: Handle) -> bool {
        false
    }
    /// Whether work on `stream` would now be recorded, or spoil a capture.
    fn is_capturing(&self, stream: Handle) -> bool;
    /// From now on, commands on `stream` are recorded and not run.
    fn begin_capture(&self, stream: Handle) -> Result<()>;
    fn end_capture(&self, stream: Handle) -> Result<Handle>;
    fn destroy_graph(&self, graph: Handle);

    fn probe(&self, _name: &str) -> Option<u64> {
        None
    }

    /// Whether kernels could read `address` here, though it is the host's and not the device's.
    fn reaches_host_memory_at(&self, _address: u64) -> bool {
        false
    }
}

/// A new emulator, or a GPU. That is opened once, and like its context lasts as long as the process,
/// so that a kernel is compiled once.
pub fn open(runtime: Runtime, options: &DeviceOptions) -> Result<Arc<dyn Backend>> {
    type Opened = ((Runtime, u32, Tier), Arc<dyn Backend>);
    static GPUS: Mutex<Vec<Opened>> = Mutex::new(Vec::new());
    if runtime == Runtime::Emulator {
        return open_anew(runtime, options);
    }
    let key = (runtime, options.ordinal, options.tier);
    let mut gpus = GPUS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, gpu)) = gpus.iter().find(|(other, _)| *other == key) {
        return Ok(gpu.clone());
    }
    Ok(gpus.push_mut((key, open_anew(runtime, options)?)).1.clone())
}

fn open_anew(runtime: Runtime, options: &DeviceOptions) -> Result<Arc<dyn Backend>> {
    Ok(match runtime {
        Runtime::Emulator => Arc::new(Emulator::open(options)?),
        Runtime::Cudarc => Arc::new(gpu::Gpu::<driver::Cudarc>::open(options)?),
        #[cfg(feature = "cust")]
        Runtime::Cust => Arc::new(gpu::Gpu::<driver::Cust>::open(options)?),
        #[cfg(not(feature = "cust"))]
        Runtime::Cust => {
            return Err(Error::invalid(
                "device",
                "is cust, but warpfold was built without that feature",
            ));
        }
    })
}

/// The best tier up to `highest` that a card runs.
fn choose_tier(name: &str, compute_capability: (u32, u32), highest: Tier) -> Result<Tier> {
    if compute_capability < (7, 5) {
        return Err(Error::CardTooOld { name: name.to_owned(), compute_capability });
    }
    Ok(if compute_capability < (9, 0) { Tier::Portable } else { highest })
}
