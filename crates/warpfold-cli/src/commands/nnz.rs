//! `warpfold nnz`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use warpfold_files::{Order, npy};
use warpfold_sparse::Estimate;

use crate::matrices;
use crate::session::{Budget, Session};

#[derive(clap::Args)]
pub struct Arguments {
    /// A matrix: .mtx, .mtx.gz, a dense .npy or a sparse .npz
    file: PathBuf,
    /// What --out has a count for
    #[arg(long, default_value = "row")]
    by: Line,
    /// Where the count of each row or column goes, as u64
    #[arg(long, value_name = "COUNTS.npy")]
    out: Option<PathBuf>,
    #[command(flatten)]
    budget: Budget,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Line {
    Row,
    Column,
}

pub fn run(session: &Session, Arguments { file, by, out, budget }: &Arguments) -> Result<()> {
    let file = matrices::open(file)?;
    let ((rows, cols), item_bytes) = (file.shape(), file.item_type().size() as u64);
    let nnz = match out {
        None => budget.stream(&session.stream, |streaming| file.count(streaming))?,
        Some(out) => {
            let file = if *by == Line::Row { file } else { file.transpose() };
            let counts =
                budget.stream(&session.stream, |streaming| file.count_per_row(streaming))?;
            npy::write(session.output(out), &[counts.len() as u64], Order::RowMajor, &counts)?;
            counts.iter().sum()
        }
    };
    // The sizes are those of the file's own type, which need not be one that the device has.
    let as_f32 = Estimate::new::<f32>((rows, cols), nnz).csr_bytes;
    let csr_bytes = match as_f32 {
        u64::MAX => u64::MAX,
        bytes => (bytes - nnz * size_of::<f32>() as u64).saturating_add(nnz * item_bytes),
    };
    let dense_bytes = (rows as u64).saturating_mul(cols as u64).saturating_mul(item_bytes);
    session.report(
        format_args!("{rows} x {cols}, {nnz} non-zeros: {dense_bytes} bytes dense, {csr_bytes} as CSR"),
        json!({ "rows": rows, "cols": cols, "nnz": nnz, "dense_bytes": dense_bytes, "csr_bytes": csr_bytes }),
    )
}
