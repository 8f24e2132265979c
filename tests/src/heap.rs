//! How much host memory a test holds.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(block: *mut u8, bytes: isize) -> *mut u8 {
    HELD.set(HELD.get() + if block.is_null() { 0 } else { bytes });
    block
}

// SAFETY: every call is passed on to `System`, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are `System`'s conditions.
        count(unsafe { System.alloc(layout) }, layout.size().cast_signed())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        count(unsafe { System.alloc_zeroed(layout) }, layout.size().cast_signed())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        let more = bytes.cast_signed() - layout.size().cast_signed();
        // SAFETY: as for `alloc`, and the block came from `System`.
        count(unsafe { System.realloc(block, layout, bytes) }, more)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System`.
        unsafe { System.dealloc(count(block, -layout.size().cast_signed()), layout) }
    }
}

/// The bytes that Rust code on this thread has allocated, less those that it has freed.
pub fn heap_bytes() -> isize {
    HELD.get()
}

/// The bytes of the process that are in memory, a driver's included, where the system tells.
pub fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.strip_suffix("kB")?;
    kib.trim().parse().ok().map(|kib: u64| kib << 10)
}
