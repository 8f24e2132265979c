//! Counting items by bin.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use warpfold_device::internal::order::{BinRule, Binning, CountBins, Tally};
use warpfold_device::internal::{Converted, Encoding};

use super::order::{encoding, threads};
use crate::error::expect_len;
use crate::launch::{Call, Check, Grid};
use crate::stream::null;
use crate::{Element, Error, FaultKind, Result, Slice, SliceMut, Stream};

static NOT_A_BIN: Check = Check::new(
    FaultKind::OutOfRange,
    "items",
    "items[{position}] is {found}, outside the {expected} bins",
);
static EDGE_DECREASES: Check = Check::new(
    FaultKind::Decreasing,
    "edges",
    "edges[{position}] is below the edge before it, or one of the two is NaN",
);

const MAX_BINS: usize = 1 << 31;

/// The bins of a histogram of items `T`. There are as many as its output has items.
///
/// As in NumPy, a bin holds its lower edge, and the last its upper edge too. Items outside the edges
/// are not counted, nor is NaN.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Bins<'a, T>(Rule<'a, T>);

#[derive(Clone, Copy, Debug)]
enum Rule<'a, T> {
    Even(f64, f64),
    Edges(Slice<'a, T>),
    RealEdges(Slice<'a, f64>),
    Indices,
}

impl<'a, T: Element> Bins<'a, T> {
    /// Bins of one width, with the edges that `numpy.histogram` has: those of `linspace`, rounded to the
    /// items' type if that is a float. Integers are compared as `f64`.
    pub fn even(range: RangeInclusive<f64>) -> Self {
        Self(Rule::Even(*range.start(), *range.end()))
    }

    /// Bins between `edges`, which are one more than the bins. Any that decrease are a
    /// [`Fault`](crate::Fault).
    pub fn edges(edges: impl Into<Slice<'a, T>>) -> Self {
        Self(Rule::Edges(edges.into()))
    }

    /// As [`edges`](Self::edges), with the items compared as `f64`.
    pub fn real_edges(edges: impl Into<Slice<'a, f64>>) -> Self {
        Self(Rule::RealEdges(edges.into()))
    }

    /// Each item is an integer, and its bin's number, as in `numpy.bincount`. One that has no bin is a
    /// [`Fault`](crate::Fault).
    pub fn indices() -> Self {
        Self(Rule::Indices)
    }

    fn resolve(self, call: &Call, name: &'static str, bins: usize) -> Result<Binning<T::Native>> {
        let least = usize::from(!matches!(self.0, Rule::Indices));
        if !(least..=MAX_BINS).contains(&bins) {
            return Err(Error::invalid(name, format!("has {bins} bins, outside {least} to 2^31")));
        }
        let fit = |edges: Result<usize>| {
            expect_len("edges", edges?, name, bins + 1).map(|()| bins as u32)
        };
        Ok(match self.0 {
            Rule::Even(low, high) => {
                let (low, high) = if low == high { (low - 0.5, high + 0.5) } else { (low, high) };
                if !(low < high && (high - low).is_finite()) {
                    let reason =
                        format!("is {low} to {high}, which does not ascend by a finite step");
                    return Err(Error::invalid("the range", reason));
                }
                Binning::even(bins as u32, low, high)
            }
            Rule::Edges(edges) => Binning::edges(
                fit(edges.exact_len("edges"))?,
                call.read("edges", edges)?.cast(),
                null(),
            ),
            Rule::RealEdges(edges) => {
                Binning::edges(fit(edges.exact_len("edges"))?, null(), call.read("edges", edges)?)
            }
            Rule::Indices
                if matches!(encoding(T::DTYPE), Encoding::Float | Encoding::BrainFloat) =>
            {
                let reason =
                    format!("are {}, and only integers can be the numbers of bins", T::DTYPE);
                return Err(Error::invalid("items", reason));
            }
            Rule::Indices => Binning::index(bins as u32),
        })
    }
}

/// Histograms of 1 to 2^31 [`Bins`]. They take no scratch.
#[derive(Debug)]
pub enum DeviceHistogram {}

impl DeviceHistogram {
    /// Writes how many items each bin has.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (items, mut counts) = (stream.upload(&[0, 2, 3, 4, 6, 7, 9])?, stream.allocate(3)?);
    /// DeviceHistogram::count(&stream, &items, Bins::even(0.0..=10.0), &mut counts)?;
    /// assert_eq!(stream.download(&counts)?, [3, 2, 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn count<'a, T: Element>(
        stream: &Stream,
        items: impl Into<Slice<'a, T>>,
        bins: Bins<T>,
        counts: impl Into<SliceMut<'a, u64>>,
    ) -> Result<()> {
        histogram::<T, u8>(stream, items.into(), None, bins, ("counts", counts.into()))
    }

    /// Writes the sum of the weights of each bin's items. They are added in `f64` as they arrive, so the
    /// last bits vary from run to run, unless every partial sum is exact.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (items, weights) = (stream.upload(&[2_u8, 0, 2])?, stream.upload(&[0.5_f32, 4.0, 1.0])?);
    /// let mut sums = stream.allocate(3)?;
    /// DeviceHistogram::weigh_atomic(&stream, &items, &weights, Bins::indices(), &mut sums)?;
    /// assert_eq!(stream.download(&sums)?, [4.0, 0.0, 1.5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn weigh_atomic<'a, T: Element, W: Element>(
        stream: &Stream,
        items: impl Into<Slice<'a, T>>,
        weights: impl Into<Slice<'a, W>>,
        bins: Bins<T>,
        sums: impl Into<SliceMut<'a, f64>>,
    ) -> Result<()> {
        histogram(stream, items.into(), Some(weights.into()), bins, ("sums", sums.into().cast()))
    }
}

fn histogram<T: Element, W: Element>(
    stream: &Stream,
    items: Slice<T>,
    weights: Option<Slice<W>>,
    bins: Bins<T>,
    (name, mut output): (&'static str, SliceMut<u64>),
) -> Result<()> {
    let is_signed = encoding(T::DTYPE) == Encoding::Signed;
    // SAFETY: the kernel reads `length` items and the edges, and adds atomically to bins that exist.
    unsafe {
        stream.enqueue(|call| {
            let extents =
                [Some(("items", items.extent())), weights.map(|it| ("weights", it.extent()))];
            let length = call.length(&Vec::from_iter(extents.into_iter().flatten()))?;
            let binning = bins.resolve(call, name, output.as_slice().exact_len(name)?)?;
            let array = weights.map_or(Ok(null()), |weights| call.read("weights", weights))?.cast();
            // Counting by value cannot say where an item without a bin is.
            let all_fit = binning.rule != BinRule::Index || !is_signed && binning.bins > 255;
            let tally = match weights {
                Some(_) => Tally::Weights,
                None if size_of::<T>() == 1 && all_fit => Tally::Bytes,
                None => Tally::Bins,
            };
            let (tally, copies, grid) = plan(call, length.capacity(), binning.bins, tally)?;
            let kernel = CountBins {
                length,
                items: call.read("items", items)?.cast(),
                weights: Converted {
                    array,
                    width: size_of::<W>() as u32,
                    encoding: encoding(W::DTYPE),
                    output: PhantomData,
                },
                binning,
                tally,
                copies,
                output: call.write(name, output.reborrow())?,
                outside: call.faults_of(&NOT_A_BIN, is_signed),
                decreasing: call.faults(&EDGE_DECREASES),
            };
            stream.zero(output)?;
            call.launch(T::Table::default(), &kernel, grid)
        })
    }
}

/// What a block keeps, in how many copies, and the grid. A block must have items enough to pay for
/// clearing its counters and adding them to the output.
fn plan(call: &Call, len: u64, bins: u32, tally: Tally) -> Result<(Tally, u32, Grid)> {
    let info = call.stream().device().info();
    let counters = if tally == Tally::Bytes { 256 } else { u64::from(bins).max(1) };
    let bytes = counters * if tally == Tally::Weights { 8 } else { 4 };
    // A kernel has one counter more.
    let fits = bytes + 16 <= info.max_shared_bytes.into();
    let multiprocessors = u64::from(info.multiprocessors);
    // Four blocks share a multiprocessor, unless their counters take too much of it.
    let is_alone = bytes > (info.multiprocessor_shared_bytes / 5).into() && fits;
    let threads = threads(call, if is_alone { 512 } else { 256 })?;
    let waves = if is_alone {
        (u64::from(info.multiprocessor_shared_bytes) / (bytes + 1024)).clamp(1, 2)
    } else if len / (12 * multiprocessors) >= 256 * counters {
        12
    } else {
        4
    };
    let blocks =
        len.div_ceil(16 * u64::from(threads)).min(waves * multiprocessors).max(1 + (len >> 31));
    let (each_has, grid) = (len / blocks, Grid::new(blocks as u32, threads));
    let is_kept = fits && counters <= each_has.max(4096);
    Ok(match tally {
        Tally::Bins if !is_kept => (Tally::Cached, 1, grid),
        Tally::Weights if !is_kept => (tally, 0, grid),
        _ => (
            tally,
            1 << ((32 << 10) / bytes).min(each_has / counters / 8).clamp(1, 32).ilog2(),
            grid,
        ),
    })
}
