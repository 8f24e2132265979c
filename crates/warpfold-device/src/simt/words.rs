//! Values of any type, as the words that instructions move.

use core::mem::MaybeUninit;
use core::ptr::copy_nonoverlapping;

/// The width in bytes of the accesses that move a `T`.
pub(super) const fn access_width<T>(vector: bool) -> usize {
    let guaranteed = if vector { size_of::<T>() } else { align_of::<T>() };
    1 << (guaranteed | 16).trailing_zeros()
}

/// The 32-bit words that cover a `T`.
pub(crate) const fn word_count<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

/// The bytes of any `Copy` value, padding included, to be moved a register at a time.
pub(crate) struct Words<T>(MaybeUninit<T>);

impl<T: Copy> Words<T> {
    #[inline(always)]
    pub fn of(value: T) -> Self {
        Self(MaybeUninit::new(value))
    }

    #[inline(always)]
    pub fn unwritten() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// The up to `width` (at most 4) bytes at `offset`, in the low end of a word.
    #[inline(always)]
    pub fn get(&self, offset: usize, width: usize) -> MaybeUninit<u32> {
        let mut word = MaybeUninit::<u32>::uninit();
        let count = size_of::<T>().saturating_sub(offset).min(width).min(4);
        let from = self.0.as_ptr().cast::<u8>().wrapping_add(offset);
        // SAFETY: `count` is cut to what both sides hold.
        unsafe { copy_nonoverlapping(from, word.as_mut_ptr().cast(), count) };
        word
    }

    /// The inverse of [`get`](Self::get).
    #[inline(always)]
    pub fn set(&mut self, offset: usize, width: usize, word: MaybeUninit<u32>) {
        let count = size_of::<T>().saturating_sub(offset).min(width).min(4);
        let to = self.0.as_mut_ptr().cast::<u8>().wrapping_add(offset);
        // SAFETY: `count` is cut to what both sides hold.
        unsafe { copy_nonoverlapping(word.as_ptr().cast(), to, count) };
    }

    /// # Safety
    /// The bytes must be those of one valid `T`.
    #[inline(always)]
    pub unsafe fn value(self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.0.assume_init() }
    }
}
