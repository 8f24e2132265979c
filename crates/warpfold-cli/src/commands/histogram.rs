//! `warpfold histogram`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use bytemuck::cast_slice;
use clap::ArgGroup;
use serde_json::json;
use warpfold::{Bins, DType, DeviceHistogram, Element, Stream, Visitor};

use crate::matrices::in_file;
use crate::number::{Number, parse_count};
use crate::ordered;
use crate::session::Session;
use crate::vectors::{self, InputType, Type, Vector};

/// The items that go to the device at a time.
const PIECE: usize = 1 << 27;
const MAX_BINS: u64 = 1 << 31;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("rule").required(true).args(["range", "edges", "bincount"]))]
pub struct Arguments {
    /// The items; an array of higher rank is flattened
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// Where the counts go, as i64
    #[arg(long, value_name = "COUNTS.npy")]
    out: PathBuf,
    /// The number of even bins; with --bincount, the least number
    #[arg(long, value_name = "N", value_parser = parse_count, conflicts_with = "edges")]
    bins: Option<u64>,
    /// The first and the last edge of even bins
    #[arg(long, num_args = 2, value_names = ["LO", "HI"], allow_hyphen_values = true, requires = "bins", action = clap::ArgAction::Set)]
    range: Vec<f64>,
    /// Ascending edges, one more than there are bins
    #[arg(long, value_name = "E.npy")]
    edges: Option<PathBuf>,
    /// Counts each of 0, 1, 2 and so on, up to the greatest item
    #[arg(long)]
    bincount: bool,
    #[command(flatten)]
    input_type: InputType,
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<()> {
    let Arguments { input: path, out, range, .. } = arguments;
    let input = ordered::open(&arguments.input_type, path)?;
    let edges = arguments.edges.as_deref().map(read_edges).transpose()?;
    let mut bins =
        edges.as_ref().map_or(arguments.bins.unwrap_or(0), |edges| edges.len() as u64 - 1);
    let least = u64::from(!arguments.bincount);
    ensure!((least..=MAX_BINS).contains(&bins), "--bins is {bins}, outside {least} to 2^31");
    if arguments.bincount {
        bins = bins.max(in_file(path, bins_for(&input))?);
    }
    let mut output = vectors::create(session.output(out), Type::Number(DType::I64), &[bins])?;
    let count = Count { stream: &session.stream, input: &input, range, edges, bins: bins as usize };
    let counts = input.item_type.dtype().dispatch(count)?;
    output.append(cast_slice(&counts))?;
    output.finish()?;
    let counted: u64 = counts.iter().sum();
    session.report(
        format_args!("counted {counted} of {} items in {bins} bins, and wrote {}", input.len(), out.display()),
        json!({ "items": input.len(), "type": input.item_type.to_string(), "bins": bins, "counted": counted }),
    )
}

fn numbers(vector: &Vector) -> impl Iterator<Item = Number> {
    let dtype = vector.item_type.dtype();
    vector.bytes().chunks_exact(dtype.size()).map(move |bytes| Number::from_bytes(dtype, bytes))
}

fn real(number: Number) -> f64 {
    match number {
        Number::Integer(value) => value as f64,
        Number::Float(value) => value,
    }
}

fn read_edges(path: &Path) -> Result<Vector> {
    let (edges, name) = (ordered::open(&InputType::default(), path)?, path.display());
    ensure!(
        edges.shape.len() == 1,
        "{name}: header: the shape is {:?}, but edges have one axis",
        edges.shape
    );
    ensure!(edges.len() > 1, "{name}: there are {} edges, but one bin has two", edges.len());
    let ascends = |(before, edge)| match (before, edge) {
        (Number::Integer(before), Number::Integer(edge)) => before <= edge,
        _ => real(before) <= real(edge),
    };
    let wrong =
        numbers(&edges).zip(numbers(&edges).skip(1)).enumerate().find(|&(_, pair)| !ascends(pair));
    if let Some((bin, (before, edge))) = wrong {
        bail!("{name}: edges[{}] is {edge}, but the edge before it is {before}", bin + 1);
    }
    Ok(edges)
}

/// One more than the greatest item.
fn bins_for(input: &Vector) -> Result<u64> {
    let mut bins = 0;
    for (position, item) in numbers(input).enumerate() {
        match item {
            Number::Integer(bin) if (0..MAX_BINS.into()).contains(&bin) => {
                bins = bins.max(bin as u64 + 1)
            }
            Number::Integer(_) => {
                bail!("items[{position}] is {item}, but --bincount takes 0 to 2^31 - 1")
            }
            Number::Float(_) => {
                bail!("header: the items are {}, but --bincount takes integers", input.item_type)
            }
        }
    }
    Ok(bins)
}

struct Count<'a> {
    stream: &'a Stream,
    input: &'a Vector,
    range: &'a [f64],
    edges: Option<Vector>,
    bins: usize,
}

impl Visitor for Count<'_> {
    type Output = Result<Vec<u64>>;

    fn visit<T: Element>(self) -> Result<Vec<u64>> {
        let stream = self.stream;
        let (own_edges, real_edges);
        let bins = match (self.range, &self.edges) {
            (&[low, high], _) => Bins::even(low..=high),
            (_, Some(edges)) if edges.item_type.dtype() == T::DTYPE => {
                own_edges = stream.upload::<T>(cast_slice(edges.bytes()))?;
                Bins::edges(&own_edges)
            }
            (_, Some(edges)) => {
                real_edges = stream.upload(&Vec::from_iter(numbers(edges).map(real)))?;
                Bins::real_edges(&real_edges)
            }
            _ => Bins::indices(),
        };
        let (items, mut counts) =
            (cast_slice::<u8, T>(self.input.bytes()), stream.allocate(self.bins)?);
        let mut count = |piece: &[T]| {
            DeviceHistogram::count(stream, &stream.upload(piece)?, bins, &mut counts)?;
            stream.download(&counts)
        };
        let mut pieces = items.chunks(PIECE);
        let mut totals = count(pieces.next().unwrap_or(&[]))?;
        for piece in pieces {
            totals.iter_mut().zip(count(piece)?).for_each(|(total, more)| *total += more);
        }
        Ok(totals)
    }
}
