//! The operators of [chains](crate::closures), on host data.

use std::ops::Range;

use warpfold_device::algorithms::ScanKind;

use super::segments::Cost;
use super::{Downloads, HostSegments, Pieces, Streaming, Uploads};
use crate::closures::{Aggregate, Items, Number, Resumed, StateOf, Symbolic, Value};
use crate::error::expect_len;
use crate::{Error, Result, ScanOptions};

impl Streaming<'_> {
    /// As [`reduce_segments_to`](Self::reduce_segments_to), with an [`Aggregate`] of what `map` makes
    /// of each item.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold::{closures::Mean, streaming::HostSegments};
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, mut means) = (Vec::from_iter(0..3000_u16), Vec::new());
    /// let segments = HostSegments::offsets([0, 3, 3000], input.len())?;
    /// let streaming = Streaming::new(&stream).memory_budget(8000);
    /// streaming.aggregate_segments_to(&input, &segments, |x| 2 * x, Mean, |piece| {
    ///     means.extend_from_slice(piece);
    ///     Ok::<(), Error>(())
    /// })?;
    /// assert_eq!(means, [2.0, 3002.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn aggregate_segments_to<I: Number, S: Symbolic, O: Number, E: From<Error>>(
        &self,
        input: &[I],
        segments: &HostSegments,
        map: impl Fn(Value<I>) -> S,
        operator: impl Aggregate<S, Output = Value<O>>,
        mut sink: impl FnMut(&[O]) -> Result<(), E>,
    ) -> Result<(), E> {
        expect_len("input", input.len(), "segments", segments.items())?;
        let (stream, cost) =
            (self.stream, Cost { item: size_of::<I>(), segment: 8 + size_of::<O>() });
        self.each_batch(segments, cost, &mut |streaming, items, segments| {
            let input = &input[items];
            let Some(segments) = segments else {
                let pieces = streaming.pieces(input.len(), size_of::<I>(), 0)?;
                return streaming.each_piece(
                    input,
                    pieces,
                    &map,
                    Resumed::at(0, operator),
                    &mut |items, operator, range| {
                        if range.end < input.len() {
                            Ok(())
                        } else {
                            sink(&[items.aggregate(operator).get(stream)?])
                        }
                    },
                );
            };
            let input = stream.upload(input)?;
            let results = input.items().map(&map).segments(segments).aggregate(operator);
            sink(&stream.download(&results.collect(stream)?)?)
        })
    }

    /// As [`scan_segments_to`](Self::scan_segments_to), with an [`Aggregate`] of what `map` makes of each
    /// item. The options take no initial value and no total.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold::{closures::Product, streaming::HostSegments};
    /// # let stream = Device::emulator()?.stream()?;
    /// let (segments, mut factorials) = (HostSegments::offsets([0, 4], 4)?, Vec::new());
    /// let (widen, options) = (|x: closures::Value<u8>| x.cast::<u64>(), ScanOptions::inclusive());
    /// Streaming::new(&stream).accumulate_segments_to(&[1, 2, 3, 4], &segments, widen, Product, options, |piece| {
    ///     factorials.extend_from_slice(piece);
    ///     Ok::<(), Error>(())
    /// })?;
    /// assert_eq!(factorials, [1, 2, 6, 24]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn accumulate_segments_to<I: Number, S: Symbolic, O: Number, E: From<Error>>(
        &self,
        input: &[I],
        segments: &HostSegments,
        map: impl Fn(Value<I>) -> S,
        operator: impl Aggregate<S, Output = Value<O>>,
        options: ScanOptions<O>,
        mut sink: impl FnMut(&[O]) -> Result<(), E>,
    ) -> Result<(), E> {
        expect_len("input", input.len(), "segments", segments.items())?;
        segments.check_cover()?;
        let ScanOptions { kind, initial: None, total: None } = options else {
            let reason = "have an initial value or a total, and this call takes neither";
            return Err(Error::invalid("options", reason).into());
        };
        let (stream, cost) =
            (self.stream, Cost { item: size_of::<I>() + size_of::<O>(), segment: 8 });
        self.each_batch(segments, cost, &mut |streaming, items, segments| {
            let (operator, input) = (Resumed::at(items.start as u64, operator), &input[items]);
            if let Some(segments) = segments {
                let input = stream.upload(input)?;
                let groups = input.items().map(&map).segments(segments);
                let results = match kind {
                    ScanKind::Inclusive => groups.accumulate(operator),
                    ScanKind::Exclusive => groups.exclusive_accumulate(operator),
                };
                return sink(&stream.download(&results.collect(stream)?)?);
            }
            let pieces = streaming.pieces(input.len(), cost.item, 0)?;
            let mut downloads = Downloads::<O>::new(stream.device(), pieces.capacity);
            streaming.each_piece(
                input,
                pieces,
                &map,
                operator,
                &mut |items, operator, range| {
                    let results = match kind {
                        ScanKind::Inclusive => items.accumulate(operator),
                        ScanKind::Exclusive => items.exclusive_accumulate(operator),
                    };
                    results.write(stream, downloads.room(range.len())?)?;
                    let earlier = downloads.fetch(range.len())?;
                    if earlier.is_empty() { Ok(()) } else { sink(earlier) }
                },
            )?;
            sink(downloads.finish()?)
        })
    }

    /// Calls `visit` with each piece, and with the operator as it goes on from those before.
    fn each_piece<I: Number, S: Symbolic, A: Aggregate<S>, E: From<Error>>(
        &self,
        input: &[I],
        pieces: Pieces,
        map: &dyn Fn(Value<I>) -> S,
        mut resumed: Resumed<A>,
        visit: &mut Visit<S, A, E>,
    ) -> Result<(), E> {
        let mut uploads = Uploads::new(self.stream.device(), pieces.capacity);
        for range in pieces.ranges() {
            uploads.send(&input[range.clone()])?;
            let items = uploads.receive()?.items().map(map);
            visit(items.clone(), resumed, range.clone())?;
            if range.end < input.len() {
                resumed.before = Some(items.aggregate(StateOf(resumed)).get(self.stream)?);
                resumed.first += range.len() as u64;
            }
            self.report(range.end as u64, input.len() as u64);
        }
        Ok(())
    }
}

type Visit<'v, S, A, E> = dyn FnMut(Items<S>, Resumed<A>, Range<usize>) -> Result<(), E> + 'v;
