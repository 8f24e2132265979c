//! The rules of CSR and CSC, applied both on reading and before writing.

use crate::SparseFormat;
use warpfold_csr::{Rule, Span};

/// The rule for a dimension's indices, and its length.
pub(super) type Axis = (Rule, u64);

/// The dimension with offsets, then the one with indices.
pub(super) fn axes(format: SparseFormat, [rows, cols]: [u64; 2]) -> [Axis; 2] {
    format.oriented([(Rule::Row, rows), (Rule::Column, cols)])
}

/// Checks that the array `name` has the offsets of `nnz` entries, or says what is wrong.
pub(super) fn check_offsets(
    name: &str,
    offsets: impl ExactSizeIterator<Item = u64>,
    (rule, lines): Axis,
    nnz: u64,
) -> Result<(), String> {
    let (found, needed) = (offsets.len(), u128::from(lines) + 1);
    if found as u128 != needed {
        let axis = if rule == Rule::Row { "rows" } else { "columns" };
        return Err(format!("{name} has {found} items, but {lines} {axis} need {needed}"));
    }
    Span { lines, base: 0, nnz }.check(offsets).map_err(|breach| format!("{name}{breach}"))
}
