//! Casts between item types of different sizes, checked as `bytemuck`'s are.

use std::any::type_name;
use std::fmt;

use bytemuck::Pod;

use super::{Buffer, Extent, Slice, SliceMut, bytes_of};
use crate::{Error, Result};

impl<'a, T: Pod> Slice<'a, T> {
    /// The same bytes as items of another type.
    ///
    /// It is an error if they are not a whole number of those items, or do not start at a multiple
    /// of their alignment. A length on the device counts items, so then the sizes must be equal.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let points = stream.upload(&[[1.0_f32, 2.0], [3.0, 4.0]])?;
    /// let coordinates = points.as_slice().try_cast::<f32>()?;
    /// assert_eq!(DeviceReduce::sum(&stream, coordinates)?, 10.0);
    /// assert!(coordinates.try_cast::<[f32; 3]>().is_err());
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn try_cast<U: Pod>(self) -> Result<Slice<'a, U>> {
        self.cast_named("the slice")
    }

    fn cast_named<U: Pod>(self, argument: &'static str) -> Result<Slice<'a, U>> {
        let (bytes, size, name) = (bytes_of::<T>(self.len()), bytes_of::<U>(1), type_name::<U>());
        let alignment = align_of::<U>() as u64;
        let skew = self.place.address() % alignment;
        let reason = if !self.extent.counts.is_empty() && size_of::<T>() != size_of::<U>() {
            format!("has its length on the device, so its items cannot change size to be {name}")
        } else if !bytes.is_multiple_of(size) {
            format!("has {bytes} bytes, which is no whole number of {name} ({size} bytes each)")
        } else if skew != 0 {
            format!(
                "starts at byte {skew} of a group of {alignment}, so it is not aligned for {name}"
            )
        } else {
            let mut slice = Slice::new(self.place, (bytes / size) as usize);
            slice.extent = Extent { counts: self.extent.counts, ..slice.extent };
            return Ok(slice);
        };
        Err(Error::invalid(argument, reason))
    }
}

impl<'a, T: Pod> SliceMut<'a, T> {
    /// The same bytes as items of another type, with the checks of [`Slice::try_cast`].
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut pairs = stream.allocate::<[u32; 2]>(2)?;
    /// DeviceTransform::sequence(&stream, pairs.as_mut_slice().try_cast()?, 1_u32, 1)?;
    /// assert_eq!(stream.download(&pairs)?, [[1, 2], [3, 4]]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn try_cast<U: Pod>(self) -> Result<SliceMut<'a, U>> {
        self.0.try_cast().map(SliceMut)
    }
}

impl<T: Pod> Buffer<T> {
    /// The same memory as items of another type. A buffer is aligned for any, so this fails only if
    /// its bytes are not a whole number of them. The error then gives the buffer back.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let bytes = stream.upload(&[1_u8, 0, 2, 0, 3, 0])?;
    /// let bytes = bytes.try_cast::<u32>().unwrap_err().into_buffer();
    /// assert_eq!(stream.download(&bytes.try_cast::<u16>()?)?, [1, 2, 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn try_cast<U: Pod>(self) -> Result<Buffer<U>, CastError<T>> {
        match self.as_slice().cast_named::<U>("the buffer").map(|slice| slice.len()) {
            Ok(len) => Ok(Buffer::new(self.allocation, len)),
            Err(error) => Err(CastError { error: Box::new(error), buffer: self }),
        }
    }
}

/// Why [`Buffer::try_cast`] failed, with the buffer. `?` turns it into an [`Error`].
pub struct CastError<T> {
    error: Box<Error>,
    buffer: Buffer<T>,
}

impl<T> CastError<T> {
    /// The buffer, unchanged.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}

impl<T> fmt::Debug for CastError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CastError")
            .field("error", &self.error)
            .field("buffer", &self.buffer)
            .finish()
    }
}

impl<T> fmt::Display for CastError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> std::error::Error for CastError<T> {}

impl<T> From<CastError<T>> for Error {
    fn from(failure: CastError<T>) -> Self {
        *failure.error
    }
}
