//! The functions of the CUDA driver that are used, from the library that `cudarc` or `cust` uses.
//!
//! Those crates' own declarations return an enum, and a code that it lacks would be undefined
//! behaviour. These return an integer. All are in CUDA 11.4.
#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use libloading::Library;

use super::Handle;
use crate::{Error, Result, Runtime};

pub const OUT_OF_MEMORY: u32 = 2;
pub const STUB_LIBRARY: u32 = 34;
pub const NO_DEVICE: u32 = 100;
const NOT_FOUND: u32 = 500;

/// The driver's `CUmemPoolProps`.
#[repr(C)]
#[derive(Default)]
pub struct PoolProperties {
    allocation_type: u32,
    handle_types: u32,
    location_type: u32,
    location: i32,
    reserved: [u64; 9],
}

impl PoolProperties {
    /// Memory that stays on `device`, and is not shared with other processes.
    pub fn on(device: i32) -> Self {
        Self { allocation_type: 1, location_type: 1, location: device, ..Self::default() }
    }
}

/// The library that `cudarc` loads or links.
pub struct Cudarc;

/// The library that `cust` links.
#[cfg(feature = "cust")]
pub struct Cust;

fn check<D: Driver>(function: &'static str, code: u32) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    let mut text = std::ptr::null();
    // SAFETY: `text` is writable, and the driver's descriptions are static C strings.
    let text = unsafe {
        let described =
            function != "cuGetErrorString" && D::cuGetErrorString(code, &raw mut text).is_ok();
        (described && !text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
    };
    let remedy = match code {
        46 => "; another process may have the card to itself: see the compute mode in `nvidia-smi`",
        221 => "; kernels are compiled from PTX, which needs the driver's libnvidia-ptxjitcompiler",
        223 => "; kernels are compiled from PTX, so unset CUDA_DISABLE_PTX_JIT",
        802 => "; a machine with NVSwitch needs its fabric manager to run",
        803 => {
            "; libcuda is not of the kernel module's version: reboot after an update of the driver"
        }
        804 => "; take the toolkit's `compat` folder out of LD_LIBRARY_PATH, or update the driver",
        // The errors that every later call repeats.
        226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911 => {
            "; the driver has given up this process's context, so restart the program"
        }
        _ => "",
    };
    let message = format!("{}{remedy}", text.as_deref().unwrap_or("unknown error"));
    Err(Error::Driver { function, code, message })
}

fn cudarc_library() -> Option<&'static Library> {
    static LINKED: LazyLock<Option<Library>> = LazyLock::new(|| {
        // SAFETY: loading the driver has no preconditions.
        unsafe { Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }) }.ok()
    });
    // `cudarc` has these two only when it loads the driver at run time. When a dependant has it
    // link the driver, the glob import brings in neither, and the ones here are used.
    #[allow(dead_code)]
    unsafe fn is_culib_present() -> bool {
        LINKED.is_some()
    }
    #[allow(dead_code)]
    unsafe fn culib() -> &'static Library {
        LINKED.as_ref().expect("it is present")
    }
    {
        #[allow(unused_imports)]
        use cudarc::driver::sys::*;
        // SAFETY: they only load the driver.
        unsafe { is_culib_present().then(|| culib()) }
    }
}

macro_rules! driver {
    ({$($function:ident($($argument:ident: $type:ty),*);)*}) => {
        /// Each function has the contract that the driver's documentation gives it.
        pub trait Driver: Send + Sync + Sized + 'static {
            const RUNTIME: Runtime;
            fn is_present() -> bool;
            $(unsafe fn $function($($argument: $type),*) -> Result<()>;)*
        }

        impl Driver for Cudarc {
            const RUNTIME: Runtime = Runtime::Cudarc;

            fn is_present() -> bool {
                cudarc_library().is_some()
            }

            $(unsafe fn $function($($argument: $type),*) -> Result<()> {
                type Function = unsafe extern "system" fn($($type),*) -> u32;
                static FUNCTION: LazyLock<Option<Function>> = LazyLock::new(|| {
                    // SAFETY: the signature is the driver's, and the library is never unloaded.
                    Some(*unsafe { cudarc_library()?.get(stringify!($function)) }.ok()?)
                });
                // SAFETY: the caller keeps the function's contract.
                let code = FUNCTION.map_or(NOT_FOUND, |function| unsafe { function($($argument),*) });
                check::<Self>(stringify!($function), code)
            })*
        }

        #[cfg(feature = "cust")]
        impl Driver for Cust {
            const RUNTIME: Runtime = Runtime::Cust;

            fn is_present() -> bool {
                true
            }

            $(unsafe fn $function($($argument: $type),*) -> Result<()> {
                unsafe extern "system" {
                    fn $function($($argument: $type),*) -> u32;
                }
                // SAFETY: the signature is the driver's, and the caller keeps its contract.
                check::<Self>(stringify!($function), unsafe { $function($($argument),*) })
            })*
        }
    };
}

driver!({
    cuInit(flags: u32);
    cuGetErrorString(code: u32, text: *mut *const c_char);
    cuDriverGetVersion(version: *mut i32);
    cuDeviceGetCount(count: *mut i32);
    cuDeviceGet(device: *mut i32, ordinal: i32);
    cuDeviceGetName(name: *mut c_char, len: i32, device: i32);
    cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: i32);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: i32);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32);
    cuCtxGetCurrent(context: *mut Handle);
    cuCtxSetCurrent(context: Handle);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: *mut Handle);
    cuCtxGetLimit(value: *mut usize, limit: u32);
    cuCtxSynchronize();
    cuCtxSetLimit(limit: u32, value: usize);

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemPoolCreate(pool: *mut Handle, properties: *const PoolProperties);
    cuMemPoolSetAttribute(pool: Handle, attribute: u32, value: *const u64);
    cuMemPoolGetAttribute(pool: Handle, attribute: u32, value: *mut u64);
    cuMemPoolTrimTo(pool: Handle, bytes: usize);
    cuMemAllocFromPoolAsync(address: *mut u64, bytes: usize, pool: Handle, stream: Handle);
    cuMemFreeAsync(address: u64, stream: Handle);
    cuMemHostAlloc(memory: *mut *mut u8, bytes: usize, flags: u32);
    cuMemHostGetDevicePointer_v2(address: *mut u64, memory: *mut u8, flags: u32);
    cuMemFreeHost(memory: *mut u8);
    cuMemsetD8Async(to: u64, byte: u8, bytes: usize, stream: Handle);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, bytes: usize, stream: Handle);

    cuStreamCreate(stream: *mut Handle, flags: u32);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamSynchronize(stream: Handle);
    cuStreamQuery(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    cuEventCreate(event: *mut Handle, flags: u32);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventQuery(event: Handle);
    cuEventSynchronize(event: Handle);
    cuEventDestroy_v2(event: Handle);

    cuLinkCreate_v2(options: u32, names: *const u32, values: *const usize, linker: *mut Handle);
    cuLinkAddData_v2(linker: Handle, kind: u32, data: *const c_char, bytes: usize, name: *const c_char,
        options: u32, names: *const u32, values: *const usize);
    cuLinkComplete(linker: Handle, image: *mut *const c_char, bytes: *mut usize);
    cuLinkDestroy(linker: Handle);
    cuModuleLoadData(module: *mut Handle, image: *const c_char);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuFuncGetAttribute(value: *mut i32, attribute: u32, function: Handle);
    cuFuncSetAttribute(function: Handle, attribute: u32, value: i32);
    cuLaunchKernel(function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, shared_bytes: u32, stream: Handle, parameters: *mut *const c_void, extra: *mut *mut c_void);

    cuThreadExchangeStreamCaptureMode(mode: *mut u32);
    cuStreamIsCapturing(stream: Handle, status: *mut u32);
    cuStreamBeginCapture_v2(stream: Handle, mode: u32);
    cuStreamEndCapture(stream: Handle, graph: *mut Handle);
    cuGraphInstantiateWithFlags(executable: *mut Handle, graph: Handle, flags: u64);
    cuGraphDestroy(graph: Handle);
    cuGraphLaunch(executable: Handle, stream: Handle);
    cuGraphExecDestroy(executable: Handle);
});

/// Calls a driver function that has one result, and returns that.
pub fn result_of<T: Default>(call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    let mut result = T::default();
    call(&raw mut result).map(|()| result)
}
