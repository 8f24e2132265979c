//! The check of segments that a chain only searches.

use crate::grid::Segments;
use crate::{Block, Kernel};

/// Reports wrong offsets. A thread takes four segments at a time, and any grid will do.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct CheckSegments(pub Segments);

impl Kernel for CheckSegments {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let (offsets, threads) = (self.0.read(), u64::from(block.threads()));
        let mut first = 4 * (u64::from(block.index()) * threads + u64::from(block.thread()));
        while first < offsets.count {
            offsets.visit_four(first, drop);
            first += 4 * u64::from(block.count()) * threads;
        }
    }
}
