//! The folds that have kernels of their own: sums, extremes and their positions.

use std::marker::PhantomData;

use anyhow::{Context, Result};
use bytemuck::cast_slice;
use warpfold::{
    ArgMax, ArgMin, ArrayAxis, DeviceReduce, DeviceScan, Element, Max, Min, Operation, Stream,
    Streaming, Sum, SumInto, SumVisitor, Visitor,
};
use warpfold_device::Compiled;
use warpfold_device::algorithms::{
    AxisReduceOf, AxisScanOf, ReduceOf, ScanOf, SegmentedReduceOf, SegmentedScanOf,
};

use super::{Fold, Input, Kind, Operator, Sink, options};

impl SumVisitor for Operator {
    type Output = Box<dyn Fold>;

    fn visit<I: Element + SumInto<O>, O: Element>(self) -> Box<dyn Fold> {
        Box::new(Values::<I, O, _>(Sum, PhantomData))
    }
}

impl Visitor for Operator {
    type Output = Box<dyn Fold>;

    fn visit<T: Element>(self) -> Box<dyn Fold> {
        match self {
            Self::Min => Box::new(Values::<T, T, _>(Min, PhantomData)),
            Self::Max => Box::new(Values::<T, T, _>(Max, PhantomData)),
            _ => Box::new(Position::<T>(self, PhantomData)),
        }
    }
}

/// A fold whose results are values.
struct Values<I, O, P>(P, PhantomData<(I, O)>);

impl<I: Element, O: Element, P: Operation<I, O>> Fold for Values<I, O, P>
where
    P::Table: Compiled<ScanOf<P::Fold>>
        + Compiled<ReduceOf<P::Fold>>
        + Compiled<SegmentedScanOf<P::Fold>>
        + Compiled<SegmentedReduceOf<P::Fold>>
        + Compiled<AxisScanOf<P::Fold>>
        + Compiled<AxisReduceOf<P::Fold>>,
{
    fn run(
        &self,
        streaming: &Streaming,
        kind: Kind,
        (input, segments): Input,
        sink: Sink,
    ) -> Result<()> {
        let (input, mut sink) = (cast_slice::<_, I>(input), |piece: &[O]| sink(cast_slice(piece)));
        match (kind, segments) {
            (Kind::Reduction, None) => sink(&[streaming.reduce(input, self.0)?]),
            (Kind::Reduction, Some(segments)) => {
                streaming.reduce_segments_to(input, segments, self.0, sink)
            }
            (_, None) => streaming.scan_to(input, self.0, options(kind), sink),
            (_, Some(segments)) => {
                streaming.scan_segments_to(input, segments, self.0, options(kind), sink)
            }
        }
    }

    fn along(
        &self,
        stream: &Stream,
        kind: Kind,
        (input, axis): (&[u8], ArrayAxis),
        sink: Sink,
    ) -> Result<()> {
        let input = stream.upload::<I>(cast_slice(input))?;
        let mut output = stream.allocate::<O>(if kind == Kind::Reduction {
            axis.lines()
        } else {
            input.len()
        })?;
        match kind {
            Kind::Reduction => DeviceReduce::along(stream, &input, axis, &mut output, self.0, None),
            _ => DeviceScan::along(stream, &input, axis, &mut output, self.0, options(kind)),
        }?;
        sink(cast_slice(&stream.download(&output)?))
    }
}

/// A reduction whose results are indices.
struct Position<T>(Operator, PhantomData<T>);

impl<T: Element> Fold for Position<T> {
    fn run(
        &self,
        streaming: &Streaming,
        _: Kind,
        (input, segments): Input,
        sink: Sink,
    ) -> Result<()> {
        let (input, mut sink) =
            (cast_slice::<_, T>(input), |piece: &[u64]| sink(cast_slice(piece)));
        let found = match (self.0, segments) {
            (Operator::Argmin, Some(segments)) => {
                return streaming.reduce_segments_to(input, segments, ArgMin, sink);
            }
            (_, Some(segments)) => {
                return streaming.reduce_segments_to(input, segments, ArgMax, sink);
            }
            (Operator::Argmin, None) => streaming.argmin(input)?,
            (_, None) => streaming.argmax(input)?,
        };
        sink(&[found.context("there are no items to search")?])
    }

    fn along(
        &self,
        stream: &Stream,
        _: Kind,
        (input, axis): (&[u8], ArrayAxis),
        sink: Sink,
    ) -> Result<()> {
        let (input, mut output) =
            (stream.upload::<T>(cast_slice(input))?, stream.allocate(axis.lines())?);
        match self.0 {
            Operator::Argmin => {
                DeviceReduce::along(stream, &input, axis, &mut output, ArgMin, None)
            }
            _ => DeviceReduce::along(stream, &input, axis, &mut output, ArgMax, None),
        }?;
        sink(cast_slice(&stream.download(&output)?))
    }
}
