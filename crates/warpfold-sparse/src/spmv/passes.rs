//! Going over a matrix once for each panel of its columns, with no copy of it.
//!
//! Each pass streams the whole matrix, but reads only a part of `x` that stays in the L2 cache.
//! That pays for narrow entries with widely scattered columns.

use warpfold::{DeviceInfo, Index};
use warpfold_sparse_kernels::SampleColumns;

use crate::{Complex64, CsrView, PlanOptions, Value};

const MAX_PASSES: u32 = 8;

// In bytes of streamed traffic, fitted to random columns on an H100.
/// What a read of `x` costs if it is the first in its group of columns, and misses the cache.
const MISS: f64 = 120.0;
/// What it costs if it hits.
const HIT: f64 = 12.0;
/// What a further pass costs for each of its bytes.
const AGAIN: f64 = 1.25;
/// The model is rough, so passes must promise this share of the time without them, or less.
const WORTHWHILE: f64 = 0.8;

/// Whether a matrix of this size takes one pass on `card`, whatever its values and however scattered its columns.
pub(crate) fn is_always_cached(card: &DeviceInfo, cols: usize, nnz: usize) -> bool {
    let (value, panel) =
        (size_of::<Complex64>() as f64, PlanOptions::default().panel_bytes_on(card));
    panel.is_none_or(|panel| fits(cols as f64, nnz as f64, value, panel as f64))
}

/// Few reads, like a short `x`, fit the cache as they are.
fn fits(cols: f64, strays: f64, value: f64, panel: f64) -> bool {
    cols * value <= panel || strays * SampleColumns::GROUP as f64 * value <= 2.0 * panel
}

/// How many passes are quickest, if `panel_bytes` of `x` stay in the cache.
pub(super) fn count<T: Value, O: Index, I: Index>(
    matrix: CsrView<T, O, I>,
    panel_bytes: u64,
) -> u32 {
    let [rows, cols, nnz] = [matrix.rows(), matrix.cols(), matrix.nnz()].map(|count| count as f64);
    let (value, panel) = (size_of::<T>() as f64, panel_bytes as f64);
    let strays = nnz * f64::from(matrix.facts.scatter);
    if fits(cols, strays, value, panel) || size_of::<I>() > 4 || matrix.cols() > i32::MAX as usize {
        return 1;
    }
    let pass = matrix.bytes() as f64 + 2.0 * rows * value;
    let cost = |passes: u32| {
        let passes = f64::from(passes);
        let missing = 1.0 - passes * panel / (cols * value);
        pass + (passes - 1.0) * AGAIN * pass + strays * HIT.max(missing * MISS)
    };
    let best = (2..=MAX_PASSES).min_by(|&left, &right| cost(left).total_cmp(&cost(right)));
    best.filter(|&passes| cost(passes) <= WORTHWHILE * cost(1)).unwrap_or(1)
}
