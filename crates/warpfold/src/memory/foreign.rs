//! The memory of `cudarc` and `cust`, used where it lies.

use std::sync::Arc;

use bytemuck::Pod;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
};

use super::{CudarcOrder, Owner, Place, Slice, SliceMut};

fn view<'a, T: Pod>(
    stream: &'a CudaStream,
    (address, mut guard): (u64, SyncOnDrop<'a>),
    len: usize,
) -> Slice<'a, T> {
    let event = match &mut guard {
        SyncOnDrop::Record(target) => target.take().map(|(event, _)| event),
        SyncOnDrop::Sync(_) => None,
    };
    let order = CudarcOrder { stream, event, borrower: std::thread::current().id() };
    Slice::new(Place { owner: Owner::Cudarc(order), offset: address }, len)
}

macro_rules! readable {
    ($($memory:ty),*) => {$(
        impl<'a, T: Pod> From<&'a $memory> for Slice<'a, T> {
            fn from(memory: &'a $memory) -> Self {
                let stream = DeviceSlice::stream(memory);
                view(stream, memory.device_ptr(stream), memory.len())
            }
        }
    )*};
}

macro_rules! writable {
    ($($memory:ty),*) => {$(
        impl<'a, T: Pod> From<&'a mut $memory> for SliceMut<'a, T> {
            fn from(memory: &'a mut $memory) -> Self {
                // SAFETY: the stream is an allocation of its own, which the memory keeps alive.
                let stream = unsafe { &*Arc::as_ptr(DeviceSlice::stream(memory)) };
                let len = memory.len();
                Self::new(view(stream, memory.device_ptr_mut(stream), len))
            }
        }
    )*};
}

readable!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
writable!(CudaSlice<T>, CudaViewMut<'_, T>);

#[cfg(feature = "cust")]
mod from_cust {
    use cust::memory::{DeviceCopy, DeviceSlice};

    use super::{Pod, Slice, SliceMut};
    use crate::Device;

    impl<'a, T: Pod + DeviceCopy> Slice<'a, T> {
        /// A view of `cust`'s memory.
        ///
        /// # Safety
        /// As [`from_raw_parts`](Self::from_raw_parts): a `DeviceSlice` does not keep its memory alive.
        pub unsafe fn from_cust(device: &'a Device, memory: &DeviceSlice<T>) -> Self {
            // SAFETY: the caller's promise.
            unsafe { Self::from_raw_parts(device, memory.as_device_ptr().as_raw(), memory.len()) }
        }
    }

    impl<'a, T: Pod + DeviceCopy> SliceMut<'a, T> {
        /// A view of `cust`'s memory.
        ///
        /// # Safety
        /// As [`from_raw_parts`](Self::from_raw_parts): a `DeviceSlice` does not keep its memory alive.
        pub unsafe fn from_cust(device: &'a Device, memory: &mut DeviceSlice<T>) -> Self {
            // SAFETY: the caller's promise.
            Self::new(unsafe { Slice::from_cust(device, memory) })
        }
    }
}
