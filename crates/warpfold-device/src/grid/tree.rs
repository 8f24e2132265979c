//! A look-back for many sequences at once, through a fixed tree of totals.
//!
//! The tiles along a sequence are the leaves. The last tile under a node publishes that node's total,
//! and what comes before a tile is the fold of the earlier siblings of the nodes above it: one digit
//! of its index at each level. No step depends on timing, and none waits for a prefix.

use super::states::{State, Status};
use super::{Chain, LookBack};
use crate::block::{Patch, Team};
use crate::simt::{Block, keep_rolled, opaque, pause, probe};
use crate::warp::merge;

/// The trees of a launch. Each joins `leaves` tiles, which hold the same `width` sequences.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Trees {
    /// How many there are.
    pub count: u32,
    /// The tiles of each.
    pub leaves: u32,
    /// The sequences of each.
    pub width: u32,
    /// The base-2 logarithm of a node's children: at least 1, and a team has as many members.
    pub shift: u32,
}

impl Trees {
    /// At least the nodes of one tree.
    #[inline(always)]
    fn nodes(&self) -> u32 {
        self.leaves + (self.leaves >> (self.shift - 1))
    }

    /// The totals that the look-back's scratch must hold.
    pub fn states(&self) -> u64 {
        let all = u64::from(self.count) * u64::from(self.nodes()) * u64::from(self.width);
        if self.leaves > 1 { all } else { 0 }
    }

    /// Joins a thread to sequence `column` of a tile, or to none. Call it early: it starts a load.
    #[inline(always)]
    pub(crate) fn join<T: Copy>(
        &self,
        block: &Block,
        look_back: &LookBack<T>,
        (tree, leaf): (u32, u32),
        column: Option<u32>,
    ) -> Leaf<'_, T> {
        Leaf { trees: self, chain: look_back.join_any(block, self.leaves == 1), tree, leaf, column }
    }
}

/// One thread's part in a tile's look-back.
pub(crate) struct Leaf<'a, T> {
    trees: &'a Trees,
    chain: Chain<T>,
    tree: u32,
    leaf: u32,
    column: Option<u32>,
}

impl<T: Copy> Leaf<'_, T> {
    /// Waits for the block's patch, at the barrier that must come before [`link`](Self::link).
    #[inline(always)]
    pub fn meet(&self, block: &Block) {
        self.chain.receive_epoch();
        Patch::wait(block);
    }

    /// Whether no tile follows this one.
    #[inline(always)]
    pub fn is_last(&self) -> bool {
        self.leaf + 1 == self.trees.leaves
    }

    /// Publishes the tile's `total` of this thread's sequence, and returns the fold of the earlier
    /// tiles'. Unless `wanted`, the result means nothing, and the tile waits only if later ones depend
    /// on it. All threads call this, and a team shares a sequence.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn link(
        &self,
        block: &Block,
        team: &Team<T>,
        total: Option<T>,
        wanted: bool,
        op: impl Fn(T, T) -> T,
    ) -> Option<T> {
        let (shift, last_digit) = (self.trees.shift, (1 << self.trees.shift) - 1);
        let (mut node, mut level_start, mut level_len) = (self.leaf, 0, self.trees.leaves);
        let (mut before, mut closes_node) = (None, !self.is_last());
        while closes_node || node > 0 && wanted {
            keep_rolled();
            if closes_node
                && opaque(team.member) == 0
                && let (Some(column), Some(total)) = (self.column, merge(before, total, &op))
            {
                self.state(level_start + node, column).publish(Status::Aggregate, total);
            }
            let digit = node & last_digit;
            closes_node &= digit == last_digit;
            if digit > 0 && (closes_node || wanted) {
                probe("tree nodes below", level_start.into());
                let column = opaque(self.column.filter(|_| team.member < digit));
                let sibling = level_start + node - digit + team.member;
                let theirs = opaque(column.map(|column| self.wait_for(sibling, column)));
                team.scan(block, theirs, digit, &op);
                before = merge(opaque(self.column).map(|_| team.up_to(digit - 1)), before, &op);
            }
            (node, level_start, level_len) =
                (node >> shift, level_start + level_len, level_len >> shift);
        }
        if self.is_last() && self.leaf > 0 && block.thread() == 0 {
            self.chain.count_off(self.trees.count);
        }
        before
    }

    #[inline(always)]
    fn wait_for(&self, node: u32, column: u32) -> T {
        loop {
            keep_rolled();
            match self.state(node, column).read() {
                Some((_, total)) => return total,
                None => pause(),
            }
        }
    }

    #[inline(always)]
    fn state(&self, node: u32, column: u32) -> State {
        self.chain.tile_state((self.tree * self.trees.nodes() + node) * self.trees.width + column)
    }
}

impl<T: Copy> Chain<T> {
    /// Notes that one of `trees` trees has published all its totals, so that its tiles have read the
    /// epoch. The last to say so starts the next.
    ///
    /// It clears one word unless that has this epoch's tag. No fence orders that read after another
    /// tree's store: it relies on relaxed accesses at the GPU's scope all meeting in the L2 cache.
    #[inline(always)]
    fn count_off(&self, trees: u32) {
        let tally = self.look_back.tally();
        if tally.fetch_add(0, 1) + 1 == u64::from(trees) {
            tally.store_relaxed(0, 0);
            self.start_next_epoch(|word| {
                self.state(word).read_count().1 == Status::Aggregate as u32
            });
        }
    }
}
