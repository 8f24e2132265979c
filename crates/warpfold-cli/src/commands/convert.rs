//! `warpfold convert`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use warpfold_files::SparseFormat;
use warpfold_sparse::Written;

use crate::matrices;
use crate::session::{Budget, Session};

#[derive(clap::Args)]
pub struct Arguments {
    /// A matrix: .mtx, .mtx.gz, a dense .npy or a sparse .npz
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The same matrix, in the format that this name stands for
    out: PathBuf,
    /// The form of an .npz, and the order of the entries of an .mtx
    #[arg(long, default_value = "csr")]
    format: Format,
    #[command(flatten)]
    budget: Budget,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Csr,
    Csc,
}

pub fn run(session: &Session, Arguments { input, out, format, budget }: &Arguments) -> Result<()> {
    matrices::check_name(out)?;
    let format = match format {
        Format::Csr => SparseFormat::Csr,
        Format::Csc => SparseFormat::Csc,
    };
    let file = matrices::open(input)?;
    let (rows, cols) = file.shape();
    let Written { nnz, item_type, .. } = budget
        .stream(&session.stream, |streaming| file.write(streaming, session.output(out), format))?;
    session.report(
        format_args!("wrote {rows} x {cols} with {nnz} {item_type} entries to {}", out.display()),
        json!({ "rows": rows, "cols": cols, "nnz": nnz, "type": item_type.to_string() }),
    )
}
