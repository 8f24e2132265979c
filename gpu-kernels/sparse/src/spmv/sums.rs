//! Adding up runs of a chunk's products.

use core::ops::Range;

use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::each;
use warpfold_device::{Block, Shared, Warp};

use super::{CHUNK, STEPS};
use crate::Field;

/// The products that a lane adds in one turn.
const TURN: u32 = 8;
/// A run that would give each lane of its group more products than this gets the whole warp.
const MOST_PER_LANE: u32 = 4 * TURN;

/// One warp's products, in shared memory.
#[derive(Clone, Copy)]
pub struct Products<T> {
    warp: Warp,
    memory: Shared<T>,
}

impl<T: Field> Products<T> {
    pub fn shared_bytes(threads: u32) -> u32 {
        Shared::<T>::bytes(threads / LANES * CHUNK)
    }

    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        let warp = block.warp();
        Self { warp, memory: block.shared(block.warps() * CHUNK).skip(warp.index() * CHUNK) }
    }

    /// Replaces the products by those of the next chunk.
    #[inline(always)]
    pub fn store(&self, values: &[T; STEPS], x: &[T; STEPS]) {
        let own = self.memory.skip(self.warp.lane());
        self.warp.sync();
        each(values, |step, value| own.store(step * LANES, value.times(x[step as usize])));
        self.warp.sync();
    }

    /// Adds each lane's `run` to its `sum`.
    #[inline(always)]
    pub fn add(&self, sum: T, run: Range<u32>) -> T {
        let len = run.end - run.start;
        if self.warp.ballot(len > TURN) == 0 {
            self.add_turn(sum, run.start, opaque(len))
        } else {
            sum.plus(self.sum_together(run.start, opaque(len)))
        }
    }

    /// Adds the first products of a run. Its `len` may have wrapped below zero.
    #[inline(always)]
    fn add_turn(&self, mut sum: T, start: u32, len: u32) -> T {
        let products = self.memory.skip(start);
        for step in 0..TURN {
            // Hidden, or the tests would nest, and each load would wait for the one before.
            if step.cast_signed() < opaque(len).cast_signed() {
                sum = sum.plus(products.load(step));
            }
        }
        sum
    }

    /// The sum of each lane's run. The fewer lanes have one, the more lanes work on each.
    #[inline(always)]
    fn sum_together(&self, start: u32, len: u32) -> T {
        let (warp, packed) = (self.warp, start | len << 16);
        let busy = warp.ballot(len > 0);
        let first = busy.trailing_zeros();
        let last_group = (busy | 1).ilog2() - first;
        let mut group_shift = last_group.leading_zeros() - (LANES - 1).leading_zeros();
        let is_long = opaque(len) > MOST_PER_LANE << group_shift;
        let mut long = warp.ballot(is_long);

        // First all short runs at once, and then each long one with the warp as a single group.
        let (mut sum, mut first, mut served) = (T::ZERO, first, opaque(len) > 0 && !is_long);
        loop {
            let theirs =
                warp.shuffle(if served { packed } else { 0 }, first + (warp.lane() >> group_shift));
            let total = self.sum_in_groups(theirs & 0xffff, theirs >> 16, group_shift);
            let total = warp.shuffle(total, warp.lane().wrapping_sub(first) << group_shift);
            sum = if opaque(served) { total } else { sum };
            if long == 0 {
                return sum;
            }
            (first, group_shift) = (long.trailing_zeros(), LANES.ilog2());
            (served, long) = (warp.lane() == first, long & (long - 1));
        }
    }

    /// In the first of each `1 << group_shift` lanes, the sum of the run that they all name.
    #[inline(always)]
    fn sum_in_groups(&self, start: u32, len: u32, group_shift: u32) -> T {
        let (warp, last_lane) = (self.warp, (1 << group_shift) - 1);
        // The length over the group's lanes, rounded up; and then odd, so that they start in different banks.
        let least_share = (len + last_lane) >> group_shift;
        let share = least_share | 1;
        let before = len.min((warp.lane() & last_lane) * share);
        let (mut next, mut left, mut sum) = (start + before, share.min(len - before), T::ZERO);
        loop {
            sum = self.add_turn(sum, next, left);
            (next, left) = (next + TURN, left.wrapping_sub(TURN));
            if warp.ballot(opaque(left).cast_signed() > 0) == 0 {
                break;
            }
        }
        let mut distance = opaque(last_lane + 1) / 2;
        while distance > 0 {
            sum = sum.plus(warp.shuffle_down(sum, distance));
            distance /= 2;
        }
        sum
    }
}
