//! How a product's rows are divided among warps. It depends on the matrix alone, never on the card.

use warpfold::Result;
use warpfold::launch::{Call, Grid};
use warpfold_device::Global;
use warpfold_sparse_kernels::spmv::{CHUNK, Cut, MENDED_SPANS, Spans};
use warpfold_sparse_kernels::{Offsets, Sparse};

use super::options::Sizes;
use crate::launch::{thread_grid, warp_grid};

/// Spans shrink, down to a chunk, until a small matrix has this many.
const MIN_SPANS: u64 = 8192;
/// Spans grow until no row is split into more parts than this, which one warp then adds up.
const MAX_PARTS: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Division {
    /// The same number of rows for each warp. One launch.
    Even,
    /// Whole rows with about the same number of entries, which must first be found.
    WholeRows,
    /// The same, but long rows are split and must then be mended.
    SplitRows,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Schedule {
    division: Division,
    rows: u64,
    count: u64,
    size: u64,
    threads: u32,
}

impl Schedule {
    /// For `rows` rows with `nnz` entries, at most `longest` of them in one row.
    pub fn new(rows: usize, nnz: usize, longest: u64, sizes: Sizes) -> Self {
        let (rows, nnz, threads) = (rows as u64, nnz as u64, sizes.threads);
        let (work, most) = ((rows + nnz).max(1), sizes.span);
        let size = (work / MIN_SPANS).max(CHUNK.into()).min(most).max(work >> 30);

        let rows_in_span = (u128::from(size) * u128::from(rows) / u128::from(work)).max(1) as u64;
        // A small matrix can spare a warp for every few rows, and with it the launch that finds spans.
        let shares = [even_share(rows_in_span, sizes.even_divisor), rows.div_ceil(MIN_SPANS / 2)];
        let fits = |each: &u64| each.saturating_mul(longest) <= most.max(4 * size);
        if let Some(rows_each) = shares.into_iter().find(fits) {
            let count = rows.div_ceil(rows_each);
            return Self { division: Division::Even, rows, count, size: rows_each, threads };
        }
        // Longer spans take a warp longer, which pays only if they spare the launch that mends rows.
        let whole = if longest <= most / 2 { longest } else { 0 };
        let size = size.max(whole).max(longest / MAX_PARTS);
        let division = if longest > size { Division::SplitRows } else { Division::WholeRows };
        Self { division, rows, count: work.div_ceil(size), size, threads }
    }

    /// The length of the array of cuts, if one is needed.
    pub fn cut_words(&self) -> Option<usize> {
        (self.division != Division::Even).then_some(2 * (self.count as usize + 1))
    }

    /// The length of the array of carries, if one is needed.
    pub fn carries(&self) -> Option<usize> {
        (self.division == Division::SplitRows).then_some(self.count as usize)
    }

    /// Writes the cuts, if they are needed.
    pub fn cut(&self, call: &Call, offsets: Offsets, cuts: Global<u64>) -> Result<()> {
        if self.division == Division::Even {
            return Ok(());
        }
        call.launch(Sparse, &Cut(self.spans(offsets, cuts)), thread_grid(self.count + 1))
    }

    pub fn spans(&self, offsets: Offsets, cuts: Global<u64>) -> Spans {
        Spans { offsets, rows: self.rows, count: self.count, size: self.size, cuts }
    }

    pub fn grid(&self) -> Grid {
        warp_grid(self.count, self.threads)
    }

    /// The grid that adds the carries.
    pub fn mending_grid(&self) -> Grid {
        warp_grid(self.count.div_ceil(MENDED_SPANS), self.threads)
    }
}

/// The rows of each warp in an even division: a part of a span's, but two for each lane if the span
/// has them. A warp takes 32 rows at a time, so no lane is idle in its last turn.
fn even_share(rows_in_span: u64, divisor: u64) -> u64 {
    let share = (rows_in_span / divisor).max(rows_in_span.min(64));
    if share < 32 { share } else { share / 32 * 32 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{PlanFormat, PlanOptions};

    #[test]
    fn regular_rows_take_one_launch_and_only_long_ones_are_split() {
        let sizes = PlanOptions::default().sizes::<f64>(PlanFormat::Original);
        let of = |rows, nnz, longest| Schedule::new(rows, nnz, longest, sizes);
        assert_eq!(of(1 << 24, 7 << 24, 7).division, Division::Even);
        assert_eq!(of(1 << 24, 7 << 24, 900).division, Division::WholeRows);
        assert_eq!(of(1 << 24, 7 << 24, 1 << 20).division, Division::SplitRows);
        assert_eq!(of(8000, 50_000, 900).division, Division::Even);
        assert_eq!(of(80_000, 500_000, 900).division, Division::WholeRows);
        assert_eq!(of(8000, 50_000, 5000).size, CHUNK.into());
        let one_row = of(1, 5 << 30, 5 << 30);
        assert!(one_row.count <= MAX_PARTS + 1 && one_row.count * one_row.size > 5 << 30);
    }
}
