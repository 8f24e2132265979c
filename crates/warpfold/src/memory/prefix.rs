//! Slices whose length is a count on the device.

use bytemuck::Pod;

use super::{Buffer, Scalar, Slice, SliceMut};

impl<'a, T: Pod> Slice<'a, T> {
    /// The first `count` items, where `count` is read on the device when a call runs.
    ///
    /// This slice's length is the capacity: it is what the call's other slices must match, and a
    /// count above it is a fault. Items past the count are neither read nor written.
    ///
    /// A prefix of a prefix has the lesser count, which takes a call one small launch to find. A slice
    /// cut by more than three different counts is refused.
    #[must_use]
    pub fn prefix(mut self, count: &'a Scalar<u64>) -> Self {
        self.extent.counts.push(&count.0.allocation);
        self
    }
}

impl<'a, T: Pod> SliceMut<'a, T> {
    /// The first `count` items. See [`Slice::prefix`].
    #[must_use]
    pub fn prefix(self, count: &'a Scalar<u64>) -> Self {
        Self(self.0.prefix(count))
    }
}

impl<T: Pod> Buffer<T> {
    /// The first `count` items, to be read. See [`Slice::prefix`].
    pub fn prefix<'a>(&'a self, count: &'a Scalar<u64>) -> Slice<'a, T> {
        self.as_slice().prefix(count)
    }

    /// The first `count` items, to be written. See [`Slice::prefix`].
    pub fn prefix_mut<'a>(&'a mut self, count: &'a Scalar<u64>) -> SliceMut<'a, T> {
        self.as_mut_slice().prefix(count)
    }
}
