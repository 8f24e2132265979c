//! From CSR and CSC to dense.

use warpfold::{Buffer, DeviceRadixSort, Error, Index, Result, SortOptions, Stream};
use warpfold_sparse_kernels::dense::{Expand, ExpandGroups, KeyEntries, Step};
use warpfold_sparse_kernels::walks::{BATCH, Bands};
use warpfold_sparse_kernels::{Offsets, Sparse, Structure};

use crate::checks::expect_shape;
use crate::launch::{bits_below, null, thread_grid, warp_grid};
use crate::{Axis, Compressed, DenseMut, Storage, Value};

/// A line gets one more warp for this many entries.
const WARP_ENTRIES: u64 = 2048;

/// A copy of a matrix's entries in which those that share a place are neighbours, in their order.
struct Groups<K, T> {
    keys: Buffer<K>,
    /// None for a pattern.
    values: Option<Buffer<T>>,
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
        expect_shape("dense", dense.geometry.shape, "the matrix", self.shape())?;
        match bits_below(self.facts.lines as u64) + self.place_bits() {
            ..=32 => self.expand(stream, self.groups::<u32>(stream)?, dense),
            _ => self.expand(stream, self.groups::<u64>(stream)?, dense),
        }
    }

    fn place_bits(&self) -> u32 {
        bits_below(self.facts.width as u64)
    }

    fn expand<K: Index>(
        &self,
        stream: &Stream,
        groups: Option<Groups<K, T>>,
        DenseMut { mut items, geometry }: DenseMut<T>,
    ) -> Result<()> {
        let (runs, run) = geometry.runs();
        let has_gaps = run != geometry.leading_dimension;
        if !has_gaps {
            stream.zero(items.reborrow().slice(..runs * run)?)?;
        }
        // SAFETY: the matrix is valid and has the view's shape. Several threads write a line only
        // if its entries have places of their own, or are in groups of which each has one writer.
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
                let Some(Groups { keys, values }) = &groups else {
                    let (step, warps) = self.expansion(&matrix.structure);
                    return call.launch(
                        table,
                        &Expand { matrix, dense, step },
                        warp_grid(warps, 256),
                    );
                };
                let kernel = ExpandGroups {
                    keys: Offsets::new(call.read("scratch", keys)?, 0),
                    column_bits: self.place_bits(),
                    values: values.as_ref().map_or(Ok(null()), |it| call.read("scratch", it))?,
                    nnz: self.nnz() as u64,
                    dense,
                };
                call.launch(
                    table,
                    &kernel,
                    thread_grid(kernel.nnz.div_ceil(ExpandGroups::<T>::ENTRIES)),
                )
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
    fn groups<K: Index>(&self, stream: &Stream) -> Result<Option<Groups<K, T>>> {
        // A warp adds about 20 entries a microsecond. A sort takes 50, and one for 30,000 entries.
        let is_sooner = self.facts.longest / 20 > 50 + self.nnz() as u64 / 30_000;
        if self.facts.canonical || !is_sooner {
            return Ok(None);
        }
        match self.sort_by_place(stream) {
            Err(Error::OutOfMemory { .. }) => Ok(None),
            sorted => sorted.map(Some),
        }
    }

    /// The lines ride along in the keys. They ascend already, and the sort is stable.
    fn sort_by_place<K: Index>(&self, stream: &Stream) -> Result<Groups<K, T>> {
        let (mut unsorted, mut keys) =
            (stream.scratch::<K>(self.nnz())?, stream.scratch(self.nnz())?);
        // SAFETY: the matrix is valid, and there is a key for each entry.
        unsafe {
            stream.enqueue(|call| {
                let kernel = KeyEntries {
                    structure: self.bind(call)?.matrix.structure,
                    column_bits: self.place_bits(),
                    keys: K::indices(call.write("scratch", &mut unsorted)?),
                };
                call.launch(Sparse, &kernel, warp_grid(kernel.structure.nnz.div_ceil(BATCH), 256))
            })
        }?;
        let options = SortOptions::ascending().bits(0..self.place_bits());
        let Some(values) = self.values() else {
            DeviceRadixSort::keys(stream, &unsorted, &mut keys, options)?;
            return Ok(Groups { keys, values: None });
        };
        let mut moved = stream.scratch(self.nnz())?;
        DeviceRadixSort::pairs(stream, &unsorted, values, &mut keys, &mut moved, options)?;
        Ok(Groups { keys, values: Some(moved) })
    }
}
