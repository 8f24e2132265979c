//! Owned arrays.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Allocation, Owner, Place, Slice, SliceMut};
use crate::{Device, Result};

/// An array in device memory. A [`Stream`](crate::Stream) makes one.
///
/// Any stream of its device may use it: each waits for the others' conflicting work. Dropping it
/// does not wait: it is freed after the work that uses it.
pub struct Buffer<T> {
    pub(crate) allocation: Arc<Allocation>,
    len: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(allocation: Arc<Allocation>, len: usize) -> Self {
        Self { allocation, len, item: PhantomData }
    }

    #[cfg(feature = "dlpack")]
    pub(crate) fn into_allocation(self) -> Arc<Allocation> {
        self.allocation
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// All the items, to be read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        Slice::new(Place { owner: Owner::Allocation(&self.allocation), offset: 0 }, self.len)
    }

    /// All the items, to be written.
    pub fn as_mut_slice(&mut self) -> SliceMut<'_, T> {
        SliceMut::new(self.as_slice())
    }

    /// The items in `range`, to be read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// The items in `range`, to be written.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.as_mut_slice().slice(range)
    }

    /// The same memory as items of another type of the same size and alignment. For any other, see
    /// [`try_cast`](Self::try_cast).
    pub fn cast<U: Pod>(self) -> Buffer<U> {
        const { assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() >= align_of::<U>()) };
        Buffer::new(self.allocation, self.len)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Buffer<{}>({} items on {})",
            std::any::type_name::<T>(),
            self.len,
            self.allocation.device
        )
    }
}

impl<'a, T: Pod> From<&'a Buffer<T>> for Slice<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.as_slice()
    }
}

impl<'a, T: Pod> From<&'a mut Buffer<T>> for SliceMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        buffer.as_mut_slice()
    }
}
