//! Item-by-item operations that follow or find indices.

use warpfold_device::sources::{Bounds, Gather, Load, Map, Scatter, Store};

use super::outputs::expect_to_hold;
use crate::launch::Check;
use crate::operation::ascending;
use crate::{DeviceTransform, Element, FaultKind, Index, Result, Slice, SliceMut, Stream};

static OUTSIDE_INPUT: Check = Check::new(
    FaultKind::OutOfRange,
    "indices",
    "indices[{position}] is {found}, but the input has {expected} items",
);
static OUTSIDE_OUTPUT: Check = Check::new(
    FaultKind::OutOfRange,
    "indices",
    "indices[{position}] is {found}, but the output has {expected} items",
);

impl DeviceTransform {
    /// `output[i] = input[indices[i]]`. An index out of range is a [`Fault`](crate::Fault).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, indices, mut output) = (stream.upload(&[5, 6, 7])?, stream.upload(&[2_u32, 0])?, stream.allocate(2)?);
    /// DeviceTransform::gather(&stream, &input, &indices, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [7, 5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn gather<'a, T: Element, I: Index>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (input, indices, output) = (input.into(), indices.into(), output.into());
        // SAFETY: the kernel checks each index against the input's length, and writes `length` items.
        unsafe {
            stream.enqueue(|call| {
                let length =
                    call.length(&[("indices", indices.extent()), ("output", output.extent())])?;
                let source = Gather {
                    items: Load(call.read("input", input)?.cast::<T::Bits>()),
                    len: call.length(&[("input", input.extent())])?,
                    indices: call.indices("indices", indices)?,
                    fallback: bytemuck::Zeroable::zeroed(),
                    out_of_range: call.faults(&OUTSIDE_INPUT),
                };
                let sink = Store(call.write("output", output)?.cast());
                Self::enqueue(call, T::Table::default(), length, source, sink)
            })
        }
    }

    /// `output[indices[i]] = input[i]`. An index out of range is a [`Fault`](crate::Fault). Of items
    /// with the same index, any one may be the one that stays.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, indices, mut output) = (stream.upload(&[5, 6])?, stream.upload(&[2_u64, 0])?, stream.zeroed(3)?);
    /// DeviceTransform::scatter(&stream, &input, &indices, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [6, 0, 5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scatter<'a, T: Element, I: Index>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (input, indices, output) = (input.into(), indices.into(), output.into());
        // SAFETY: the kernel reads `length` items, checks each index against the output's length,
        // and writes an item with one store.
        unsafe {
            stream.enqueue(|call| {
                let length =
                    call.length(&[("input", input.extent()), ("indices", indices.extent())])?;
                let sink = Scatter {
                    len: call.length(&[("output", output.extent())])?,
                    items: Store(call.write("output", output)?.cast::<T::Bits>()),
                    indices: call.indices("indices", indices)?,
                    out_of_range: call.faults(&OUTSIDE_OUTPUT),
                };
                let source = Load(call.read("input", input)?.cast());
                Self::enqueue(call, T::Table::default(), length, source, sink)
            })
        }
    }

    /// For each query, the number of items of `sorted` that are less than it. `sorted` ascends,
    /// with any NaN last.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (sorted, queries) = (stream.upload(&[1, 3, 3, 8])?, stream.upload(&[3, 9])?);
    /// let mut output = stream.allocate::<u32>(2)?;
    /// DeviceTransform::lower_bounds(&stream, &sorted, &queries, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [1, 4]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn lower_bounds<'a, T: Element, I: Index>(
        stream: &Stream,
        sorted: impl Into<Slice<'a, T>>,
        queries: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, I>>,
    ) -> Result<()> {
        bounds(stream, sorted.into(), queries.into(), output.into(), Side::Lower)
    }

    /// As [`lower_bounds`](Self::lower_bounds), counting the items that equal the query too.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (sorted, queries) = (stream.upload(&[1, 3, 3, 8])?, stream.upload(&[3, 0])?);
    /// let mut output = stream.allocate::<u32>(2)?;
    /// DeviceTransform::upper_bounds(&stream, &sorted, &queries, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [3, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn upper_bounds<'a, T: Element, I: Index>(
        stream: &Stream,
        sorted: impl Into<Slice<'a, T>>,
        queries: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, I>>,
    ) -> Result<()> {
        bounds(stream, sorted.into(), queries.into(), output.into(), Side::Upper)
    }
}

#[derive(PartialEq)]
enum Side {
    Lower,
    Upper,
}

fn bounds<T: Element, I: Index>(
    stream: &Stream,
    sorted: Slice<T>,
    queries: Slice<T>,
    output: SliceMut<I>,
    side: Side,
) -> Result<()> {
    expect_to_hold::<I>("output", sorted.len())?;
    // SAFETY: the search stays within the length of `sorted`, whether or not it is sorted.
    unsafe {
        stream.enqueue(|call| {
            let length =
                call.length(&[("queries", queries.extent()), ("output", output.extent())])?;
            let search = Bounds {
                len: call.length(&[("sorted", sorted.extent())])?,
                sorted: call.read("sorted", sorted)?.cast(),
                order: ascending::<T>(),
                upper: side == Side::Upper,
            };
            let source = Map(Load(call.read("queries", queries)?.cast()), search);
            let sink = I::indices(call.write("output", output)?);
            DeviceTransform::enqueue(call, T::Table::default(), length, source, sink)
        })
    }
}
