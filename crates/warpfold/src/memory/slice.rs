//! Borrowed views of device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use super::counts::Counts;
use super::{Owner, Place};
use crate::{Device, Error, Result};

/// How long a slice is: its capacity, and perhaps a count on the device.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    pub(crate) len: usize,
    pub(crate) counts: Counts<'a>,
}

impl Extent<'_> {
    pub(crate) fn exact(len: usize) -> Self {
        Self { len, counts: Counts::default() }
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.counts.is_empty()
    }

    /// See [`Slice::exact_len`].
    pub(crate) fn exact_len(&self, argument: &'static str) -> Result<usize> {
        let reason = "has its length on the device, and here the host must know it";
        if self.is_exact() { Ok(self.len) } else { Err(Error::invalid(argument, reason)) }
    }
}

impl fmt::Debug for Extent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} items", if self.counts.is_empty() { "" } else { "up to " }, self.len)
    }
}

/// Items in device memory that a call reads. Any start and length will do.
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    pub(crate) place: Place<'a>,
    pub(super) extent: Extent<'a>,
    item: PhantomData<&'a T>,
}

impl<'a, T: Pod> Slice<'a, T> {
    pub(crate) fn new(place: Place<'a>, len: usize) -> Self {
        Self { place, extent: Extent::exact(len), item: PhantomData }
    }

    /// A view of memory that something else owns.
    ///
    /// # Safety
    /// `address` is aligned for `T` and holds `len` items on `device`, until the work of every call
    /// that is given the slice has run. Nothing else writes them in that time.
    pub unsafe fn from_raw_parts(device: &'a Device, address: u64, len: usize) -> Self {
        Self::new(Place { owner: Owner::Raw(device), offset: address }, len)
    }

    /// The number of items, or the capacity if a count on the device decides that.
    pub fn len(&self) -> usize {
        self.extent.len
    }

    /// Whether [`len`](Self::len) is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length, for [`Call::length`](crate::launch::Call::length).
    pub fn extent(&self) -> Extent<'a> {
        self.extent
    }

    /// The items in `range`.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let len = self.exact_len("the slice")?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::OutOfRange { range: start..end, len });
        }
        let offset = self.place.offset + (start * size_of::<T>()) as u64;
        Ok(Self::new(Place { offset, ..self.place }, end - start))
    }

    /// The same items as another type of the same size and alignment. For any other, see
    /// [`try_cast`](Self::try_cast).
    pub fn cast<U: Pod>(self) -> Slice<'a, U> {
        const { assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() >= align_of::<U>()) };
        // SAFETY: the layouts agree.
        unsafe { self.retype() }
    }

    /// # Safety
    /// The result's items are accessed only if `U` has the layout of the type that they really have.
    pub(crate) unsafe fn retype<U>(self) -> Slice<'a, U> {
        Slice { place: self.place, extent: self.extent, item: PhantomData }
    }

    /// The length, or an error that names `argument` if only the device knows it.
    pub fn exact_len(&self, argument: &'static str) -> Result<usize> {
        self.extent.exact_len(argument)
    }
}

impl<T> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Slice<{}>({:?})", std::any::type_name::<T>(), self.extent)
    }
}

/// Items in device memory that a call writes. They need not be initialised.
#[derive(Debug)]
pub struct SliceMut<'a, T>(pub(super) Slice<'a, T>);

impl<'a, T: Pod> SliceMut<'a, T> {
    /// The caller has the items to itself for `'a`.
    pub(crate) fn new(slice: Slice<'a, T>) -> Self {
        Self(slice)
    }

    /// A view of memory that something else owns.
    ///
    /// # Safety
    /// As [`Slice::from_raw_parts`], and nothing else reads the items either.
    pub unsafe fn from_raw_parts(device: &'a Device, address: u64, len: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Slice::from_raw_parts(device, address, len) })
    }

    /// The number of items, or the capacity if a count on the device decides that.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether [`len`](Self::len) is zero.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The length, for [`Call::length`](crate::launch::Call::length).
    pub fn extent(&self) -> Extent<'a> {
        self.0.extent
    }

    /// The items, to be read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.0
    }

    /// The items for one call, leaving this slice for the next.
    pub fn reborrow(&mut self) -> SliceMut<'_, T> {
        SliceMut(self.0)
    }

    /// The items in `range`.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.slice(range).map(Self)
    }

    /// The items before `middle`, and those from it on.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.slice(..middle)?), Self(self.0.slice(middle..)?)))
    }

    /// The same items as another type of the same size and alignment. For any other, see
    /// [`try_cast`](Self::try_cast).
    pub fn cast<U: Pod>(self) -> SliceMut<'a, U> {
        SliceMut(self.0.cast())
    }
}

impl<'a, T: Pod> From<SliceMut<'a, T>> for Slice<'a, T> {
    fn from(slice: SliceMut<'a, T>) -> Self {
        slice.0
    }
}

impl<'a, T: Pod> From<&'a SliceMut<'_, T>> for Slice<'a, T> {
    fn from(slice: &'a SliceMut<'_, T>) -> Self {
        slice.as_slice()
    }
}

impl<'a, T: Pod> From<&'a mut SliceMut<'_, T>> for SliceMut<'a, T> {
    fn from(slice: &'a mut SliceMut<'_, T>) -> Self {
        slice.reborrow()
    }
}
