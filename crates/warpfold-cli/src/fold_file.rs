//! Scans or reduces one `.npy` file into another, whole, by segments or along an axis, within a budget.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use warpfold::DType;
use warpfold::streaming::HostSegments;

use crate::axes::{self, Around};
use crate::folds::{Kind, Operator, Sink};
use crate::matrices::in_file;
use crate::number::Number;
use crate::session::{Budget, Session};
use crate::vectors::{self, InputType, Type, Vector};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input_type: InputType,
    /// The type of the results [default: that of the items; i64 for a sum of bool; f64 for a mean of integers]
    #[arg(long, value_name = "T")]
    pub output_type: Option<DType>,
    /// Integers that cut the items into segments: segment k is offsets[k]..offsets[k + 1]
    #[arg(long, value_name = "O.npy")]
    offsets: Option<PathBuf>,
    /// Works along this axis, as NumPy does; -1 is the last
    #[arg(long, value_name = "K", allow_negative_numbers = true, conflicts_with = "offsets")]
    axis: Option<i64>,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(
    session: &Session,
    (path, out): (&Path, &Path),
    (kind, operator, ddof): (Kind, Operator, u64),
    options: &Options,
) -> Result<()> {
    let input = options.input_type.open(path)?;
    let (fold, output_type) = operator.on(ddof, input.item_type, options.output_type)?;
    let offsets =
        options.offsets.as_deref().map(|path| read_offsets(path, input.len(), kind)).transpose()?;
    let segments = offsets.as_ref().map(|offsets| offsets.count() as u64);
    let along = options.axis.map(|axis| Around::new(&input.shape, axis)).transpose();
    let along = along.with_context(|| path.display().to_string())?;
    let shape = match (&along, kind) {
        (Some((_, others)), Kind::Reduction) => others.clone(),
        (Some(_), _) => input.shape.clone(),
        (None, Kind::Reduction) => Vec::from_iter(segments),
        (None, _) => vec![input.len() as u64],
    };
    let (what, len) =
        along.as_ref().map_or(("array", input.len()), |(array, _)| ("axis", array.len));
    if kind == Kind::Reduction && segments.is_none() && len == 0 && operator.picks() {
        bail!("{}: the {what} is empty, so it has no least or greatest item", path.display());
    }

    let (mut output, mut last) = (vectors::create(session.output(out), output_type, &shape)?, None);
    let sink: Sink = &mut |bytes| {
        if let Some(item) = bytes.rchunks(output_type.size()).next() {
            last = Some(Shown::of(output_type, item));
        }
        output.append(bytes)
    };
    options.budget.stream(&session.stream, |streaming| match along {
        Some((array, _)) => {
            let [input_size, output_size] = [input.item_type, output_type].map(|item| item.size());
            axes::Job { fold: &*fold, kind, array, input_size, output_size, streaming }
                .run(input.bytes(), sink)
        }
        None => fold.run(streaming, kind, (input.bytes(), offsets.as_ref()), sink),
    })?;
    output.finish()?;

    let mut report = json!({
        "items": input.len(),
        "type": input.item_type.to_string(),
        "output_type": output_type.to_string(),
        "segments": segments,
    });
    report[if shape.is_empty() { "value" } else { "last" }] =
        last.as_ref().map(|last| last.json.clone()).into();
    match (&*shape, last) {
        ([], Some(value)) => session.report(value.text, report),
        _ => session.report(
            format_args!(
                "wrote {} {output_type} items to {}",
                shape.iter().product::<u64>(),
                out.display()
            ),
            report,
        ),
    }
}

/// A result, as the report gives it.
struct Shown {
    text: String,
    json: Value,
}

impl Shown {
    fn of(item_type: Type, bytes: &[u8]) -> Self {
        let number = match item_type {
            // The least of no bytes is 255, which stands for true.
            Type::Bool => Number::Integer((bytes != [0]).into()),
            Type::Number(dtype) => Number::from_bytes(dtype, bytes),
            Type::Complex(part) => {
                let (re, im) = bytes.split_at(part.size());
                let [re, im] = [re, im].map(|bytes| Number::from_bytes(part, bytes));
                let text = format!("{re}+{im}i").replace("+-", "-");
                return Self { text, json: json!([Value::from(re), Value::from(im)]) };
            }
        };
        Self { text: number.to_string(), json: number.into() }
    }
}

/// Those of a scan cover all the items.
/// Unless they are for a reduction, they must cover the items.
pub fn read_offsets(path: &Path, items: usize, kind: Kind) -> Result<HostSegments> {
    let (file, name) = (Vector::open(path)?, path.display());
    let dtype = file.item_type.dtype();
    let integer = |bytes| match Number::from_bytes(dtype, bytes) {
        Number::Integer(offset) if file.item_type != Type::Bool => Some(offset),
        _ => None,
    };
    ensure!(
        file.len() > 0,
        "{name}: there are no offsets, but must be one more than there are segments"
    );
    let offsets = file.bytes().chunks_exact(dtype.size()).map_while(integer);
    let is_integer = offsets.clone().next().is_some();
    ensure!(is_integer, "{name}: header: the offsets are {}, but must be integers", file.item_type);
    let segments = in_file(path, HostSegments::offsets(offsets, items))?;
    if kind != Kind::Reduction {
        in_file(path, segments.check_cover())?;
    }
    Ok(segments)
}
