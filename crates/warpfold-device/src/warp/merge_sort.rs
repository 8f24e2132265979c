//! A merge sort in shared memory, by a warp or by a block.

use core::mem::MaybeUninit;

use crate::simt::{Block, LANES, Shared, Warp, keep_rolled, opaque, rolled};
use crate::thread::{each, unrolled};

/// What a sort may assume of its comparator.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Comparator {
    /// It may find items equal, or be no order at all.
    Any,
    /// It is an order in which no two of the items are equal.
    Strict,
}

/// Items in shared memory, of which each thread sorts and merges `N` in a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MergeRuns<T, const N: usize> {
    items: Shared<T>,
    /// The address at which each thread's part of a merge starts in the left run.
    starts: Shared<u32>,
}

/// Two neighbouring runs: `start..middle` and `middle..end`.
#[derive(Clone, Copy)]
pub(crate) struct RunPair {
    pub start: u32,
    pub middle: u32,
    pub end: u32,
}

impl<T: Copy, const N: usize> MergeRuns<T, N> {
    const ITEMS: u32 = N as u32;

    pub const fn shared_bytes(threads: u32) -> u32 {
        Shared::<T>::bytes(threads * Self::ITEMS) + Shared::<u32>::bytes(threads)
    }

    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        let items = block.shared(block.threads() * Self::ITEMS);
        Self { items, starts: block.shared(block.threads()) }
    }

    #[inline(always)]
    pub fn at(&self, position: u32) -> Shared<T> {
        self.items.skip(position)
    }

    #[inline(always)]
    pub fn get(&self, position: u32) -> T {
        self.items.load(position)
    }

    #[inline(always)]
    pub fn set(&self, position: u32, item: T) {
        self.items.store(position, item);
    }

    /// Sorts `len` items. `sync(threads)` waits for at least that many neighbouring threads. Returns
    /// whether this thread's merges met its neighbour's, as they do in any order.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn sort(
        &self,
        (thread, len): (u32, u32),
        comparator: Comparator,
        less: &impl Fn(T, T) -> bool,
        sync: impl Fn(u32),
    ) -> bool {
        let first = thread * Self::ITEMS;
        if opaque(first) < len {
            self.sort_own(thread, len, comparator, less);
        }
        let (mut team, mut is_consistent) = (2, true);
        while team / 2 * Self::ITEMS < len {
            keep_rolled();
            let start = (thread & !(team - 1)) * Self::ITEMS;
            let middle = len.min(start + team / 2 * Self::ITEMS);
            let pair = RunPair { start, middle, end: len.min(start + team * Self::ITEMS) };
            sync(team);
            let moves = opaque(first < len && middle < pair.end && !self.stays(first, pair, less));
            is_consistent &= self.merge((thread, moves), pair, comparator, less, || sync(team));
            team *= 2;
        }
        is_consistent
    }

    /// Whether the merge leaves the thread's items where they are. That spares it most merges where
    /// the items are nearly in order, as short segments are.
    #[inline(always)]
    fn stays(&self, first: u32, pair: RunPair, less: &impl Fn(T, T) -> bool) -> bool {
        let right = first.max(pair.middle);
        let left = (first + Self::ITEMS).min(pair.middle) - 1;
        !less(self.get(right), self.get(left))
    }

    /// Replaces the thread's items by those of the merged pair, if it `moves`. Calls `sync` once.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn merge(
        &self,
        (thread, moves): (u32, bool),
        pair: RunPair,
        comparator: Comparator,
        less: &impl Fn(T, T) -> bool,
        sync: impl Fn(),
    ) -> bool {
        let (first, next) = (thread * Self::ITEMS, (thread + 1) * Self::ITEMS);
        let mut taken = self.at(first.min(pair.middle))..self.at(next.min(pair.middle));
        // Left unwritten, it would hold its registers through every loop around this one.
        let mut merged = MaybeUninit::<[T; N]>::zeroed();
        if moves {
            let left = self.split(first, pair, less);
            let (items, end) = self.merged(first, left, pair, less);
            (merged, taken) = (MaybeUninit::new(items), self.at(left)..end);
        }
        if comparator == Comparator::Any {
            self.starts.store(thread, taken.start.address());
        }
        sync();
        if opaque(moves) {
            // SAFETY: a thread that moves has merged its items.
            self.set_own(thread, unsafe { merged.assume_init_ref() });
        }
        comparator == Comparator::Strict
            || next >= pair.end
            || self.starts.load(thread + 1) == taken.end.address()
    }

    /// Where the left run stands when the merge has come to `first`.
    #[inline(always)]
    fn split(&self, first: u32, pair: RunPair, less: &impl Fn(T, T) -> bool) -> u32 {
        let RunPair { start, middle, end } = pair;
        let mut low = start + (first - start).saturating_sub(end - middle);
        let mut high = first.min(middle);
        while low < high {
            keep_rolled();
            let probe = (low + high) / 2;
            let is_passed = less(self.get(middle + first - 1 - probe), self.get(probe));
            (low, high) = if is_passed { (low, probe) } else { (probe + 1, high) };
        }
        low
    }

    /// The items of the merge from `first` on, and where the left run stands after them.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn merged(
        &self,
        first: u32,
        left: u32,
        RunPair { middle, end, .. }: RunPair,
        less: &impl Fn(T, T) -> bool,
    ) -> ([T; N], Shared<T>) {
        // Hidden, so that the steps count in addresses and multiply nothing.
        let (mut left, mut right) = opaque((self.at(left), self.at(middle + first - left)));
        let (middle, last) = opaque((self.at(middle), self.at(end - 1)));
        let get = |at: Shared<T>| if at.address() < last.address() { at } else { last }.load(0);
        let (mut left_item, mut right_item) = (get(left), get(right));
        let items = unrolled(|step| {
            let has_right = right.address() <= last.address();
            let takes_right =
                has_right & ((left.address() >= middle.address()) | less(right_item, left_item));
            let item = if takes_right { right_item } else { left_item };
            if takes_right {
                right = opaque(right.skip(1));
            } else {
                left = opaque(left.skip(1));
            }
            if step + 1 < Self::ITEMS {
                let next = get(if takes_right { right } else { left });
                left_item = if takes_right { left_item } else { next };
                right_item = if takes_right { next } else { right_item };
            }
            item
        });
        (items, left)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn sort_own(
        &self,
        thread: u32,
        len: u32,
        comparator: Comparator,
        less: &impl Fn(T, T) -> bool,
    ) {
        let first = thread * Self::ITEMS;
        let mut items: [T; N] = unrolled(|step| self.get((first + step).min(len - 1)));
        let mut order = |low: u32, high: u32| {
            if high < Self::ITEMS {
                let (left, right) = (items[low as usize], items[high as usize]);
                let swaps = (high < len - first) & less(right, left);
                items[low as usize] = if swaps { right } else { left };
                items[high as usize] = if swaps { left } else { right };
            }
        };
        if comparator == Comparator::Strict {
            // Batcher's odd-even merges (1968), which take half the comparisons but are not stable.
            const ROUNDS: [(u32, u32); 10] =
                [(1, 1), (2, 2), (2, 1), (4, 4), (4, 2), (4, 1), (8, 8), (8, 4), (8, 2), (8, 1)];
            each(&ROUNDS, |_, (run, distance)| {
                unrolled::<(), N>(|low| {
                    let is_lower = (low & distance == 0) == (distance == run);
                    if run < Self::ITEMS && is_lower && low ^ (low + distance) < 2 * run {
                        order(low, low + distance);
                    }
                });
            });
        } else {
            rolled(Self::ITEMS.div_ceil(2), |_| {
                unrolled::<(), N>(|pair| order(2 * pair, 2 * pair + 1));
                unrolled::<(), N>(|pair| order(2 * pair + 1, 2 * pair + 2));
            });
        }
        self.set_own(thread, &items);
    }

    #[inline(always)]
    fn set_own(&self, thread: u32, items: &[T; N]) {
        // Hidden, or the address of each item would hold a register for as long as the kernel runs.
        let first = opaque(thread) * Self::ITEMS;
        each(items, |step, item| self.set(first + step, item));
    }
}

/// A stable sort of up to `32 * N` items by each warp, in shared memory. `N` is 1 to 16, and is best odd.
///
/// ```
/// # use warpfold_device::warp::WarpMergeSort;
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, WarpMergeSort::<u32, 2>::shared_bytes(32), |Example { block, input, output, len }| {
/// let (warp, sort) = (block.warp(), WarpMergeSort::<u32, 2>::new(block));
/// let own = || (warp.lane()..len).step_by(32);
/// own().for_each(|position| sort.set(position, input.load(position.into())));
/// sort.sort(len, |a, b| a % 10 < b % 10);
/// own().for_each(|position| output.store(position.into(), sort.get(position)));
/// # }).maps(&[31, 12, 21, 42, 11], &[31, 21, 11, 12, 42]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct WarpMergeSort<T, const N: usize> {
    warp: Warp,
    runs: MergeRuns<T, N>,
}

impl<T: Copy, const N: usize> WarpMergeSort<T, N> {
    /// The shared memory that [`new`](Self::new) takes.
    pub const fn shared_bytes(threads: u32) -> u32 {
        MergeRuns::<T, N>::shared_bytes(threads)
    }

    /// Takes room for every warp of the block, and keeps the calling warp's.
    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        let (warp, MergeRuns { items, starts }) = (block.warp(), MergeRuns::<T, N>::new(block));
        let before = warp.index() * LANES;
        let runs = MergeRuns { items: items.skip(before * N as u32), starts: starts.skip(before) };
        Self { warp, runs }
    }

    /// Puts an item at `position`. Any lane may.
    #[inline(always)]
    pub fn set(&self, position: u32, item: T) {
        self.runs.set(position, item);
    }

    /// The item at `position`. Call [`Warp::sync`] between this and a later [`set`](Self::set).
    #[inline(always)]
    pub fn get(&self, position: u32) -> T {
        self.runs.get(position)
    }

    /// Sorts the first `len` items, and returns whether they are still the same items. Only a `less`
    /// that is no order can make that false: some then stand twice, in place of others.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn sort(&self, len: u32, less: impl Fn(T, T) -> bool) -> bool {
        let warp = self.warp;
        warp.sync();
        let is_consistent =
            self.runs.sort((warp.lane(), len), Comparator::Any, &less, |_| warp.sync());
        warp.sync();
        warp.ballot(!is_consistent) == 0
    }
}
