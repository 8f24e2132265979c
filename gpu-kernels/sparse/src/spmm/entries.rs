//! Entries of `A` that a warp holds in shared memory, so that its teams wait only for `B`.

use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{each, unrolled};
use warpfold_device::{Block, Shared, Warp};

use crate::{Field, Matrix};

/// The most entries that are held.
pub const HELD: u32 = 256;
/// A slot is left out after every 16, so that rows of a power of two start in different banks.
const SLOTS: u32 = slot(HELD);

#[inline(always)]
const fn slot(position: u32) -> u32 {
    position + position / 16
}

#[derive(Clone, Copy)]
pub struct Entries<T> {
    warp: Warp,
    /// Where the row of `B` that each names starts.
    offsets: Shared<u64>,
    values: Shared<T>,
    ends: Shared<u8>,
}

impl<T: Field> Entries<T> {
    pub fn shared_bytes(threads: u32) -> u32 {
        let all = threads / LANES * SLOTS;
        Shared::<u64>::bytes(all) + Shared::<T>::bytes(all) + Shared::<u8>::bytes(all)
    }

    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        let (warp, all) = (block.warp(), block.warps() * SLOTS);
        let offsets = block.shared(all).skip(warp.index() * SLOTS);
        let values = block.shared(all).skip(warp.index() * SLOTS);
        Self { warp, offsets, values, ends: block.shared(all).skip(warp.index() * SLOTS) }
    }

    /// Takes `len` entries from `start`, in place of those that were held. All lanes call this.
    #[inline(always)]
    pub fn hold(&self, a: &Matrix<T>, (start, len): (u64, u32), row_stride: u64) {
        let mut first = self.warp.lane();
        self.warp.sync();
        while first < len {
            // Past the end, the first stands in.
            let own: [u32; 4] =
                unrolled(|k| Some(first + k * LANES).filter(|&at| at < len).unwrap_or(first));
            let entries: [u64; 4] = unrolled(|k| start + u64::from(own[k as usize]));
            let (rows, values) = (a.structure.columns(&entries), a.values(&entries));
            each(&own, |k, position| {
                self.offsets.store(slot(position), rows[k as usize] * row_stride);
                self.values.store(slot(position), values[k as usize]);
                self.ends.store(slot(position), LANES as u8);
            });
            first = opaque(first + 4 * LANES);
        }
        self.warp.sync();
    }

    /// Notes the position at which each lane's row ends, if it has one with entries. All lanes call this.
    #[inline(always)]
    pub fn mark_ends(&self, end: Option<u32>) {
        if let Some(end) = end {
            self.ends.store(slot(end - 1), self.warp.lane() as u8);
        }
        self.warp.sync();
    }

    /// The lane whose row has its last entry at `position`, or else [`LANES`].
    #[inline(always)]
    pub fn row_ending_at(&self, position: u32) -> u32 {
        self.ends.load(slot(position)).into()
    }

    #[inline(always)]
    pub fn offset(&self, position: u32) -> u64 {
        self.offsets.load(slot(position))
    }

    #[inline(always)]
    pub fn value(&self, position: u32) -> T {
        self.values.load(slot(position))
    }
}
