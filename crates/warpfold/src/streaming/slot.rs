//! The two places in which pieces take turns. They deal in bytes, so that they are compiled once.

use std::sync::Arc;

use bytemuck::Pod;

use super::pinned::{Pinned, PinnedBuffer};
use crate::memory::bytes_of;
use crate::{Buffer, Device, Error, Result, Slice, SliceMut, Stream};

/// Room for one piece, and the stream that copies it.
pub(super) struct Slot {
    /// First, so that it is dropped, and so waited for, before the memory that it copies.
    pub stream: Stream,
    pub on_device: Buffer<u8>,
    staging: Option<PinnedBuffer<u8>>,
    /// The caller's memory, while it is being copied.
    pub borrowed: Option<Arc<Pinned>>,
    /// The size of the piece that is here.
    pub bytes: usize,
}

impl Slot {
    /// Waits until the slot's last copy is done, and gives the pinned memory for its piece.
    pub fn staging(&mut self) -> Result<&mut [u8]> {
        self.stream.synchronize()?;
        let staging = match self.staging.take() {
            Some(staging) => staging,
            None => PinnedBuffer::zeroed(self.stream.device(), self.on_device.len())?,
        };
        Ok(&mut self.staging.insert(staging)[..self.bytes])
    }

    /// Starts to copy the piece from pinned memory: `items`, or else the slot's own.
    pub fn upload(&mut self, items: Option<&[u8]>) -> Result<()> {
        let from = items.or(self.staging.as_deref()).unwrap_or_default();
        let to = self.on_device.slice_mut(..self.bytes)?;
        // SAFETY: the lengths agree, and the slot keeps either memory until it has waited.
        unsafe { self.stream.start_upload(&from[..to.len()], to) }
    }

    /// Starts to copy the piece to the slot's pinned memory.
    pub fn download(&mut self) -> Result<()> {
        self.staging()?;
        let to = &mut self.staging.as_deref_mut().unwrap_or_default()[..self.bytes];
        // SAFETY: the lengths agree, and the memory is handed out or freed only after a wait.
        unsafe { self.stream.start_download(self.on_device.slice(..self.bytes)?, to) }
    }

    /// The piece on the device.
    pub fn items<T: Pod>(&mut self) -> SliceMut<'_, T> {
        SliceMut::new(Slice::new(self.on_device.as_slice().place, self.bytes / size_of::<T>()))
    }
}

/// Two slots, each made when it is first used.
pub(super) struct Slots {
    device: Device,
    capacity: usize,
    capacity_bytes: u64,
    slots: [Option<Slot>; 2],
}

impl Slots {
    pub fn new<T>(device: &Device, capacity: usize) -> Self {
        Self {
            device: device.clone(),
            capacity,
            capacity_bytes: bytes_of::<T>(capacity),
            slots: [None, None],
        }
    }

    /// The slot of piece number `turn`, if it has been made.
    pub fn get(&mut self, turn: u64) -> Option<&mut Slot> {
        self.slots[(turn % 2) as usize].as_mut()
    }

    /// The slot of piece number `turn`, set to hold `len` items of `item_bytes` each.
    pub fn claim(&mut self, turn: u64, len: usize, item_bytes: usize) -> Result<&mut Slot> {
        if len > self.capacity {
            return Err(Error::OutOfRange { range: 0..len, len: self.capacity });
        }
        let place = &mut self.slots[(turn % 2) as usize];
        let slot = match place.take() {
            Some(slot) => slot,
            None => {
                let stream = self.device.stream()?;
                // Zeroed, or `compute-sanitizer`, which misses bulk stores, calls results uninitialised.
                let on_device =
                    stream.zeroed(self.capacity_bytes.try_into().unwrap_or(usize::MAX))?;
                Slot { stream, on_device, staging: None, borrowed: None, bytes: 0 }
            }
        };
        Ok(place.insert(Slot { bytes: len * item_bytes, ..slot }))
    }
}

/// Copies on several cores, since one is several times slower than the link.
pub(super) fn copy_in_parallel(from: &[u8], to: &mut [u8]) {
    const BYTES_PER_THREAD: usize = 2 << 20;
    if from.len() < 2 * BYTES_PER_THREAD {
        return to.copy_from_slice(from);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = from.len().div_ceil(cores.min(8)).max(BYTES_PER_THREAD);
    std::thread::scope(|scope| {
        for (from, to) in from.chunks(share).zip(to.chunks_mut(share)) {
            scope.spawn(|| to.copy_from_slice(from));
        }
    });
}
