//! Who last touched each byte of a block's shared memory: finds races and unwritten reads.

use std::ops::Range;

use warpfold_device::internal::host::Access;
use warpfold_device::simt::LANES;

use crate::DiagnosticKind;
use crate::diagnostic::Mistake;

/// A thread, and how many barriers of each kind it has passed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Moment {
    /// Starts at 1, so that the default is "never".
    pub block_syncs: u32,
    pub warp_syncs: u32,
    pub thread: u16,
}

impl Moment {
    fn warp(self) -> u32 {
        u32::from(self.thread) / LANES
    }

    /// Whether nothing orders this earlier moment before `now`.
    fn races_with(self, now: Self) -> bool {
        self.block_syncs == now.block_syncs
            && self.thread != now.thread
            && (self.warp() != now.warp() || self.warp_syncs == now.warp_syncs)
    }
}

#[derive(Clone, Copy, Default)]
struct Byte {
    write: Moment,
    /// The last read, and one that is not ordered before it: from another warp, if there is one.
    reads: [Moment; 2],
    atomic: bool,
    in_flight: bool,
}

/// The history of one block's shared memory.
#[derive(Default)]
pub struct Shadow {
    bytes: Vec<Byte>,
}

impl Shadow {
    /// The host's memory that `shared_bytes` take with their history.
    pub fn bytes(shared_bytes: u32) -> usize {
        shared_bytes as usize * (1 + size_of::<Byte>())
    }

    /// Forgets everything, for a new block.
    pub fn reset(&mut self, bytes: usize) {
        self.bytes.clear();
        self.bytes.resize(bytes, Byte::default());
    }

    /// Notes an access, or says what is wrong with it.
    pub fn access(
        &mut self,
        range: Range<usize>,
        access: Access,
        now: Moment,
    ) -> Result<(), Mistake> {
        for (address, byte) in range.clone().zip(&mut self.bytes[range]) {
            let race = |earlier: &str, thread: u16| {
                let message = format!(
                    "shared byte {address} is accessed after thread {thread} {earlier}, with no barrier between"
                );
                Err((DiagnosticKind::Race, message))
            };
            if byte.in_flight {
                return race("started a copy to it", byte.write.thread);
            }
            if byte.write.races_with(now) && !(byte.atomic && access == Access::Atomic) {
                return race("wrote it", byte.write.thread);
            }
            if access != Access::Write && byte.write == Moment::default() {
                let message = format!("shared byte {address} is read, but was never written");
                return Err((DiagnosticKind::UnwrittenRead, message));
            }
            let [last, other] = byte.reads;
            if access == Access::Read {
                let keep_other = other.block_syncs == now.block_syncs && other.warp() != now.warp();
                byte.reads = [now, if last.races_with(now) && !keep_other { last } else { other }];
            } else if let Some(read) = byte.reads.iter().find(|read| read.races_with(now)) {
                return race("read it", read.thread);
            } else {
                *byte = Byte { write: now, atomic: access == Access::Atomic, ..Byte::default() };
            }
        }
        Ok(())
    }

    /// Marks the target of an asynchronous copy, which no one may touch while it is in flight.
    pub fn set_in_flight(&mut self, range: Range<usize>, in_flight: bool, now: Moment) {
        for byte in &mut self.bytes[range] {
            (byte.in_flight, byte.write) = (in_flight, now);
        }
    }
}
