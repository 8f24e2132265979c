//! Kernels that keep a card busy, and that check other kernels' results where they lie.

use warpfold_device::simt::opaque;
use warpfold_device::warp::WarpReduce;
use warpfold_device::{Block, Global, Kernel, instantiate};

use crate::TestKernels;

/// This thread's index in the grid, and the threads in the grid.
#[inline(always)]
fn place(block: &Block) -> (u32, u32) {
    (block.index() * block.threads() + block.thread(), block.count() * block.threads())
}

/// Adds every lane's `count` to `total`.
#[inline(always)]
fn add_up(block: &Block, total: Global<u64>, count: u32) {
    let count = WarpReduce::reduce(block.warp(), opaque(count), u32::wrapping_add);
    if block.warp().lane() == 0 && count > 0 {
        total.fetch_add(0, count.into());
    }
}

/// Holds threads and shared memory, and streams through the caches, for a fixed number of loads.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Hog {
    /// Ones.
    pub ones: Global<u32>,
    /// Gains the sum of all that is loaded.
    pub sum: Global<u64>,
    /// How many ones there are: a power of two.
    pub len: u32,
    /// The loads that a thread makes, each of which waits for the one before.
    pub loads: u32,
    /// The shared memory that a block keeps from other kernels.
    pub shared_bytes: u32,
}

impl Kernel for Hog {
    fn shared_bytes(&self, _: u32) -> u32 {
        self.shared_bytes
    }

    fn run(&self, block: &Block) {
        let ((thread, threads), mut sum, mut left) = (place(block), 0_u32, self.loads);
        while left > 0 {
            let index = sum.wrapping_mul(threads).wrapping_add(thread) & (self.len - 1);
            (sum, left) = (sum.wrapping_add(self.ones.load(index.into())), left - 1);
        }
        add_up(block, self.sum, sum);
    }
}

instantiate!(TestKernels, "test_hog", Hog);

/// Compares words with those expected, and blanks them so that no later call can pass on them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Verify {
    /// What a call left.
    pub words: Global<u32>,
    /// What it should have left.
    pub expected: Global<u32>,
    /// The length of both: below 2^31.
    pub len: u32,
    /// Names the call.
    pub label: u32,
    /// One more result, which counts as the word at `len`.
    pub total: Global<u64>,
    /// What that should be.
    pub expected_total: u64,
    /// The words that were right and wrong so far, and the least `label << 32 | index` of a wrong one.
    pub tally: Global<u64>,
}

impl Verify {
    /// What a word is until a call writes it.
    pub const BLANK: u32 = 0x5b5b_5b5b;
}

impl Kernel for Verify {
    fn run(&self, block: &Block) {
        let ((mut index, threads), mut right, mut wrong) = (place(block), 0, 0);
        while index <= self.len {
            let is_right;
            if index < self.len {
                is_right = self.words.load(index.into()) == self.expected.load(index.into());
                self.words.store(index.into(), Self::BLANK);
            } else {
                is_right = self.total.load(0) == self.expected_total;
                self.total.store(0, Self::BLANK.into());
            }
            if !is_right {
                self.tally.fetch_min(2, u64::from(self.label) << 32 | u64::from(index));
            }
            (right, wrong) = (right + u32::from(is_right), wrong + u32::from(!is_right));
            index += threads;
        }
        add_up(block, self.tally, right);
        add_up(block, self.tally.skip(1), wrong);
    }
}

instantiate!(TestKernels, "test_verify", Verify);
