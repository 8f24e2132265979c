//! Searches of sorted segments.

use warpfold_device::internal::order::SearchSegments;
use warpfold_kernels::Primitives;

use super::job::Job;
use crate::error::expect_len;
use crate::families::outputs::expect_to_hold;
use crate::families::search::Side;
use crate::{DeviceTransform, Element, Index, Result, Segments, Slice, SliceMut, Stream};

impl DeviceTransform {
    /// As [`lower_bounds`](Self::lower_bounds), where the queries of segment `k` are sought in segment
    /// `k` of `sorted`. Places count from that segment's start.
    ///
    /// Separate ranges ascend and are disjoint. A query in no segment leaves its output as it was.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (sorted, queries) = (stream.upload(&[1, 3, 3, 0, 2, 9])?, stream.upload(&[3, 3])?);
    /// let mut output = stream.allocate::<u32>(2)?;
    /// let (rows, one_each) = (Segments::fixed(3), Segments::fixed(1));
    /// DeviceTransform::segmented_lower_bounds(&stream, (&sorted, rows), (&queries, one_each), &mut output)?;
    /// assert_eq!(stream.download(&output)?, [1, 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn segmented_lower_bounds<'a, T: Element, I: Index>(
        stream: &Stream,
        sorted: (impl Into<Slice<'a, T>>, Segments),
        queries: (impl Into<Slice<'a, T>>, Segments),
        output: impl Into<SliceMut<'a, I>>,
    ) -> Result<()> {
        bounds(
            stream,
            (sorted.0.into(), sorted.1),
            (queries.0.into(), queries.1),
            output.into(),
            Side::Lower,
        )
    }

    /// As [`segmented_lower_bounds`](Self::segmented_lower_bounds), counting the items that equal the
    /// query too.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (sorted, queries) = (stream.upload(&[1, 3, 3, 0, 2, 9])?, stream.upload(&[3, 3])?);
    /// let mut output = stream.allocate::<u32>(2)?;
    /// let (rows, one_each) = (Segments::fixed(3), Segments::fixed(1));
    /// DeviceTransform::segmented_upper_bounds(&stream, (&sorted, rows), (&queries, one_each), &mut output)?;
    /// assert_eq!(stream.download(&output)?, [3, 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn segmented_upper_bounds<'a, T: Element, I: Index>(
        stream: &Stream,
        sorted: (impl Into<Slice<'a, T>>, Segments),
        queries: (impl Into<Slice<'a, T>>, Segments),
        output: impl Into<SliceMut<'a, I>>,
    ) -> Result<()> {
        bounds(
            stream,
            (sorted.0.into(), sorted.1),
            (queries.0.into(), queries.1),
            output.into(),
            Side::Upper,
        )
    }
}

fn bounds<'a, T: Element, I: Index>(
    stream: &Stream,
    (sorted, sorted_segments): (Slice<'a, T>, Segments),
    (queries, query_segments): (Slice<'a, T>, Segments),
    output: SliceMut<'a, I>,
    side: Side,
) -> Result<()> {
    // SAFETY: the search stays within checked segments, whether or not they are sorted.
    unsafe {
        stream.enqueue(|call| {
            let sorted = Job::new(call, ("sorted", sorted), None, sorted_segments.into())?;
            let others = [("output", output.extent())];
            let queries = Job::new(call, ("queries", queries), others, query_segments.into())?;
            let (count, expected) = (queries.groups as usize, sorted.groups as usize);
            expect_len("the queries' segments", count, "the sorted segments", expected)?;
            expect_to_hold::<I>("output", sorted.longest() as usize)?;
            let output = I::indices(call.write("output", output)?);
            // The search has no parts, so one window will do.
            let survey = |job: &Job| job.survey(job.items.capacity().max(1));
            let surveys = [survey(&sorted)?, survey(&queries)?];
            let kernel = SearchSegments {
                sorted: sorted.keys(None, false),
                sorted_cuts: surveys[0].cuts(),
                queries: queries.keys(None, false),
                query_cuts: surveys[1].cuts(),
                upper: side == Side::Upper,
                output,
            };
            call.launch(Primitives, &kernel, queries.grid_of_threads(queries.items.capacity()))
        })
    }
}
