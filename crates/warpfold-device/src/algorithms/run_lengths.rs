//! Run-length encoding: a selection of each run's first key, and the distances between those.

use super::flags::{lane_flags, list_flagged};
use super::lane::fetch;
use super::select::Compacted;
use crate::block::BlockScan;
use crate::grid::{LookBack, Tiles};
use crate::simt::{Block, Global, LANES, Shared, opaque};
use crate::sources::Store;
use crate::sources::keys::Unique;
use crate::warp::{Stage, WarpCopy, merge};
use crate::{Kernel, Sink, Source};

/// How many runs have started, and the index at which the last did.
type Progress = (u64, u64);

#[inline(always)]
fn advance(left: Progress, right: Progress) -> Progress {
    (left.0 + right.0, left.1.max(right.1))
}

/// For each run of equal keys of the size of `T`, writes its first key and its length.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RunLengths<T> {
    /// This launch's share of the keys.
    pub tiles: Tiles,
    /// What joins the tiles.
    pub look_back: LookBack<Progress>,
    /// What is read.
    pub keys: Unique<T>,
    /// Where the first key of each run goes. It has the capacity of `lengths`.
    pub unique_keys: Global<T>,
    /// Where the length of each run goes.
    pub lengths: Compacted<Store<u64>>,
}

impl<T: Copy + 'static> Kernel for RunLengths<T> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        self.tiles.shared_bytes(threads, self.warp_bytes())
            + BlockScan::<Progress>::shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let Some(tile) = self.tiles.claim(block) else { return };
        let stage = tile.stage(block, self.warp_bytes());
        fetch(&self.keys, &tile, &stage);
        let chain = self.look_back.join(block, &tile);
        WarpCopy::wait(stage.warp);
        self.keys.settle(&stage);

        let heads = stage.memory.skip(self.keys.staged_bytes(stage.capacity())).cast::<u16>();
        let runs = list_flagged(&stage, lane_flags(&stage, &self.keys, |(head, _)| head), heads);
        stage.warp.sync();
        let last_head = if opaque(runs) > 0 { stage.index(heads.load(runs - 1).into()) } else { 0 };

        let own = Some((runs.into(), last_head));
        let before = BlockScan::new(block).before_warp(block, own, advance, |total| {
            let before = chain.exclusive_prefix(total.unwrap_or((0, 0)), None, advance);
            if tile.is_last && stage.warp.lane() == 0 {
                let (runs, last_head) = merge(before, total, advance).unwrap_or((0, 0));
                self.end_run_before(runs, tile.first + u64::from(tile.len) - last_head);
                self.lengths.close(runs);
            }
            before
        });
        self.write(&stage, heads, runs, before.unwrap_or((0, 0)));
    }
}

impl<T: Copy + 'static> RunLengths<T> {
    #[inline(always)]
    fn warp_bytes(&self) -> u32 {
        let capacity = self.tiles.warp_items();
        self.keys.staged_bytes(capacity) + Shared::<u16>::bytes(capacity)
    }

    /// Writes the key at each of the stage's `heads`, and the length of the run that ends there.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn write(
        &self,
        stage: &Stage,
        heads: Shared<u16>,
        runs: u32,
        (first_run, open_head): Progress,
    ) {
        let mut rank = stage.warp.lane();
        while rank < runs {
            let (head, run) = (u32::from(heads.load(rank)), first_run + u64::from(rank));
            let earlier = u32::from(heads.load(rank.saturating_sub(1)));
            if run < self.lengths.capacity {
                self.unique_keys.store(run, self.keys.item(stage, head).1);
            }
            self.end_run_before(
                run,
                if rank > 0 { (head - earlier).into() } else { stage.index(head) - open_head },
            );
            rank += LANES;
        }
    }

    #[inline(always)]
    fn end_run_before(&self, run: u64, length: u64) {
        if run.wrapping_sub(1) < self.lengths.capacity {
            self.lengths.sink.put(run - 1, length);
        }
    }
}
