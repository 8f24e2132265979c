//! The accumulator that one piece leaves on the device for the next.

use std::ops::Range;

use crate::families::part::Joints;
use crate::{Buffer, Result, Stream};

/// Two places, which take turns: a kernel reads one and writes the other.
pub(super) struct Carries([Buffer<u8>; 2]);

impl Carries {
    /// For accumulators of `bytes` each.
    pub fn new(stream: &Stream, bytes: usize) -> Result<Self> {
        Ok(Self([stream.zeroed(bytes)?, stream.zeroed(bytes)?]))
    }

    /// The joints of the next piece, which is `range` of `len` items.
    pub fn around(&mut self, range: &Range<usize>, len: usize) -> Joints<'_> {
        self.0.swap(0, 1);
        let [before, after] = &mut self.0;
        Joints {
            first: range.start as u64,
            before: (range.start > 0).then(|| before.as_slice()),
            after: (range.end < len).then(|| after.as_mut_slice()),
        }
    }
}
