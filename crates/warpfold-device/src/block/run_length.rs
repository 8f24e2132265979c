//! From the starts of runs to the run of each position.

use crate::simt::{Block, LANES, Shared, keep_rolled};
use crate::thread::{each, unrolled};
use crate::warp::{WarpReduce, WarpScan};

/// Finds the run that holds each of `N` positions a thread. Call [`Block::sync`] between two uses.
///
/// ```
/// # use warpfold_device::block::BlockRunLengthDecode;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, BlockRunLengthDecode::<2>::shared_bytes(32), |Example { block, input: starts, output, len }| {
/// let decode = BlockRunLengthDecode::<2>::new(block);
/// decode.decode(block, len, |run| starts.load(run.into()));
/// if block.thread() < 6 {
///     output.store(block.thread().into(), decode.run_at(block.thread()));
/// }
/// # }).maps(&[0, 2, 2, 5], &[0, 0, 2, 2, 2, 3]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BlockRunLengthDecode<const N: usize> {
    /// At each position, the last run that starts there, and in the end the one that holds it.
    marks: Shared<u32>,
    /// The last run that starts in each warp's positions.
    warp_marks: Shared<u32>,
}

impl<const N: usize> BlockRunLengthDecode<N> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        Shared::<u32>::bytes(threads * N as u32) + Shared::<u32>::bytes(LANES)
    }

    /// Takes its scratch from the block's shared memory.
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        Self { marks: block.shared(block.threads() * N as u32), warp_marks: block.shared(LANES) }
    }

    /// Takes in where each of `runs` runs starts, which ascends.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn decode(&self, block: &Block, runs: u32, start: impl Fn(u32) -> u32) {
        let (warp, warp_items) = (block.warp(), LANES * N as u32);
        let position = |row| warp.index() * warp_items + row * LANES + warp.lane();
        unrolled::<(), N>(|row| self.marks.store(position(row), 0));
        block.sync();
        let mut run = block.thread();
        while run < runs {
            keep_rolled();
            let start = start(run);
            if start < block.warps() * warp_items {
                self.marks.fetch_max(start, run);
            }
            run += block.threads();
        }
        block.sync();

        let mut last = 0;
        let in_warp: [u32; N] = unrolled(|row| {
            let run = WarpScan::inclusive(warp, self.marks.load(position(row)), u32::max).max(last);
            last = warp.shuffle(run, LANES - 1);
            run
        });
        if warp.lane() == 0 {
            self.warp_marks.store(warp.index(), last);
        }
        block.sync();
        let earlier =
            if warp.lane() < warp.index() { self.warp_marks.load(warp.lane()) } else { 0 };
        let earlier = WarpReduce::reduce(warp, earlier, u32::max);
        each(&in_warp, |row, run| self.marks.store(position(row), run.max(earlier)));
        block.sync();
    }

    /// The last run that starts at or before `position`, or 0. That is below `N * threads`.
    #[inline(always)]
    pub fn run_at(&self, position: u32) -> u32 {
        self.marks.load(position)
    }
}
