//! The rows of `A B` that are merges of a few short rows of a canonical `B`.
//!
//! Each entry of a row of `A` names a sorted *list*: a row of `B`. A team of lanes holds the heads
//! of those lists in registers, and in each turn takes off all that have the least column (Gremse,
//! Höfter, Schwen, Kiessling and Naumann, 2015). The row comes out sorted, with no table.

use core::ops::Range;

use warpfold_device::grid::tasks;
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{each, unrolled};
use warpfold_device::warp::partition_point;
use warpfold_device::{Block, Global, Kernel, Warp};

use super::Target;
use crate::{Field, Matrix, Structure, Teams};

/// The lists that a lane holds.
const LISTS: u32 = 4;
/// The longest list that is merged. A turn takes as long for one list as for many.
const LONGEST_LIST: u64 = 512;
/// More lists than this take more lanes than a sort would, unless a turn advances several. Lists of like
/// lengths, as a mesh gives, are taken to overlap so.
const FEW_LISTS: u64 = 32;
/// The column at the head of an empty list.
const END: u32 = u32::MAX;

/// Gives each row of `A` a key, by which like rows sort together, the longest first. Those that
/// cannot be merged come last. A thread a row.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the other fields are those of the sentence")]
pub struct ClassifyRows {
    pub a: Structure,
    pub b: Structure,
    /// The number of columns of `B`.
    pub width: u64,
    pub keys: Global<u8>,
}

impl Kernel for ClassifyRows {
    #[inline]
    fn run(&self, block: &Block) {
        for row in tasks::of_thread(block, self.a.rows) {
            let key = self.key(self.a.offsets.entries(row));
            self.keys.store(row, key.unwrap_or(u8::MAX));
        }
    }
}

impl ClassifyRows {
    /// The lanes that merge a row with this key, if any do.
    pub fn lanes(key: u8) -> Option<u64> {
        (key != u8::MAX).then_some((LANES >> (key % 8)).into())
    }

    #[inline(always)]
    fn key(&self, entries: Range<u64>) -> Option<u8> {
        let lists = entries.end - entries.start;
        if lists > u64::from(LISTS * LANES) || self.width >= END.into() {
            return None;
        }
        let (mut products, mut longest) = (0, 0);
        for entry in entries {
            let list = self.b.offsets.entries(self.a.column(entry));
            (products, longest) =
                (products + (list.end - list.start), longest.max(list.end - list.start));
        }
        let teams = Teams::covering(lists, LISTS).count().trailing_zeros();
        let are_alike = 2 * products >= lists * longest;
        (longest <= LONGEST_LIST && (lists <= FEW_LISTS || are_alike))
            .then(|| (8 * ((products as u32 | 1).leading_zeros() - 1) + teams) as u8)
    }
}

/// The rows that have one key. A warp's *task* is as many neighbours among them as it has teams.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Class {
    /// The tasks of earlier classes.
    pub first_task: u64,
    /// Where its rows start among all, in the order of their keys.
    pub start: u64,
    /// Where they end.
    pub end: u64,
    /// The lanes of a team.
    pub lanes: u64,
}

/// The rows that are merged.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the other fields are the operands")]
pub struct MergedRows<T> {
    pub a: Matrix<T>,
    pub b: Matrix<T>,
    /// The rows, in the order of their keys.
    pub order: Global<u64>,
    /// Those that have rows.
    pub classes: Global<Class>,
    pub class_count: u64,
    pub tasks: u64,
}

/// What is left of a row of `B`.
#[derive(Clone, Copy)]
struct List<T> {
    /// The head's entry, and how many follow it.
    entry: u64,
    left: u32,
    /// The head, with the index base in its column.
    column: u32,
    value: T,
    /// The entry of `A`.
    factor: T,
}

/// One team's row, as one of its lanes holds it.
struct Merge<'a, T, const HAS_VALUES: bool> {
    b: &'a Matrix<T>,
    warp: Warp,
    teams: Teams,
    lists: [List<T>; LISTS as usize],
}

impl<T: Field> MergedRows<T> {
    /// Calls `visit` in all lanes of a warp, with the row of each team that has one.
    #[inline(always)]
    fn for_each<const HAS_VALUES: bool>(
        &self,
        block: &Block,
        visit: impl Fn(Option<u64>, Merge<T, HAS_VALUES>),
    ) {
        let warp = block.warp();
        for task in tasks::of_warp(block, self.tasks) {
            let has_begun = |class| self.classes.load(class).first_task <= task;
            let class =
                self.classes.load(partition_point(warp, 1..self.class_count, has_begun) - 1);
            let teams = Teams::covering(class.lanes, 1);
            let nth = class.start
                + (task - class.first_task) * u64::from(teams.count())
                + u64::from(teams.team(warp));
            let row = self.order.load(nth.min(class.end - 1));
            let Range { start, end } = self.a.structure.offsets.entries(row);
            let entries = start + u64::from(LISTS * teams.member(warp))..if nth < class.end {
                end
            } else {
                0
            };
            visit(opaque((nth < class.end).then_some(row)), Merge::new(self, warp, teams, entries));
        }
    }
}

impl<'a, T: Field, const HAS_VALUES: bool> Merge<'a, T, HAS_VALUES> {
    /// Holds the lists of the first of `entries`.
    #[inline(always)]
    fn new(rows: &'a MergedRows<T>, warp: Warp, teams: Teams, entries: Range<u64>) -> Self {
        let MergedRows { a, b, .. } = rows;
        let empty = List { entry: 0, left: 0, column: END, value: T::ZERO, factor: T::ZERO };
        let mut merge = Self { b, warp, teams, lists: [empty; LISTS as usize] };
        if entries.start < entries.end {
            let own: [u64; LISTS as usize] =
                unrolled(|k| (entries.start + u64::from(k)).min(entries.end - 1));
            let named = a.structure.columns(&own);
            let factors = if HAS_VALUES { a.values(&own) } else { [T::ZERO; LISTS as usize] };
            let starts = b.structure.offsets.starts(&named);
            let ends = b.structure.offsets.skip(1).starts(&named);
            merge.lists = unrolled(|k| {
                let (exists, k) = (entries.start + u64::from(k) < entries.end, k as usize);
                let left = if exists { (ends[k] - starts[k]) as u32 } else { 0 };
                merge.advanced(List {
                    entry: starts[k].wrapping_sub(1),
                    left,
                    factor: factors[k],
                    ..empty
                })
            });
        }
        merge.lists = opaque(merge.lists);
        merge
    }

    /// The list without its head. Nothing waits for the next until it is used.
    #[inline(always)]
    fn advanced(&self, list: List<T>) -> List<T> {
        if list.left == 0 {
            return List { column: END, ..list };
        }
        let entry = list.entry.wrapping_add(1);
        let column = self.b.structure.columns.stored_low_half(entry);
        let value = if HAS_VALUES { self.b.value(entry) } else { T::ZERO };
        List { entry, left: list.left - 1, column, value, ..list }
    }

    /// The column and the value of the row's next entry. The column is [`END`] if the row has ended,
    /// and there is none at all once those of all teams have.
    #[inline(always)]
    fn next(&mut self) -> Option<(u32, T)> {
        let (mut own, mut sum) = (END, T::ZERO);
        each(&self.lists, |_, list| own = own.min(list.column));
        let least = self.teams.reduce(self.warp, own, u32::min);
        if self.warp.ballot(least != END) == 0 {
            return None;
        }
        // All products first, or each would wait for the load that the list before it has just begun.
        each(&self.lists, |_, list| {
            let with = sum.plus(list.factor.times(list.value));
            sum = if list.column == least { with } else { sum };
        });
        sum = if HAS_VALUES { opaque(sum) } else { T::ZERO };
        self.lists = unrolled(|k| match self.lists[k as usize] {
            list if opaque(list.column) == least => self.advanced(list),
            list => list,
        });
        let sum = if HAS_VALUES { self.teams.reduce(self.warp, sum, T::plus) } else { sum };
        Some((opaque(least), sum))
    }
}

/// Counts the entries of each merged row. It looks at no value.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence")]
pub struct CountMerged {
    pub rows: MergedRows<f32>,
    pub counts: Global<u64>,
}

impl Kernel for CountMerged {
    #[inline]
    fn run(&self, block: &Block) {
        self.rows.for_each::<false>(block, |row, mut merge| {
            let mut count = 0;
            while let Some((column, _)) = merge.next() {
                count += u32::from(column != END);
            }
            if let Some(row) = row.filter(|_| merge.teams.member(merge.warp) == 0) {
                self.counts.store(row, count.into());
            }
        });
    }
}

/// Writes each merged row.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence")]
pub struct FillMerged<T> {
    pub rows: MergedRows<T>,
    pub target: Target<T>,
}

impl<T: Field> Kernel for FillMerged<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let (target, base) = (&self.target, self.rows.b.structure.base);
        self.rows.for_each::<true>(block, |row, mut merge| {
            let Range { start, end } = row.map_or(0..0, |row| target.entries(row));
            let (member, last) = (merge.teams.member(merge.warp), merge.teams.lanes() - 1);
            // The lanes keep an entry each in turn, and then write them side by side.
            let (mut kept, mut turn, mut count, mut fits) = ((END, T::ZERO), 0, 0, true);
            loop {
                let next = merge.next();
                if let Some(entry) = next.filter(|_| turn & last == member) {
                    kept = entry;
                }
                count += u32::from(next.is_some_and(|(column, _)| column != END));
                if next.is_none() || turn & last == last {
                    if kept.0 != END {
                        let position = start + u64::from(turn & !last | member);
                        fits &= target.put(position, end, u64::from(kept.0) - base, kept.1);
                    }
                    kept.0 = END;
                }
                if opaque(next.is_none()) {
                    break;
                }
                turn += 1;
            }
            if let Some(row) = row {
                target.judge(row, fits && u64::from(count) == end - start);
            }
        });
    }
}
