//! Work on host data that does not fit on the device.
//!
//! [`Streaming`] has the shipped calls. [`Uploads`] and [`Downloads`] are what they are built from,
//! and overlap a loop of your own in the same way:
//!
//! ```
//! use warpfold::streaming::{Downloads, Streaming, Uploads};
//! use warpfold::{Device, DeviceTransform};
//!
//! let stream = Device::emulator()?.stream()?;
//! let (input, mut squares) = (Vec::from_iter(0..5000_u32), Vec::<u32>::new());
//!
//! // An item takes 4 bytes on its way in and 4 on its way out.
//! let len = Streaming::new(&stream).memory_budget(10_000).piece_bytes(0, 8)? / 8;
//! let mut uploads = Uploads::new(stream.device(), len);
//! let mut downloads = Downloads::new(stream.device(), len);
//! for piece in input.chunks(len) {
//!     uploads.send(piece)?;
//!     let items = uploads.receive()?;
//!     DeviceTransform::multiply(&stream, items, items, downloads.room(piece.len())?)?;
//!     squares.extend(downloads.fetch(piece.len())?);
//! }
//! squares.extend(downloads.finish()?);
//! assert_eq!(squares[4999], 4999 * 4999);
//! # Ok::<(), warpfold::Error>(())
//! ```

mod aggregates;
mod carries;
mod downloads;
mod pinned;
mod reduce;
mod scan;
mod segmented;
mod segments;
mod slot;
mod subtotal;
mod uploads;

use std::fmt;
use std::ops::Range;

pub use downloads::Downloads;
pub use pinned::PinnedBuffer;
pub use segments::HostSegments;
pub use subtotal::Subtotal;
pub use uploads::Uploads;

use crate::{Error, Result, Stream};

/// A piece this large takes about a millisecond to cross the link, which hides what a piece costs.
const PIECE_BYTES: u64 = 64 << 20;
/// What a budget sets aside for scratch: these bytes, and one part in [`SCRATCH_SHARE`].
const SCRATCH_BYTES: u64 = 2048;
const SCRATCH_SHARE: u64 = 32;

/// Calls on host memory of any size, such as a mapped file, within a budget of device memory.
///
/// The data goes through in pieces. While one is computed, the next is uploaded and the last is
/// downloaded. Memory that is in a [`PinnedBuffer`] crosses the link directly; any other is copied
/// through one. Every call waits for its result.
///
/// Integer results are those of the calls on device memory. Float results have the same bits on
/// every run with the same budget. What passes from piece to piece is the operator's accumulator,
/// so a result is rounded to the output's type once.
#[derive(Clone, Copy)]
#[must_use]
pub struct Streaming<'a> {
    stream: &'a Stream,
    budget: Option<u64>,
    progress: Option<&'a dyn Fn(u64, u64)>,
}

impl<'a> Streaming<'a> {
    /// Computes on `stream`, with a budget of nine tenths of the memory that is free at each call.
    pub fn new(stream: &'a Stream) -> Self {
        Self { stream, budget: None, progress: None }
    }

    /// The most device memory that a call may allocate, its scratch included.
    pub fn memory_budget(self, bytes: u64) -> Self {
        Self { budget: Some(bytes), ..self }
    }

    /// Calls `progress` after each piece, with the work that is done and all the work.
    pub fn on_progress(self, progress: &'a dyn Fn(u64, u64)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// The stream that computes.
    pub fn stream(&self) -> &'a Stream {
        self.stream
    }

    /// Tells the caller's [`on_progress`](Self::on_progress), for a loop of your own.
    pub fn report(&self, done: u64, total: u64) {
        self.progress.inspect(|progress| progress(done, total));
    }

    /// The bytes that the inputs and outputs of one piece may take, for a loop of your own: at
    /// least `least`, and such that two pieces, `resident` other bytes and a scan's scratch fit in
    /// the budget.
    pub fn piece_bytes(&self, resident: u64, least: usize) -> Result<usize> {
        let fixed = resident.saturating_add(SCRATCH_BYTES);
        let needed = (least as u64).saturating_mul(2).saturating_add(fixed);
        let needed = needed.saturating_add(needed.div_ceil(SCRATCH_SHARE - 1));
        let budget = match self.budget {
            Some(budget) if budget < needed => {
                let reason = format!("is {budget} bytes, and this call needs at least {needed}");
                return Err(Error::invalid("the memory budget", reason));
            }
            Some(budget) => budget,
            None => {
                let memory = self.stream.device().memory()?;
                if memory.free < needed {
                    return Err(Error::OutOfMemory {
                        needed,
                        free: memory.free,
                        total: memory.total,
                    });
                }
                needed.max(memory.free / 10 * 9)
            }
        };
        let room = (budget - budget / SCRATCH_SHARE).saturating_sub(fixed) / 2;
        Ok(least.max(room.min(PIECE_BYTES) as usize))
    }

    /// Cuts `len` items of `item_bytes` each into pieces, beside `resident` other bytes.
    fn pieces(&self, len: usize, item_bytes: usize, resident: usize) -> Result<Pieces> {
        // Refuses a stream that is capturing, and keeps an earlier call's fault apart from this one.
        self.stream.synchronize()?;
        let most = self.piece_bytes(resident as u64, item_bytes)? / item_bytes;
        Ok(Pieces { len, capacity: most.min(len).max(1) })
    }
}

/// `len` items, cut every `capacity`.
#[derive(Clone, Copy)]
struct Pieces {
    len: usize,
    capacity: usize,
}

impl Pieces {
    /// No items are one empty piece, so that a call still checks its arguments and has its total.
    fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.len.max(1)).step_by(self.capacity);
        starts.map(move |start| start..self.len.min(start + self.capacity))
    }
}

impl fmt::Debug for Streaming<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Streaming");
        fields.field("stream", self.stream).field("budget", &self.budget).finish_non_exhaustive()
    }
}
