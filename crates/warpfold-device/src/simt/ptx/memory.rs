//! Loads, stores and asynchronous copies, each naming its address space.

use core::mem::MaybeUninit;

use super::ptx;
use crate::simt::Words;
use crate::simt::words::access_width;

/// Reads a `$item` in pieces of `$width` bytes.
macro_rules! load {
    ($instruction:literal, $class:ident as $pointer:ty, $address:expr, $item:ty, $width:expr) => {{
        let mut words = Words::<$item>::unwritten();
        let width = const { $width };
        for piece in 0..size_of::<$item>() / width {
            let (offset, at) = (piece * width, $address + (piece * width) as $pointer);
            let [mut a, mut b, mut c, mut d] = [MaybeUninit::<u32>::uninit(); 4];
            if const { $width == 16 } {
                ptx!(concat!($instruction, ".v4.b32 {{{}, {}, {}, {}}}, [{}];"), out(reg32) a,
                     out(reg32) b, out(reg32) c, out(reg32) d, in($class) at, options(nostack));
            } else if const { $width == 8 } {
                ptx!(concat!($instruction, ".v2.b32 {{{}, {}}}, [{}];"), out(reg32) a,
                     out(reg32) b, in($class) at, options(nostack));
            } else if const { $width == 4 } {
                ptx!(concat!($instruction, ".b32 {}, [{}];"), out(reg32) a, in($class) at, options(nostack));
            } else if const { $width == 2 } {
                ptx!(concat!($instruction, ".u16 {}, [{}];"), out(reg32) a, in($class) at, options(nostack));
            } else {
                ptx!(concat!($instruction, ".u8 {}, [{}];"), out(reg32) a, in($class) at, options(nostack));
            }
            words.set(offset, width, a);
            if const { $width >= 8 } {
                words.set(offset + 4, 4, b);
            }
            if const { $width == 16 } {
                words.set(offset + 8, 4, c);
                words.set(offset + 12, 4, d);
            }
        }
        // SAFETY: whoever launched the kernel vouches that a valid item lies at the address.
        unsafe { words.value() }
    }};
}

/// Writes `$value` in pieces of `$width` bytes.
macro_rules! store {
    ($instruction:literal, $class:ident as $pointer:ty, $address:expr, $value:expr, $width:expr) => {{
        let words = Words::of($value);
        let width = const { $width };
        for piece in 0..size_of_val(&$value) / width {
            let (offset, at) = (piece * width, $address + (piece * width) as $pointer);
            let a = words.get(offset, width);
            if const { $width == 16 } {
                ptx!(concat!($instruction, ".v4.b32 [{}], {{{}, {}, {}, {}}};"), in($class) at,
                     in(reg32) a, in(reg32) words.get(offset + 4, 4), in(reg32) words.get(offset + 8, 4),
                     in(reg32) words.get(offset + 12, 4), options(nostack));
            } else if const { $width == 8 } {
                ptx!(concat!($instruction, ".v2.b32 [{}], {{{}, {}}};"), in($class) at,
                     in(reg32) a, in(reg32) words.get(offset + 4, 4), options(nostack));
            } else if const { $width == 4 } {
                ptx!(concat!($instruction, ".b32 [{}], {};"), in($class) at, in(reg32) a, options(nostack));
            } else if const { $width == 2 } {
                ptx!(concat!($instruction, ".u16 [{}], {};"), in($class) at, in(reg32) a, options(nostack));
            } else {
                ptx!(concat!($instruction, ".u8 [{}], {};"), in($class) at, in(reg32) a, options(nostack));
            }
        }
    }};
}

#[inline(always)]
pub fn load_global<T: Copy, const VECTOR: bool>(address: u64) -> T {
    load!("ld.global", reg64 as u64, address, T, access_width::<T>(VECTOR))
}

#[inline(always)]
pub fn store_global<T: Copy, const VECTOR: bool>(address: u64, value: T) {
    store!("st.global", reg64 as u64, address, value, access_width::<T>(VECTOR));
}

#[inline(always)]
pub fn load_once<T: Copy>(address: u64) -> T {
    load!("ld.global.cs", reg64 as u64, address, T, access_width::<T>(false))
}

#[inline(always)]
pub fn store_once<T: Copy>(address: u64, value: T) {
    store!("st.global.cs", reg64 as u64, address, value, access_width::<T>(false));
}

#[inline(always)]
pub fn load_shared<T: Copy>(address: u32) -> T {
    load!("ld.shared", reg32 as u32, address, T, access_width::<T>(true))
}

#[inline(always)]
pub fn store_shared<T: Copy>(address: u32, value: T) {
    store!("st.shared", reg32 as u32, address, value, access_width::<T>(true));
}

/// Whether this is the tuned tier, which has the instructions below.
#[inline(always)]
pub const fn has_async_copy() -> bool {
    cfg!(any(target_feature = "sm_90", target_feature = "compute_90"))
}

#[inline(always)]
pub fn copy_async<T>(to: u32, from: u64) {
    if const { has_async_copy() && size_of::<T>() == 16 } {
        ptx!("cp.async.cg.shared.global [{}], [{}], 16;", in(reg32) to, in(reg64) from, options(nostack));
    } else if const { has_async_copy() } {
        ptx!("cp.async.ca.shared.global [{}], [{}], {};", in(reg32) to, in(reg64) from,
             const size_of::<T>(), options(nostack));
    }
}

#[inline(always)]
pub fn wait_for_copies() {
    if const { has_async_copy() } {
        ptx!("cp.async.wait_all;", options(nostack));
    }
}

#[inline(always)]
pub fn fence_copy_engine() {
    if const { has_async_copy() } {
        ptx!("fence.proxy.async.shared::cta;", options(nostack));
    }
}

#[inline(always)]
pub fn bulk_store(to: u64, from: u32, bytes: u32) {
    if const { has_async_copy() } {
        ptx!(
            "cp.async.bulk.global.shared::cta.bulk_group [{}], [{}], {};",
            "cp.async.bulk.commit_group;",
            "cp.async.bulk.wait_group.read 0;",
            in(reg64) to, in(reg32) from, in(reg32) bytes, options(nostack)
        );
    }
}

#[inline(always)]
pub fn prefetch(from: u64, bytes: u32) {
    if const { has_async_copy() } {
        ptx!("cp.async.bulk.prefetch.L2.global [{}], {};", in(reg64) from, in(reg32) bytes, options(nostack));
    }
}
