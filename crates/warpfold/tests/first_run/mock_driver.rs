//! A driver with one card, in which `MOCK_FAILS=function=code` makes one function fail.
//!
//! The tests compile this file by itself, as `libcuda.so`.
#![allow(non_snake_case)]

use std::ffi::c_char;

fn result(function: &str) -> u32 {
    let setting = std::env::var("MOCK_FAILS").unwrap_or_default();
    let code = setting.split_once('=').filter(|(name, _)| *name == function);
    code.map_or(0, |(_, code)| code.parse().unwrap())
}

/// Each function names its arguments as far as the last that it writes a result through.
macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty $(= $value:expr)?),*);)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_variables)]
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            // SAFETY: the caller passes places for the results.
            $($(unsafe { $argument.write($value) };)?)*
            result(stringify!($name))
        }
    )*};
}

functions! {
    cuInit();
    cuGetErrorString(code: u32, text: *mut *const c_char = c"mocked".as_ptr());
    cuDriverGetVersion(version: *mut i32 = 12_000);
    cuDeviceGetCount(count: *mut i32 = 1);
    cuDeviceGet();
    cuDeviceGetName();
    cuDeviceGetAttribute(value: *mut i32 = 9);
    cuDeviceTotalMem_v2(total: *mut usize = 80_000);
    cuDevicePrimaryCtxRetain(context: *mut usize = 1);
    cuDevicePrimaryCtxRelease_v2();
    cuCtxGetCurrent(context: *mut usize = 1);
    cuMemGetInfo_v2(free: *mut usize = 500, total: *mut usize = 80_000);
    cuMemAlloc_v2(address: *mut u64 = 4096);
    cuMemFree_v2();
    cuMemsetD8Async();
    cuStreamCreate(stream: *mut usize = 16);
    cuStreamDestroy_v2();
    cuStreamSynchronize();
    cuStreamBeginCapture_v2();
    cuStreamEndCapture();
    cuGraphInstantiateWithFlags();
    cuGraphDestroy();
    cuGraphExecDestroy();
}
