//! Which warp works on which items, and how their totals are joined.

use core::ops::Range;

use super::bounds::{SegmentBounds, SegmentForm};
use super::helpers::{LongSegments, Portion};
use super::survey::{self, Verdict};
use crate::folds::Run;
use crate::grid::{Leading, LookBack};
use crate::simt::{Block, Global, LANES, Shared, keep_rolled, opaque};
use crate::warp::{WarpReduce, merge};

/// Whether a segment has begun, and the fold of the items since, if there are any.
pub type Carry<A> = Run<Option<A>>;

/// The blocks of a launch, for totals of type `A`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Crew<A> {
    /// Whether there are no teams, but a thread for every four items of a scan. All blocks are then
    /// helpers, unless there is only one.
    pub is_short: bool,
    /// The base-2 logarithm of a team's warps. A block is whole teams.
    pub team_shift: u32,
    /// The items that a warp holds at a time: a multiple of 16.
    pub warp_items: u32,
    /// The most items that a team takes.
    pub longest: u32,
    /// At most one for each thread of a block. Zero if no segment can be longer.
    pub helpers: u32,
    pub bounds: SegmentBounds,
    /// Null, or what a [`SurveyFew`](super::SurveyFew) found.
    pub verdicts: Global<Verdict>,
    /// What joins the helpers.
    pub look_back: LookBack<Run<Option<A>>>,
}

/// What one warp has to do.
pub struct Duty<'a, A> {
    crew: &'a Crew<A>,
    /// One for each warp's worth of earlier helpers, and then one for each warp.
    carries: Shared<Carry<A>>,
    /// A team's warp has this.
    own: Option<Portion>,
    /// A helper's has what is left of its share of these.
    long: LongSegments,
    share: Range<u64>,
}

impl<A: Copy> Crew<A> {
    /// The shared memory that [`duty`](Self::duty) takes.
    pub(super) const fn shared_bytes(threads: u32) -> u32 {
        Shared::<Carry<A>>::bytes(2 * threads / LANES)
            + Shared::<Verdict>::bytes(threads / LANES)
            + LongSegments::shared_bytes(threads)
    }

    /// Nothing if the whole block is idle. A kernel that `writes_items` does nothing at all unless
    /// every segment is right, since wrong ones may overlap.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn duty(&self, block: &Block, writes_items: bool) -> Option<Duty<'_, A>> {
        let mut duty = Duty {
            crew: self,
            carries: block.shared(2 * block.warps()),
            own: None,
            long: LongSegments::new(block, self.longest),
            share: 0..0,
        };
        let (votes, helps) = (block.shared(block.warps()), duty.helps(block));
        let is_surveyed = !self.verdicts.is_null();
        let known =
            if is_surveyed { self.verdicts.load(block.warp().lane().into()) } else { [false; 2] };
        if !helps {
            duty.own = self.portion_of_team(block);
        }
        if helps || writes_items {
            let ([mut any_wrong, mut any_long], mut long_items) =
                (survey::of_warp(block, known), 0);
            if !is_surveyed || helps && any_long {
                let (is_wrong, own) =
                    self.bounds.survey((block.thread(), block.threads()), self.longest);
                [any_wrong, any_long] = survey::of_block(block, votes, [is_wrong, own > 0]);
                long_items = own;
            }
            if any_wrong && self.bounds.form != SegmentForm::Ranges || helps && !any_long {
                return None;
            }
            if helps {
                duty.share = duty.long.share_out(block, long_items, self.helpers);
            }
        }
        Some(duty)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn portion_of_team(&self, block: &Block) -> Option<Portion> {
        let warp = (block.index() - self.helpers) * block.warps() + block.warp().index();
        let last = (1 << self.team_shift) - 1;
        let (segment, member) = (warp >> self.team_shift, warp & last);
        if segment >= self.bounds.count {
            return None;
        }
        let items = self.bounds.get_or_report(segment, member + block.warp().lane() == 0);
        let len = items.end - items.start;
        let each = ((len + last) >> self.team_shift).next_multiple_of(LANES);
        (len <= self.longest).then_some(Portion {
            segment,
            origin: items.start,
            first: items.start + len.min(member * each),
            end: items.start + len.min((member + 1) * each),
            is_first: member == 0,
            is_last: member == last,
        })
    }
}

impl<A: Copy> Duty<'_, A> {
    #[inline(always)]
    fn helps(&self, block: &Block) -> bool {
        block.index() < self.crew.helpers
    }

    /// Whether warps share segments.
    #[inline(always)]
    fn is_shared(&self, block: &Block) -> bool {
        self.crew.team_shift > 0 || self.helps(block)
    }

    /// Takes this warp's next portion. All lanes call this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn next_portion(&mut self, block: &Block) -> Option<Portion> {
        if self.share.is_empty() {
            return self.own.take();
        }
        let portion = self.long.portion(block, &self.crew.bounds, &self.share, self.share.start);
        self.share.start += u64::from(portion.end - portion.first);
        Some(portion)
    }

    /// This warp's last portion, if another warp may want its total. All lanes call this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn last_portion(&self, block: &Block) -> Option<Portion> {
        if self.share.is_empty() {
            return self.own.filter(|_| self.is_shared(block));
        }
        Some(self.long.portion(block, &self.crew.bounds, &self.share, self.share.end - 1))
    }

    /// Hands on this warp's `carry`, and returns the fold of the items that come before its first
    /// portion in that segment, if there are any. All threads call this, once.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn join(&self, block: &Block, carry: Carry<A>, op: impl Fn(A, A) -> A) -> Option<A> {
        if !self.is_shared(block) {
            return None;
        }
        let (warp, helps, shift) = (block.warp(), self.helps(block), self.crew.team_shift);
        let then = |left: Carry<A>, right| left.then(right, |left, right| merge(left, right, &op));
        let nothing = Run { has_head: false, value: None };
        let fold_carries = |mut earlier: Range<u32>| {
            let mut total = nothing;
            while earlier.start < earlier.end {
                keep_rolled();
                total = then(total, self.carries.load(earlier.start));
                earlier.start += 1;
            }
            total
        };
        let (warps, leading) =
            (block.warps(), Leading::new(&self.crew.look_back, block, self.crew.helpers));
        let own = warps + warp.index();
        if warp.lane() == 0 {
            self.carries.store(own, carry);
        }
        leading.meet(block);
        if helps {
            if opaque(block.thread()) == 0 {
                leading.publish(fold_carries(warps..2 * warps));
            }
            let earlier = WarpReduce::reduce_some(warp, leading.wait_for(block.thread()), then);
            if warp.lane() == 0 {
                self.carries.store(warp.index(), earlier.unwrap_or(nothing));
            }
            block.sync();
            leading.close(block);
        }
        fold_carries(if helps { 0 } else { own >> shift << shift }..own).value
    }
}
