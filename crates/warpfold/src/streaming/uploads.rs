//! Pieces on their way to the device.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::pinned::Pinned;
use super::slot::{Slot, Slots, copy_in_parallel};
use crate::{Device, Error, Result, Slice};

/// A queue of up to two pieces on their way to the device. The [module](super) has an example.
///
/// Each is copied on a stream of its own, while the piece before it is in use.
pub struct Uploads<'host, T> {
    queue: Queue,
    sources: PhantomData<&'host [T]>,
}

struct Queue {
    slots: Slots,
    sent: u64,
    received: u64,
}

impl<'host, T: Pod> Uploads<'host, T> {
    /// A queue for pieces of up to `capacity` items. It takes device memory for two.
    pub fn new(device: &Device, capacity: usize) -> Self {
        let queue = Queue { slots: Slots::new::<T>(device, capacity), sent: 0, received: 0 };
        Self { queue, sources: PhantomData }
    }

    /// Starts to upload `items`.
    pub fn send(&mut self, items: &'host [T]) -> Result<()> {
        self.queue.send(bytemuck::cast_slice(items), size_of::<T>())
    }

    /// Starts to upload the `len` items that `fill` writes.
    pub fn send_with(&mut self, len: usize, fill: impl FnOnce(&mut [T])) -> Result<()> {
        let slot = self.queue.vacant(len, size_of::<T>())?;
        fill(bytemuck::cast_slice_mut(slot.staging()?));
        slot.upload(None).map(|()| self.queue.sent += 1)
    }

    /// The oldest piece that was sent and not yet received. A call that uses it waits for it on the
    /// device, not on the host.
    pub fn receive(&mut self) -> Result<Slice<'_, T>> {
        let slot = self.queue.receive()?;
        Ok(Slice::new(slot.on_device.as_slice().place, slot.bytes / size_of::<T>()))
    }
}

impl Queue {
    fn vacant(&mut self, len: usize, item_bytes: usize) -> Result<&mut Slot> {
        if self.sent - self.received == 2 {
            return Err(Error::invalid("uploads", "already hold two pieces: receive one first"));
        }
        self.slots.claim(self.sent, len, item_bytes)
    }

    fn send(&mut self, bytes: &[u8], item_bytes: usize) -> Result<()> {
        let slot = self.vacant(bytes.len() / item_bytes, item_bytes)?;
        if let Some(pinned) = Pinned::holding(bytes) {
            slot.stream.synchronize()?;
            pinned.lend_to(&slot.stream.queue);
            slot.borrowed = Some(pinned);
            slot.upload(Some(bytes))?;
        } else {
            copy_in_parallel(bytes, slot.staging()?);
            slot.upload(None)?;
        }
        self.sent += 1;
        Ok(())
    }

    fn receive(&mut self) -> Result<&mut Slot> {
        let nothing_sent = || Error::invalid("uploads", "hold no piece: send one first");
        if self.received == self.sent {
            return Err(nothing_sent());
        }
        self.received += 1;
        // A stream can wait only for all that another has been given so far. So the next upload's
        // wait for its slot is placed now, before the work on this piece is enqueued.
        if let Some(next) = self.slots.get(self.received).filter(|_| self.received == self.sent) {
            // SAFETY: nothing is launched.
            unsafe { next.stream.enqueue(|call| call.write("piece", &mut next.on_device)) }?;
        }
        self.slots.get(self.received - 1).ok_or_else(nothing_sent)
    }
}

// Keeps the sources borrowed until the slots have waited for their copies.
impl<T> Drop for Uploads<'_, T> {
    fn drop(&mut self) {}
}

impl<T> fmt::Debug for Uploads<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Uploads({} sent, {} received)", self.queue.sent, self.queue.received)
    }
}
