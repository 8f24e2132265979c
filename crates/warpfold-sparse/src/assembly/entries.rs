//! Entries on the device, as three arrays, and the steps that conversions are made of.

use warpfold::{Buffer, DeviceRadixSort, DeviceTransform, Index, Result};
use warpfold::{Slice, SliceMut, SortOptions, Stream};
use warpfold_device::grid::Length;
use warpfold_device::sources::{Constant, Store};
use warpfold_sparse_kernels::Sparse;
use warpfold_sparse_kernels::assembly::CountBelow;
use warpfold_sparse_kernels::walks::BATCH;

use crate::checks::Limit;
use crate::launch::warp_grid;
use crate::{Axis, Compressed, IndexBase, Storage, Value};

pub(super) const THREADS: u32 = 256;

/// Entries that are all within their matrix.
#[derive(Clone, Copy)]
pub(crate) struct Entries<'a, T, I> {
    /// The line that each is in, and its place in that line.
    pub lines: Slice<'a, I>,
    pub places: Slice<'a, I>,
    /// None for a pattern.
    pub values: Option<Slice<'a, T>>,
    /// The numbers of lines, and of places in a line.
    pub shape: (usize, usize),
    pub base: IndexBase,
}

/// What a result needs to know of its entries before they are sorted.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    /// The numbers of lines, and of places in a line.
    pub shape: (usize, usize),
    pub nnz: usize,
    pub has_values: bool,
    /// Whether it is known that no two share a place, so that sorting makes them canonical.
    pub distinct: bool,
    pub base: IndexBase,
}

/// Room for the places and values of sorted entries. A pattern leaves the values alone.
pub(crate) type Room<'a, T, I> = (SliceMut<'a, I>, SliceMut<'a, T>);

impl<T: Value, I: Index> Entries<'_, T, I> {
    /// The entries of the transpose.
    pub fn flipped(self) -> Self {
        Self { lines: self.places, places: self.lines, shape: (self.shape.1, self.shape.0), ..self }
    }

    /// Sorts by line alone, and returns the lines, which are scratch.
    pub fn sort_by_line(self, stream: &Stream, room: Room<T, I>) -> Result<Buffer<I>> {
        let options = sort_options::<I>(self.shape.0, self.base);
        let mut lines = stream.scratch(self.lines.len())?;
        let (keys, places) = (self.lines, self.places);
        match self.values {
            None => DeviceRadixSort::pairs(stream, keys, places, &mut lines, room.0, options),
            Some(values) => {
                DeviceRadixSort::triples(stream, keys, (places, values), &mut lines, room, options)
            }
        }?;
        Ok(lines)
    }

    /// Sorts by line and then place, and returns the lines. Duplicates keep their order.
    pub fn sort(self, stream: &Stream, room: Room<T, I>) -> Result<Buffer<I>> {
        let mut lines = stream.scratch(self.lines.len())?;
        let mut values = stream.scratch(self.values.map_or(0, |values| values.len()))?;
        let places =
            self.flipped().sort_by_line(stream, (lines.as_mut_slice(), values.as_mut_slice()))?;
        let (lines, places) = (lines.as_slice(), places.as_slice());
        let values = self.values.map(|_| values.as_slice());
        Entries { lines, places, values, ..self }.sort_by_line(stream, room)
    }
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// Fails unless `I` can name every line.
    pub(crate) fn check_lines_fit(&self) -> Result<()> {
        let last = (self.facts.lines as u64 + self.base() as u64).saturating_sub(1);
        Limit::of::<I>().check("indices", last)
    }

    /// The size of this matrix's entries.
    pub(super) fn outline(&self) -> Outline {
        let (shape, has_values) = ((self.facts.lines, self.facts.width), self.values().is_some());
        Outline {
            shape,
            nnz: self.nnz(),
            has_values,
            distinct: self.is_canonical(),
            base: self.base(),
        }
    }

    /// Writes the line of each entry.
    pub(crate) fn expand_lines<L: Index>(&self, stream: &Stream, lines: SliceMut<L>) -> Result<()> {
        count_below(stream, self.offsets().slice(1..)?, 1, self.base(), lines)
    }

    /// Calls `work` with this matrix's entries, whose lines are kept in scratch meanwhile.
    pub(crate) fn with_entries<R>(
        &self,
        stream: &Stream,
        work: impl FnOnce(Entries<T, I>) -> Result<R>,
    ) -> Result<R> {
        self.check_lines_fit()?;
        let mut lines = stream.scratch(self.nnz())?;
        self.expand_lines(stream, lines.as_mut_slice())?;
        let (shape, base) = ((self.facts.lines, self.facts.width), self.base());
        work(Entries {
            lines: lines.as_slice(),
            places: self.indices(),
            values: self.values(),
            shape,
            base,
        })
    }
}

/// Sorts on the bits that the indices of `count` lines have.
pub(super) fn sort_options<I: Index>(count: usize, base: IndexBase) -> SortOptions {
    let last = (count as u64 + base as u64).saturating_sub(1);
    SortOptions::ascending()
        .bits(0..(u64::BITS - last.leading_zeros()).min(8 * size_of::<I>() as u32))
}

/// Writes the offsets of entries whose `lines` are sorted.
pub(super) fn write_offsets<O: Index, I: Index>(
    stream: &Stream,
    lines: Slice<I>,
    base: IndexBase,
    offsets: SliceMut<O>,
) -> Result<()> {
    Limit::of::<O>().check("offsets", lines.len() as u64 + base as u64)?;
    count_below(stream, lines, 0, base, offsets)
}

/// `output[i]` becomes the number of `sorted` items below `first + i`. Both count from `base`.
fn count_below<K: Index, C: Index>(
    stream: &Stream,
    sorted: Slice<K>,
    first: u64,
    base: IndexBase,
    output: SliceMut<C>,
) -> Result<()> {
    let (sorted_len, output_len, base) = (sorted.len() as u64, output.len() as u64, base as u64);
    // SAFETY: whatever the items are, the kernel searches within one slice and fills the other.
    unsafe {
        stream.enqueue(|call| {
            let sorted = call.indices("indices", sorted)?;
            let output = C::indices(call.write("offsets", output)?);
            let kernel =
                CountBelow { sorted, sorted_len, first: first + base, base, output, output_len };
            call.launch(Sparse, &kernel, warp_grid(output_len.div_ceil(BATCH), THREADS))
        })
    }
}

/// Writes the values that a pattern stands for.
pub(crate) fn fill_ones<T: Value>(stream: &Stream, values: SliceMut<T>) -> Result<()> {
    let length = Length::exact(values.len() as u64);
    // SAFETY: the kernel writes each item of `values` once.
    unsafe {
        stream.enqueue(|call| {
            let sink = Store(call.write("values", values)?);
            DeviceTransform::enqueue(call, T::Table::default(), length, Constant(T::ONE), sink)
        })
    }
}
