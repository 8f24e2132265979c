//! The dense operand of a sparse matrix: one column, or several.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use warpfold_files::{Dense, Item, Order, npy};

use crate::session::Session;

/// The number of columns of a dense file, which is to have `rows` rows.
pub fn count(path: &Path, file: &Dense, rows: usize) -> Result<usize> {
    let (name, shape) = (path.display(), &file.shape);
    let (own_rows, cols) = match shape[..] {
        [rows] => (rows, 1),
        [rows, cols] => (rows, cols),
        _ => bail!(
            "{name}: header: the shape is {shape:?}, which is not that of a vector or a matrix"
        ),
    };
    ensure!(
        own_rows == rows as u64,
        "{name}: header: there are {own_rows} rows, but the matrix has {rows} columns"
    );
    Ok(cols as usize)
}

/// Writes a dense result, and reports it.
pub fn write<T: Item>(
    session: &Session,
    out: &Path,
    (shape, order): (&[u64], Order),
    items: &[T],
) -> Result<()> {
    let (rows, cols) = (shape[0], shape.get(1).copied().unwrap_or(1));
    npy::write(session.output(out), shape, order, items)?;
    session.report(
        format_args!("wrote {rows} x {cols} {} items to {}", T::TYPE, out.display()),
        json!({ "rows": rows, "cols": cols, "type": T::TYPE.to_string() }),
    )
}
