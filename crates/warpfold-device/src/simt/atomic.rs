//! Atomic and ordered accesses.

use core::mem::MaybeUninit;

use super::update::Update;
use super::{Global, Shared, backend};

/// A type that can be added to atomically: a [`Word`], `f32` or `f64`.
pub trait Addend: Copy + backend::AtomicAdd {}

/// A type that can be accessed atomically: `u32`, `u64`, `i32` or `i64`.
pub trait Word: Addend + backend::Atomic {}

impl<T: Copy + backend::AtomicAdd> Addend for T {}
impl<T: Addend + backend::Atomic> Word for T {}

macro_rules! updates {
    ($index:ty, $space:ident) => {
        updates! {
            $index, $space;
            swap: Swap, "Replaces an item.";
            fetch_and: And, "Clears the bits of an item that `value` lacks.";
            fetch_or: Or, "Sets bits of an item.";
            fetch_xor: Xor, "Flips bits of an item.";
            fetch_min: Min, "Lowers an item to `value`, if it is greater.";
            fetch_max: Max, "Raises an item to `value`, if it is less.";
        }
    };
    ($index:ty, $space:ident; $($name:ident: $update:ident, $doc:literal;)*) => {$(
        #[doc = concat!($doc, " Returns what was there.")]
        #[inline(always)]
        pub fn $name(self, index: $index, value: T) -> T {
            T::$space(Update::$update, self.skip(index).address(), value)
        }
    )*};
}

/// These are relaxed and reach the whole device. Add a [`fence`] to order other accesses.
impl<T: Word> Global<T> {
    /// Reads an item that other blocks may be writing.
    #[inline(always)]
    pub fn load_relaxed(self, index: u64) -> T {
        T::load_relaxed(self.skip(index).address())
    }

    /// Writes an item that other blocks may be reading.
    #[inline(always)]
    pub fn store_relaxed(self, index: u64, item: T) {
        T::store_relaxed(self.skip(index).address(), item);
    }

    /// Stores `new` if the item equals `expected`. Returns what was there.
    #[inline(always)]
    pub fn compare_exchange(self, index: u64, expected: T, new: T) -> T {
        T::compare_exchange_global(self.skip(index).address(), expected, new)
    }

    updates!(u64, update_global);
}

impl<T: Addend> Global<T> {
    /// Adds to an item, relaxed and for the whole device. Returns what was there.
    ///
    /// Integers wrap. A float sum depends on the order in which threads arrive, so its last bits
    /// vary from run to run, and for `f32` a subnormal operand or result counts as zero.
    #[inline(always)]
    pub fn fetch_add(self, index: u64, amount: T) -> T {
        T::add_global(self.skip(index).address(), amount)
    }
}

impl Global<u64> {
    /// Writes a payload and its tag in one relaxed access.
    #[inline(always)]
    pub(crate) fn store_tagged(self, index: u64, payload: MaybeUninit<u32>, tag: u32) {
        backend::store_tagged(self.skip(index).address(), payload, tag);
    }

    /// Reads what [`store_tagged`](Self::store_tagged) wrote.
    #[inline(always)]
    pub(crate) fn load_tagged(self, index: u64) -> (MaybeUninit<u32>, u32) {
        backend::load_tagged(self.skip(index).address())
    }
}

/// These are relaxed and reach the block.
impl<T: Word> Shared<T> {
    /// Stores `new` if the item equals `expected`. Returns what was there.
    #[inline(always)]
    pub fn compare_exchange(self, index: u32, expected: T, new: T) -> T {
        T::compare_exchange_shared(self.skip(index).address(), expected, new)
    }

    updates!(u32, update_shared);
}

impl<T: Addend> Shared<T> {
    /// Adds to an item, relaxed and for the block. Returns what was there.
    ///
    /// Integers wrap. A float sum depends on the order in which threads arrive.
    #[inline(always)]
    pub fn fetch_add(self, index: u32, amount: T) -> T {
        T::add_shared(self.skip(index).address(), amount)
    }
}

/// An acquire and release fence for the whole device.
#[inline(always)]
pub fn fence() {
    backend::fence();
}

/// Lets other threads run. Every loop that waits for another thread calls it once a turn.
#[inline(always)]
pub fn pause() {
    backend::pause();
}
