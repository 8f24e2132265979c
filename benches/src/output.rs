//! An array that both sides write, and the comparison of what they wrote.

use anyhow::{Result, bail};
use warpfold::{Buffer, DeviceTransform, Slice, SliceMut, Stream};

use crate::bench::Bench;
use crate::data::Item;

/// Fills outputs before a checked call. As a float it is a number, so it equals itself.
const POISON: u8 = 0x5a;

/// Its memory must outlive it, and be used by the bench's stream alone.
pub struct Output {
    name: &'static str,
    pub address: u64,
    bytes: usize,
    compare: fn(&Self, &Bench, &Buffer<u8>, f64) -> Result<()>,
}

/// A result that is not the peer's.
#[derive(Debug)]
pub struct Wrong(String);

impl std::fmt::Display for Wrong {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Wrong {}

impl Output {
    pub fn new<T: Item>(bench: &Bench, name: &'static str, items: Slice<T>) -> Result<Self> {
        let (address, bytes) = (bench.address(items)?, items.len() * size_of::<T>());
        Ok(Self { name, address, bytes, compare: Self::compare_as::<T> })
    }

    pub fn poison(&self, stream: &Stream) -> Result<()> {
        Ok(DeviceTransform::fill(stream, self.as_bytes(stream), POISON)?)
    }

    pub fn copy(&self, stream: &Stream) -> Result<Buffer<u8>> {
        let mut copy = stream.allocate(self.bytes)?;
        stream.copy(self.as_bytes(stream), &mut copy)?;
        Ok(copy)
    }

    /// Fails with [`Wrong`] at the first item that is not as in `expected`, an earlier copy.
    pub fn compare(&self, bench: &Bench, expected: &Buffer<u8>, tolerance: f64) -> Result<()> {
        (self.compare)(self, bench, expected, tolerance)
    }

    fn as_bytes<'a>(&'a self, stream: &'a Stream) -> SliceMut<'a, u8> {
        // SAFETY: the memory outlives this, and only this stream uses it.
        unsafe { SliceMut::from_raw_parts(stream.device(), self.address, self.bytes) }
    }

    fn compare_as<T: Item>(
        &self,
        bench: &Bench,
        expected: &Buffer<u8>,
        tolerance: f64,
    ) -> Result<()> {
        let (stream, len) = (&bench.stream, self.bytes / size_of::<T>());
        let (expected, lowest) = (bench.address(expected)?, stream.scalar(u64::MAX)?);
        let arguments =
            [self.address, expected, len as u64, tolerance.to_bits(), bench.address(&lowest)?];
        // SAFETY: both arrays hold `len` items, and the read below waits for the kernel.
        unsafe { bench.function("support", &format!("compare_{}", T::NAME))?.call(&arguments) }?;
        let index = stream.get(&lowest)?;
        if index == u64::MAX {
            return Ok(());
        }
        let item = |address| {
            // SAFETY: as above.
            let items = unsafe { Slice::<T>::from_raw_parts(stream.device(), address, len) };
            stream.read(items, index as usize)
        };
        let (found, expected) = (item(self.address)?, item(expected)?);
        bail!(Wrong(format!("{}[{index}] is {found}, but the peer has {expected}", self.name)))
    }
}
