//! The template of a chain that only maps. Items go through registers, with no stage.

use super::hole::{halves, hole};
use crate::grid::Length;
use crate::simt::keep_rolled;
use crate::{Block, Kernel};

/// The threads of a block, which the filling of a tile relies on.
pub const MAP_THREADS: u32 = 256;

/// Maps each item. Any number of blocks will do.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MapTemplate {
    pub length: Length,
    /// The neighbouring items that a thread moves in one access.
    pub group: u32,
    pub tile_items: u32,
}

impl Kernel for MapTemplate {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let (len, tile_items) = (self.length.get(), u64::from(self.tile_items));
        let mut first = u64::from(block.index()) * tile_items;
        while first + tile_items <= len {
            keep_rolled();
            let () = hole!(Tile, halves(first + u64::from(block.thread() * self.group)));
            first += u64::from(block.count()) * tile_items;
        }
        let mut next = first + u64::from(block.thread());
        while next < len {
            keep_rolled();
            let () = hole!(One, halves(next));
            next += u64::from(MAP_THREADS);
        }
    }
}
