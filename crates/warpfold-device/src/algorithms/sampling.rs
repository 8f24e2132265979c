//! One random index from each row of weights, by a block, with no sort.
//!
//! An item is drawn by its weight. If those that come before it, the heavier or equal and earlier,
//! already hold the share `top_p`, it is outside the nucleus, and the next draw is among those alone.
//! Weights are whole numbers, so that their sums are exact in any order.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use crate::block::BlockSums;
use crate::grid::{Faults, Indices, Length, Operand, tasks};
use crate::math::{self, Float};
use crate::number::Number;
use crate::simt::{LANES, keep_rolled, limit_registers, opaque};
use crate::thread::{each, unrolled};
use crate::warp::WarpReduce;
use crate::{Block, Global, Kernel, Shared};

/// The items that a thread reads at a time.
const BATCH: usize = 8;

/// Any grid will do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SampleRows<T> {
    pub items: Global<T>,
    pub rows: Length,
    pub row_len: u64,
    pub are_logits: bool,
    /// One over the temperature, or infinity for the heaviest item.
    pub sharpness: f64,
    pub top_p: f64,
    /// The weight of the heaviest item.
    pub unit: f32,
    pub seed: Operand<u64>,
    /// If not null, what each item's index stands for.
    pub labels: Global<u64>,
    pub output: Indices,
    pub no_weights: Faults,
}

/// The items that are heavier than `value`, or as heavy and before `index`.
#[derive(Clone, Copy)]
struct Ahead<V> {
    value: V,
    index: u64,
}

struct Draws<'a, T: Number> {
    kernel: &'a SampleRows<T>,
    block: &'a Block,
    items: Global<T>,
    greatest: T::Wide,
    sharpness: T::Wide,
    sums: BlockSums<u64>,
    /// What one thread tells the others.
    notes: Shared<u64>,
}

impl<T: Number<Wide: Float>> Kernel for SampleRows<T> {
    fn shared_bytes(&self, _: u32) -> u32 {
        BlockSums::<u64>::SHARED_BYTES + Shared::<u64>::bytes(2) + Shared::<T::Wide>::bytes(LANES)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        limit_registers::<64>();
        let (sums, notes, warp_greatest) =
            (BlockSums::new(block), block.shared(2), block.shared(LANES));
        for row in tasks::of_block(block, self.rows.get()) {
            let items = self.items.skip(row * self.row_len);
            let greatest = self.greatest(block, items, warp_greatest);
            let value: f64 = greatest.convert();
            let has_weights = value.is_finite() && (self.are_logits || value > 0.0);
            let sharpness = opaque(T::Wide::from_f64(self.sharpness));
            let draws = Draws { kernel: self, block, items, greatest, sharpness, sums, notes };
            let index = if has_weights { draws.draw(row) } else { 0 };
            if opaque(block.thread()) == 0 {
                if !has_weights {
                    self.no_weights.report(row, row, row);
                }
                let labels = self.labels.skip(row * self.row_len);
                self.output
                    .store(row, if self.labels.is_null() { index } else { labels.load(index) });
            }
            block.sync();
        }
    }
}

impl<T: Number<Wide: Float>> SampleRows<T> {
    /// Calls `visit` with each of this thread's items, and its index.
    #[inline(always)]
    fn each_own<const N: usize>(
        &self,
        block: &Block,
        items: Global<T>,
        mut visit: impl FnMut(T::Wide, u64),
    ) {
        let (threads, mut first) = (u64::from(block.threads()), u64::from(opaque(block.thread())));
        while first + (N as u64 - 1) * threads < self.row_len {
            keep_rolled();
            let index = |step: u32| first + u64::from(step) * threads;
            let batch: [T; N] = unrolled(|step| items.load(index(step)));
            each(&batch, |step, item| visit(item.widen(), index(step)));
            first += N as u64 * threads;
        }
        while first < self.row_len {
            keep_rolled();
            visit(items.load(first).widen(), first);
            first += threads;
        }
    }

    /// Infinity if the row has a NaN, or a negative probability.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn greatest(&self, block: &Block, items: Global<T>, of_warps: Shared<T::Wide>) -> T::Wide {
        let (warp, infinity) = (block.warp(), T::Wide::from_f32(f32::INFINITY));
        let least = if self.are_logits { -infinity } else { T::Wide::from_f32(0.0) };
        let greater = |left: T::Wide, right: T::Wide| if right > left { right } else { left };
        let mut own = least;
        self.each_own::<16>(block, items, |value, _| {
            own = greater(own, if value >= least { value } else { infinity });
        });
        let own = WarpReduce::reduce(warp, own, greater);
        if warp.lane() == 0 {
            of_warps.store(warp.index(), own);
        }
        block.sync();
        WarpReduce::reduce(warp, of_warps.load(warp.lane().min(block.warps() - 1)), greater)
    }
}

impl<T: Number<Wide: Float>> Draws<'_, T> {
    #[inline(always)]
    fn weight(&self, value: T::Wide, index: u64, among: Ahead<T::Wide>) -> u64 {
        let SampleRows { are_logits, sharpness, .. } = *self.kernel;
        let share = if !are_logits && sharpness == 1.0 {
            (value / self.greatest).convert::<f32>()
        } else if are_logits {
            self.share_of_logit(value - self.greatest)
        } else {
            self.share_of_logit(math::ln(value / self.greatest))
        };
        self.weigh(share, value, index, among)
    }

    #[inline(always)]
    fn share_of_logit(&self, below_greatest: T::Wide) -> f32 {
        math::exp((below_greatest * self.sharpness).convert::<f32>())
    }

    /// The weight of an item that has `share` of the greatest.
    #[inline(always)]
    fn weigh(&self, share: f32, value: T::Wide, index: u64, among: Ahead<T::Wide>) -> u64 {
        let is_among = (value > among.value) | ((value == among.value) & (index < among.index));
        let share = if value == self.greatest { 1.0 } else { opaque(share) };
        let weight = if is_among & (share > 0.0) { share } else { 0.0 } * self.kernel.unit;
        // SAFETY: no share is much above 1, and the unit is at most 2^40.
        unsafe { weight.to_int_unchecked() }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn draw(&self, row: u64) -> u64 {
        let (kernel, seed) = (self.kernel, self.kernel.seed.get().unwrap_or(0));
        let mut among = Ahead { value: T::Wide::from_f32(f32::NEG_INFINITY), index: 0 };
        let (mut round, mut nucleus) = (0, 0.0);
        loop {
            keep_rolled();
            let mut own = 0;
            // A loop with no branch has all its items under way together.
            if kernel.are_logits {
                kernel.each_own::<BATCH>(self.block, self.items, |value, index| {
                    own +=
                        self.weigh(self.share_of_logit(value - self.greatest), value, index, among)
                });
            } else {
                kernel.each_own::<4>(self.block, self.items, |value, index| {
                    own += self.weight(value, index, among)
                });
            }
            let (before, total) = self.sums.scan(self.block, own);
            if round == 0 {
                nucleus = kernel.top_p * total as f64;
            } else if total == 0 || (total as f64) < nucleus {
                return among.index;
            }
            let [low, high, ..] = math::philox(seed, [row as u32, (row >> 32) as u32, round, 0]);
            let share =
                ((u64::from(high) << 32 | u64::from(low)) >> 11) as f64 / (1_u64 << 53) as f64;
            let target = ((share * total as f64) as u64).min(total - 1);
            let index = self.locate(self.tell(target.wrapping_sub(before), own), among);
            if kernel.top_p >= 1.0 {
                return index;
            }
            (among, round) = (Ahead { value: self.items.load(index).widen(), index }, round + 1);
        }
    }

    /// The one thread whose `within` is below its `own`, and that `within`.
    #[inline(always)]
    fn tell(&self, within: u64, own: u64) -> (u64, u64) {
        if opaque(within < own) {
            self.notes.store(0, self.block.thread().into());
            self.notes.store(1, within);
        }
        self.block.sync();
        (self.notes.load(0), self.notes.load(1))
    }

    /// The item of `thread` at which its weights come to more than `within`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn locate(&self, (thread, mut within): (u64, u64), among: Ahead<T::Wide>) -> u64 {
        let (threads, mut first) = (u64::from(self.block.threads()), thread);
        loop {
            keep_rolled();
            let index = first + u64::from(self.block.thread()) * threads;
            let exists = opaque(index < self.kernel.row_len);
            let own =
                if exists { self.weight(self.items.load(index).widen(), index, among) } else { 0 };
            let (before, total) = self.sums.scan(self.block, own);
            if within < total {
                return first + self.tell(within.wrapping_sub(before), own).0 * threads;
            }
            (first, within) = (first + threads * threads, within - total);
        }
    }
}
