//! Closures on 2^28 items, beside CUB with fancy iterators and beside the shipped kernels.

use std::time::Instant;

use anyhow::{Result, ensure};
use warpfold::closures::Items;
use warpfold::{
    Buffer, Comparison, DeviceReduce, DeviceScan, DeviceSelect, Max, Scalar, Stream, Sum, bf16,
};

use crate::bench::{Bench, median};
use crate::case::Case;
use crate::data::Pattern;
use crate::options::Mode;
use crate::row::{Outcome, Row, Target, ratio};

const PEERS: &str = "cub_closures";
const LEN: usize = 1 << 28;

/// Whole numbers that every type holds, and whose sums and products are exact in `f32`.
const SMALL: Pattern = Pattern::Whole(0, 100);

/// A row for each map: the peer's name, the inputs, and what is made of them.
macro_rules! maps {
    ($($name:literal: |$($input:ident: $type:ty),*| -> $output:ty $body:block)*) => {
        vec![$(Row::new(concat!("closures/map/", $name), (ratio(0.95), ratio(1.02)), |bench| {
            let len = bench.scaled(LEN);
            $(let $input = bench.generate::<$type>(len, SMALL)?;)*
            let mut output = bench.stream.allocate::<$output>(len)?;
            let mut case = Case::new(bench, len * (size_of::<$output>() $(+ size_of::<$type>())*));
            let arguments = [case.output("output", &output)?, len as u64, $(bench.address(&$input)?),*];
            // SAFETY: those are the peer's arguments.
            unsafe { case.peer_by_each_offset(PEERS, concat!("map_", $name), len, &arguments) }?;
            case.run(|stream| Items::new(($(&$input,)*)).map(|($($input,)*)| $body).write(stream, &mut output))
        })),*]
    };
}

pub fn rows() -> Vec<Row> {
    let mut rows = maps! {
        "u8": |x: u8| -> u8 { x * x }
        "f32": |x: f32| -> f32 { x * x }
        "f64": |x: f64| -> f64 { x * x }
        "u8_to_f32": |x: u8| -> f32 { x.cast::<f32>() }
        "f32_to_bf16": |x: f32| -> bf16 { x.cast::<bf16>() }
        "2_u16": |x: u16, y: u16| -> u16 { x + y }
        "2_f32": |x: f32, y: f32| -> f32 { 3.0 * x + y }
        "3_f32": |x: f32, y: f32, z: f32| -> f32 { x + y + z }
        "4_u8": |a: u8, b: u8, c: u8, d: u8| -> u8 { a + b + c + d }
        "4_f64": |a: f64, b: f64, c: f64, d: f64| -> f64 { a + b + c + d }
        "4_mixed": |a: u8, b: u16, c: f32, d: f64| -> f64 { a.cast::<f64>() + b.cast::<f64>() + c.cast::<f64>() + d }
    };
    let within = |seconds| Target { seconds: Some(seconds), ..Target::default() };
    let as_shipped = (ratio(0.97), ratio(1.0));
    rows.extend([
        Row::new("closures/map-reduce", (ratio(0.95), ratio(1.2)), map_reduce),
        Row::new("closures/filter-map", (ratio(1.0), ratio(1.2)), filter_map),
        Row::new("closures/scan-of-pairs", (ratio(1.05), ratio(1.2)), scan_of_pairs),
        Row::new("closures/as-shipped/sum", as_shipped, |bench| {
            beside_shipped(
                bench,
                |stream, it| {
                    it.input.items().reduce(0.0, |a, b| a + b).write(stream, &mut it.total)
                },
                |stream, it| DeviceReduce::reduce_into(stream, &it.input, &mut it.total, Sum, None),
            )
        }),
        Row::new("closures/as-shipped/max", as_shipped, |bench| {
            beside_shipped(
                bench,
                |stream, it| {
                    it.input
                        .items()
                        .reduce(f32::NEG_INFINITY, |a, b| a.max(b))
                        .write(stream, &mut it.total)
                },
                |stream, it| DeviceReduce::reduce_into(stream, &it.input, &mut it.total, Max, None),
            )
        }),
        Row::new("closures/as-shipped/scan", as_shipped, |bench| {
            beside_shipped(
                bench,
                |stream, it| it.input.items().scan(|a, b| a + b).write(stream, &mut it.output),
                |stream, it| DeviceScan::inclusive_sum(stream, &it.input, &mut it.output),
            )
        }),
        Row::new("closures/as-shipped/select", as_shipped, |bench| {
            beside_shipped(
                bench,
                |stream, it| {
                    it.input.items().filter(|x| x.gt(0.0)).write_counted(
                        stream,
                        &mut it.output,
                        &mut it.count,
                    )
                },
                |stream, it| {
                    DeviceSelect::filter(
                        stream,
                        &it.input,
                        Comparison::Greater(0.0),
                        &mut it.output,
                        &mut it.count,
                    )
                },
            )
        }),
        Row::new("closures/extra-host-time", (within(3e-6), within(1e-6)), extra_host_time),
    ]);
    rows
}

fn two_inputs(bench: &Bench, patterns: [Pattern; 2]) -> Result<(usize, Buffer<f32>, Buffer<f32>)> {
    let len = bench.scaled(LEN);
    Ok((len, bench.generate(len, patterns[0])?, bench.generate(len, patterns[1])?))
}

fn map_reduce(bench: &Bench) -> Result<Option<Outcome>> {
    let ((len, x, y), mut sum) =
        (two_inputs(bench, [Pattern::Whole(-9, 9); 2])?, bench.stream.scalar(0.0)?);
    let mut case = Case::new(bench, 8 * len);
    let arguments = [bench.address(&x)?, bench.address(&y)?, len as u64, case.output("sum", &sum)?];
    for peer in ["sum_mapped", "transform_reduce"] {
        // SAFETY: those are the peers' arguments.
        unsafe { case.peer_by_each_offset(PEERS, peer, len, &arguments) }?;
    }
    case.run(|stream| x.items().zip(&y).map(|(x, y)| x * y).aggregate(Sum).write(stream, &mut sum))
}

/// Half of the prices are above the limit.
fn filter_map(bench: &Bench) -> Result<Option<Outcome>> {
    let (len, price, amount) = two_inputs(bench, [Pattern::Whole(0, 19), SMALL])?;
    let (mut totals, mut count) = (bench.stream.allocate::<f32>(len)?, bench.stream.scalar(0)?);
    let mut case = Case::new(bench, 10 * len);
    let outputs = [case.output("totals", &totals)?, case.output("count", &count)?];
    let arguments =
        [bench.address(&price)?, bench.address(&amount)?, len as u64, outputs[0], outputs[1]];
    for peer in ["filter_then_map", "map_then_filter"] {
        // SAFETY: those are the peers' arguments, and the output has room for every item.
        unsafe { case.peer(PEERS, peer, &arguments) }?;
    }
    case.run(|stream| {
        let dear = price.items().zip(&amount).filter(|(price, _)| price.gt(9.5));
        dear.map(|(price, amount)| price * amount).write_counted(stream, &mut totals, &mut count)
    })
}

fn scan_of_pairs(bench: &Bench) -> Result<Option<Outcome>> {
    let (len, gain, offset) = two_inputs(bench, [Pattern::Whole(0, 1), SMALL])?;
    let (mut gains, mut offsets) =
        (bench.stream.allocate::<f32>(len)?, bench.stream.allocate::<f32>(len)?);
    let mut case = Case::new(bench, 16 * len);
    let outputs = [case.output("gains", &gains)?, case.output("offsets", &offsets)?];
    let arguments =
        [bench.address(&gain)?, bench.address(&offset)?, len as u64, outputs[0], outputs[1]];
    for peer in ["scan_struct", "scan_packed"] {
        // SAFETY: those are the peers' arguments.
        unsafe { case.peer_by_each_offset(PEERS, peer, len, &arguments) }?;
    }
    case.run(|stream| {
        let steps = gain.items().zip(&offset).scan(|(g1, o1), (g2, o2)| (g2 * g1, g2 * o1 + o2));
        steps.write(stream, (&mut gains, &mut offsets))
    })
}

/// What a closure and its shipped twin both work on.
struct Arrays {
    input: Buffer<f32>,
    output: Buffer<f32>,
    total: Scalar<f32>,
    count: Scalar<u64>,
}

type Spelling = fn(&Stream, &mut Arrays) -> warpfold::Result<()>;

impl Arrays {
    fn new(bench: &Bench, len: usize) -> Result<Self> {
        let (stream, input) = (&bench.stream, bench.random(len)?);
        Ok(Self {
            input,
            output: stream.allocate(len)?,
            total: stream.scalar(0.0)?,
            count: stream.scalar(0)?,
        })
    }

    /// What `spelling` leaves in outputs that were cleared, with the array as a hash.
    fn results(&mut self, stream: &Stream, spelling: Spelling) -> Result<(f32, u64, u64)> {
        Items::constant(self.output.len(), 0.0).write(stream, &mut self.output)?;
        Items::constant(1, (0.0, 0)).write(stream, (&mut self.total, &mut self.count))?;
        spelling(stream, self)?;
        let bits = self
            .output
            .items()
            .enumerate()
            .map(|(i, x)| (2 * i + 1) * x.cast_bits::<u32>().cast::<u64>());
        Ok((stream.get(&self.total)?, stream.get(&self.count)?, bits.sum(stream)?))
    }
}

fn beside_shipped(bench: &Bench, closure: Spelling, shipped: Spelling) -> Result<Option<Outcome>> {
    let (stream, len) = (&bench.stream, bench.scaled(LEN));
    let mut arrays = Arrays::new(bench, len)?;
    let (found, expected) = (arrays.results(stream, closure)?, arrays.results(stream, shipped)?);
    ensure!(found == expected, "the closure gives {found:?}, and the shipped kernel {expected:?}");
    if bench.options.mode != Mode::Table {
        return Ok(None);
    }
    let ours = bench.sample("warpfold", &mut || Ok(closure(stream, &mut arrays)?))?;
    let peer = bench.sample("shipped", &mut || Ok(shipped(stream, &mut arrays)?))?;
    Ok(Some(Outcome { bytes: 0, ours, peer: Some(("shipped".to_owned(), peer)) }))
}

/// The host's time in a later call of a closure, less that in the shipped call that does the same.
fn extra_host_time(bench: &Bench) -> Result<Option<Outcome>> {
    // Few enough calls that the driver's queue never fills.
    const BATCH: u32 = 100;
    let (stream, mut arrays) = (&bench.stream, Arrays::new(bench, 256)?);
    let closure: Spelling = |stream, it| {
        it.input
            .items()
            .zip(&it.input)
            .map(|(x, y)| x * y)
            .aggregate(Sum)
            .write(stream, &mut it.total)
    };
    let shipped: Spelling =
        |stream, it| DeviceReduce::dot_into(stream, &it.input, &it.input, &mut it.total);
    ensure!(
        arrays.results(stream, closure)? == arrays.results(stream, shipped)?,
        "the sums differ"
    );
    let mut time = |spelling: Spelling| -> Result<f64> {
        let start = Instant::now();
        (0..BATCH).try_for_each(|_| spelling(stream, &mut arrays))?;
        let each = start.elapsed().as_secs_f64() / f64::from(BATCH);
        Ok(stream.synchronize().map(|()| each)?)
    };
    let rounds = if bench.options.smoke { 1 } else { 51 };
    let extra = (0..rounds).map(|_| Ok(time(closure)? - time(shipped)?)).collect::<Result<_>>()?;
    Ok((bench.options.mode == Mode::Table).then(|| Outcome {
        bytes: 0,
        ours: median(extra),
        peer: None,
    }))
}
