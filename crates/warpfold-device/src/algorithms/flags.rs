//! Work on a stage whose items carry a flag each. A lane keeps its flags in one `u64`.

use super::lane::Lifted;
use crate::folds::{Fold, Run};
use crate::simt::{LANES, Shared, opaque};
use crate::sources::{Source, for_rest};
use crate::thread::{count_ones, nth_set_bit, trailing_zeros};
use crate::warp::{Stage, WarpScan, merge};

/// The most items that a lane of such a stage may own.
#[doc(hidden)]
pub const MAX_FLAGGED_ITEMS: u32 = u64::BITS;

/// The flags of this lane's items, the first in the lowest bit.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn lane_flags<S: Source>(stage: &Stage, source: &S, flag: impl Fn(S::Item) -> bool) -> u64 {
    let own = stage.own();
    let (mut flags, mut next) = (0, own.start);
    while next + 4 <= own.end {
        let [a, b, c, d] = source.quad(stage, next);
        let bit = |item| u32::from(flag(item));
        flags |= u64::from(bit(a) | bit(b) << 1 | bit(c) << 2 | bit(d) << 3) << (next - own.start);
        next += 4;
    }
    for_rest(next..own.end, |position| {
        flags |= u64::from(flag(source.item(stage, position))) << (position - own.start);
    });
    flags
}

/// Writes the positions of the warp's flagged items to `list`, in order, and returns how many
/// there are. Writing results by this list keeps the stores coalesced, however few are flagged.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn list_flagged(stage: &Stage, flags: u64, list: Shared<u16>) -> u32 {
    let end = WarpScan::inclusive(stage.warp, count_ones(flags), |left, right| left + right);
    let mut next = list.skip(end - count_ones(flags));
    // A half at a time: 64-bit arithmetic costs twice as much.
    let mut list_half = |mut flags: u32, first: u32| {
        while flags != 0 {
            next.store(0, (first + flags.trailing_zeros()) as u16);
            (next, flags) = (next.skip(1), flags & (flags - 1));
        }
    };
    let first = stage.own().start;
    list_half(flags as u32, first);
    list_half((flags >> 32) as u32, first + 32);
    stage.warp.shuffle(end, LANES - 1)
}

/// Calls `visit` with the rank and the position of each of the warp's flagged items, neighbours
/// going to neighbouring lanes. `end` counts the flags up to and including this lane's.
///
/// It needs no list, which leaves more room for items, but costs more for each item visited.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn visit_flagged(stage: &Stage, flags: u64, end: u32, visit: impl Fn(u32, u32)) {
    let (warp, count) = (stage.warp, stage.warp.shuffle(end, LANES - 1));
    let lane_items = stage.quads * 4;
    // Finding a rank's owner costs twice what looking at a lane's flags does.
    let is_crowded = lane_items <= LANES && count > LANES * LANES / 2;
    let rows = if is_crowded { LANES } else { count.div_ceil(LANES) };
    let (mut row, mut passed) = (0, 0);
    while row < rows {
        let (rank, position, is_flagged);
        if is_crowded {
            let flags = warp.shuffle(flags as u32, row);
            rank = passed + (flags & warp.lanes_before()).count_ones();
            (position, is_flagged) =
                (row * lane_items + warp.lane(), flags >> warp.lane() & 1 != 0);
            passed += flags.count_ones();
        } else {
            rank = row * LANES + warp.lane();
            let mut owner = 0;
            for step in 0..5 {
                let half = 16 >> step;
                owner += if warp.shuffle(end, owner + half - 1) <= rank { half } else { 0 };
            }
            let (flags, end) = warp.shuffle((flags, end), owner);
            let nth = (rank + count_ones(flags)).wrapping_sub(end);
            (position, is_flagged) = (owner * lane_items + nth_flag(flags, nth), rank < count);
        }
        if opaque(is_flagged) {
            visit(rank, position);
        }
        row += 1;
    }
}

#[inline(always)]
fn nth_flag(bits: u64, nth: u32) -> u32 {
    let in_low_half = (bits as u32).count_ones();
    let (bits, nth, first) = if nth < in_low_half {
        (bits as u32, nth, 0)
    } else {
        ((bits >> 32) as u32, nth - in_low_half, 32)
    };
    first + nth_set_bit(bits, nth)
}

/// Folds this lane's items, starting afresh at each of its `heads`. At each head's position it
/// stores the fold of the run that ends there, as far as the lane has seen it. Returns the last run.
#[inline(always)]
pub fn fold_runs<S: Source, F: Fold<Input = S::Item>>(
    items: &Lifted<S, F>,
    heads: u64,
    ended: Shared<F::Accumulator>,
) -> Option<Run<F::Accumulator>> {
    fold_runs_with(items, heads, |position, run| ended.store(position, run))
}

/// As [`fold_runs`], handing each run and its head's position to `end`. That is first called for the
/// lane's first item, head or not, with a run that means nothing.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn fold_runs_with<S: Source, F: Fold<Input = S::Item>>(
    items: &Lifted<S, F>,
    heads: u64,
    mut end: impl FnMut(u32, F::Accumulator),
) -> Option<Run<F::Accumulator>> {
    let own = items.stage.own();
    opaque((!own.is_empty()).then(|| {
        // Treating the first item as a head starts the fold without an identity.
        let (mut run, mut restarts, mut next) = (items.item(own.start), heads | 1, own.start);
        let mut step = |position, restart: bool, item| {
            if restart {
                end(position, run);
            }
            run = if restart { item } else { items.fold.combine(run, item) };
        };
        while next + 4 <= own.end {
            let ([a, b, c, d], bits) = (items.quad(next), restarts as u32);
            step(next, bits & 1 != 0, a);
            step(next + 1, bits & 2 != 0, b);
            step(next + 2, bits & 4 != 0, c);
            step(next + 3, bits & 8 != 0, d);
            (next, restarts) = (next + 4, restarts >> 4);
        }
        for_rest(next..own.end, |position| {
            step(position, restarts >> (position % 4) & 1 != 0, items.item(position));
        });
        Run { has_head: heads != 0, value: run }
    }))
}

/// Completes the run that ends at this lane's first head with its part `before` the lane.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn complete_first_run<A: Copy>(
    stage: &Stage,
    heads: u64,
    before: Option<A>,
    ended: Shared<A>,
    op: impl Fn(A, A) -> A,
) {
    if heads != 0 {
        let position = stage.own().start + trailing_zeros(heads);
        let own = (heads & 1 == 0).then(|| ended.load(position));
        if let Some(run) = merge(before, own, op) {
            ended.store(position, run);
        }
    }
}
