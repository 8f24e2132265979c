//! The length of a prefix of a prefix.

use crate::grid::Length;
use crate::{Block, Global, Kernel};

/// Writes the lesser of two lengths. One block does it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]
pub struct Shorter {
    pub left: Length,
    pub right: Length,
    pub output: Global<u64>,
}

impl Kernel for Shorter {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if block.thread() == 0 {
            self.output.store(0, self.left.get().min(self.right.get()));
        }
    }
}
