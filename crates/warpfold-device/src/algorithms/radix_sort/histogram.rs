//! The one read of the keys that finds where each digit of each pass starts.

use super::{Digits, RadixKey};
use crate::block::DIGITS;
use crate::grid::Length;
use crate::simt::{LANES, opaque, rolled, unroll};
use crate::warp::WarpScan;
use crate::{Block, Global, Kernel, Shared};

/// Adds to `starts` how many keys have a lower digit. Any grid will do in which a block has a
/// warp for each pass, and fewer than 2^32 keys.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DigitHistogram<K> {
    pub length: Length,
    pub keys: Global<K>,
    pub digits: Digits,
    /// Zeros: two rows of [`DIGITS`] for each pass, of which this kernel writes the first.
    pub starts: Global<u64>,
    /// The copies of each counter: a power of two. With 32, no two lanes meet in a bank.
    pub copies: u32,
}

impl<K: RadixKey> Kernel for DigitHistogram<K> {
    fn shared_bytes(&self, _: u32) -> u32 {
        Shared::<u32>::bytes(self.counters())
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let first = u64::from(block.index()) * 16 * u64::from(block.threads());
        if first >= self.length.get() {
            return;
        }
        let counters = block.shared::<u32>(self.counters());
        let mut quad = block.thread();
        while quad < self.counters() / 4 {
            counters.cast().store(quad, [0_u32; 4]);
            quad += block.threads();
        }
        block.sync();
        self.count_keys(block, counters.skip(block.thread() & (self.copies - 1)));
        block.sync();
        self.add_starts(block, counters);
    }
}

impl<K: RadixKey> DigitHistogram<K> {
    #[inline(always)]
    fn counters(&self) -> u32 {
        self.digits.passes * DIGITS * self.copies
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn count_keys(&self, block: &Block, counters: Shared<u32>) {
        let (len, threads) = (self.length.get(), u64::from(block.threads()));
        let unaligned = len.min(self.keys.address().wrapping_neg() % 16 / size_of::<K>() as u64);
        let quads = self.keys.skip(unaligned).cast::<[K; 4]>();
        let quad_count = (len - unaligned) / 4;
        let mut next = u64::from(block.index()) * 4 * threads + u64::from(block.thread());
        while next + 3 * threads < quad_count {
            let rows: [_; 4] = unroll(|row| quads.load_vector(next + row as u64 * threads));
            self.count::<16>(counters, unroll(|key| rows[key / 4][key % 4]));
            next += u64::from(block.count()) * 4 * threads;
        }
        while next < quad_count {
            self.count(counters, quads.load_vector(next));
            next += threads;
        }
        let loose = u64::from(block.thread());
        if block.index() == 0 && loose < len - 4 * quad_count {
            let index = if loose < unaligned { loose } else { loose + 4 * quad_count };
            self.count(counters, [self.keys.load(index)]);
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn count<const N: usize>(&self, counters: Shared<u32>, keys: [K; N]) {
        let radixes: [_; N] = unroll(|key| keys[key].radix());
        rolled(self.digits.passes, |pass| {
            let digit = self.digits.of_pass(opaque(pass));
            let counters = counters.skip(pass * DIGITS * self.copies);
            unroll::<_, N>(|key| counters.fetch_add(digit.of(radixes[key]) * self.copies, 1));
        });
    }

    /// A sum of scans is the scan of the sum, so each block scans its own counts: a warp a pass.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn add_starts(&self, block: &Block, counters: Shared<u32>) {
        let (warp, pass) = (block.warp(), block.warp().index());
        if opaque(pass) >= self.digits.passes {
            return;
        }
        let (mut lower, mut digit) = (0, warp.lane());
        while opaque(digit) < DIGITS {
            let copies = counters.skip((pass * DIGITS + digit) * self.copies);
            // Each lane starts at another copy, and so in another bank.
            let (mut count, mut turn) = (0, 0);
            while turn < self.copies {
                count += copies.load((digit + turn) & (self.copies - 1));
                turn += 1;
            }
            let end = lower + WarpScan::inclusive(warp, count, |left, right| left + right);
            self.starts.fetch_add((2 * pass * DIGITS + digit).into(), (end - count).into());
            (lower, digit) = (warp.shuffle(end, LANES - 1), digit + LANES);
        }
    }
}
