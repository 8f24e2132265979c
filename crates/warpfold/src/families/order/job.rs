//! What the calls that order keys share: their groups as segments, and outputs to match.
//!
//! Lines that do not lie end to end are copied to rows that do, and the results copied back.

use std::cell::RefCell;
use std::ops::Range;

use bytemuck::Pod;
use warpfold_device::Global;
use warpfold_device::grid::{Indices, Length};
use warpfold_device::internal::order::{MovedValues, OrderResults, OrderedKeys, Radix, Relayout};
use warpfold_device::internal::{self, Encoding, Lines};
use warpfold_kernels::Primitives;

use super::groups::{Form, Groups};
use super::survey::Survey;
use crate::error::expect_len;
use crate::families::axis::contiguous;
use crate::families::segments::{Overlap, Resolved};
use crate::launch::{Call, Extent, Grid, Tuning, Tunings};
use crate::stream::null;
use crate::{Buffer, DType, Element, Result, Segments, Slice, SliceMut};

pub fn encoding(dtype: DType) -> Encoding {
    match dtype {
        DType::U8 | DType::U16 | DType::U32 | DType::U64 => Encoding::Unsigned,
        DType::I8 | DType::I16 | DType::I32 | DType::I64 => Encoding::Signed,
        DType::F16 | DType::F32 | DType::F64 => Encoding::Float,
        DType::Bf16 => Encoding::BrainFloat,
    }
}

/// The threads of a block: `most`, unless the stream's tuning has fewer.
pub fn threads(call: &Call, most: u32) -> Result<u32> {
    let tuning = Tuning::new(most, 0);
    let tuning = call.tuning(&Tunings::new(tuning, tuning));
    tuning.check().map(|()| tuning.threads.min(most))
}

/// A block for each task, or where most `may_be_idle`, only enough to fill the card.
pub fn blocks(call: &Call, tasks: u64, may_be_idle: bool) -> u32 {
    let most =
        if may_be_idle { 24 * call.stream().device().info().multiprocessors } else { 1 << 24 };
    tasks.clamp(1, most.into()) as u32
}

/// How an output relates to the keys.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Same,
    /// It has so many items for each group.
    EachGroup(u64),
    /// It has room for the capacity for each group. No more are written than the length, or the group has.
    FirstOfEach(Length),
}

/// Keys in segments.
pub(super) struct Job<'a> {
    pub call: &'a Call<'a>,
    pub items: Length,
    /// The most groups that there can be.
    pub groups: u64,
    pub threads: u32,
    keys: Global<u8>,
    dtype: DType,
    segments: Resolved,
    lines: Option<Lines>,
    scratch: RefCell<Vec<Buffer<u8>>>,
    /// The copies of results back to their lines.
    last_copies: RefCell<Vec<Relayout>>,
}

impl<'a> Job<'a> {
    /// `others` have the length of the keys.
    pub fn new<'s, K: Element>(
        call: &'a Call<'a>,
        (name, keys): (&'static str, Slice<'s, K>),
        others: impl IntoIterator<Item = (&'static str, Extent<'s>)>,
        groups: Groups,
    ) -> Result<Self> {
        let extents = Vec::from_iter([(name, keys.extent())].into_iter().chain(others));
        Self::untyped(call, &extents, (call.read(name, keys)?.cast(), K::DTYPE), groups)
    }

    #[inline]
    fn untyped(
        call: &'a Call<'a>,
        extents: &[(&'static str, Extent)],
        (keys, dtype): (Global<u8>, DType),
        groups: Groups,
    ) -> Result<Self> {
        let (mut items, mut lines) = (call.length(extents)?, None);
        let (name, len) = (extents[0].0, items.capacity() as usize);
        let count = groups.count(len)? as u64;
        let segments = match groups.0 {
            Form::Whole => return Self::whole(call, items, (keys, dtype)),
            Form::Segments(segments) => segments.resolve(call, items, Overlap::Refused)?,
            Form::Lines(axis) => {
                extents.iter().try_for_each(|(name, extent)| extent.exact_len(name).map(drop))?;
                let line_len = lines.insert(axis.resolve(name, len)?).len;
                items = Length::exact(count * line_len);
                rows(call, items, (count, line_len))?
            }
        };
        let job =
            Self { lines, ..Self::of_segments(call, items, (keys, dtype), (count, segments))? };
        Ok(Self { keys: job.packed(keys, dtype.size() as u32)?, ..job })
    }

    /// All keys as one group.
    pub fn whole(call: &'a Call<'a>, items: Length, keys: (Global<u8>, DType)) -> Result<Self> {
        Self::of_segments(call, items, keys, (1, rows(call, items, (1, items.capacity()))?))
    }

    fn of_segments(
        call: &'a Call<'a>,
        items: Length,
        (keys, dtype): (Global<u8>, DType),
        (groups, segments): (u64, Resolved),
    ) -> Result<Self> {
        let (threads, (lines, scratch, last_copies)) = (threads(call, 288)?, Default::default());
        Ok(Self {
            call,
            items,
            groups,
            threads,
            keys,
            dtype,
            segments,
            lines,
            scratch,
            last_copies,
        })
    }

    pub fn no_results() -> OrderResults {
        OrderResults { keys: null(), values: MovedValues::NONE, indices: Indices::u64(null()) }
    }

    pub fn keys<W: Radix>(&self, bits: Option<Range<u32>>, is_descending: bool) -> OrderedKeys<W> {
        let bytes = self.key_bytes();
        let bits = bits.unwrap_or(0..8 * bytes);
        OrderedKeys::new(self.keys, (bytes, encoding(self.dtype)), bits, is_descending)
    }

    pub fn key_bytes(&self) -> u32 {
        self.dtype.size() as u32
    }

    /// Whether all groups have one length, but for a length on the device.
    pub fn is_even(&self) -> bool {
        self.segments.segments.offsets.is_none()
    }

    /// Whether the host knows how much work there is in each place.
    pub fn is_known(&self) -> bool {
        self.is_even() && self.items.is_exact()
    }

    /// The most items that a group can have.
    pub fn longest(&self) -> u64 {
        if self.is_even() { self.segments.segments.fixed_len } else { self.items.capacity() }
    }

    /// The most pieces that the groups and the gaps around them can be.
    pub fn most_pieces(&self) -> u64 {
        match self.segments.segments.begins.is_none() {
            _ if self.is_even() => self.groups,
            true => self.groups + 2,
            false => 2 * self.groups + 1,
        }
    }

    pub fn mean_len(&self) -> u64 {
        self.items.capacity() / self.groups.max(1)
    }

    /// Whether a key and its index fit in 64 bits.
    pub fn is_narrow(&self) -> bool {
        self.key_bytes() <= 4 && self.longest() >> (64 - 8 * self.key_bytes()) == 0
    }

    pub fn multiprocessors(&self) -> u64 {
        self.call.stream().device().info().multiprocessors.into()
    }

    /// About `wanted` items a part: a multiple of `tile`, and for groups of one length an even share.
    pub fn part_items(&self, wanted: u64, tile: u64) -> u64 {
        let wanted = wanted.clamp(tile, 1 << 30);
        let share = self.longest().div_ceil((self.longest() / wanted).max(1));
        if self.is_even() { share.max(1) } else { wanted }.next_multiple_of(tile)
    }

    #[inline]
    pub fn survey(&self, part_items: u64) -> Result<Survey> {
        Survey::new(self.call, self.segments(), (self.items, part_items))
    }

    /// The segments, and for separate ranges what their own check found.
    pub fn segments(&self) -> (internal::Segments, Global<u64>) {
        (self.segments.segments, self.segments.any_wrong)
    }

    /// Room for `len` items, until the job ends.
    pub fn scratch<T: Copy>(&self, len: u64) -> Result<Global<T>> {
        self.keep(self.call.stream().scratch((len as usize).saturating_mul(size_of::<T>()))?)
    }

    pub fn zeros(&self, len: u64) -> Result<Global<u64>> {
        let mut zeros = self.call.stream().scratch((len as usize).saturating_mul(8))?;
        self.call.stream().zero(&mut zeros)?;
        self.keep(zeros)
    }

    fn keep<T: Copy>(&self, buffer: Buffer<u8>) -> Result<Global<T>> {
        self.call.write("scratch", self.scratch.borrow_mut().push_mut(buffer)).map(Global::cast)
    }

    /// An input with its groups end to end.
    #[inline]
    pub fn packed(&self, array: Global<u8>, bytes: u32) -> Result<Global<u8>> {
        let Some(lines) = self.lines.filter(|lines| !are_rows(lines)) else { return Ok(array) };
        let rows = self.scratch(self.items.capacity() * u64::from(bytes))?;
        let (steps, items) = (Length::exact(lines.len), MovedValues::new(array, rows, bytes));
        self.copy(&Relayout { lines, steps, most_steps: lines.len, is_packing: true, items })
            .map(|()| rows)
    }

    /// Where kernels write an output, with its groups end to end.
    pub fn output<T: Pod>(
        &self,
        name: &'static str,
        output: SliceMut<T>,
        shape: Shape,
    ) -> Result<Global<T>> {
        let (steps, most_steps) = match shape {
            Shape::Same => (Length::exact(self.longest()), u64::MAX),
            Shape::EachGroup(each) => (Length::exact(each), u64::MAX),
            Shape::FirstOfEach(k) => (k, self.longest()),
        };
        let mut lines = self.lines;
        if !matches!(shape, Shape::Same) {
            let needed = self.groups.saturating_mul(steps.capacity()) as usize;
            expect_len(
                name,
                output.as_slice().exact_len(name)?,
                "the results of all groups",
                needed,
            )?;
            lines = lines.map(|lines| contiguous(lines.outer, steps.capacity(), lines.inner));
        }
        let array = self.call.write(name, output)?;
        let Some(lines) = lines.filter(|lines| !are_rows(lines)) else { return Ok(array) };
        let rows = self.scratch::<T>(self.groups * lines.len)?;
        let items = MovedValues::new(rows.cast(), array.cast(), size_of::<T>() as u32);
        let copy = Relayout { lines, steps, most_steps, is_packing: false, items };
        self.last_copies.borrow_mut().push(copy);
        Ok(rows)
    }

    /// Copies the results to their lines.
    #[inline]
    pub fn finish(self) -> Result<()> {
        self.last_copies.borrow().iter().try_for_each(|copy| self.copy(copy))
    }

    #[inline]
    fn copy(&self, kernel: &Relayout) -> Result<()> {
        self.call.launch(Primitives, kernel, self.grid_of_threads(kernel.tasks()))
    }

    pub fn grid(&self, tasks: u64) -> Grid {
        Grid::new(blocks(self.call, tasks, !self.is_known()), self.threads)
    }

    pub fn grid_of_threads(&self, tasks: u64) -> Grid {
        self.grid(tasks.div_ceil(self.threads.into()))
    }
}

fn rows(call: &Call, items: Length, (count, len): (u64, u64)) -> Result<Resolved> {
    let mut rows = Segments::fixed(len.max(1) as usize).resolve(call, items, Overlap::Refused)?;
    (rows.segments.entries, rows.segments.fixed_len) = (Length::exact(count), len);
    Ok(rows)
}

fn are_rows(lines: &Lines) -> bool {
    let is_packed = lines.slab_stride == lines.len * lines.inner;
    is_packed && (lines.len <= 1 || lines.inner == 1 && !lines.is_reversed)
}
