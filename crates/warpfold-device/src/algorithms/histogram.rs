//! Counts of items by bin, kept in shared memory and added to the output once a block.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use super::bin_cache::{BinCache, NO_BIN, SLOTS};
use super::bins::{BinRule, Binned, Binning};
use crate::block::BlockHistogram;
use crate::grid::{Faults, Length, tasks};
use crate::simt::{keep_rolled, limit_registers, opaque, rolled};
use crate::sources::numeric::Converted;
use crate::thread::{each, unrolled};
use crate::warp::WarpCopy;
use crate::{Block, Global, Kernel, Shared, Source};

/// What a block keeps in shared memory.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tally {
    /// A count for each bin, and one for the items that have none.
    Bins,
    /// A count for each value of a byte. Their bins are found last.
    Bytes,
    /// A count for some bins: for each slot, the first that asks. The others go to the output.
    Cached,
    /// A sum of weights for each bin, or with no copies, for none.
    Weights,
}

/// Adds to `output`. Any grid will do in which a block has fewer than 2^32 items.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountBins<T: Binned> {
    pub length: Length,
    pub items: Global<T>,
    pub weights: Converted<f64>,
    pub binning: Binning<T>,
    pub tally: Tally,
    /// The copies of each counter: a power of two.
    pub copies: u32,
    /// Of `f64` for weights.
    pub output: Global<u64>,
    pub outside: Faults,
    pub decreasing: Faults,
}

impl<T: Binned> Kernel for CountBins<T> {
    fn shared_bytes(&self, _: u32) -> u32 {
        match self.tally {
            Tally::Weights => Shared::<f64>::bytes(self.binning.bins * self.copies),
            Tally::Cached => {
                BlockHistogram::shared_bytes(SLOTS + 1, 1) + Shared::<u32>::bytes(SLOTS)
            }
            Tally::Bins => BlockHistogram::shared_bytes(self.counted() + 1, self.copies),
            Tally::Bytes => {
                BlockHistogram::shared_bytes(256, self.copies) + Shared::<u32>::bytes(256)
            }
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        limit_registers::<64>();
        self.binning.check_edges(block, &self.decreasing);
        if u64::from(block.index()) * u64::from(block.threads()) >= self.length.get() {
            return;
        }
        match self.tally {
            Tally::Weights => self.add_weights(block),
            Tally::Bytes if const { size_of::<T>() == 1 } => self.count_bytes(block),
            _ => self.count_bins(block),
        }
    }
}

impl<T: Binned> CountBins<T> {
    #[inline(always)]
    fn counted(&self) -> u32 {
        match self.tally {
            Tally::Bytes => 256,
            Tally::Cached => SLOTS,
            _ => self.binning.bins,
        }
    }

    /// The bin of one item. With no bin for it, one that is its own bin is reported.
    #[inline(always)]
    fn bin_at(&self, index: u64) -> u32 {
        let item = self.items.load(index);
        let bin = self.binning.bin_of(item);
        if bin >= self.binning.bins && self.binning.rule == BinRule::Index {
            self.outside.report(index, item.convert(), self.binning.bins.into());
        }
        bin
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn count_bins(&self, block: &Block) {
        let (bins, is_cached) = (self.binning.bins, self.tally == Tally::Cached);
        let counts = BlockHistogram::new(block, self.counted() + 1, self.copies);
        let owners = block.shared::<u32>(if is_cached { SLOTS } else { 0 });
        counts.clear(block);
        each_of_block(block, if is_cached { SLOTS } else { 0 }, |slot| owners.store(slot, NO_BIN));
        block.sync();
        let (cache, mut asks) = (BinCache { counts, owners, output: self.output, bins }, true);

        let batches = self.batches::<[T; 4], 4>(block, self.binning.rule != BinRule::Search);
        batches.each(|first, quads| {
            let item = |step: u32| quads[step as usize / 4][step as usize % 4];
            let found: [u32; 16] = match self.binning.rule {
                BinRule::Index => unrolled(|step| self.binning.index_bin(item(step))),
                // Hidden, or the tests that both rules make would come first, and crowd the predicates.
                BinRule::Even if const { size_of::<T::Real>() < 8 } => {
                    unrolled(|step| self.binning.even_bin(opaque(item(step))))
                }
                _ => unrolled(|step| self.binning.exact_bin(item(step))),
            };
            if is_cached {
                asks = cache.add_quads(block, &found, asks);
            } else {
                each(&found, |_, bin| counts.add(bin));
            }
            if self.binning.rule != BinRule::Index {
                return;
            }
            let mut greatest = 0;
            each(&found, |_, bin| greatest = greatest.max(bin));
            if greatest >= bins {
                let index =
                    |step: u32| first + u64::from(step / 4 * 4 * block.threads() + step % 4);
                rolled(16, |step| _ = opaque(*self).bin_at(opaque(index(step))));
            }
        });
        batches.each_left_over(|index| match self.bin_at(index) {
            bin if bin >= bins => {}
            bin if is_cached => cache.add(bin),
            bin => counts.add(bin),
        });
        block.sync();
        each_of_block(block, self.counted(), |slot| {
            self.add(if is_cached { owners.load(slot) } else { slot }, counts.count(slot));
        });
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn count_bytes(&self, block: &Block) {
        let (counts, by_bin) = (BlockHistogram::new(block, 256, self.copies), block.shared(256));
        counts.clear(block);
        each_of_block(block, 256, |bin| by_bin.store(bin, 0_u32));
        block.sync();
        let batches = self.batches::<[u32; 4], 2>(block, true);
        batches.each(|_, vectors| {
            each(&vectors, |_, words| {
                unrolled::<(), 16>(|byte| {
                    counts.add(words[byte as usize / 4] >> (byte % 4 * 8) & 0xff)
                });
            });
        });
        batches.each_left_over(|index| counts.add(self.items.cast::<u8>().load(index).into()));
        block.sync();
        // The bytes of a wide bin are added up here first, or they would queue at the output.
        each_of_block(block, 256, |byte| match self.binning.bin_of(T::from_u64(byte.into())) {
            bin @ ..256 => _ = by_bin.fetch_add(bin, counts.count(byte)),
            bin => self.add(bin, counts.count(byte)),
        });
        block.sync();
        each_of_block(block, 256, |bin| self.add(bin, by_bin.load(bin)));
    }

    #[inline(always)]
    fn add(&self, bin: u32, count: u32) {
        if count > 0 && bin < self.binning.bins {
            self.output.fetch_add(bin.into(), count.into());
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn add_weights(&self, block: &Block) {
        let (bins, copies, output) = (self.binning.bins, self.copies, self.output.cast::<f64>());
        let sums = block.shared::<f64>(bins * copies);
        each_of_block(block, bins * copies, |slot| sums.store(slot, 0.0));
        block.sync();
        for index in tasks::of_thread(block, self.length.get()) {
            let (weight, bin) = (self.weights.get(index), self.bin_at(index));
            if bin < bins && copies == 0 {
                output.fetch_add(bin.into(), weight);
            } else if bin < bins {
                sums.fetch_add(bin * copies + (block.thread() & (copies - 1)), weight);
            }
        }
        block.sync();
        each_of_block(block, if copies == 0 { 0 } else { bins }, |bin| {
            let mut sum = 0.0;
            rolled(copies, |copy| sum += sums.load(bin * copies + ((bin + copy) & (copies - 1))));
            if sum != 0.0 {
                output.fetch_add(bin.into(), sum);
            }
        });
    }

    #[inline(always)]
    fn batches<'a, V: Copy, const N: usize>(
        &self,
        block: &'a Block,
        is_wanted: bool,
    ) -> Batches<'a, V, N> {
        let len = self.length.get();
        let head = len.min(self.items.address().wrapping_neg() % 16 / size_of::<T>() as u64);
        let vector_items = (size_of::<V>() / size_of::<T>()) as u64;
        let tile_items = u64::from(block.threads()) * N as u64 * vector_items;
        let tiles =
            if is_wanted { ((len - head) / tile_items.max(1)).min(1 << 31) as u32 } else { 0 };
        Batches {
            block,
            vectors: self.items.skip(head).cast(),
            vector_items,
            head,
            tiles,
            tile_items,
            len,
        }
    }
}

/// The input as whole tiles of `N` aligned vectors a thread, and the items before and after those.
struct Batches<'a, V, const N: usize> {
    block: &'a Block,
    vectors: Global<V>,
    vector_items: u64,
    head: u64,
    /// In 32 bits, or the loop over them would spill registers.
    tiles: u32,
    tile_items: u64,
    len: u64,
}

impl<V: Copy, const N: usize> Batches<'_, V, N> {
    /// Gives `visit` the index of the thread's first item in each tile too.
    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(u64, [V; N])) {
        let (threads, mut tile) = (self.block.threads(), self.block.index());
        while tile < self.tiles {
            keep_rolled();
            let first =
                u64::from(tile) * u64::from(N as u32 * threads) + u64::from(self.block.thread());
            let vectors =
                unrolled(|row| self.vectors.load_vector(first + u64::from(row * threads)));
            tile += self.block.count();
            self.prefetch(tile);
            visit(self.head + first * self.vector_items, vectors);
        }
    }

    #[inline(always)]
    fn prefetch(&self, tile: u32) {
        let (warp, vectors) = (self.block.warp(), N as u32 * self.block.threads());
        // With 64 bytes a thread, enough are on their way as it is.
        if N * size_of::<V>() < 64 && opaque(warp.index()) == 0 && tile < self.tiles {
            let from = self.vectors.skip(u64::from(tile) * u64::from(vectors)).cast();
            WarpCopy::prefetch(warp, from, vectors * size_of::<V>() as u32);
        }
    }

    #[inline(always)]
    fn each_left_over(&self, visit: impl Fn(u64)) {
        let taken = u64::from(self.tiles) * self.tile_items;
        for index in tasks::of_thread(self.block, self.len - taken) {
            keep_rolled();
            visit(if index < self.head { index } else { index + taken });
        }
    }
}

#[inline(always)]
fn each_of_block(block: &Block, count: u32, visit: impl Fn(u32)) {
    let mut next = block.thread();
    while next < count {
        keep_rolled();
        visit(next);
        next += block.threads();
    }
}
