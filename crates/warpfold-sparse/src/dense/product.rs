//! The product of a CSR matrix and a dense one.

use warpfold::launch::{Call, Tuning, Tunings};
use warpfold::{Index, Operand, Result, Stream};
use warpfold_sparse_kernels::Teams;
use warpfold_sparse_kernels::dense::Strided;
use warpfold_sparse_kernels::spmm::{Spmm, Step, Work, has_runs, pack_items};

use crate::checks::{expect_shape, product_shape};
use crate::launch::{null, warp_grid};
use crate::{Compressed, Dense, DenseMut, Layout, Rows, Storage, Value};

const THREADS: u32 = 64;
/// The warps in the largest grid.
const MOST_TASKS: u64 = i32::MAX as u64 * (THREADS / 32) as u64;
/// The sums of spans may always take this many items.
const SPAN_ITEMS: u64 = 1 << 22;
/// Spans shrink until a small product has this many of their length.
const SHARES: u64 = 16_384;

/// Only its `min_tiles` counts, for [`Division::height`]. Twice as many warps about fill an H100.
const SPREAD: Tunings = {
    let mut tuning = Tuning::new(THREADS, 0);
    tuning.min_tiles = 1536;
    Tunings::new(tuning, tuning)
};

/// How a product is shared among warps. It depends on no address, and on the card only through the tuning.
struct Division {
    teams: Teams,
    /// The rows in a band of a large product.
    full_height: u32,
    span_shift: u32,
    /// How many spans are summed apart: none, unless a row has room for one.
    spans: u64,
    /// The columns that a warp takes, and those that a launch does: a whole number of tiles.
    tile: u64,
    panel: u64,
}

impl Division {
    fn new<T>([rows, nnz, longest]: [u64; 3], cols: u64, layout: Layout) -> Self {
        // Neighbouring lanes take what lies side by side in `B`: its columns, or else its rows.
        let teams =
            Teams::covering(if layout == Layout::RowMajor { cols } else { 1 }, pack_items::<T>());
        let (count, tile) =
            (u64::from(teams.count()), u64::from(teams.lanes() * pack_items::<T>()));
        let height = 1_u32 << (128 * count / nnz.div_ceil(rows.max(1)).max(1)).clamp(1, 32).ilog2();
        // A small product would wait for the warps of its longest rows. It takes shorter spans, if that
        // saves more than their launch costs.
        let (usual, work) = ((32 * count).max(256), nnz.saturating_mul(cols.div_ceil(tile)));
        let least = if longest < usual * 3 / 4 { usual } else { (8 * count).max(32) };
        // One warp adds up a row's spans, so they are at least as long as they are many.
        let span = (work / SHARES).clamp(least, usual).max(longest.isqrt()).next_power_of_two();
        let spans = if longest >= span { nnz / span } else { 0 };
        let most = SPAN_ITEMS.checked_div(spans).map_or(u64::MAX, |cols| cols.max(span / 2));
        let most = most.min(MOST_TASKS / rows.div_ceil(height.into()).max(spans).max(1) * tile);
        let panel = (most / tile).min(cols.div_ceil(tile)).max(1) * tile;
        Self { teams, full_height: height, span_shift: span.ilog2(), spans, tile, panel }
    }

    /// Bands are made lower until a small product has `min_tiles` of them, since a warp waits for one
    /// batch of its loads after another. The bound on those keeps them within one grid.
    fn height(&self, rows: u64, tuning: Tuning) -> u32 {
        let least = u64::from(tuning.min_tiles.clamp(1, 1 << 20));
        let rows_each = rows.saturating_mul(self.panel / self.tile) / least;
        1 << rows_each.clamp(1, self.full_height.into()).ilog2()
    }
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// `C = A B`, for dense matrices in any layout. The same input gives the same bits on every run.
    ///
    /// ```
    /// # use warpfold_sparse::{AsDense, Csr, DenseMut};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f32>::from_host(&stream, (2, 2), &[0, 2, 3], &[0, 1, 1], &[1.0, 2.0, 3.0])?;
    /// let (b, mut c) = (stream.upload(&[1.0, 2.0, 10.0, 20.0])?, stream.allocate(4)?);
    /// a.spmm(&stream, b.row_major(2, 2)?, DenseMut::row_major(&mut c, 2, 2)?)?;
    /// assert_eq!(stream.download(&c)?, [21.0, 42.0, 30.0, 60.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn spmm(&self, stream: &Stream, b: Dense<T>, c: DenseMut<T>) -> Result<()> {
        self.spmm_scaled(stream, T::ONE, b, T::ZERO, c)
    }

    /// `C = alpha A B + beta C`. If `beta` is zero, `C` is not read.
    ///
    /// ```
    /// # use warpfold_sparse::{AsDense, Csr, DenseMut};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<i32>::from_host(&stream, (1, 2), &[0, 2], &[0, 1], &[1, 2])?;
    /// let (b, mut c) = (stream.upload(&[1, 10, 2, 20])?, stream.upload(&[100, 200])?);
    /// a.spmm_scaled(&stream, -1, b.col_major(2, 2)?, 2, DenseMut::col_major(&mut c, 1, 2)?)?;
    /// assert_eq!(stream.download(&c)?, [179, 358]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn spmm_scaled<'a>(
        &self,
        stream: &Stream,
        alpha: impl Into<Operand<'a, T>>,
        b: Dense<T>,
        beta: impl Into<Operand<'a, T>>,
        c: DenseMut<T>,
    ) -> Result<()> {
        expect_shape(
            "c",
            c.geometry.shape,
            "the product",
            product_shape(self.shape(), b.shape())?,
        )?;
        let sizes = [self.rows() as u64, self.nnz() as u64, self.facts.longest];
        let cols = b.shape().1 as u64;
        let division = Division::new::<T>(sizes, cols, b.layout());
        let Division { teams, span_shift, spans, tile, panel, .. } = division;
        let mut scratch =
            (spans > 0).then(|| stream.scratch::<T>((spans * panel) as usize)).transpose()?;
        let factors = (alpha.into(), beta.into());
        // SAFETY: the matrix is valid and fits the dense ones, each of their items has one writer, and
        // a row reads only the spans that lie within it.
        unsafe {
            stream.enqueue(|call| {
                let (alpha, beta) = (
                    call.operand("alpha", Some(factors.0))?,
                    call.operand("beta", Some(factors.1))?,
                );
                let (a, b) = (self.bind(call)?.matrix, b.geometry.at(call.read("b", b.items)?));
                let c = c.geometry.at(call.write("c", c.items)?);
                let items =
                    scratch.as_mut().map_or(Ok(null()), |room| call.write("scratch", room))?;
                let spans =
                    Strided { items, rows: spans, cols: panel, row_stride: panel, col_stride: 1 };
                let height = division.height(c.rows, call.tuning(&SPREAD));
                let steps =
                    [(Step::SumSpans, spans.rows), (Step::SumRows, c.rows.div_ceil(height.into()))];
                // With no rows, no memory bounds the number of columns.
                for first in (0..cols).step_by(panel as usize).take_while(|_| c.rows > 0) {
                    let [b, c] = [b, c].map(|whole| {
                        let items = whole.items.skip(first.wrapping_mul(whole.col_stride));
                        Strided { items, cols: panel.min(cols - first), ..whole }
                    });
                    let has_pairs = size_of::<T>() == 4 && has_runs(&b, 2) && has_runs(&c, 2);
                    for (step, tasks_per_tile) in steps {
                        let tasks = tasks_per_tile * c.cols.div_ceil(tile);
                        launch(
                            call,
                            Work {
                                step,
                                alpha,
                                a,
                                b,
                                beta,
                                c,
                                teams,
                                has_pairs,
                                height,
                                span_shift,
                                spans,
                                tasks_per_tile,
                                tasks,
                            },
                        )?;
                    }
                }
                Ok(())
            })
        }
    }
}

fn launch<T: Value>(call: &Call, work: Work<T>) -> Result<()> {
    let (table, grid) = (T::Table::default(), warp_grid(work.tasks, THREADS));
    if [work.b, work.c].iter().all(|it| has_runs(it, pack_items::<T>())) {
        call.launch(table, &Spmm::<T, true>(work), grid)
    } else {
        call.launch(table, &Spmm::<T, false>(work), grid)
    }
}
