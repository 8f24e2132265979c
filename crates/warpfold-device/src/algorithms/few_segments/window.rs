//! The items of a portion that a warp holds at a time.

use core::ops::Range;

use crate::Fold;
use crate::simt::{Block, Global, LANES, Shared, Warp, keep_rolled, opaque};
use crate::sources::{for_rest, map_quad};
use crate::warp::{WarpCopy, WarpReduce, merge};

/// Items of an array, from any index on. They lie in shared memory as far from a multiple of 16 bytes
/// as they do in the array, so copies are wide. A lane reads its own one by one, so the order in which
/// they are combined does not depend on that.
pub struct Window<T> {
    pub warp: Warp,
    array: Global<T>,
    memory: Shared<u8>,
    capacity: u32,
    /// The items that are held, and where.
    pub held: Range<u32>,
    pub items: Shared<T>,
}

impl<T: Copy> Window<T> {
    /// The shared memory that each warp takes for `capacity` items.
    #[inline(always)]
    pub const fn bytes(capacity: u32) -> u32 {
        Shared::<T>::bytes(capacity) + 16
    }

    #[inline(always)]
    pub fn new(block: &Block, array: Global<T>, capacity: u32) -> Self {
        let (warp, bytes) = (block.warp(), Self::bytes(capacity));
        let memory = block.shared(block.warps() * bytes).skip(warp.index() * bytes);
        Self { warp, array, memory, capacity, held: 0..0, items: memory.cast() }
    }

    /// Brings in as many of `wanted` as fit, unless they are here. All lanes call this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn hold(&mut self, wanted: Range<u32>) {
        let (warp, len) = (self.warp, self.capacity.min(wanted.end - wanted.start));
        if self.held == (wanted.start..wanted.start + len) {
            return;
        }
        let (from, bytes) =
            (self.array.skip(wanted.start.into()).cast::<u8>(), len * size_of::<T>() as u32);
        let to = self.memory.skip(from.address() as u32 % 16);
        let aligned = (from.address() + 15) & !15;
        let head = (aligned - from.address()) as u32;
        let body = bytes.saturating_sub(head) & !15;
        warp.sync();
        WarpCopy::fetch_items::<u32>(warp, to.skip(head).cast(), Global::at(aligned), body / 4);
        // The few bytes before that and after it, in one load.
        let edge = if warp.lane() < head { warp.lane() } else { warp.lane() + body };
        if edge < bytes {
            to.store(edge, from.load(edge.into()));
        }
        let ahead = self.capacity.min(wanted.end - wanted.start - len);
        WarpCopy::prefetch(warp, from.skip(bytes.into()), ahead * size_of::<T>() as u32);
        WarpCopy::wait(warp);
        (self.held, self.items) = (wanted.start..wanted.start + len, to.cast());
    }

    /// The positions that this lane owns. An odd number of words each keeps lanes in different banks.
    #[inline(always)]
    pub fn own(&self) -> Range<u32> {
        let (len, word) = (self.held.end - self.held.start, (4 / size_of::<T>() as u32).max(1));
        let each = word * (len.div_ceil(LANES * word) | 1);
        len.min(self.warp.lane() * each)..len.min((self.warp.lane() + 1) * each)
    }

    #[inline(always)]
    pub fn lifted<F: Fold<Input = T>>(&self, fold: &F, position: u32) -> F::Accumulator {
        fold.lift(self.items.load(position), (self.held.start + position).into())
    }

    /// The fold of this lane's items, if it has any.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn lane_total<F: Fold<Input = T>>(&self, fold: &F) -> Option<F::Accumulator> {
        let (own, op) = (self.own(), |left, right| fold.combine(left, right));
        opaque((!own.is_empty()).then(|| {
            let (mut total, mut next) = (self.lifted(fold, own.start), own.start + 1);
            while next + 4 <= own.end {
                keep_rolled();
                let [a, b, c, d] = map_quad([0, 1, 2, 3], |step| self.lifted(fold, next + step));
                (total, next) = (op(total, op(op(a, b), op(c, d))), next + 4);
            }
            for_rest(next..own.end, |position| total = op(total, self.lifted(fold, position)));
            total
        }))
    }

    /// The fold of any number of `items`. All lanes call this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn total<F: Fold<Input = T>>(
        &mut self,
        fold: &F,
        mut items: Range<u32>,
    ) -> Option<F::Accumulator> {
        let (mut total, op) = (None, |left, right| fold.combine(left, right));
        while !items.is_empty() {
            keep_rolled();
            self.hold(items.clone());
            total = merge(total, WarpReduce::reduce_some(self.warp, self.lane_total(fold), op), op);
            items.start = self.held.end;
        }
        total
    }
}
