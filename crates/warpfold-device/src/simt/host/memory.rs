//! Loads, stores and asynchronous copies. A global address is a host pointer.

use core::ptr::{copy_nonoverlapping, with_exposed_provenance_mut};

use super::{Access, machine, running};
use crate::simt::words::access_width;

/// The pointer for an access to global memory, checked if the checks are on.
#[inline]
pub fn global(address: u64, bytes: usize, align: usize, access: Access) -> *mut u8 {
    if running().checks {
        machine().check_global(address, bytes, align, access);
    }
    with_exposed_provenance_mut(address as usize)
}

/// The pointer for an access to shared memory, checked if the checks are on.
#[inline]
pub fn shared(address: u32, bytes: usize, align: usize, access: Access) -> *mut u8 {
    let thread = running();
    if thread.checks {
        machine().check_shared(address, bytes, align, access);
    }
    thread.shared.wrapping_add(address as usize)
}

#[inline]
pub fn load_global<T: Copy, const VECTOR: bool>(address: u64) -> T {
    let pointer = global(address, size_of::<T>(), access_width::<T>(VECTOR), Access::Read);
    // SAFETY: checked above, or vouched for by whoever launched the kernel.
    unsafe { pointer.cast::<T>().read_unaligned() }
}

#[inline]
pub fn store_global<T: Copy, const VECTOR: bool>(address: u64, value: T) {
    let pointer = global(address, size_of::<T>(), access_width::<T>(VECTOR), Access::Write);
    // SAFETY: checked above, or vouched for by whoever launched the kernel.
    unsafe { pointer.cast::<T>().write_unaligned(value) }
}

#[inline]
pub fn load_once<T: Copy>(address: u64) -> T {
    load_global::<T, false>(address)
}

#[inline]
pub fn store_once<T: Copy>(address: u64, value: T) {
    store_global::<T, false>(address, value);
}

#[inline]
pub fn load_shared<T: Copy>(address: u32) -> T {
    let pointer = shared(address, size_of::<T>(), access_width::<T>(true), Access::Read);
    // SAFETY: checked above, or vouched for by whoever launched the kernel.
    unsafe { pointer.cast::<T>().read_unaligned() }
}

#[inline]
pub fn store_shared<T: Copy>(address: u32, value: T) {
    let pointer = shared(address, size_of::<T>(), access_width::<T>(true), Access::Write);
    // SAFETY: checked above, or vouched for by whoever launched the kernel.
    unsafe { pointer.cast::<T>().write_unaligned(value) }
}

#[inline]
pub fn has_async_copy() -> bool {
    running().async_copy
}

#[inline]
pub fn copy_async<T: Copy>(to: u32, from: u64) {
    if running().checks {
        machine().copy_async(to, from, size_of::<T>());
    } else {
        store_shared(to, load_global::<T, true>(from));
    }
}

pub fn wait_for_copies() {
    machine().wait_for_copies();
}

#[inline]
pub fn fence_copy_engine() {}

pub fn bulk_store(to: u64, from: u32, bytes: u32) {
    let bytes = bytes as usize;
    let (from, to) = (shared(from, bytes, 16, Access::Read), global(to, bytes, 16, Access::Write));
    // SAFETY: checked above, or vouched for by whoever launched the kernel.
    unsafe { copy_nonoverlapping(from, to, bytes) }
}

pub fn prefetch(from: u64, bytes: u32) {
    global(from, bytes as usize, 16, Access::Read);
}
