//! A kernel that puts the warp and block sorts on show.

use warpfold_device::block::{BlockMergeSort, BlockRadixSort};
use warpfold_device::warp::WarpMergeSort;
use warpfold_device::{Block, Global, Kernel, instantiate};

use crate::TestKernels;

/// Sorts up to four items a thread by their low 10 bits, in one block.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SortThrice {
    /// The items.
    pub input: Global<u32>,
    /// How many there are.
    pub len: u32,
    /// For each rank: its item by radix, by merging, and within each warp's 128.
    pub sorted: Global<[u32; 3]>,
}

impl Kernel for SortThrice {
    fn shared_bytes(&self, threads: u32) -> u32 {
        BlockRadixSort::<u32, 4>::shared_bytes(threads)
            + BlockMergeSort::<u32, 5>::shared_bytes(threads)
            + WarpMergeSort::<u32, 4>::shared_bytes(threads)
    }

    fn run(&self, block: &Block) {
        let radix = BlockRadixSort::<u32, 4>::new(block, self.len);
        let (merge, in_warp) =
            (BlockMergeSort::<u32, 5>::new(block), WarpMergeSort::<u32, 4>::new(block));
        let first = block.warp().index() * 128;
        let own =
            || (0..4).map(|row| first + row * 32 + block.warp().lane()).filter(|&it| it < self.len);
        for position in own() {
            let item = self.input.load(position.into());
            radix.set(position, item);
            merge.set(position, item);
            in_warp.set(position - first, item);
        }
        let less = |left: u32, right: u32| left % 1024 < right % 1024;
        radix.sort(block, 0..10, u64::from);
        assert!(merge.sort(block, self.len, less));
        assert!(in_warp.sort(self.len.saturating_sub(first).min(128), less));
        for rank in own() {
            self.sorted
                .store(rank.into(), [radix.get(rank), merge.get(rank), in_warp.get(rank - first)]);
        }
    }
}

instantiate!(TestKernels, "test_sort_thrice", SortThrice);
