//! One thread's walk along its part of a line.

use crate::simt::{keep_rolled, opaque};
use crate::sources::{for_rest, map_quad};
use crate::warp::{Stage, merge};
use crate::{Fold, Sink, Source};

/// The staged items of a line that one thread takes. Strides wrap, so they may run backwards.
#[derive(Clone, Copy)]
pub(super) struct Share {
    /// The line's number.
    pub line: u64,
    /// The index of the line's lowest item.
    pub line_start: u64,
    /// How many items of the line are folded before these.
    pub first_step: u64,
    pub count: u32,
    /// Of the first item in the stage, and from each to the next.
    pub position: u32,
    pub pitch: u32,
    /// Of the first item in the array, and from each to the next.
    pub index: u64,
    pub stride: u64,
}

impl Share {
    /// Item `nth` as a position in a stage, which gives that position the item's own index.
    #[inline(always)]
    fn site(&self, stage: &Stage, nth: u32) -> (Stage, u32) {
        let position = self.position.wrapping_add(nth.wrapping_mul(self.pitch));
        let index = self.index.wrapping_add(u64::from(nth).wrapping_mul(self.stride));
        (Stage { first: index.wrapping_sub(position.into()), ..*stage }, position)
    }

    /// Where the items that are taken four at a time start and end. Neighbours are read as aligned quads.
    #[inline(always)]
    fn fours(&self) -> (u32, u32) {
        let start =
            if self.pitch == 1 { self.count.min(self.position.wrapping_neg() % 4) } else { 0 };
        (start, start + ((self.count - start) & !3))
    }

    #[inline(always)]
    fn one<S: Source>(&self, source: &S, stage: &Stage, nth: u32) -> S::Item {
        let (stage, position) = self.site(stage, nth);
        source.item(&stage, position)
    }

    #[inline(always)]
    fn four<S: Source>(&self, source: &S, stage: &Stage, nth: u32, is_quad: bool) -> [S::Item; 4] {
        if is_quad {
            let (stage, position) = self.site(stage, nth);
            source.quad(&stage, position)
        } else {
            map_quad([0, 1, 2, 3], |step| self.one(source, stage, nth + step))
        }
    }

    /// Calls `visit` with each item and its number, in order.
    #[inline(always)]
    pub fn for_each<S: Source>(
        &self,
        source: &S,
        stage: &Stage,
        mut visit: impl FnMut(S::Item, u32),
    ) {
        let (mut next, end) = self.fours();
        for_rest(0..next, |nth| visit(self.one(source, stage, nth), nth));
        while next < end {
            keep_rolled();
            let items = self.four(source, stage, next, self.pitch == 1);
            map_quad([0, 1, 2, 3], |step| visit(items[step as usize], next + step));
            next += 4;
        }
        for_rest(end..self.count, |nth| visit(self.one(source, stage, nth), nth));
    }

    /// As [`for_each`](Self::for_each), leaving each result at its item's position in `outputs`.
    #[inline(always)]
    pub fn map<S: Source, D: Sink>(
        &self,
        (source, stage): (&S, &Stage),
        (sink, outputs): (&D, &Stage),
        mut map: impl FnMut(S::Item, u32) -> D::Item,
    ) {
        let hold = |nth, result| {
            let (outputs, position) = self.site(outputs, nth);
            sink.hold(&outputs, position, result);
        };
        let (mut next, end) = self.fours();
        for_rest(0..next, |nth| hold(nth, map(self.one(source, stage, nth), nth)));
        while next < end {
            keep_rolled();
            let items = self.four(source, stage, next, self.pitch == 1);
            let results = map_quad([0, 1, 2, 3], |step| map(items[step as usize], next + step));
            if self.pitch == 1 {
                let (outputs, position) = self.site(outputs, next);
                sink.hold_quad(&outputs, position, results);
            } else {
                map_quad([0, 1, 2, 3], |step| hold(next + step, results[step as usize]));
            }
            next += 4;
        }
        for_rest(end..self.count, |nth| hold(nth, map(self.one(source, stage, nth), nth)));
    }

    /// The fold of item `nth` alone. Its index is that of the line's start plus its step.
    #[inline(always)]
    pub fn lift<F: Fold>(&self, fold: &F, item: F::Input, nth: u32) -> F::Accumulator {
        fold.lift(item, self.line_start + self.first_step + u64::from(nth))
    }

    /// The fold of at least one item, from left to right.
    #[inline(always)]
    pub fn total_of_few<S: Source, F: Fold<Input = S::Item>>(
        &self,
        source: &S,
        stage: &Stage,
        fold: &F,
    ) -> F::Accumulator {
        let lifted = |nth| self.lift(fold, self.one(source, stage, nth), nth);
        let (mut total, mut next) = (lifted(0), 1);
        while next + 1 < self.count {
            keep_rolled();
            let (second, third) = (lifted(next), lifted(next + 1));
            (total, next) = (fold.combine(fold.combine(total, second), third), next + 2);
        }
        if next < self.count { fold.combine(total, lifted(next)) } else { total }
    }

    /// The fold of the items, in an order that their alignment does not change.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn total<S: Source, F: Fold<Input = S::Item>>(
        &self,
        source: &S,
        stage: &Stage,
        fold: &F,
    ) -> Option<F::Accumulator> {
        let (mut total, op) = (None, |left, right| fold.combine(left, right));
        if size_of::<F::Accumulator>() <= 8 {
            self.for_each(source, stage, |item, nth| {
                total = merge(total, Some(self.lift(fold, item, nth)), op);
            });
            return opaque(total);
        }
        // A wide fold takes pairs first. Much of that is known when it is compiled: a variance's weights, say.
        let (mut next, is_quad) = (0, self.pitch == 1 && self.position.is_multiple_of(4));
        while next + 4 <= self.count {
            keep_rolled();
            let items = self.four(source, stage, next, is_quad);
            let [a, b, c, d] =
                map_quad([0, 1, 2, 3], |step| self.lift(fold, items[step as usize], next + step));
            (total, next) = (merge(total, Some(op(op(a, b), op(c, d))), op), next + 4);
        }
        for_rest(next..self.count, |nth| {
            total = merge(total, Some(self.lift(fold, self.one(source, stage, nth), nth)), op);
        });
        opaque(total)
    }
}
