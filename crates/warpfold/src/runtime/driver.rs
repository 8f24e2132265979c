//! The functions of the CUDA driver that are used, as `cudarc` and `cust` bind them.
//!
//! All are in CUDA 11.4, so a driver older than `cudarc`'s headers still has them.
#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute_copy;

use super::Handle;
use crate::{Error, Result, Runtime};

pub const OUT_OF_MEMORY: u32 = 2;
pub const STUB_LIBRARY: u32 = 34;
pub const NO_DEVICE: u32 = 100;

/// The crate behind a [`Driver`].
pub trait Bindings: Send + Sync + 'static {
    const RUNTIME: Runtime;
    fn is_present() -> bool;
    /// The driver's description of an error, or null.
    fn describe(code: u32) -> *const c_char;
}

pub struct Cudarc;

#[cfg(feature = "cust")]
pub struct Cust;

/// Passes an argument as the type that the bindings have for it.
///
/// # Safety
/// The two types are the same in C.
unsafe fn pass<T, U>(value: T) -> U {
    const { assert!(size_of::<T>() == size_of::<U>()) };
    // SAFETY: the caller's promise.
    unsafe { transmute_copy(&value) }
}

fn check<B: Bindings>(function: &'static str, code: u32) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    let text = B::describe(code);
    // SAFETY: the driver's descriptions are static C strings.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    let mut message = text.map_or("unknown error".to_owned(), String::from);
    // The errors that every later call repeats.
    if matches!(code, 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911) {
        message += "; the driver has given up this process's context, so restart the program";
    }
    Err(Error::Driver { function, code, message })
}

macro_rules! bind {
    ($bindings:ident, $($sys:ident)::+, $runtime:expr, $is_present:expr,
     {$($function:ident($($argument:ident: $type:ty),*);)*}) => {
        const _: () = {
            use $($sys)::+ as sys;

            impl Bindings for $bindings {
                const RUNTIME: Runtime = $runtime;

                fn is_present() -> bool {
                    $is_present
                }

                fn describe(code: u32) -> *const c_char {
                    let mut text = std::ptr::null();
                    // SAFETY: the code came from these bindings, and `text` is writable.
                    unsafe { sys::cuGetErrorString(pass(code), &mut text) };
                    text
                }
            }

            impl Driver for $bindings {
                $(unsafe fn $function($($argument: $type),*) -> Result<()> {
                    // SAFETY: the signature is the driver's, and the caller keeps its contract.
                    check::<Self>(stringify!($function), unsafe { sys::$function($(pass($argument)),*) } as u32)
                })*
            }
        };
    };
}

macro_rules! declare {
    ({$($function:ident($($argument:ident: $type:ty),*);)*}) => {
        /// Each function has the contract that the driver's documentation gives it.
        pub trait Driver: Bindings {
            $(unsafe fn $function($($argument: $type),*) -> Result<()>;)*
        }
    };
}

fn cudarc_finds_driver() -> bool {
    // `cudarc` has this function only when it loads the driver at run time. When a dependant has
    // it link the driver, the glob import does not bring one in, and this one is used.
    #[allow(dead_code)]
    unsafe fn is_culib_present() -> bool {
        true
    }
    {
        #[allow(unused_imports)]
        use cudarc::driver::sys::*;
        // SAFETY: it only tries to load the driver.
        unsafe { is_culib_present() }
    }
}

macro_rules! driver {
    ($functions:tt) => {
        declare!($functions);
        bind!(Cudarc, cudarc::driver::sys, Runtime::Cudarc, cudarc_finds_driver(), $functions);
        #[cfg(feature = "cust")]
        bind!(Cust, cust::sys, Runtime::Cust, true, $functions);
    };
}

driver!({
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut i32);
    cuDeviceGetCount(count: *mut i32);
    cuDeviceGet(device: *mut i32, ordinal: i32);
    cuDeviceGetName(name: *mut c_char, len: i32, device: i32);
    cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: i32);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32);
    cuDevicePrimaryCtxRelease_v2(device: i32);
    cuCtxGetCurrent(context: *mut Handle);
    cuCtxSetCurrent(context: Handle);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: *mut Handle);
    cuCtxGetLimit(value: *mut usize, limit: u32);
    cuCtxSetLimit(limit: u32, value: usize);

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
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
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    cuEventCreate(event: *mut Handle, flags: u32);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventDestroy_v2(event: Handle);

    cuModuleLoadData(module: *mut Handle, image: *const c_char);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuFuncGetAttribute(value: *mut i32, attribute: u32, function: Handle);
    cuFuncSetAttribute(function: Handle, attribute: u32, value: i32);
    cuLaunchKernel(function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, shared_bytes: u32, stream: Handle, parameters: *mut *const c_void, extra: *mut *mut c_void);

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
