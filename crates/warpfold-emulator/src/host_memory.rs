//! How much memory the host has left. Limits are set in many ways, so the way to know is to ask.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;

/// Whether an allocation of `bytes` succeeds. No page of it is touched.
pub fn host_can_give(bytes: usize) -> bool {
    let Ok(layout) = Layout::array::<u8>(bytes.max(1)) else { return false };
    // SAFETY: the layout is not empty, and the memory is freed with it.
    unsafe {
        let memory = black_box(System.alloc(layout));
        (!memory.is_null()).then(|| System.dealloc(memory, layout)).is_some()
    }
}

/// The size of the largest allocation below `limit` that succeeds.
pub fn host_free_bytes(limit: u64) -> u64 {
    let (mut given, mut refused) = (0, usize::try_from(limit).unwrap_or(usize::MAX));
    while given + 1 < refused {
        let middle = given.midpoint(refused);
        if host_can_give(middle) { given = middle } else { refused = middle }
    }
    given as u64
}
