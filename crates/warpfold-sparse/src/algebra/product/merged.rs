//! The rows of a product that are merged from a few short rows of `B`.

use warpfold::launch::Call;
use warpfold::{
    Bins, Buffer, DeviceHistogram, DeviceRadixSort, Index, Result, Slice, SliceMut, SortOptions,
    Stream,
};
use warpfold_device::simt::LANES;
use warpfold_sparse_kernels::algebra::{Class, ClassifyRows, CountMerged, FillMerged, MergedRows};
use warpfold_sparse_kernels::{Matrix, Sparse};

use crate::algebra::results::Pattern;
use crate::launch::{null, thread_grid, warp_grid};
use crate::{Csr, CsrView, Value};

const THREADS: u32 = 128;

pub(super) struct Merged<'a, T: Value, O: Index, I: Index> {
    a: CsrView<'a, T, O, I>,
    b: CsrView<'a, T, O, I>,
    /// The rows that are merged, with like ones together, and then the others.
    order: Buffer<u64>,
    count: usize,
    /// The words of each [`Class`], and the tasks of all.
    classes: Buffer<[u64; 4]>,
    tasks: u64,
}

impl<'a, T: Value, O: Index, I: Index> Merged<'a, T, O, I> {
    /// Waits to learn which rows can be merged.
    pub fn new(stream: &Stream, a: CsrView<'a, T, O, I>, b: CsrView<'a, T, O, I>) -> Result<Self> {
        let mut keys = stream.scratch::<u8>(a.rows())?;
        // SAFETY: the matrices are valid and fit each other, and there is a key for each row.
        unsafe {
            stream.enqueue(|call| {
                let kernel = ClassifyRows {
                    a: a.bind(call)?.matrix.structure,
                    b: b.bind(call)?.matrix.structure,
                    width: b.cols() as u64,
                    keys: call.write("scratch", &mut keys)?,
                };
                call.launch(Sparse, &kernel, thread_grid(kernel.a.rows))
            })?;
        }
        let mut order = stream.scratch(a.rows())?;
        DeviceRadixSort::indices(stream, &keys, &mut order, SortOptions::ascending())?;
        let mut counts = stream.scratch(1 << u8::BITS)?;
        DeviceHistogram::count(stream, &keys, Bins::indices(), &mut counts)?;
        let (mut classes, mut tasks, mut end) = (Vec::new(), 0, 0);
        for (key, rows) in (0..=u8::MAX).zip(stream.download(&counts)?) {
            if let Some(lanes) = ClassifyRows::lanes(key).filter(|_| rows > 0) {
                classes.push([tasks, end, end + rows, lanes]);
                (tasks, end) = (tasks + (rows * lanes).div_ceil(LANES.into()), end + rows);
            }
        }
        Ok(Self { a, b, order, count: end as usize, classes: stream.upload(&classes)?, tasks })
    }

    /// The rows that are not merged, in rising order.
    pub fn other_rows(&self) -> Result<Slice<'_, u64>> {
        self.order.slice(self.count..)
    }

    fn bind(&self, call: &Call) -> Result<MergedRows<T>> {
        Ok(MergedRows {
            a: self.a.bind(call)?.matrix,
            b: self.b.bind(call)?.matrix,
            order: call.read("scratch", &self.order)?,
            classes: call.read("scratch", &self.classes)?.cast::<Class>(),
            class_count: self.classes.len() as u64,
            tasks: self.tasks,
        })
    }

    /// Writes the number of entries of each of these rows, in an array with an item for every row.
    pub fn count(&self, stream: &Stream, counts: SliceMut<u64>) -> Result<()> {
        // SAFETY: the rows are distinct, and were found fit to be merged.
        unsafe {
            stream.enqueue(|call| {
                let MergedRows { a, b, order, classes, class_count, tasks } = self.bind(call)?;
                let [a, b] =
                    [a, b].map(|Matrix { structure, .. }| Matrix { structure, values: null() });
                let rows = MergedRows { a, b, order, classes, class_count, tasks };
                let kernel = CountMerged { rows, counts: call.write("scratch", counts)? };
                call.launch(Sparse, &kernel, warp_grid(tasks, THREADS))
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
                call.launch(T::Table::default(), &kernel, warp_grid(self.tasks, THREADS))
            })
        }
    }
}
