//! A GPU, through either crate's bindings of the driver.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::driver::{Driver, NO_DEVICE, OUT_OF_MEMORY, PoolProperties, STUB_LIBRARY, result_of};
use super::modules::{self, Compiler, Modules};
use super::pinned::{IdleBlocks, block_bytes};
use super::{Backend, Command, Handle, Launch, choose_tier, stub};
use crate::{DeviceInfo, DeviceOptions, Error, Result, Tier};

const MULTIPROCESSOR_COUNT: u32 = 16;
const L2_CACHE_SIZE: u32 = 38;
const COMPUTE_CAPABILITY_MAJOR: u32 = 75;
const COMPUTE_CAPABILITY_MINOR: u32 = 76;
const MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: u32 = 81;
const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: u32 = 97;
const POOL_MAY_ADD_DEPENDENCIES: u32 = 3;
const POOL_RELEASE_THRESHOLD: u32 = 4;
const POOL_RESERVED_BYTES: u32 = 5;
/// The legacy stream's answer while a stream that it would wait for is being captured.
const CAPTURE_IMPLICIT: u32 = 906;
const PINNED_FOR_EVERY_CONTEXT: u32 = 1;
const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;
/// Lets scratch be allocated and kernels be loaded during a capture.
const CAPTURE_MODE_RELAXED: u32 = 2;

pub struct Gpu<D: Driver> {
    info: DeviceInfo,
    device: i32,
    context: Handle,
    modules: Modules,
    pinned: Mutex<IdleBlocks>,
    driver: PhantomData<D>,
}

impl<D: Driver> Gpu<D> {
    pub fn open(options: &DeviceOptions) -> Result<Self> {
        let ordinal = options.ordinal;
        if !D::is_present() {
            return Err(Error::NoDriver);
        }
        // SAFETY: the driver is present, and every pointer is to a local of the right size.
        unsafe {
            match D::cuInit(0) {
                Err(Error::Driver { code: STUB_LIBRARY, .. }) => return Err(stub::explain()),
                Err(Error::Driver { code: NO_DEVICE, .. }) => {
                    return Err(Error::NoSuchGpu { ordinal, count: 0 });
                }
                other => other?,
            }
            let version = result_of(|version| D::cuDriverGetVersion(version))?.cast_unsigned();
            let version = (version / 1000, version % 1000 / 10);
            if version < (11, 4) {
                return Err(Error::DriverTooOld { version });
            }
            let count = result_of(|count| D::cuDeviceGetCount(count))?.cast_unsigned();
            if ordinal >= count {
                return Err(Error::NoSuchGpu { ordinal, count });
            }
            let device = result_of(|device| D::cuDeviceGet(device, ordinal.cast_signed()))?;
            let attribute = |id| {
                result_of(|value| D::cuDeviceGetAttribute(value, id, device))
                    .map(i32::cast_unsigned)
            };
            let mut name = [0; 256];
            D::cuDeviceGetName(name.as_mut_ptr(), 255, device)?;
            let name = CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned();
            let compute_capability =
                (attribute(COMPUTE_CAPABILITY_MAJOR)?, attribute(COMPUTE_CAPABILITY_MINOR)?);
            // The tuned tier's PTX is version 8.0.
            let highest = if version < (12, 0) { Tier::Portable } else { options.tier };
            let info = DeviceInfo {
                tier: choose_tier(&name, compute_capability, highest)?,
                name,
                runtime: D::RUNTIME,
                ordinal: Some(ordinal),
                compute_capability,
                driver_version: Some(version),
                max_shared_bytes: attribute(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
                multiprocessors: attribute(MULTIPROCESSOR_COUNT)?,
                multiprocessor_shared_bytes: attribute(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
                l2_bytes: attribute(L2_CACHE_SIZE)?.into(),
            };
            let context = match result_of(|context| D::cuDevicePrimaryCtxRetain(context, device)) {
                Err(Error::Driver { code: OUT_OF_MEMORY, .. }) => {
                    let total = result_of(|total| D::cuDeviceTotalMem_v2(total, device))? as u64;
                    return Err(Error::OutOfMemory { needed: 1, free: 0, total });
                }
                context => context?,
            };
            let (modules, pinned) = Default::default();
            Ok(Self { info, device, context, modules, pinned, driver: PhantomData })
        }
    }

    fn pinned(&self) -> MutexGuard<'_, IdleBlocks> {
        self.pinned.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work` with this GPU's context current. A thread that had another gets it back, and one
    /// that had none keeps this one, as with CUDA's runtime library.
    fn in_context<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let work = || match work() {
            Err(Error::Driver { code: OUT_OF_MEMORY, .. }) => {
                let (free, total) = free_and_total::<D>()?;
                Err(Error::OutOfMemory { needed: free + 1, free, total })
            }
            outcome => outcome,
        };
        // SAFETY: the context is retained, and a pop follows the push.
        let run = || unsafe {
            match result_of(|current| D::cuCtxGetCurrent(current))? {
                0 => return D::cuCtxSetCurrent(self.context).and_then(|()| work()),
                current if current == self.context => return work(),
                _ => {}
            }
            D::cuCtxPushCurrent_v2(self.context)?;
            let (result, popped) = (work(), result_of(|popped| D::cuCtxPopCurrent_v2(popped)));
            result.and_then(|result| popped.map(|_| result))
        };
        run().map_err(|error| self.modules.explain(error))
    }

    /// As [`in_context`](Self::in_context), for a wait or a query. Another library's capture in a
    /// strict mode would have the driver refuse it, on any stream, while the work goes on.
    fn beside_captures<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.in_context(|| {
            let mut mode = CAPTURE_MODE_RELAXED;
            // SAFETY: the pointer is to a local, and a second exchange restores the thread's mode.
            let mut exchange = || unsafe { D::cuThreadExchangeStreamCaptureMode(&raw mut mode) };
            let (exchanged, outcome) = (exchange(), work());
            _ = exchanged.and_then(|()| exchange());
            outcome
        })
    }
}

/// The context is current.
fn free_and_total<D: Driver>() -> Result<(u64, u64)> {
    let (mut free, mut total) = (0, 0);
    // SAFETY: both pointers are to locals.
    unsafe { D::cuMemGetInfo_v2(&raw mut free, &raw mut total) }?;
    Ok((free as u64, total as u64))
}

impl<D: Driver> Backend for Gpu<D> {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_and_total(&self) -> Result<(u64, u64)> {
        self.in_context(free_and_total::<D>)
    }

    fn allocate(&self, bytes: u64) -> Result<u64> {
        // The driver calls absurd sizes invalid, where they are only too large.
        if bytes >= 1 << 46 {
            let (free, total) = self.free_and_total()?;
            return Err(Error::OutOfMemory { needed: bytes, free, total });
        }
        // SAFETY: the pointer is to a local.
        match self.in_context(|| result_of(|to| unsafe { D::cuMemAlloc_v2(to, bytes as usize) })) {
            // The driver hands out whole pages, so it may refuse fewer bytes than are free.
            Err(Error::OutOfMemory { needed, free, total }) => {
                Err(Error::OutOfMemory { needed: needed.max(bytes), free, total })
            }
            address => address,
        }
    }

    unsafe fn free(&self, address: u64, _: u64) {
        // SAFETY: the caller's promise.
        _ = self.in_context(|| unsafe { D::cuMemFree_v2(address) });
    }

    fn create_pool(&self) -> Option<Handle> {
        let (properties, no) = (PoolProperties::on(self.device), 0);
        // SAFETY: the pointers are to locals, and a zero of 64 bits is one of 32 too.
        let create = || unsafe {
            let pool = result_of(|pool| D::cuMemPoolCreate(pool, &raw const properties))?;
            // Or the driver could make a stream wait for another, to reuse what that has freed.
            D::cuMemPoolSetAttribute(pool, POOL_MAY_ADD_DEPENDENCIES, &raw const no).map(|()| pool)
        };
        self.in_context(create).ok()
    }

    fn allocate_on(&self, pool: Handle, stream: Handle, bytes: u64) -> Result<u64> {
        // SAFETY: the handles are live, and the pointer is to a local.
        let allocate = |to| unsafe { D::cuMemAllocFromPoolAsync(to, bytes as usize, pool, stream) };
        self.in_context(|| result_of(allocate))
    }

    unsafe fn free_on(&self, stream: Handle, address: u64, _: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        self.in_context(|| unsafe { D::cuMemFreeAsync(address, stream) })
    }

    fn pool_bytes(&self, pool: Handle) -> Result<u64> {
        // SAFETY: the pool is live, and the attribute has 64 bits.
        let query = |bytes| unsafe { D::cuMemPoolGetAttribute(pool, POOL_RESERVED_BYTES, bytes) };
        self.in_context(|| result_of(query))
    }

    fn bound_pool(&self, pool: Handle, bytes: u64) {
        // SAFETY: the pool is live, and the attribute has 64 bits.
        _ = self.in_context(|| unsafe {
            D::cuMemPoolSetAttribute(pool, POOL_RELEASE_THRESHOLD, &raw const bytes)
        });
    }

    fn trim_pool(&self, pool: Handle, bytes: u64) {
        // SAFETY: the pool is live.
        _ = self.in_context(|| unsafe { D::cuMemPoolTrimTo(pool, bytes as usize) });
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>> {
        if bytes >= 1 << 46 {
            return Ok(None);
        }
        // SAFETY: the pointer is to a local.
        let allocate = |start| unsafe {
            D::cuMemHostAlloc(start, block_bytes(bytes), PINNED_FOR_EVERY_CONTEXT)
        };
        let kept = self.pinned().take(bytes);
        let start =
            kept.map_or_else(|| self.in_context(|| result_of(allocate)), |kept| Ok(kept.as_ptr()));
        let start = match start {
            Err(Error::OutOfMemory { .. }) => None,
            start => NonNull::new(start?),
        };
        // SAFETY: within the block.
        Ok(start.inspect(|start| unsafe { start.write_bytes(0, bytes) }))
    }

    unsafe fn free_pinned(&self, start: NonNull<u8>, bytes: usize) {
        if !self.pinned().keep(start, bytes) {
            // SAFETY: the caller's promise.
            _ = self.in_context(|| unsafe { D::cuMemFreeHost(start.as_ptr()) });
        }
    }

    fn trim_pinned(&self) {
        let idle = self.pinned().take_all();
        for start in idle {
            // SAFETY: nothing uses an idle block.
            _ = self.in_context(|| unsafe { D::cuMemFreeHost(start.as_ptr()) });
        }
    }

    fn compile(&self, launch: &Launch) -> Result<()> {
        self.in_context(|| {
            self.modules.function::<D>(launch, &self.info, Compiler::Linker).map(drop)
        })
    }

    fn create_stream(&self) -> Result<Handle> {
        self.in_context(|| {
            // SAFETY: the pointer is to a local.
            result_of(|stream| unsafe { D::cuStreamCreate(stream, STREAM_NON_BLOCKING) })
        })
    }

    fn destroy_stream(&self, stream: Handle) {
        // SAFETY: the handle is live.
        _ = self.in_context(|| unsafe { D::cuStreamDestroy_v2(stream) });
    }

    unsafe fn submit(&self, stream: Handle, command: Command) -> Result<()> {
        // SAFETY: the caller vouches for the memory. The driver copies a launch's parameters.
        self.in_context(|| unsafe {
            match command {
                Command::Launch(launch) => {
                    let function =
                        self.modules.function::<D>(&launch, &self.info, Compiler::Loader)?;
                    let (blocks, threads, shared) =
                        (launch.grid.blocks, launch.grid.threads, launch.shared_bytes);
                    let parameters = launch.all_parameters();
                    let mut parameter = parameters.as_ptr().cast();
                    let (parameters, extra) = (&raw mut parameter, std::ptr::null_mut());
                    D::cuLaunchKernel(
                        function, blocks, 1, 1, threads, 1, 1, shared, stream, parameters, extra,
                    )
                }
                Command::Fill { to, byte, bytes } => D::cuMemsetD8Async(to, byte, bytes, stream),
                Command::Copy { to, from, bytes } => {
                    D::cuMemcpyDtoDAsync_v2(to, from, bytes, stream)
                }
                Command::Upload { to, from, bytes } => {
                    D::cuMemcpyHtoDAsync_v2(to, from, bytes, stream)
                }
                Command::Download { to, from, bytes } => {
                    D::cuMemcpyDtoHAsync_v2(to, from, bytes, stream)
                }
                Command::Replay(graph) => D::cuGraphLaunch(graph, stream),
            }
        })
    }

    fn order(&self, first: Handle, then: Handle) -> Result<()> {
        // SAFETY: the handles are live. The driver keeps a destroyed event until it has fired.
        self.in_context(|| unsafe {
            let event = result_of(|event| D::cuEventCreate(event, EVENT_DISABLE_TIMING))?;
            let ordered =
                D::cuEventRecord(event, first).and_then(|()| D::cuStreamWaitEvent(then, event, 0));
            ordered.and(D::cuEventDestroy_v2(event))
        })
    }

    fn wait(&self, stream: Handle) -> Result<()> {
        // SAFETY: the handle is live.
        self.beside_captures(|| unsafe { D::cuStreamSynchronize(stream) })?;
        self.modules.print();
        Ok(())
    }

    fn create_event(&self) -> Result<Handle> {
        // SAFETY: the pointer is to a local.
        self.in_context(|| result_of(|to| unsafe { D::cuEventCreate(to, EVENT_DISABLE_TIMING) }))
    }

    fn record_event(&self, event: Handle, stream: Handle) -> Result<()> {
        // SAFETY: the handles are live.
        self.in_context(|| unsafe { D::cuEventRecord(event, stream) })
    }

    fn follow_event(&self, stream: Handle, event: Handle) -> Result<()> {
        // SAFETY: the handles are live.
        self.in_context(|| unsafe { D::cuStreamWaitEvent(stream, event, 0) })
    }

    fn has_happened(&self, event: Handle) -> bool {
        // SAFETY: the handle is live.
        self.beside_captures(|| Ok(unsafe { D::cuEventQuery(event) }.is_ok())) == Ok(true)
    }

    fn wait_for_event(&self, event: Handle) -> Result<()> {
        // SAFETY: the handle is live.
        self.beside_captures(|| unsafe { D::cuEventSynchronize(event) })
    }

    fn destroy_event(&self, event: Handle) {
        // SAFETY: the handle is live. The driver keeps a destroyed event until it has fired.
        _ = self.in_context(|| unsafe { D::cuEventDestroy_v2(event) });
    }

    fn is_idle(&self, stream: Handle) -> bool {
        // SAFETY: the handle is live.
        self.beside_captures(|| Ok(unsafe { D::cuStreamQuery(stream) }.is_ok())) == Ok(true)
    }

    fn is_capturing(&self, stream: Handle) -> bool {
        // SAFETY: the handle is live, and the pointer is to a local.
        let status =
            self.in_context(|| result_of(|to| unsafe { D::cuStreamIsCapturing(stream, to) }));
        matches!(status, Ok(1..) | Err(Error::Driver { code: CAPTURE_IMPLICIT, .. }))
    }

    fn begin_capture(&self, stream: Handle) -> Result<()> {
        // SAFETY: the handle is live.
        let begin = || unsafe { D::cuStreamBeginCapture_v2(stream, CAPTURE_MODE_RELAXED) };
        self.in_context(|| modules::begin_capture(begin))
    }

    fn end_capture(&self, stream: Handle) -> Result<Handle> {
        // SAFETY: the handle is live, and an executable graph does not need its template.
        self.in_context(|| unsafe {
            let template =
                modules::end_capture(|| result_of(|graph| D::cuStreamEndCapture(stream, graph)))?;
            let graph = result_of(|graph| D::cuGraphInstantiateWithFlags(graph, template, 0));
            D::cuGraphDestroy(template).and(graph)
        })
    }

    fn destroy_graph(&self, graph: Handle) {
        // SAFETY: the handle is live. The driver lets a replay in flight finish.
        _ = self.in_context(|| unsafe { D::cuGraphExecDestroy(graph) });
    }
}
