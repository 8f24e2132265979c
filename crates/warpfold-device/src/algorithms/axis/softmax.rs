//! The softmax of each line, and its logarithm.

use core::hint::select_unpredictable as select;

use super::AxisTiles;
use super::share::Share;
use crate::block::Patch;
use crate::grid::LookBack;
use crate::math::{self, Float};
use crate::number::Number;
use crate::simt::{Block, Global, limit_registers, opaque};
use crate::sources::{Load, PatchSink, Store};
use crate::warp::{Stage, merge};
use crate::{Kernel, Source};

/// What is written for an item `x`.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SoftmaxKind {
    /// `e^x` over the sum of those.
    Plain,
    /// The logarithm of that.
    Log,
}

/// What a launch does. Lines that are cut take two, since an output needs all of its line.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SoftmaxPass {
    /// All of it.
    Whole,
    /// Leaves the mass of each line.
    Weigh,
    /// Writes the outputs from those.
    Scale,
}

/// A sum of exponentials, as `sum * e^greatest`, which cannot overflow.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Mass<W> {
    greatest: W,
    sum: W,
}

impl<W: Float> Mass<W> {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let (high, low) = select(self.greatest < other.greatest, (other, self), (self, other));
        let sum = math::mul_add(low.sum, math::exp(low.greatest - high.greatest), high.sum);
        Self { greatest: high.greatest, sum }
    }
}

/// Normalises the exponentials of each line.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Softmax<T: Number> {
    pub tiles: AxisTiles,
    pub look_back: LookBack<Mass<T::Wide>>,
    pub source: Load<T>,
    pub sink: Store<T>,
    /// One for each line, unless the pass is the whole.
    pub masses: Global<Mass<T::Wide>>,
    pub kind: SoftmaxKind,
    pub pass: SoftmaxPass,
}

impl<T: Number<Wide: Float>> Kernel for Softmax<T> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        let stage_bytes = self.source.staged_bytes(self.tiles.capacity());
        self.tiles.shared_bytes::<Mass<T::Wide>>(threads, stage_bytes)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if size_of::<T>() == 2 {
            limit_registers::<80>();
        }
        // The second pass starts where the first ended, on items that are still in the cache.
        let is_second = self.pass == SoftmaxPass::Scale;
        let index = if is_second { block.count() - 1 - block.index() } else { block.index() };
        let (tiles, tile) = (&self.tiles, self.tiles.tile(index));
        let stage = tiles.stage(block, self.source.staged_bytes(tiles.capacity()));
        tiles.fetch(block, &self.source, &tile, &stage);
        let (slot, team) = tiles.seat(block);
        let (leaf, busy) =
            (tiles.join(block, &self.look_back, &tile, slot), tiles.busy_members(&tile));
        leaf.meet(block);

        tiles.each_line(block, &tile, slot, |slot| {
            let share = tiles.share(&tile, slot, team.member);
            let own = |share: &Share| {
                if is_second { self.masses.load(share.line) } else { self.weigh(share, &stage) }
            };
            let mut mass = opaque((share.count > 0).then(|| own(&share)));
            if tiles.members > 1 && !is_second {
                team.scan(block, mass, busy, Mass::plus);
                mass = opaque(mass.map(|_| team.up_to(busy - 1)));
                mass = merge(
                    leaf.link(block, &team, mass, leaf.is_last(), Mass::plus),
                    mass,
                    Mass::plus,
                );
            }
            match mass.filter(|_| share.count > 0) {
                Some(mass) if self.pass != SoftmaxPass::Weigh => self.scale(&share, &stage, mass),
                Some(mass) if leaf.is_last() && team.member == 0 => {
                    self.masses.store(share.line, mass)
                }
                _ => {}
            }
        });
        if self.pass != SoftmaxPass::Weigh {
            Patch::release(block);
            self.sink.flush_patch(block, &stage, &tile.patch);
        }
    }
}

impl<T: Number<Wide: Float>> Softmax<T> {
    /// The mass of one thread's items.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn weigh(&self, share: &Share, stage: &Stage) -> Mass<T::Wide> {
        // Finite, so that items that are all minus infinity weigh nothing, and are not NaN.
        let least = if size_of::<T::Wide>() == 4 { f32::MIN.into() } else { f64::MIN };
        let (mut greatest, mut sum) = (T::Wide::from_f64(least), T::Wide::from_f64(0.0));
        share.for_each(&self.source, stage, |item, _| {
            greatest = select(item.widen() > greatest, item.widen(), greatest);
        });
        share.for_each(&self.source, stage, |item, _| {
            sum = sum + math::exp(item.widen() - greatest)
        });
        Mass { greatest, sum }
    }

    /// Replaces one thread's items with their outputs.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn scale(&self, share: &Share, stage: &Stage, Mass { greatest, sum }: Mass<T::Wide>) {
        let (input, output) = ((&self.source, stage), (&self.sink, stage));
        if self.kind == SoftmaxKind::Log {
            let log = math::ln(sum);
            share.map(input, output, |item, _| T::narrow(item.widen() - greatest - log));
        } else {
            let factor = T::Wide::from_f64(1.0) / sum;
            share.map(input, output, |item, _| {
                T::narrow(math::exp(item.widen() - greatest) * factor)
            });
        }
    }
}
