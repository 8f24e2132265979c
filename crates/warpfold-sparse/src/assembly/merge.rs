//! Adding up the sorted entries that are in the same place.

use std::marker::PhantomData;

use warpfold::{Buffer, Custom, DeviceSegmentedReduce, DeviceSelect, DeviceTransform};
use warpfold::{Index, Result, Segments, Slice, Stream};
use warpfold_sparse_kernels::Sparse;
use warpfold_sparse_kernels::assembly::{FlagPlaces, Plus};

use super::entries::{Entries, Outline, Room, fill_ones, write_offsets};
use crate::checks::{expect_len, lines_and_one};
use crate::kinds::oriented;
use crate::launch::thread_grid;
use crate::{Axis, Borrowed, Compressed, Outputs, Owned, Storage, Value};

/// The runs of sorted entries that share a place, where at least one run has two.
struct Runs {
    /// Where each starts, and where the last ends.
    offsets: Buffer<u64>,
}

impl Runs {
    /// Waits to learn whether there are duplicates.
    fn find<I: Index>(stream: &Stream, lines: Slice<I>, places: Slice<I>) -> Result<Option<Self>> {
        let nnz = lines.len();
        let (mut flags, mut count) = (stream.scratch::<u8>(nnz)?, stream.scratch_scalar::<u64>()?);
        stream.zero(&mut count)?;
        // SAFETY: the three arrays have an item for each entry, and the count is added atomically.
        unsafe {
            stream.enqueue(|call| {
                let kernel = FlagPlaces {
                    rows: call.indices("lines", lines)?,
                    columns: call.indices("indices", places)?,
                    nnz: nnz as u64,
                    flags: call.write("flags", &mut flags)?,
                    count: call.write("count", &mut count)?,
                };
                call.launch(Sparse, &kernel, thread_grid(kernel.nnz))
            })?;
        }
        let runs = stream.get(&count)? as usize;
        if runs == nnz {
            return Ok(None);
        }
        let mut offsets = stream.scratch(runs + 1)?;
        DeviceSelect::nonzero_indices(stream, &flags, offsets.slice_mut(..runs)?, &mut count)?;
        DeviceTransform::fill(stream, offsets.slice_mut(runs..)?, nnz as u64)?;
        Ok(Some(Self { offsets }))
    }

    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Writes the place and the sum of each run, and returns their lines, which are scratch.
    fn merge<T: Value, I: Index>(
        &self,
        stream: &Stream,
        [lines, places]: [Slice<I>; 2],
        values: Slice<T>,
        room: Room<T, I>,
    ) -> Result<Buffer<I>> {
        let (firsts, mut merged) = (self.offsets.slice(..self.len())?, stream.scratch(self.len())?);
        DeviceTransform::gather(stream, lines, firsts, &mut merged)?;
        DeviceTransform::gather(stream, places, firsts, room.0)?;
        let plus = Custom::new(T::Table::default(), Plus(PhantomData)).with_identity(T::ZERO);
        let runs = Segments::offsets(&self.offsets);
        DeviceSegmentedReduce::reduce(stream, values, runs, room.1, plus, None)?;
        Ok(merged)
    }
}

impl<T: Value, I: Index> Entries<'_, T, I> {
    /// The matrix of these entries, with each line sorted and duplicates added up.
    pub fn assemble<A: Axis, O: Index>(
        self,
        stream: &Stream,
    ) -> Result<Compressed<A, Owned, T, O, I>> {
        let mut offsets = stream.allocate(self.shape.0 + 1)?;
        let mut places = stream.allocate(self.places.len())?;
        let mut values = stream.allocate(self.values.map_or(0, |values| values.len()))?;
        let mut lines = self.sort(stream, (places.as_mut_slice(), values.as_mut_slice()))?;
        let runs = Runs::find(stream, lines.as_slice(), places.as_slice())?;
        if let Some(runs) = &runs {
            if self.values.is_none() {
                values = stream.scratch(places.len())?;
                fill_ones(stream, values.as_mut_slice())?;
            }
            let mut merged = (stream.allocate(runs.len())?, stream.allocate(runs.len())?);
            let room = (merged.0.as_mut_slice(), merged.1.as_mut_slice());
            lines =
                runs.merge(stream, [lines.as_slice(), places.as_slice()], values.as_slice(), room)?;
            (places, values) = merged;
        }
        write_offsets(stream, lines.as_slice(), self.base, offsets.as_mut_slice())?;
        let values = (self.values.is_some() || runs.is_some()).then_some(values);
        Compressed::unchecked(oriented::<A, _>(self.shape), offsets, places, values, self.base)
            .validated(stream)
    }

    /// As [`assemble`](Self::assemble), for entries with values, in the caller's arrays.
    pub fn assemble_into<'a, A: Axis, O: Index>(
        self,
        stream: &Stream,
        outputs: Outputs<'a, T, O, I>,
    ) -> Result<Compressed<A, Borrowed<'a>, T, O, I>> {
        let Self { shape, base, .. } = self;
        let outline =
            Outline { shape, nnz: self.lines.len(), has_values: true, distinct: true, base };
        let mut outputs = outline.fit::<A, T, O, I>(outputs)?;
        let mut lines =
            self.sort(stream, (outputs.indices.reborrow(), outputs.values.reborrow()))?;
        if let Some(runs) = Runs::find(stream, lines.as_slice(), outputs.indices.as_slice())? {
            let (mut places, mut values) =
                (stream.scratch(runs.len())?, stream.scratch(runs.len())?);
            let sorted = [lines.as_slice(), outputs.indices.as_slice()];
            let room = (places.as_mut_slice(), values.as_mut_slice());
            lines = runs.merge(stream, sorted, outputs.values.as_slice(), room)?;
            outputs = outputs.cut(runs.len())?;
            stream.copy(&places, &mut outputs.indices)?;
            stream.copy(&values, &mut outputs.values)?;
        }
        outline.finish_view(stream, lines.as_slice(), outputs)
    }
}

impl Outline {
    /// Checks that `outputs` have room for these entries, and cuts them to that.
    pub fn fit<'a, A: Axis, T: Value, O: Index, I: Index>(
        self,
        outputs: Outputs<'a, T, O, I>,
    ) -> Result<Outputs<'a, T, O, I>> {
        expect_len("offsets", outputs.offsets.as_slice(), lines_and_one::<A>(), self.shape.0 + 1)?;
        outputs.cut(self.nnz)
    }

    /// Completes `outputs`, which hold entries whose `lines` are sorted.
    pub fn finish_view<'a, A: Axis, T: Value, O: Index, I: Index>(
        self,
        stream: &Stream,
        lines: Slice<I>,
        Outputs { mut offsets, indices, values }: Outputs<'a, T, O, I>,
    ) -> Result<Compressed<A, Borrowed<'a>, T, O, I>> {
        write_offsets(stream, lines, self.base, offsets.reborrow())?;
        let values = self.has_values.then(|| values.into());
        self.matrix(stream, offsets.into(), indices.into(), values)
    }

    /// The matrix of arrays that hold these entries, sorted.
    pub fn matrix<A: Axis, S: Storage, T: Value, O: Index, I: Index>(
        self,
        stream: &Stream,
        offsets: S::Array<O>,
        indices: S::Array<I>,
        values: Option<S::Array<T>>,
    ) -> Result<Compressed<A, S, T, O, I>> {
        let shape = oriented::<A, _>(self.shape);
        let mut matrix = Compressed::unchecked(shape, offsets, indices, values, self.base);
        matrix.facts.canonical = self.distinct;
        matrix.validated(stream)
    }
}
