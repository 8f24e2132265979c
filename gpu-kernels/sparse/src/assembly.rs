//! The steps between sorts that turn one sparse format into another.

use core::marker::PhantomData;

use warpfold_device::algorithms::Transform;
use warpfold_device::grid::{Indices, tasks};
use warpfold_device::sources::{Constant, Function, Load, Map, Store};
use warpfold_device::{Block, Global, Kernel, Operator};

use crate::Field;
use crate::validate::add_up;
use crate::walks::for_each_rank;

/// Writes to `output[i]` the number of `sorted` items below `first + i`, plus `base`.
///
/// That turns the rows of sorted entries into offsets, and offsets into the row of each entry.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence, and the arrays' lengths")]
pub struct CountBelow {
    pub sorted: Indices,
    pub sorted_len: u64,
    pub first: u64,
    pub base: u64,
    pub output: Indices,
    pub output_len: u64,
}

impl Kernel for CountBelow {
    #[inline]
    fn run(&self, block: &Block) {
        let is_below = |item, position| self.sorted.load(item) < self.first + position;
        for_each_rank(block, self.output_len, self.sorted_len, is_below, |position, count| {
            self.output.store(position, count + self.base);
        });
    }
}

/// Among sorted entries, flags and counts those that are not in the place of the one before.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are the entries, and those of the sentence")]
pub struct FlagPlaces {
    pub rows: Indices,
    pub columns: Indices,
    pub nnz: u64,
    pub flags: Global<u8>,
    /// Zero at first.
    pub count: Global<u64>,
}

impl Kernel for FlagPlaces {
    #[inline]
    fn run(&self, block: &Block) {
        let mut count = 0;
        for entry in tasks::of_thread(block, self.nnz) {
            let changes = |array: Indices| array.load(entry) != array.load(entry.saturating_sub(1));
            let is_new = (entry == 0) | changes(self.rows) | changes(self.columns);
            self.flags.store(entry, is_new.into());
            count += u64::from(is_new);
        }
        add_up(block, self.count, count);
    }
}

/// The sum of duplicates.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Plus<T>(pub PhantomData<fn() -> T>);

impl<T: Field> Operator for Plus<T> {
    type Item = T;

    #[inline(always)]
    fn apply(&self, left: T, right: T) -> T {
        left.plus(right)
    }
}

/// The complex conjugate.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Conjugate<T>(pub PhantomData<fn() -> T>);

impl<T: Field> Function for Conjugate<T> {
    type Input = T;
    type Output = T;

    #[inline(always)]
    fn call(&self, value: T) -> T {
        value.conjugate()
    }
}

/// Conjugates an array.
pub type ConjugateAll<T> = Transform<Map<Load<T>, Conjugate<T>>, Store<T>>;

/// Writes one value everywhere.
pub type FillValues<T> = Transform<Constant<T>, Store<T>>;
