//! The scan of an input so short that a thread can take four items, wherever the segments lie.
//!
//! The loads of the items wait for no offset, and the time is the same for any lengths.

use super::bounds::SegmentForm;
use super::scan::ScanFew;
use crate::Fold;
use crate::algorithms::ScanKind;
use crate::folds::{Run, Segmented};
use crate::grid::Leading;
use crate::simt::{Block, LANES, Shared, keep_rolled, opaque, probe};
use crate::sources::map_quad;
use crate::warp::{WarpReduce, WarpScan, merge};

/// A thread's *marks* have a bit for each of its items that begins a segment. From this bit on, they have one
/// for each that comes just after a segment.
const AFTER: u32 = 4;
/// The first thread's have this if a segment comes from the block before.
const CONTINUED: u32 = 1 << 8;

impl<F: Fold> ScanFew<F> {
    /// The marks, whether a segment is wrong, and the totals of the warps and of earlier blocks.
    pub(super) const fn short_bytes(threads: u32) -> u32 {
        Shared::<u32>::bytes(threads + 1)
            + Shared::<(Run<F::Accumulator>, bool)>::bytes(threads / LANES)
            + Shared::<Run<F::Accumulator>>::bytes(threads / LANES)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn scan_short(&self, block: &Block) {
        let (warp, len) = (block.warp(), self.crew.bounds.items);
        let own = map_quad([0, 1, 2, 3], |nth| {
            4 * (block.index() * block.threads() + block.thread()) + nth
        });
        let items = map_quad(own, |index| self.input.load(index.min(len - 1).into()));
        let leading = Leading::new(&self.crew.look_back, block, self.crew.helpers);
        let Some(marks) = self.marks(block, own[0]) else { return };
        probe("blocks of a short scan", block.count().into());

        let fold = Segmented { fold: self.fold, initial: self.initial }.prepare();
        let op = |left, right| fold.combine(left, right);
        let runs = map_quad([0, 1, 2, 3], |nth| {
            fold.lift((marks >> nth & 1 != 0, items[nth]), own[nth].min(len - 1).into())
        });
        let total = op(op(runs[0], runs[1]), op(runs[2], runs[3]));
        // An item is within a segment if an odd number of marks come up to it.
        let flips = warp.ballot(marks.count_ones() % 2 == 1);
        let (of_lanes, totals) =
            (WarpScan::inclusive(warp, total, op), block.shared(block.warps()));
        if warp.lane() == LANES - 1 {
            totals.store(warp.index(), (of_lanes, flips.count_ones() % 2 == 1));
        }
        leading.meet(block);
        let (total, flip) = totals.load(warp.lane().min(block.warps() - 1));
        let of_warps = WarpScan::inclusive(warp, total, op);
        let flips = (flips & warp.lanes_before()) ^ (warp.ballot(flip) & ((1 << warp.index()) - 1));

        let before =
            self.of_earlier_blocks(block, &leading, warp.shuffle(of_warps, block.warps() - 1), op);
        let earlier_warps = warp.shuffle(of_warps, warp.index().saturating_sub(1));
        let before = merge(before, (warp.index() > 0).then_some(earlier_warps), op);
        let earlier_lanes = warp.shuffle_up(of_lanes, 1);
        let mut before = merge(before, (warp.lane() > 0).then_some(earlier_lanes), op);
        map_quad([0, 1, 2, 3], |nth| {
            let run = runs[nth];
            let inclusive = before.map_or(run, |before| op(before, run));
            let exclusive = fold.exclusive(before.unwrap_or(run), run);
            let running = if self.kind == ScanKind::Inclusive { inclusive } else { exclusive };
            let up_to = (2 << nth) - 1;
            let passed = flips ^ marks & (CONTINUED | up_to << AFTER | up_to);
            if (passed.count_ones() % 2 == 1) & (own[nth] < len) {
                self.output.store(own[nth].into(), fold.finish(running));
            }
            before = Some(inclusive);
        });
    }

    /// The marks of the thread whose first item is `own`, unless a segment is wrong.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn marks(&self, block: &Block, own: u32) -> Option<u32> {
        let (bounds, thread, threads) = (&self.crew.bounds, block.thread(), block.threads());
        let marks = block.shared::<u32>(threads + 1);
        if bounds.form == SegmentForm::Rows {
            let [a, b, c, d] = map_quad([0, 1, 2, 3], |nth| {
                u32::from((own + nth).is_multiple_of(bounds.row_len.max(1))) << nth
            });
            let heads = a | b | c | d;
            // Each head also comes after a row, and the first after one that is made up.
            return Some(heads | heads << AFTER | if thread == 0 { CONTINUED } else { 0 });
        }
        marks.store(thread, 0);
        if thread == 0 {
            marks.store(threads, 0);
        }
        block.sync();
        let (first, mut next) = (own - 4 * thread, thread);
        let mark = |index: u32, bit: u32| {
            let position = index.wrapping_sub(first);
            if position < 4 * threads {
                marks.fetch_or(position / 4, bit << (position % 4));
            }
        };
        while next < bounds.count {
            keep_rolled();
            let last = bounds.count - 1;
            let segments = map_quad([0, 1, 2, 3], |row| {
                bounds.get(last.min(next + row * threads)).map(|items| (items.start, items.end))
            });
            map_quad([0, 1, 2, 3], |row| match segments[row] {
                _ if next + row as u32 * threads > last => {}
                None => _ = marks.fetch_or(threads, 1),
                Some((begin, end)) if begin < end && first < end => {
                    mark(begin.max(first), if begin < first { CONTINUED } else { 1 });
                    mark(end, 1 << AFTER);
                }
                Some(_) => {}
            });
            next += 4 * threads;
        }
        block.sync();
        let mut next =
            if marks.load(threads) == 0 { return Some(marks.load(thread)) } else { thread };
        while block.index() == 0 && next < bounds.count {
            keep_rolled();
            bounds.get_or_report(next, true);
            next += threads;
        }
        None
    }

    /// Hands on the block's `total`, and returns the fold of those before it. All threads call this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn of_earlier_blocks(
        &self,
        block: &Block,
        leading: &Leading<Run<Option<F::Accumulator>>>,
        Run { has_head, value }: Run<F::Accumulator>,
        op: impl Fn(Run<F::Accumulator>, Run<F::Accumulator>) -> Run<F::Accumulator> + Copy,
    ) -> Option<Run<F::Accumulator>> {
        if self.crew.helpers == 0 {
            return None;
        }
        if opaque(block.thread()) == 0 {
            leading.publish(Run { has_head, value: Some(value) });
        }
        let (warp, totals) = (block.warp(), block.shared(block.warps()));
        let warps = block.index().div_ceil(LANES);
        if opaque(warp.index()) < warps {
            let own = leading.wait_for(block.thread());
            let own = own.and_then(|Run { has_head, value }| Some(Run { has_head, value: value? }));
            if let Some(total) = WarpReduce::reduce_some(warp, own, op).filter(|_| warp.lane() == 0)
            {
                totals.store(warp.index(), total);
            }
        }
        block.sync();
        leading.close(block);
        let (mut before, mut next) = (None, 0);
        while next < warps {
            keep_rolled();
            (before, next) = (merge(before, Some(totals.load(next)), op), next + 1);
        }
        opaque(before)
    }
}
