//! How an array is cut into segments.

use warpfold_device::Global;
use warpfold_device::folds::Sum;
use warpfold_device::grid::{self, Indices, Length, RangeLengths};
use warpfold_device::sources::Store;
use warpfold_kernels::Primitives;

use crate::launch::{Call, Check, Extent};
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
pub(super) struct Resolved {
    pub segments: grid::Segments,
    /// Null, or where the check of ranges that must ascend says that one was wrong.
    pub any_wrong: Global<u64>,
    _scratch: Option<Buffer<u64>>,
}

/// Whether ranges may share items.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap {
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

    pub(super) fn are_ranges(&self) -> bool {
        matches!(self.0, Form::Ranges(..))
    }

    pub(super) fn resolve(self, call: &Call, items: Length, overlap: Overlap) -> Result<Resolved> {
        let count = self.count(items.capacity() as usize)?;
        // SAFETY: kernels do not access a null address.
        let null = unsafe { Global::from_address(0) };
        let mut resolved = Resolved {
            segments: grid::Segments {
                offsets: Indices::u64(null),
                begins: Indices::u64(null),
                fixed_len: 0,
                entries: Length::exact(count as u64),
                extra_entries: 0,
                items,
                decreasing: call.faults(&OFFSET_DECREASES),
                out_of_range: call.faults(&OFFSET_PAST_THE_END),
            },
            any_wrong: null,
            _scratch: None,
        };
        let segments = &mut resolved.segments;
        match self.0 {
            Form::Fixed(len) => segments.fixed_len = len as u64,
            Form::Offsets(offsets) => {
                segments.offsets = offsets.read(call, "offsets")?;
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
