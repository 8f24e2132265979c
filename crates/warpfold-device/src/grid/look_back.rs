//! Decoupled look-back (Merrill and Garland, 2016), in two levels so that floats are reproducible.
//!
//! Tiles form fixed groups. A tile folds the aggregates before it in its own group in a fixed
//! tree. The last tile of a group publishes the group's aggregate, and later its prefix. A group's
//! prefix is defined as the left fold of the aggregates before it, so whichever published prefix
//! a tile starts from, it continues the same chain and gets the same bits.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::Tile;
use super::states::{INTERLEAVED, State, Status};
use crate::simt::{Block, Global, Warp, opaque, pause, probe, word_count};
use crate::warp::{WarpReduce, merge};

/// The header holds the epoch, a tally, and two slots in which a wave leaves its total for the next.
const HEADER_WORDS: u64 = 128;
const TALLY_WORD: u64 = 16;
const CARRY_WORDS: u64 = 48;

/// The groups that a tile watches at once. A prefix is nearly always among the last few, and
/// watching more only adds to the queue at their memory.
const WINDOW: u32 = 8;

/// The scratch through which the tiles of a launch pass a running total of type `T`.
///
/// After the header come the states: those of tiles from the front, those of groups from the back.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LookBack<T> {
    header: Global<u64>,
    /// A power of two.
    pub(super) state_words: u32,
    /// The base-2 logarithm of the tiles in a group: at most 5.
    pub(super) group_shift: u32,
    total: PhantomData<fn() -> T>,
}

impl<T: Copy> LookBack<T> {
    const WORDS: u32 = word_count::<T>() as u32;

    /// The 64-bit words of scratch that a launch of `tiles` tiles needs.
    #[doc(hidden)]
    pub fn scratch_words(tiles: u32, group_shift: u32) -> u64 {
        let states =
            u64::from(tiles) + u64::from(tiles >> group_shift) + 2 * u64::from(INTERLEAVED);
        HEADER_WORDS + (states * u64::from(Self::WORDS)).next_power_of_two()
    }

    /// `scratch` has a size from [`scratch_words`](Self::scratch_words). It was zeroed once, and
    /// has since been used only by look-backs that were given the same size.
    #[doc(hidden)]
    pub fn new(scratch: Global<u64>, words: u64, group_shift: u32) -> Self {
        let state_words = (words - HEADER_WORDS) as u32;
        Self { header: scratch, state_words, group_shift, total: PhantomData }
    }

    /// One with no scratch, for a kernel that is only asked for its size, or that joins no blocks.
    #[doc(hidden)]
    pub fn unused() -> Self {
        Self::new(Global::at(0), Self::scratch_words(0, 0), 0)
    }

    /// A word that is zero between launches.
    #[inline(always)]
    pub(super) fn tally(&self) -> Global<u64> {
        self.header.skip(TALLY_WORD)
    }

    /// Joins this tile to those before it. Call it early: it starts a load.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn join(&self, block: &Block, tile: &Tile) -> Chain<T> {
        let alone = tile.index == 0 && tile.is_last;
        Chain {
            look_back: *self,
            warp: block.warp(),
            epoch: if alone { 0 } else { self.header.cast::<u32>().load_relaxed(0) },
            tile: block.index(),
            wave: tile.wave,
            alone,
            ends_launch: tile.is_last || block.index() + 1 == block.count(),
        }
    }

    /// This launch's states, for blocks that are not tiles of one sequence. One that is `alone` uses none.
    #[inline(always)]
    pub(super) fn join_any(&self, block: &Block, alone: bool) -> Chain<T> {
        let epoch = if alone { 0 } else { self.header.cast::<u32>().load_relaxed(0) };
        let warp = block.warp();
        Chain {
            look_back: *self,
            warp,
            epoch,
            tile: block.index(),
            wave: 0,
            alone,
            ends_launch: false,
        }
    }
}

/// As [`LookBack::join`], for tile number `ticket` of a launch that has `tickets`.
#[inline(always)]
pub(crate) fn join_by_ticket<T: Copy>(
    look_back: &LookBack<T>,
    block: &Block,
    tile: &Tile,
    ticket: u32,
    tickets: u32,
) -> Chain<T> {
    Chain {
        tile: ticket,
        ends_launch: tile.is_last || ticket + 1 == tickets,
        ..look_back.join(block, tile)
    }
}

/// One tile's link in a look-back. All lanes of one warp make exactly one call on it, with the
/// same arguments. Every tile passes the same `initial`.
#[derive(Debug)]
pub struct Chain<T> {
    pub(super) look_back: LookBack<T>,
    pub(super) warp: Warp,
    epoch: u32,
    /// The index within the launch.
    pub(super) tile: u32,
    pub(super) wave: u32,
    pub(super) alone: bool,
    pub(super) ends_launch: bool,
}

/// What one lane has seen of one group.
type Seen<T> = Option<(Status, T)>;

impl<T: Copy> Chain<T> {
    /// Publishes this tile's `total`, and returns the fold of `initial` and all earlier tiles.
    #[inline(always)]
    pub fn exclusive_prefix(
        self,
        total: T,
        initial: Option<T>,
        op: impl Fn(T, T) -> T,
    ) -> Option<T> {
        self.link(total, initial, true, op)
    }

    /// As [`exclusive_prefix`](Self::exclusive_prefix) if `wanted`. Otherwise the result means
    /// nothing, and the tile waits only if later ones depend on it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn link(
        self,
        total: T,
        initial: Option<T>,
        wanted: bool,
        op: impl Fn(T, T) -> T,
    ) -> Option<T> {
        if self.alone {
            return initial;
        }
        let (warp, shift) = (self.warp, self.look_back.group_shift);
        let group = self.tile >> shift;
        let ends_group = self.ends_launch || (self.tile + 1) >> shift != group;
        if warp.lane() == 0 {
            self.tile_state(self.tile).publish(Status::Aggregate, total);
        }
        if !wanted && !ends_group {
            return None;
        }

        let (within, seen) = self.fold_own_group(group, &op);
        let aggregate = within.map_or(total, |within| op(within, total));
        let before = if group > 0 {
            if ends_group && warp.lane() == 0 {
                self.group_state(group).publish(Status::Aggregate, aggregate);
            }
            self.fold_earlier_groups(group, seen, &op)
        } else if self.wave > 0 {
            Some(self.carry(self.wave - 1).load(0))
        } else {
            initial
        };
        if ends_group && warp.lane() == 0 {
            let prefix = before.map_or(aggregate, |before| op(before, aggregate));
            self.group_state(group).publish(Status::Prefix, prefix);
            if self.ends_launch {
                self.carry(self.wave).store(0, prefix);
                self.close_epoch(group);
            }
        }
        merge(before, within, &op)
    }

    /// Waits for the earlier tiles of the group, and meanwhile watches the groups before it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn fold_own_group(&self, group: u32, op: impl Fn(T, T) -> T) -> (Option<T>, Seen<T>) {
        let watched = (group << self.look_back.group_shift) + self.warp.lane();
        loop {
            // Lanes with nothing to watch read this tile, so that no branch parts the two reads.
            let state = self.tile_state(watched.min(self.tile)).read();
            let seen = self.read_window(group);
            if self.warp.ballot(opaque(watched) < self.tile && state.is_none()) == 0 {
                let aggregate =
                    state.filter(|_| opaque(watched) < self.tile).map(|(_, aggregate)| aggregate);
                return (WarpReduce::reduce_some(self.warp, aggregate, op), seen);
            }
            pause();
        }
    }

    /// Walks back, a window at a time, to a published prefix, and folds forward.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn fold_earlier_groups(
        &self,
        group: u32,
        mut seen: Seen<T>,
        op: impl Fn(T, T) -> T,
    ) -> Option<T> {
        let warp = self.warp;
        let (mut end, mut before) = (group, None);
        loop {
            let prefixes = warp.ballot(matches!(opaque(seen), Some((Status::Prefix, _))));
            let start = (prefixes | 1).ilog2();
            // Group 0 publishes only a prefix, so the walk cannot pass it.
            if warp.ballot(opaque(seen).is_none() && warp.lane() < WINDOW) >> start != 0 {
                pause();
            } else if prefixes == 0 && before.is_none() {
                end -= WINDOW;
            } else {
                probe("look-back windows", u64::from((group - end) / WINDOW + 1));
                let value =
                    seen.map_or(MaybeUninit::uninit(), |(_, value)| MaybeUninit::new(value));
                // SAFETY: the vote above found a value in every lane from `start` on.
                let of_lane = |lane| unsafe { warp.shuffle(value, lane).assume_init() };
                let first = of_lane(start);
                let mut fold =
                    before.filter(|_| prefixes == 0).map_or(first, |before| op(before, first));
                let mut lane = start + 1;
                while lane < WINDOW {
                    (fold, lane) = (op(fold, of_lane(lane)), lane + 1);
                }
                before = Some(fold);
                if end == group {
                    return before;
                }
                end += WINDOW;
            }
            seen = self.read_window(end);
        }
    }

    /// One lane's look at the window of groups before `end`.
    #[inline(always)]
    fn read_window(&self, end: u32) -> Seen<T> {
        let lane = self.warp.lane();
        let seen = self.group_state((end + lane.min(WINDOW - 1)).saturating_sub(WINDOW)).read();
        seen.filter(|_| lane < WINDOW && end + lane >= WINDOW)
    }

    #[inline(always)]
    fn close_epoch(&self, last_group: u32) {
        self.start_next_epoch(|word| {
            let chunk = INTERLEAVED * LookBack::<T>::WORDS;
            let owner = |from_end: u32| from_end / chunk * INTERLEAVED + word % INTERLEAVED;
            owner(word) <= self.tile || owner(self.look_back.state_words - 1 - word) <= last_group
        });
    }

    /// Holds the thread until its load of the epoch has returned.
    ///
    /// A barrier does not wait for a load that nothing has used. So where one warp publishes and others
    /// only wait, all call this before a barrier that comes before the publishing. Else the epoch could
    /// end first, and a warp that got the next one would wait for ever.
    #[inline(always)]
    pub(super) fn receive_epoch(&self) {
        // Any use will do that the compilers cannot move.
        if opaque(self.epoch) == u32::MAX {
            pause();
        }
    }

    /// Starts the next epoch. Every tile has read this one, since all have published a tag made
    /// from it. Other warps of those tiles may read the next, so they must not use theirs.
    ///
    /// A tag keeps 30 bits of the epoch, so a word left alone for 2^30 launches would look fresh.
    /// Each launch therefore takes one word in turn, and clears it unless it has rewritten it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn start_next_epoch(&self, was_rewritten: impl FnOnce(u32) -> bool) {
        let LookBack { header, state_words, .. } = self.look_back;
        let turn = self.epoch & (state_words - 1);
        if !was_rewritten(turn) {
            header.store_relaxed(HEADER_WORDS + u64::from(turn), 0);
        }
        header.cast::<u32>().store_relaxed(0, self.epoch.wrapping_add(1));
    }

    #[inline(always)]
    pub(super) fn state(&self, word: u32) -> State {
        State {
            words: self.look_back.header.skip(HEADER_WORDS + u64::from(word)),
            epoch: self.epoch,
        }
    }

    #[inline(always)]
    pub(super) fn tile_state(&self, tile: u32) -> State {
        self.state((tile - tile % INTERLEAVED) * LookBack::<T>::WORDS + tile % INTERLEAVED)
    }

    #[inline(always)]
    fn group_state(&self, group: u32) -> State {
        let chunks = (group / INTERLEAVED + 1) * INTERLEAVED * LookBack::<T>::WORDS;
        self.state(self.look_back.state_words - chunks + group % INTERLEAVED)
    }

    /// Waves alternate between two slots: a slow tile may still be reading the last wave's.
    #[inline(always)]
    fn carry(&self, wave: u32) -> Global<T> {
        const { assert!(matches!(size_of::<T>(), 1..=256), "a running total has 1 to 256 bytes") };
        self.look_back.header.skip(HEADER_WORDS - CARRY_WORDS * u64::from(1 + wave % 2)).cast()
    }
}
