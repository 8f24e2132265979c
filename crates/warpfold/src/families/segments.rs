//! How an array is cut into segments.

use warpfold_device::Global;
use warpfold_device::folds::Sum;
use warpfold_device::grid::{Indices, Length};
use warpfold_device::internal::few_segments::{SegmentBounds, SegmentForm};
use warpfold_device::internal::{self, Lines, RangeLengths};
use warpfold_device::sources::Store;
use warpfold_kernels::Primitives;

use super::axis::contiguous;
use crate::launch::{Call, Check, Extent};
use crate::stream::null;
use crate::{Buffer, DeviceScan, Error, FaultKind, Index, Result, ScanOptions, Slice};

const PAST_THE_END: &str =
    "{argument}[{position}] is {found}, outside the input's {expected} items";

static OFFSET_PAST_THE_END: Check = Check::new(FaultKind::OutOfRange, "offsets", PAST_THE_END);
static OFFSET_DECREASES: Check = Check::new(
    FaultKind::Decreasing,
    "offsets",
    "offsets[{position}] is {found}, but the offset before it is {expected}",
);
static END_PAST_THE_END: Check = Check::new(FaultKind::OutOfRange, "ends", PAST_THE_END);
static BEGIN_PAST_ITS_END: Check = Check::new(
    FaultKind::OutOfRange,
    "begins",
    "begins[{position}] is {found}, outside 0 to ends[{position}], which is {expected}",
);
static RANGES_OVERLAP: Check = Check::new(
    FaultKind::Decreasing,
    "begins",
    "begins[{position}] is {found}, but the range before it ends at {expected}: a scan's ranges must ascend and not overlap",
);

/// The segments of an array. They may be empty, and need not cover it.
///
/// Their lengths need no hint: work is shared out by items plus segments. Wrong offsets are a
/// [`Fault`](crate::Fault).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Segments<'a>(Form<'a>);

#[derive(Clone, Copy, Debug)]
enum Form<'a> {
    Offsets(AnyIndices<'a>),
    Ranges(AnyIndices<'a>, AnyIndices<'a>),
    Fixed(usize),
}

/// A slice of any [`Index`] type.
#[derive(Clone, Copy, Debug)]
struct AnyIndices<'a> {
    place: Slice<'a, u8>,
    read: fn(&Call, &'static str, Slice<u8>) -> Result<Indices>,
}

impl<'a> AnyIndices<'a> {
    fn new<I: Index>(slice: Slice<'a, I>) -> Self {
        // SAFETY: the slice is used as bytes only for its extent, and read as the `I` that it was.
        unsafe {
            Self {
                place: slice.retype(),
                read: |call, name, slice| call.indices(name, slice.retype::<I>()),
            }
        }
    }

    fn read(self, call: &Call, name: &'static str) -> Result<Indices> {
        (self.read)(call, name, self.place)
    }
}

/// [`Segments`] as kernels take them.
pub(crate) struct Resolved {
    pub segments: internal::Segments,
    /// Null, or where the check of ranges that must ascend says that one was wrong.
    pub any_wrong: Global<u64>,
    _scratch: Option<Buffer<u64>>,
}

/// Whether ranges may share items.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overlap {
    Allowed,
    Refused,
}

impl<'a> Segments<'a> {
    /// Segment `k` is `offsets[k]..offsets[k + 1]`, so there is one offset more than segments.
    pub fn offsets<I: Index>(offsets: impl Into<Slice<'a, I>>) -> Self {
        Self(Form::Offsets(AnyIndices::new(offsets.into())))
    }

    /// Segment `k` is `begins[k]..ends[k]`. For a reduction they may overlap and come in any order;
    /// for a scan they ascend and are disjoint. This form is slower, and takes 8 bytes of scratch
    /// a segment.
    pub fn ranges<I: Index>(
        begins: impl Into<Slice<'a, I>>,
        ends: impl Into<Slice<'a, I>>,
    ) -> Self {
        Self(Form::Ranges(AnyIndices::new(begins.into()), AnyIndices::new(ends.into())))
    }

    /// Segments of `len` items each, as the rows of a matrix. `len` divides the input's length.
    pub fn fixed(len: usize) -> Self {
        Self(Form::Fixed(len))
    }

    /// How many segments an input of `items` items has: the length that a reduction's output needs.
    pub fn count(&self, items: usize) -> Result<usize> {
        match self.0 {
            Form::Offsets(offsets) => Ok(offsets.place.len().saturating_sub(1)),
            Form::Ranges(begins, _) => Ok(begins.place.len()),
            Form::Fixed(len) if len > 0 && items.is_multiple_of(len) => Ok(items / len),
            Form::Fixed(len) => Err(Error::invalid(
                "segments",
                format!("have {len} items each, which does not divide the input's {items}"),
            )),
        }
    }

    /// The rows that these are, if they have one length and the host knows how many there are.
    pub(crate) fn rows(&self, items: Length) -> Result<Option<Lines>> {
        let Form::Fixed(len) = self.0 else { return Ok(None) };
        let rows = self.count(items.capacity() as usize)?;
        Ok(items.is_exact().then(|| contiguous(rows as u64, len as u64, 1)))
    }

    pub(super) fn are_ranges(&self) -> bool {
        matches!(self.0, Form::Ranges(..))
    }

    /// Whether the host knows how many there are.
    pub(super) fn are_counted_by_the_host(&self) -> bool {
        let is_exact = |array: AnyIndices| array.place.exact_len("segments").is_ok();
        match self.0 {
            Form::Offsets(offsets) => is_exact(offsets),
            Form::Ranges(begins, ends) => is_exact(begins) && is_exact(ends),
            Form::Fixed(_) => true,
        }
    }

    /// Their arrays as they are, for `count` segments of `items` items.
    pub(super) fn bounds(
        self,
        call: &Call,
        (count, items): (u32, u32),
        overlap: Overlap,
    ) -> Result<SegmentBounds> {
        let (begins, ends, form, checks) = match self.0 {
            Form::Fixed(_) => {
                let none = Indices::u64(null());
                (none, none, SegmentForm::Rows, None)
            }
            Form::Offsets(offsets) => {
                let offsets = offsets.read(call, "offsets")?;
                (
                    offsets,
                    offsets,
                    SegmentForm::Offsets,
                    Some([&OFFSET_PAST_THE_END, &OFFSET_DECREASES]),
                )
            }
            Form::Ranges(begins, ends) => {
                call.length(&[("begins", begins.place.extent()), ("ends", ends.place.extent())])?;
                let form = if overlap == Overlap::Allowed {
                    SegmentForm::Ranges
                } else {
                    SegmentForm::Disjoint
                };
                let checks = [&END_PAST_THE_END, &BEGIN_PAST_ITS_END];
                (begins.read(call, "begins")?, ends.read(call, "ends")?, form, Some(checks))
            }
        };
        // It stands for a check that this form does not have.
        let unused = internal::faults(null(), 0, 0);
        let [past_the_end, reversed] =
            checks.map_or([unused; 2], |checks| checks.map(|check| call.faults(check)));
        let overlapping =
            if form == SegmentForm::Disjoint { call.faults(&RANGES_OVERLAP) } else { unused };
        let row_len = items / count;
        Ok(SegmentBounds {
            form,
            count,
            items,
            row_len,
            begins,
            ends,
            past_the_end,
            reversed,
            overlapping,
        })
    }

    pub(crate) fn resolve(self, call: &Call, items: Length, overlap: Overlap) -> Result<Resolved> {
        let count = self.count(items.capacity() as usize)?;
        // Named before the checks are made, which take from it whether offsets are signed.
        let offsets = match self.0 {
            Form::Offsets(offsets) => offsets.read(call, "offsets")?,
            _ => Indices::u64(null()),
        };
        let mut resolved = Resolved {
            segments: internal::Segments {
                offsets,
                begins: Indices::u64(null()),
                fixed_len: 0,
                entries: Length::exact(count as u64),
                extra_entries: 0,
                items,
                decreasing: call.faults(&OFFSET_DECREASES),
                out_of_range: call.faults(&OFFSET_PAST_THE_END),
            },
            any_wrong: null(),
            _scratch: None,
        };
        let segments = &mut resolved.segments;
        match self.0 {
            Form::Fixed(len) => segments.fixed_len = len as u64,
            Form::Offsets(offsets) => {
                (segments.entries, segments.extra_entries) =
                    (call.length(&[("offsets", offsets.place.extent())])?, 1);
            }
            Form::Ranges(begins, ends) => {
                let extents: [(_, Extent); 2] =
                    [("begins", begins.place.extent()), ("ends", ends.place.extent())];
                (segments.entries, segments.begins) =
                    (call.length(&extents)?, begins.read(call, "begins")?);
                // The flag, the first offset, and then the running sum of the lengths.
                let mut scratch = call.stream().scratch::<u64>(count + 2)?;
                // Only the first two need it, but `compute-sanitizer` does not see bulk stores, and
                // would call the rest uninitialised.
                call.stream().zero(&mut scratch)?;
                let words = call.write("scratch", &mut scratch)?;
                if overlap == Overlap::Refused {
                    resolved.any_wrong = words;
                }
                let lengths = RangeLengths {
                    begins: segments.begins,
                    ends: ends.read(call, "ends")?,
                    items,
                    any_wrong: resolved.any_wrong,
                    past_the_end: call.faults(&END_PAST_THE_END),
                    reversed: call.faults(&BEGIN_PAST_ITS_END),
                    overlapping: call.faults(&RANGES_OVERLAP),
                };
                let (arrays, sum) = ((lengths, Store(words.skip(2))), Sum::<u64>::default());
                DeviceScan::enqueue::<_, _, _, u64>(
                    call,
                    Primitives,
                    segments.entries,
                    arrays,
                    sum,
                    ScanOptions::inclusive(),
                )?;
                (segments.offsets, segments.items) =
                    (Indices::u64(words.skip(1)), Length::exact(u64::MAX));
                resolved._scratch = Some(scratch);
            }
        }
        Ok(resolved)
    }
}
