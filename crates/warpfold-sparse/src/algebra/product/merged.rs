//! The rows of a product that are merged from a few short rows of `B`.

use warpfold::launch::Call;
use warpfold::{Buffer, DeviceRadixSort, Index, Result, Slice, SliceMut, SortOptions, Stream};
use warpfold_sparse_kernels::algebra::{ClassifyRows, CountMerged, FillMerged, LISTS, MergedRows};
use warpfold_sparse_kernels::{Matrix, Sparse, Teams};

use crate::algebra::results::Pattern;
use crate::launch::{null, thread_grid, warp_grid};
use crate::{Csr, CsrView, Value};

const THREADS: u32 = 128;
/// So many rows fill a card even if a warp takes 32, and then no short one gets more lanes than it needs.
const MANY_ROWS: usize = 1 << 20;

pub(super) struct Merged<'a, T: Value, O: Index, I: Index> {
    a: CsrView<'a, T, O, I>,
    b: CsrView<'a, T, O, I>,
    /// The rows that are merged, with like ones together, and then the others.
    order: Buffer<u64>,
    count: usize,
}

impl<'a, T: Value, O: Index, I: Index> Merged<'a, T, O, I> {
    /// Waits to learn which rows can be merged.
    pub fn new(stream: &Stream, a: CsrView<'a, T, O, I>, b: CsrView<'a, T, O, I>) -> Result<Self> {
        let (mut keys, mut count) =
            (stream.scratch::<u8>(a.rows())?, stream.scratch_scalar::<u64>()?);
        stream.zero(&mut count)?;
        // SAFETY: the matrices are valid and fit each other, there is a key for each row, and the
        // count is added atomically.
        unsafe {
            stream.enqueue(|call| {
                let kernel = ClassifyRows {
                    a: a.bind(call)?.matrix.structure,
                    b: b.bind(call)?.matrix.structure,
                    width: b.cols() as u64,
                    keys: call.write("scratch", &mut keys)?,
                    merged: call.write("scratch", &mut count)?,
                };
                call.launch(Sparse, &kernel, thread_grid(kernel.a.rows))
            })?;
        }
        let mut order = stream.scratch(a.rows())?;
        DeviceRadixSort::indices(stream, &keys, &mut order, SortOptions::ascending())?;
        Ok(Self { a, b, order, count: stream.get(&count)? as usize })
    }

    /// The rows that are not merged, in rising order.
    pub fn other_rows(&self) -> Result<Slice<'_, u64>> {
        self.order.slice(self.count..)
    }

    fn bind(&self, call: &Call) -> Result<MergedRows<T>> {
        let lists = if self.count < MANY_ROWS { self.a.nnz() / self.a.rows().max(1) } else { 1 };
        Ok(MergedRows {
            a: self.a.bind(call)?.matrix,
            b: self.b.bind(call)?.matrix,
            order: call.read("scratch", &self.order)?,
            count: self.count as u64,
            teams: Teams::covering(lists as u64, LISTS),
        })
    }

    /// Writes the number of entries of each of these rows, in an array with an item for every row.
    pub fn count(&self, stream: &Stream, counts: SliceMut<u64>) -> Result<()> {
        // SAFETY: the rows are distinct, and were found fit to be merged.
        unsafe {
            stream.enqueue(|call| {
                let MergedRows { a, b, order, count, teams } = self.bind(call)?;
                let [a, b] =
                    [a, b].map(|Matrix { structure, .. }| Matrix { structure, values: null() });
                let rows = MergedRows { a, b, order, count, teams };
                let kernel = CountMerged { rows, counts: call.write("scratch", counts)? };
                call.launch(Sparse, &kernel, warp_grid(rows.tasks(), THREADS))
            })
        }
    }

    /// Writes these rows of `result`, which has the product's shape and valid offsets.
    pub fn fill(&self, stream: &Stream, result: &mut Csr<T, O, I>, pattern: Pattern) -> Result<()> {
        // SAFETY: as for `count`, and the kernel keeps within each row of the result.
        unsafe {
            stream.enqueue(|call| {
                let kernel =
                    FillMerged { rows: self.bind(call)?, target: result.target(call, pattern)? };
                call.launch(T::Table::default(), &kernel, warp_grid(kernel.rows.tasks(), THREADS))
            })
        }
    }
}
