//! From CSR and CSC to dense.

use warpfold::{Buffer, Error, Index, Result, Stream};
use warpfold_sparse_kernels::Structure;
use warpfold_sparse_kernels::dense::{Expand, ExpandGroups, Step};
use warpfold_sparse_kernels::walks::{BATCH, Bands};

use crate::checks::expect_shape;
use crate::launch::{null, thread_grid, warp_grid};
use crate::{Axis, Compressed, DenseMut, Storage, Value};

/// A line gets one more warp for this many entries.
const WARP_ENTRIES: u64 = 2048;

/// A copy of a matrix's entries in which those that share a place are neighbours, in their order.
struct Groups<T, I> {
    lines: Buffer<I>,
    places: Buffer<I>,
    values: Buffer<T>,
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// Writes the matrix out in full. Entries in the same place are added in their order.
    ///
    /// A matrix that is not canonical and has a very long line is first sorted, in scratch, if the
    /// device has room for that.
    ///
    /// ```
    /// # use warpfold_sparse::{Csr, DenseMut};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::from_host(&stream, (2, 2), &[0, 2, 3], &[1, 1, 0], &[1.0, 2.0, 4.0])?;
    /// let mut dense = stream.allocate(4)?;
    /// a.to_dense(&stream, DenseMut::row_major(&mut dense, 2, 2)?)?;
    /// assert_eq!(stream.download(&dense)?, [0.0, 3.0, 4.0, 0.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn to_dense(&self, stream: &Stream, dense: DenseMut<T>) -> Result<()> {
        let DenseMut { mut items, geometry } = dense;
        expect_shape("dense", geometry.shape, "the matrix", self.shape())?;
        let groups = self.groups(stream)?;
        let (runs, run) = geometry.runs();
        let has_gaps = run != geometry.leading_dimension;
        if !has_gaps {
            stream.zero(items.reborrow().slice(..runs * run)?)?;
        }
        // SAFETY: the matrix is valid and has the view's shape. Only a canonical one is written by
        // several threads a line, and its entries all have places of their own.
        unsafe {
            stream.enqueue(|call| {
                let (matrix, items) = (self.bind(call)?.matrix, call.write("dense", items)?);
                let table = T::Table::default();
                if has_gaps {
                    let dense = geometry.row_major().at(items);
                    let grid = thread_grid(dense.rows * dense.cols);
                    call.launch(table, &Expand { matrix, dense, step: Step::Clear }, grid)?;
                }
                let dense = geometry.oriented::<A>().at(items);
                let Some(Groups { lines, places, values }) = &groups else {
                    let (step, warps) = self.expansion(&matrix.structure);
                    return call.launch(
                        table,
                        &Expand { matrix, dense, step },
                        warp_grid(warps, 256),
                    );
                };
                let kernel = ExpandGroups {
                    rows: call.indices("scratch", lines)?,
                    columns: call.indices("scratch", places)?,
                    values: if values.is_empty() { null() } else { call.read("scratch", values)? },
                    nnz: self.nnz() as u64,
                    base: self.base() as u64,
                    dense,
                };
                call.launch(table, &kernel, thread_grid(kernel.nnz))
            })
        }
    }

    /// How to write the entries where they lie, and the warps that this takes.
    fn expansion(&self, structure: &Structure) -> (Step, u64) {
        if !self.facts.canonical {
            let bands = Bands::new(structure, structure.rows);
            return (Step::Add(bands), bands.count());
        }
        let each = self.facts.longest.div_ceil(WARP_ENTRIES);
        match structure.rows.saturating_mul(each) {
            warps if warps <= structure.nnz / 8 => (Step::Store(each), warps),
            _ => (Step::Scatter, structure.nnz.div_ceil(BATCH)),
        }
    }

    /// The entries sorted by their place in a line, if that is sooner done than the longest line.
    fn groups(&self, stream: &Stream) -> Result<Option<Groups<T, I>>> {
        // A warp adds about 20 entries a microsecond. A sort takes 50, and one for 30,000 entries.
        let is_sooner = self.facts.longest / 20 > 50 + self.nnz() as u64 / 30_000;
        if self.facts.canonical || !is_sooner || self.check_lines_fit().is_err() {
            return Ok(None);
        }
        let sorted = self.with_entries(stream, |entries| {
            let mut lines = stream.scratch(self.nnz())?;
            let mut values = stream.scratch(self.values().map_or(0, |values| values.len()))?;
            let room = (lines.as_mut_slice(), values.as_mut_slice());
            let places = entries.flipped().sort_by_line(stream, room)?;
            Ok(Groups { lines, places, values })
        });
        match sorted {
            Err(Error::OutOfMemory { .. }) => Ok(None),
            sorted => sorted.map(Some),
        }
    }
}
