//! The books of a memory pool, kept as a driver keeps them, so that what a pool holds back shows.

use std::collections::BTreeMap;

use crate::runtime::Handle;

#[derive(Default)]
pub struct Pool {
    /// What the pool has taken from the card, and what of that is allocated.
    pub held: u64,
    allocated: u64,
    /// For each stream, the bytes that it has freed and may still be using. Only it can have them.
    freeing: BTreeMap<Handle, u64>,
    /// The size to which a wait shrinks it.
    pub threshold: u64,
}

impl Pool {
    /// Whether `stream` can have `bytes`, when the card has `free` left.
    pub fn allocate(&mut self, stream: Handle, bytes: u64, free: u64) -> bool {
        let own = self.freeing.get(&stream).map_or(0, |&own| own.min(bytes));
        let growth = (bytes - own).saturating_sub(self.held - self.busy());
        if growth > free {
            return false;
        }
        self.freeing.entry(stream).and_modify(|freeing| *freeing -= own);
        (self.held, self.allocated) = (self.held + growth, self.allocated + bytes);
        true
    }

    pub fn free(&mut self, stream: Handle, bytes: u64) {
        self.allocated -= bytes;
        *self.freeing.entry(stream).or_default() += bytes;
    }

    /// Ends the frees of the streams that are idle.
    pub fn settle(&mut self, is_idle: impl Fn(Handle) -> bool) {
        self.freeing.retain(|&stream, _| !is_idle(stream));
    }

    pub fn trim(&mut self, bytes: u64) {
        self.held = self.held.min(bytes).max(self.busy());
    }

    fn busy(&self) -> u64 {
        self.allocated + self.freeing.values().sum::<u64>()
    }
}
