//! `warpfold scan`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use warpfold::DType;

use crate::closed_form::{ClosedForm, Fill};
use crate::fold_file;
use crate::folds::{Kind, Operator};
use crate::generated::scan_and_check;
use crate::number::parse_count;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    /// The items; an array of higher rank is flattened, unless --axis is given
    #[arg(value_name = "IN.npy", required_unless_present = "items", requires = "out")]
    input: Option<PathBuf>,
    /// Where the results go
    #[arg(long, value_name = "OUT.npy")]
    out: Option<PathBuf>,
    /// The operator
    #[arg(long, default_value = "sum", value_parser = operators())]
    op: Operator,
    /// Leaves each item out of its own result
    #[arg(long)]
    exclusive: bool,
    #[command(flatten)]
    options: fold_file::Options,

    /// In place of a file: sums this many items made on the device, in one piece, and checks every result
    #[arg(long, value_name = "N", value_parser = parse_count, requires = "item_type")]
    #[arg(conflicts_with_all = ["input", "out", "op", "exclusive", "offsets", "axis", "memory_budget", "input_type"])]
    items: Option<u64>,
    /// What the generated items are
    #[arg(long, default_value = "ones", conflicts_with = "input")]
    fill: Fill,
    /// The type of the generated items, such as u8, i32 or f64
    #[arg(long = "type", value_name = "T", conflicts_with = "input")]
    item_type: Option<DType>,
}

fn operators() -> impl TypedValueParser<Value = Operator> {
    PossibleValuesParser::new(["sum", "min", "max", "product", "logsumexp"])
        .try_map(|name| Operator::from_str(&name, false))
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<()> {
    match arguments {
        Arguments { input: Some(input), out: Some(out), op, exclusive, options, .. } => {
            let kind = if *exclusive { Kind::ExclusiveScan } else { Kind::InclusiveScan };
            fold_file::run(session, (input, out), (kind, *op, 0), options)
        }
        &Arguments { items: Some(items), item_type: Some(input), fill, ref options, .. } => {
            let form = ClosedForm { fill, input, output: options.output_type.unwrap_or(input) };
            let checked = scan_and_check(&session.stream, items, form)?;
            session.report(&checked, checked.json())?;
            checked.verdict()
        }
        _ => bail!("give IN.npy and --out, or --items and --type"),
    }
}
