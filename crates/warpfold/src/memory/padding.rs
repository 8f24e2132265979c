//! The bytes of values that may have padding.

/// The bytes that `value` has in memory. Those of its padding are arbitrary, but may be read.
pub fn frozen_bytes<T>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::<u8>::with_capacity(size_of::<T>());
    // SAFETY: there is room for the copy. For all that the compiler knows, the empty assembly then
    // writes every byte, so none is uninitialised.
    unsafe {
        bytes
            .as_mut_ptr()
            .copy_from_nonoverlapping(std::ptr::from_ref(value).cast(), size_of::<T>());
        std::arch::asm!("/* {0} */", in(reg) bytes.as_mut_ptr(), options(nostack, preserves_flags));
        bytes.set_len(size_of::<T>());
    }
    bytes
}
