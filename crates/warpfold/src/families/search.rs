//! Searches of a sorted array.

use warpfold_device::internal::Bounds;
use warpfold_device::sources::{Load, Map};

use super::outputs::expect_to_hold;
use crate::operation::ascending;
use crate::{DeviceTransform, Element, Index, Result, Slice, SliceMut, Stream};

impl DeviceTransform {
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
pub(super) enum Side {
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
