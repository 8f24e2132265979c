//! Narrower copies of a matrix's columns. Each is below 2^32, index base included.

use warpfold_device::grid::tasks;
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{each, unrolled};
use warpfold_device::warp::WarpReduce;
use warpfold_device::{Block, Global, Kernel, Warp};

use crate::Structure;
use crate::spmv::{CHUNK, Codes, PAGE_BITS, PAGES, Pages, STEPS};

/// Copies the columns to 32 bits. A thread an entry.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct NarrowColumns {
    /// The matrix.
    pub structure: Structure,
    /// Takes its columns, with their index base.
    pub output: Global<u32>,
}

impl Kernel for NarrowColumns {
    #[inline]
    fn run(&self, block: &Block) {
        for entry in tasks::of_thread(block, self.structure.nnz) {
            self.output.store(entry, self.structure.indices.load(entry) as u32);
        }
    }
}

/// Writes the columns as [`Pages`], if each chunk's fit its pages. A warp a chunk.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct EncodePages {
    /// The matrix.
    pub structure: Structure,
    /// Has room for whole chunks.
    pub output: Pages,
    /// Zero at first, and set if some chunk's columns do not fit.
    pub failed: Global<u32>,
}

impl Kernel for EncodePages {
    #[inline]
    fn run(&self, block: &Block) {
        let (warp, Structure { indices, nnz, .. }) = (block.warp(), self.structure);
        for chunk in tasks::of_warp(block, nnz.div_ceil(CHUNK.into())) {
            let start = chunk * u64::from(CHUNK);
            let columns = unrolled(|step| {
                indices.load((nnz - 1).min(start + u64::from(step * LANES + warp.lane()))) as u32
            });
            let failed = warp.ballot(self.failed.load_relaxed(0) != 0) != 0;
            if failed || !self.encode(warp, chunk, columns) {
                if !failed && warp.lane() == 0 {
                    self.failed.store_relaxed(0, 1);
                }
                return;
            }
        }
    }
}

impl EncodePages {
    /// Opens each page at the least column that no page holds yet, which takes the fewest pages.
    #[inline(always)]
    fn encode(&self, warp: Warp, chunk: u64, columns: [u32; STEPS]) -> bool {
        let (mut codes, mut own_page, mut uncovered) = ([0; STEPS], 0, 0);
        for page in 0..PAGES {
            let mut least = u32::MAX;
            each(&columns, |_, column| {
                least = if column < uncovered { least } else { least.min(column) }
            });
            let start = WarpReduce::reduce(warp, least, u32::min);
            if warp.lane() == page {
                own_page = start;
            }
            let mut beyond = false;
            each(&columns, |step, column| {
                if column >= start {
                    codes[step as usize] = (page << PAGE_BITS).wrapping_add(column - start);
                    beyond |= (column - start) >> PAGE_BITS != 0;
                }
            });
            if warp.ballot(opaque(beyond)) == 0 {
                let pairs = unrolled(|k| codes[2 * k as usize] | codes[2 * k as usize + 1] << 16);
                let own = self.output.codes.skip(chunk * u64::from(CHUNK)).cast();
                own.store(warp.lane().into(), Codes(pairs));
                if warp.lane() < PAGES {
                    let pages = self.output.pages.skip(chunk * u64::from(PAGES));
                    pages.store(warp.lane().into(), own_page);
                }
                return true;
            }
            uncovered = start + (1 << PAGE_BITS);
        }
        false
    }
}
