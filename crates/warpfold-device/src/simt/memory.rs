//! Typed addresses in global and shared memory.

use core::marker::PhantomData;

use super::backend;

/// The address of an array of `T` in device memory.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Global<T> {
    address: u64,
    item: PhantomData<fn() -> T>,
}

impl<T: Copy> Global<T> {
    /// Wraps a device address.
    ///
    /// # Safety
    /// Every access made through the result must be in bounds, aligned and free of races.
    #[inline(always)]
    pub const unsafe fn from_address(address: u64) -> Self {
        Self::at(address)
    }

    #[inline(always)]
    pub(crate) const fn at(address: u64) -> Self {
        Self { address, item: PhantomData }
    }

    /// The device address.
    #[inline(always)]
    pub const fn address(self) -> u64 {
        self.address
    }

    /// Whether the address is zero, which stands for an argument left out.
    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.address == 0
    }

    /// The array that starts `count` items later.
    #[inline(always)]
    #[must_use]
    pub const fn skip(self, count: u64) -> Self {
        Self::at(self.address.wrapping_add(count.wrapping_mul(size_of::<T>() as u64)))
    }

    /// The same address with another item type.
    #[inline(always)]
    pub const fn cast<U: Copy>(self) -> Global<U> {
        Global::at(self.address)
    }

    /// Reads one item.
    #[inline(always)]
    pub fn load(self, index: u64) -> T {
        backend::load_global::<T, false>(self.skip(index).address)
    }

    /// Writes one item.
    #[inline(always)]
    pub fn store(self, index: u64, item: T) {
        backend::store_global::<T, false>(self.skip(index).address, item);
    }

    /// Reads one item that will not be read again soon, so that the caches drop it first.
    #[inline(always)]
    pub fn load_once(self, index: u64) -> T {
        backend::load_once(self.skip(index).address)
    }

    /// Writes one item that will not be read soon, so that the caches drop it first.
    #[inline(always)]
    pub fn store_once(self, index: u64, item: T) {
        backend::store_once(self.skip(index).address, item);
    }

    /// Reads one item in the widest pieces that its size allows, up to 16 bytes. The address must
    /// be a multiple of that width.
    #[inline(always)]
    pub fn load_vector(self, index: u64) -> T {
        backend::load_global::<T, true>(self.skip(index).address)
    }

    /// Writes one item as [`load_vector`](Self::load_vector) reads it.
    #[inline(always)]
    pub fn store_vector(self, index: u64, item: T) {
        backend::store_global::<T, true>(self.skip(index).address, item);
    }
}

impl Global<u8> {
    /// Asks for `bytes` to be brought into the L2 cache. Both are multiples of 16.
    #[inline(always)]
    pub(crate) fn prefetch(self, bytes: u32) {
        backend::prefetch(self.address, bytes);
    }
}

/// The address of an array of `T` in the block's shared memory.
///
/// Items are moved in the widest pieces that their size allows, up to 16 bytes, and must be
/// aligned to that width. [`Block::shared`](super::Block::shared) sees to it.
#[derive(Clone, Copy, Debug)]
pub struct Shared<T> {
    address: u32,
    item: PhantomData<fn() -> T>,
}

impl<T: Copy> Shared<T> {
    /// The shared memory that `count` items take up.
    #[inline(always)]
    pub const fn bytes(count: u32) -> u32 {
        (count * size_of::<T>() as u32 + 15) & !15
    }

    #[inline(always)]
    pub(super) const fn at(address: u32) -> Self {
        Self { address, item: PhantomData }
    }

    #[inline(always)]
    pub(crate) const fn address(self) -> u32 {
        self.address
    }

    /// The array that starts `count` items later.
    #[inline(always)]
    #[must_use]
    pub const fn skip(self, count: u32) -> Self {
        Self::at(self.address.wrapping_add(count.wrapping_mul(size_of::<T>() as u32)))
    }

    /// The same address with another item type.
    #[inline(always)]
    pub const fn cast<U: Copy>(self) -> Shared<U> {
        Shared::at(self.address)
    }

    /// Reads one item.
    #[inline(always)]
    pub fn load(self, index: u32) -> T {
        backend::load_shared(self.skip(index).address)
    }

    /// Writes one item.
    #[inline(always)]
    pub fn store(self, index: u32, item: T) {
        backend::store_shared(self.skip(index).address, item);
    }

    /// Starts copying one item of 4, 8 or 16 bytes here. Needs [`has_async_copy`](super::has_async_copy).
    #[inline(always)]
    pub(crate) fn start_copy(self, from: Global<T>) {
        backend::copy_async::<T>(self.address, from.address);
    }
}

impl Shared<u8> {
    /// Waits for the copies that this thread started.
    #[inline(always)]
    pub(crate) fn finish_copies() {
        backend::wait_for_copies();
    }

    /// Has the copy engine write `bytes` (a multiple of 16) to `to`, and waits until it has read
    /// them. Their writers call [`release_to_copy_engine`](Self::release_to_copy_engine) first.
    #[inline(always)]
    pub(crate) fn bulk_store(self, to: Global<u8>, bytes: u32) {
        backend::bulk_store(to.address, self.address, bytes);
    }

    /// Orders this thread's writes to shared memory before later reads by the copy engine.
    #[inline(always)]
    pub(crate) fn release_to_copy_engine() {
        backend::fence_copy_engine();
    }
}
