//! Where the folds of the runs that end in a stage wait to be written.

use core::marker::PhantomData;

use super::heads::HeadBits;
use crate::algorithms::flags::fold_runs_with;
use crate::algorithms::lane::Lifted;
use crate::folds::Run;
use crate::grid::Offsets;
use crate::simt::{Shared, opaque};
use crate::thread::trailing_zeros;
use crate::warp::{Stage, merge};
use crate::{Fold, Source};

/// The fold of the run before each head, for items from source `S`.
///
/// One that is as wide as an item takes the place of its head's item. For others, room at every
/// position would leave little for the items. So they are packed in order, and a stage that would
/// have too many heads is cut short.
pub struct Subtotals<S, A> {
    slots: Shared<A>,
    /// How many can be packed.
    room: u32,
    /// Whether wrong offsets have put more heads in the stage than that.
    is_overrun: bool,
    source: PhantomData<S>,
}

impl<S: Source, A: Copy> Subtotals<S, A> {
    const ARE_PACKED: bool = S::REUSABLE_BYTES != size_of::<A>();

    /// A multiple of 16, which takes about two bytes for each item.
    #[inline(always)]
    fn room(capacity: u32) -> u32 {
        64 + 2 * capacity / size_of::<A>().max(4) as u32 / 16 * 16
    }

    /// The shared memory that they need beyond the items'.
    #[inline(always)]
    pub fn bytes(capacity: u32) -> u32 {
        let most = 64 * size_of::<A>() as u32 + 2 * capacity;
        if Self::ARE_PACKED { Shared::<u8>::bytes(most) } else { 0 }
    }

    #[inline(always)]
    pub fn new(source: &S, stage: &Stage) -> Self {
        let capacity = stage.capacity();
        let overlap = if Self::ARE_PACKED { 0 } else { Shared::<A>::bytes(capacity) };
        let slots = stage.memory.skip(source.staged_bytes(capacity) - overlap).cast();
        Self { slots, room: Self::room(capacity), is_overrun: false, source: PhantomData }
    }

    /// Cuts `stage` to as many heads as there is room for, and spreads what is left over all lanes.
    /// It has at most `quads`, and the segments from `end` on are another warp's.
    #[inline(always)]
    pub fn shorten(&self, stage: &mut Stage, quads: u32, offsets: &Offsets, end: u64) {
        if !Self::ARE_PACKED {
            return;
        }
        let last = stage.segment + u64::from(self.room);
        if last <= end {
            let reach = offsets.get(last).saturating_sub(stage.first) & !15;
            stage.len = reach.max(self.room.into()).min(stage.len.into()) as u32;
        }
        stage.quads = quads.min(stage.len.div_ceil(Stage::capacity_for(1)) | 1);
    }

    /// Gives each head of the stage a slot, and returns this lane's heads. All lanes call this.
    #[inline(always)]
    pub fn place(&mut self, stage: &Stage, heads: &HeadBits) -> u64 {
        self.is_overrun = Self::ARE_PACKED && heads.count(stage) > self.room;
        if self.is_overrun { 0 } else { heads.of_lane(stage) }
    }

    #[inline(always)]
    fn slot(&self, heads: &HeadBits, position: u32) -> Shared<A> {
        self.slots.skip(if Self::ARE_PACKED { heads.rank(position) } else { position })
    }

    /// Folds this lane's items, starting afresh at each of `own_heads`, and keeps the runs that end
    /// there as far as the lane has seen them. Returns the last run. All lanes call this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn fold_runs<F: Fold<Input = S::Item, Accumulator = A>>(
        &self,
        items: &Lifted<S, F>,
        heads: &HeadBits,
        own_heads: u64,
    ) -> Option<Run<A>> {
        // With narrow items or a wide fold, the tests for heads take longer than the loads.
        let is_busy = Self::ARE_PACKED || size_of::<A>() < 4;
        if is_busy && items.stage.warp.ballot(opaque(own_heads) != 0) == 0 {
            return items.total().map(|value| Run { has_head: false, value });
        }
        if !Self::ARE_PACKED {
            return fold_runs_with(items, own_heads, |position, run| {
                self.slots.store(position, run)
            });
        }
        let (mut next, mut is_head) =
            (self.slot(heads, items.stage.own().start), opaque(own_heads & 1 != 0));
        fold_runs_with(items, own_heads, |_, run| {
            if core::mem::replace(&mut is_head, true) {
                next.store(0, run);
                next = next.skip(1);
            }
        })
    }

    /// Completes the run that ends at this lane's first head with its part `before` the lane.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn complete_first_run(
        &self,
        stage: &Stage,
        heads: &HeadBits,
        own_heads: u64,
        before: Option<A>,
        op: impl Fn(A, A) -> A,
    ) {
        if own_heads != 0 {
            let slot = self.slot(heads, stage.own().start + trailing_zeros(own_heads));
            if let Some(run) = merge(before, (own_heads & 1 == 0).then(|| slot.load(0)), op) {
                slot.store(0, run);
            }
        }
    }

    /// The fold of the run that ends at the head at `position`.
    #[inline(always)]
    pub fn before(&self, heads: &HeadBits, position: u32) -> Option<A> {
        (!self.is_overrun).then(|| self.slot(heads, position).load(0))
    }
}
