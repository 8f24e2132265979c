//! The positions of the line ends in a text, in one pass. A tile's items are chunks of 16 bytes.

use warpfold_device::grid::{LookBack, Tiles};
use warpfold_device::thread::{count_ones, trailing_zeros};
use warpfold_device::{Block, Global, Kernel, block::BlockScan};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct LineEnds {
    pub tiles: Tiles,
    pub look_back: LookBack<u64>,
    pub text: Global<u8>,
    pub len: u64,
    pub ends: Global<u64>,
    pub room: u64,
    pub count: Global<u64>,
}

impl Kernel for LineEnds {
    fn shared_bytes(&self, threads: u32) -> u32 {
        threads / 16 * self.tiles.warp_items() + BlockScan::<u64>::shared_bytes(threads)
    }

    fn run(&self, block: &Block) {
        let Some(tile) = self.tiles.claim(block) else { return };
        let stage = tile.stage(block, 2 * self.tiles.warp_items());
        let chain = self.look_back.join(block, &tile);
        // Only a bit for each byte is kept, so a tile takes little shared memory.
        let (masks, first) = (stage.memory.cast::<u16>(), stage.warp.lane());
        let whole = 16 * stage.index(stage.capacity()) <= self.len;
        if whole && self.text.address().is_multiple_of(16) {
            for row in (first..stage.capacity()).step_by(128) {
                let rows = [row, row + 32, row + 64, row + 96];
                let chunks = rows.map(|at| self.text.cast().load_vector(stage.index(at)));
                (0..4).for_each(|k| masks.store(rows[k], mask(chunks[k])));
            }
        } else {
            let is_end = |byte| u16::from(byte < self.len && self.text.load(byte) == b'\n');
            for at in (first..stage.capacity()).step_by(32) {
                masks.store(at, (0..16).map(|k| is_end(16 * stage.index(at) + k) << k).sum());
            }
        }
        stage.warp.sync();

        // Each lane takes consecutive masks, four at a time, and learns how many ends come before.
        let masks = stage.own().step_by(4).map(|at| (at, masks.cast::<u64>().load(at / 4)));
        let own = masks.clone().map(|(_, mask)| u64::from(count_ones(mask))).sum();
        let add = |left, right| left + right;
        let look_back = |total| chain.exclusive_prefix(Option::unwrap_or(total, 0), None, add);
        let before = BlockScan::new(block).exclusive(block, Some(own), add, look_back).unwrap_or(0);
        let mut next = before;
        for (at, mut mask) in masks {
            while mask != 0 && next < self.room {
                self.ends.store(next, 16 * stage.index(at) + u64::from(trailing_zeros(mask)));
                (next, mask) = (next + 1, mask & (mask - 1));
            }
        }
        if tile.is_last && block.thread() + 1 == block.threads() {
            self.count.store(0, before + own);
        }
    }
}

/// A bit for each byte that is `\n`. In a word, such a byte becomes zero, and then 0x80.
fn mask(chunk: [u32; 4]) -> u16 {
    let words = chunk.map(|word| word ^ 0x0a0a_0a0a);
    let tops = words.map(|word| !(((word & 0x7f7f_7f7f) + 0x7f7f_7f7f) | word) & 0x8080_8080);
    tops.iter().rfold(0, |mask, tops| mask << 4 | (tops.wrapping_mul(0x0020_4081) >> 28) as u16)
}
