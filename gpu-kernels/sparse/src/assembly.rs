//! The steps between sorts that turn one sparse format into another, and the atomic product.

use core::marker::PhantomData;
use core::ops::Range;

use warpfold_device::algorithms::Transform;
use warpfold_device::grid::{Indices, Operand};
use warpfold_device::simt::LANES;
use warpfold_device::sources::{Constant, Function, Load, Map, Store};
use warpfold_device::warp::partition_point;
use warpfold_device::{Block, Global, Kernel, Operator, Warp};

use crate::validate::add_up;
use crate::{Field, Matrix, tasks};

/// The neighbouring positions that a warp takes at a time.
pub const BATCH: u64 = 512;

/// Calls `visit` with each position below `count`, and with the number of `sorted` items, of
/// `len`, that are below that position.
///
/// A warp finds the answers for the two ends of its batch, and its lanes search between them.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn for_each_rank(
    block: &Block,
    count: u64,
    len: u64,
    is_below: impl Fn(u64, u64) -> bool,
    mut visit: impl FnMut(u64, u64),
) {
    let warp: Warp = block.warp();
    for batch in tasks::of_warp(block, count.div_ceil(BATCH)) {
        let (first, end) = (batch * BATCH, count.min((batch + 1) * BATCH));
        let mut low = partition_point(warp, 0..len, |item| is_below(item, first));
        let high = partition_point(warp, low..len, |item| is_below(item, end - 1));
        let mut position = first + u64::from(warp.lane());
        // Twice the items that a row of lanes passes on average. Looking there first saves steps.
        let reach = (high - low) * u64::from(2 * LANES) / BATCH + 1;
        while position < end {
            let near = high.min(low + reach);
            let is_near = near == high || !is_below(near, position);
            low = first_not(if is_near { low..near } else { near..high }, |item| {
                is_below(item, position)
            });
            visit(position, low);
            position += u64::from(LANES);
        }
    }
}

#[inline(always)]
fn first_not(Range { mut start, mut end }: Range<u64>, holds: impl Fn(u64) -> bool) -> u64 {
    while start < end {
        let middle = (start + end) / 2;
        (start, end) = if holds(middle) { (middle + 1, end) } else { (start, middle) };
    }
    start
}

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
        left + right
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

/// `y = beta y`. If `beta` is zero, `y` is not read.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the formula")]
pub struct Scale<T: Copy> {
    pub beta: Operand<T>,
    pub y: Global<T>,
    pub len: u64,
}

impl<T: Field> Kernel for Scale<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let Some(beta) = self.beta.get().filter(|&beta| beta != T::ONE) else { return };
        for index in tasks::of_thread(block, self.len) {
            self.y.store(index, if beta == T::ZERO { T::ZERO } else { beta * self.y.load(index) });
        }
    }
}

/// Adds `alpha` times the matrix's transpose times `x` to `y`, an entry at a time.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence")]
pub struct ScatterProduct<T: Copy> {
    pub matrix: Matrix<T>,
    /// Whether the matrix's values are conjugated.
    pub conjugate: bool,
    pub alpha: Operand<T>,
    pub x: Global<T>,
    pub y: Global<T>,
}

impl<T: Field> Kernel for ScatterProduct<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let (structure, alpha) = (&self.matrix.structure, self.alpha.get());
        let alpha = alpha.filter(|&alpha| alpha != T::ONE);
        let ends_by = |row, entry| structure.offsets.start(row + 1) <= entry;
        for_each_rank(block, structure.nnz, structure.rows, ends_by, |entry, row| {
            let value = self.matrix.value(entry);
            let term = if self.conjugate { value.conjugate() } else { value } * self.x.load(row);
            let target = self.y.skip(structure.column(entry));
            alpha.map_or(term, |alpha| alpha * term).add_atomically(target);
        });
    }
}
