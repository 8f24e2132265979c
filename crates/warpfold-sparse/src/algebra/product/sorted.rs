//! The rows of a product whose terms are listed, sorted and added up, a piece at a time.

use warpfold::launch::Call;
use warpfold::{Buffer, DeviceRadixSort, DeviceSelect, DeviceTransform, Index, Result, Scalar};
use warpfold::{Slice, SliceMut, SortOptions, Stream, Sum};
use warpfold_sparse_kernels::Sparse;
use warpfold_sparse_kernels::algebra::{ExpandProducts, FindRows, Piece, PlaceSums};
use warpfold_sparse_kernels::walks::BATCH;

use super::pieces::Pieces;
use crate::algebra::chains::from_zero;
use crate::algebra::results::{Pattern, running_totals};
use crate::launch::{bits_below, null, thread_grid, warp_grid};
use crate::{Csr, CsrView, Value};

pub(super) struct Sorted<'a, T: Value, O: Index, I: Index> {
    a: CsrView<'a, T, O, I>,
    /// These rows of `A`, unless they are all.
    chosen: Option<Csr<T, O, I>>,
    /// Which they are.
    result_rows: Buffer<u64>,
    b: CsrView<'a, T, O, I>,
    /// For each of their entries, its row among them, and the terms before it.
    rows: Buffer<u64>,
    starts: Buffer<u64>,
    pieces: Pieces,
}

/// A piece's distinct keys, their sums, and where each row's start. Its terms are first listed here too.
pub(super) struct Distinct<T> {
    /// One or two words each.
    keys: Buffer<u32>,
    /// None if they are only counted.
    sums: Option<Buffer<T>>,
    count: Scalar<u64>,
    firsts: Buffer<u64>,
}

impl<'a, T: Value, O: Index, I: Index> Sorted<'a, T, O, I> {
    /// For some `rows` of `a` or else all, of which there is at least one. Waits for their number of terms.
    pub fn new(
        stream: &Stream,
        [a, b]: [CsrView<'a, T, O, I>; 2],
        rows: Option<Slice<u64>>,
        budget: Option<u64>,
    ) -> Result<Self> {
        let chosen = rows.map(|rows| a.select_rows(stream, rows)).transpose()?;
        let own = chosen.as_ref().map_or(a.view(), Csr::view);
        let terms = own.places().gather(b.line_ranges()?).map(|(start, end)| end - start);
        let starts = running_totals(stream, own.nnz(), |room| terms.write(stream, room))?;
        let mut result_rows = stream.scratch(own.rows())?;
        match rows {
            Some(rows) => stream.copy(rows, &mut result_rows),
            None => DeviceTransform::sequence(stream, &mut result_rows, 0, 1),
        }?;
        let mut rows = stream.scratch(own.nnz())?;
        own.expand_lines(stream, rows.as_mut_slice())?;

        let of_rows = || {
            let mut of_rows = stream.scratch::<u64>(own.rows() + 1)?;
            from_zero(own.offsets(), own.base()).gather(&starts).write(stream, &mut of_rows)?;
            stream.download(&of_rows)
        };
        let size = (own.rows(), stream.read(&starts, own.nnz())?);
        let pieces = Pieces::new(size, of_rows, (b.cols(), size_of::<T>() as u64), budget)?;
        Ok(Self { a, chosen, result_rows, b, rows, starts, pieces })
    }

    pub fn terms(&self) -> u64 {
        self.pieces.list.iter().map(|piece| piece.products).sum()
    }

    /// Writes the number of entries of each of these rows, in an array with an item for every row. If they
    /// are one piece, it returns their sums too, which spares a second sort.
    pub fn count(&self, stream: &Stream, mut counts: SliceMut<u64>) -> Result<Option<Distinct<T>>> {
        let mut distinct = self.room(stream, self.pieces.list.len() == 1)?;
        for &piece in &self.pieces.list {
            self.condense(stream, piece, &mut distinct)?;
            // SAFETY: `counts` has an item for every row of the result, and these are distinct.
            unsafe {
                stream.enqueue(|call| {
                    let counts = call.write("scratch", counts.reborrow())?;
                    let kernel = FindRows { counts, ..self.rows_of(call, piece, &mut distinct)? };
                    call.launch(Sparse, &kernel, thread_grid(piece.rows + 1))
                })
            }?;
        }
        Ok(distinct.sums.is_some().then_some(distinct))
    }

    /// Writes these rows of `result`, which has the product's shape and valid offsets. `counted` is
    /// what [`count`](Self::count) returned.
    pub fn fill(
        &self,
        stream: &Stream,
        counted: Option<Distinct<T>>,
        result: &mut Csr<T, O, I>,
        pattern: Pattern,
    ) -> Result<()> {
        let is_ready = counted.is_some();
        let mut distinct = counted.map_or_else(|| self.room(stream, true), Ok)?;
        for &piece in &self.pieces.list {
            if !is_ready {
                self.condense(stream, piece, &mut distinct)?;
            }
            // SAFETY: each key names a row of the piece and has a sum, those are distinct rows of the
            // result, and the kernel keeps within each of them.
            unsafe {
                stream.enqueue(|call| {
                    let found = self.rows_of(call, piece, &mut distinct)?;
                    if !is_ready {
                        call.launch(Sparse, &found, thread_grid(piece.rows + 1))?;
                    }
                    let sums =
                        call.read("scratch", distinct.sums.as_ref().expect("they were made"))?;
                    let kernel = PlaceSums { found, sums, target: result.target(call, pattern)? };
                    let grid = thread_grid(piece.products.max(piece.rows));
                    call.launch(T::Table::default(), &kernel, grid)
                })?;
            }
        }
        Ok(())
    }

    fn room(&self, stream: &Stream, has_sums: bool) -> Result<Distinct<T>> {
        Ok(Distinct {
            keys: self.pieces.array(stream, if self.pieces.has_narrow_keys { 1 } else { 2 })?,
            sums: has_sums.then(|| self.pieces.array(stream, 1)).transpose()?,
            count: stream.scratch_scalar()?,
            firsts: stream.scratch(self.pieces.most_rows() + 1)?,
        })
    }

    /// The search for the rows of `piece` among its keys, with no counts.
    fn rows_of(&self, call: &Call, piece: Piece, distinct: &mut Distinct<T>) -> Result<FindRows> {
        let keys = distinct.keys.as_slice();
        Ok(FindRows {
            piece,
            keys: match self.pieces.has_narrow_keys {
                true => call.indices("scratch", keys),
                false => call.indices("scratch", keys.try_cast::<u64>()?),
            }?,
            count: call.read("scratch", &distinct.count)?,
            firsts: call.write("scratch", &mut distinct.firsts)?,
            result_rows: call.read("scratch", &self.result_rows)?.skip(piece.first_row),
            counts: null(),
        })
    }

    /// Finds the distinct keys of `piece`, and their sums if there is room for those.
    fn condense(&self, stream: &Stream, piece: Piece, distinct: &mut Distinct<T>) -> Result<()> {
        match self.pieces.has_narrow_keys {
            true => self.condense_with::<u32>(stream, piece, distinct),
            false => self.condense_with::<u64>(stream, piece, distinct),
        }
    }

    fn condense_with<K: Index>(
        &self,
        stream: &Stream,
        piece: Piece,
        Distinct { keys, sums, count, .. }: &mut Distinct<T>,
    ) -> Result<()> {
        let (len, mut sorted) = (piece.products as usize, self.pieces.array::<K>(stream, 1)?);
        let (mut keys, mut sorted) =
            (keys.as_mut_slice().try_cast::<K>()?.slice(..len)?, sorted.slice_mut(..len)?);
        let order = SortOptions::ascending().bits(0..piece.column_bits + bits_below(piece.rows));
        let Some(sums) = sums else {
            self.expand(stream, piece, keys.reborrow(), None)?;
            DeviceRadixSort::keys(stream, &keys, sorted.reborrow(), order)?;
            return DeviceSelect::unique(stream, &sorted, keys, count);
        };
        let mut terms = self.pieces.array::<T>(stream, 1)?;
        let (mut sums, mut terms) = (sums.slice_mut(..len)?, terms.slice_mut(..len)?);
        self.expand(stream, piece, keys.reborrow(), Some(sums.reborrow()))?;
        DeviceRadixSort::pairs(stream, &keys, &sums, sorted.reborrow(), terms.reborrow(), order)?;
        terms.items().by_key(&sorted).aggregate(Sum).write_counted(stream, keys, sums, count)
    }

    /// Lists the keys of the terms of `piece`, and perhaps their values.
    fn expand<K: Index>(
        &self,
        stream: &Stream,
        piece: Piece,
        keys: SliceMut<K>,
        terms: Option<SliceMut<T>>,
    ) -> Result<()> {
        let a = self.chosen.as_ref().map_or(self.a.view(), Csr::view);
        // SAFETY: the starts are those of these matrices, and the outputs have an item for each term.
        unsafe {
            stream.enqueue(|call| {
                let kernel = ExpandProducts {
                    a: a.bind(call)?.matrix,
                    b: self.b.bind(call)?.matrix,
                    piece,
                    rows: call.read("scratch", &self.rows)?,
                    starts: call.read("scratch", &self.starts)?,
                    keys: K::indices(call.write("scratch", keys)?),
                    products: terms.map_or(Ok(null()), |terms| call.write("scratch", terms))?,
                };
                call.launch(
                    T::Table::default(),
                    &kernel,
                    warp_grid(piece.products.div_ceil(BATCH), 128),
                )
            })
        }
    }
}
