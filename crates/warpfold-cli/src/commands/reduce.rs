//! `warpfold reduce`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::fold_file;
use crate::folds::{Kind, Operator};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    /// The items; an array of higher rank is flattened, unless --axis is given
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// Where the result goes: one value, or one for each segment or line
    #[arg(long, value_name = "OUT.npy")]
    out: PathBuf,
    /// The operator; argmin and argmax give an index
    #[arg(long, default_value = "sum")]
    op: Operator,
    /// With --op var: divides by this many fewer than the number of items [default: 0]
    #[arg(long, value_name = "N")]
    ddof: Option<u64>,
    #[command(flatten)]
    options: fold_file::Options,
}

pub fn run(
    session: &Session,
    Arguments { input, out, op, ddof, options }: &Arguments,
) -> Result<()> {
    ensure!(ddof.is_none() || *op == Operator::Var, "--ddof is for --op var, and --op is {op}");
    fold_file::run(session, (input, out), (Kind::Reduction, *op, ddof.unwrap_or(0)), options)
}
