//! The rows of a product whose terms are listed, sorted and added up, a piece at a time.

use bytemuck::Pod;
use warpfold::launch::Call;
use warpfold::{Buffer, DeviceRadixSort, DeviceSelect, Error, Index, Result, Scalar};
use warpfold::{Slice, SliceMut, SortOptions, Stream, Sum};
use warpfold_sparse_kernels::Sparse;
use warpfold_sparse_kernels::algebra::{ExpandProducts, FindRows, Piece, PlaceSums};
use warpfold_sparse_kernels::walks::BATCH;

use crate::algebra::chains::from_zero;
use crate::algebra::results::{Pattern, running_totals};
use crate::launch::{bits_below, null, thread_grid, warp_grid};
use crate::{Csr, CsrView, Value};

/// The bytes that a piece takes if there is no budget, unless one row needs more.
const PIECE_BYTES: u64 = 256 << 20;
/// Keys have 32 bits if pieces then have this many terms on average, which repays their launches.
const LEAST_NARROW_PIECE: u64 = 1 << 21;

pub(super) struct Sorted<'a, T: Value, O: Index, I: Index> {
    /// These rows of `A`.
    a: Csr<T, O, I>,
    b: CsrView<'a, T, O, I>,
    /// For each entry of `a`, its row, and the terms before it.
    rows: Buffer<u64>,
    starts: Buffer<u64>,
    pieces: Pieces,
}

struct Pieces {
    list: Vec<Piece>,
    has_narrow_keys: bool,
}

impl Pieces {
    /// Cuts rows that have `starts` terms before them. A term takes its key and its value three
    /// times: where it is listed, in the sort, and among the sums.
    fn new(starts: &[u64], width: usize, value_bytes: u64, budget: Option<u64>) -> Result<Self> {
        let (rows, column_bits) = (starts.len() - 1, bits_below(width as u64));
        let narrow_rows = (1_u64 << 32) >> column_bits;
        let has_narrow_keys =
            narrow_rows > 0 && starts[rows] / LEAST_NARROW_PIECE >= (rows as u64 - 1) / narrow_rows;
        let (key_bytes, most_rows) =
            if has_narrow_keys { (4, narrow_rows) } else { (8, u64::MAX >> column_bits) };
        let term_bytes = 3 * (key_bytes + value_bytes);
        let (room, mut list, mut first) =
            (budget.unwrap_or(PIECE_BYTES) / term_bytes, Vec::new(), 0);
        while first < rows {
            let fitting = starts[first + 1..].partition_point(|&end| end - starts[first] <= room);
            let count = fitting.clamp(1, most_rows as usize);
            let products = starts[first + count] - starts[first];
            if let Some(budget) = budget.filter(|_| fitting == 0) {
                let longest = starts.windows(2).map(|row| row[1] - row[0]).fold(0, u64::max);
                let reason = format!(
                    "is {budget}, but a row of {longest} terms needs {} bytes",
                    longest * term_bytes
                );
                return Err(Error::invalid("memory_budget", reason));
            }
            list.push(Piece { first_row: first as u64, rows: count as u64, products, column_bits });
            first += count;
        }
        Ok(Self { list, has_narrow_keys })
    }

    /// Scratch with room for an item for each term of any piece.
    fn array<U: Pod>(&self, stream: &Stream) -> Result<Buffer<U>> {
        stream.scratch(self.list.iter().map(|piece| piece.products).fold(0, u64::max) as usize)
    }
}

fn sort_options(piece: Piece) -> SortOptions {
    SortOptions::ascending().bits(0..piece.column_bits + bits_below(piece.rows))
}

/// A piece's distinct keys, and where each row's start.
struct Distinct<K> {
    keys: Buffer<K>,
    count: Scalar<u64>,
    firsts: Buffer<u64>,
}

impl<K: Index> Distinct<K> {
    fn new(stream: &Stream, pieces: &Pieces) -> Result<Self> {
        let rows = pieces.list.iter().map(|piece| piece.rows).fold(0, u64::max) as usize;
        Ok(Self {
            keys: pieces.array(stream)?,
            count: stream.scratch_scalar()?,
            firsts: stream.scratch(rows + 1)?,
        })
    }

    /// Launches the search for the rows of `piece`, which are among `result_rows`.
    fn find_rows(
        &mut self,
        call: &Call,
        piece: Piece,
        result_rows: Slice<u64>,
        counts: Option<SliceMut<u64>>,
    ) -> Result<FindRows> {
        let kernel = FindRows {
            piece,
            keys: call.indices("scratch", &self.keys)?,
            count: call.read("scratch", &self.count)?,
            firsts: call.write("scratch", &mut self.firsts)?,
            result_rows: call.read("scratch", result_rows)?.skip(piece.first_row),
            counts: counts.map_or(Ok(null()), |counts| call.write("scratch", counts))?,
        };
        call.launch(Sparse, &kernel, thread_grid(piece.rows + 1)).map(|()| kernel)
    }
}

impl<'a, T: Value, O: Index, I: Index> Sorted<'a, T, O, I> {
    /// For some `rows` of `a`, of which there is at least one. Waits for their numbers of terms.
    pub fn new(
        stream: &Stream,
        a: CsrView<T, O, I>,
        rows: Slice<u64>,
        b: CsrView<'a, T, O, I>,
        budget: Option<u64>,
    ) -> Result<Self> {
        let a = a.select_rows(stream, rows)?;
        let terms = a.places().gather(b.line_ranges()?).map(|(start, end)| end - start);
        let starts = running_totals(stream, a.nnz(), |room| terms.write(stream, room))?;
        let mut row_starts = stream.scratch::<u64>(a.rows() + 1)?;
        let offsets = from_zero(a.offsets(), a.base());
        offsets.gather(&starts).write(stream, &mut row_starts)?;
        let pieces =
            Pieces::new(&stream.download(&row_starts)?, b.cols(), size_of::<T>() as u64, budget)?;
        let mut rows = stream.scratch(a.nnz())?;
        a.expand_lines(stream, rows.as_mut_slice())?;
        Ok(Self { a, b, rows, starts, pieces })
    }

    /// Writes the number of entries of each of these rows, at its place among `rows`.
    pub fn count(&self, stream: &Stream, rows: Slice<u64>, counts: SliceMut<u64>) -> Result<()> {
        match self.pieces.has_narrow_keys {
            true => self.count_with::<u32>(stream, rows, counts),
            false => self.count_with::<u64>(stream, rows, counts),
        }
    }

    /// Writes these `rows` of `result`, which has the product's shape and valid offsets.
    pub fn fill(
        &self,
        stream: &Stream,
        rows: Slice<u64>,
        result: &mut Csr<T, O, I>,
        pattern: Pattern,
    ) -> Result<()> {
        match self.pieces.has_narrow_keys {
            true => self.fill_with::<u32>(stream, rows, result, pattern),
            false => self.fill_with::<u64>(stream, rows, result, pattern),
        }
    }

    fn count_with<K: Index>(
        &self,
        stream: &Stream,
        rows: Slice<u64>,
        mut counts: SliceMut<u64>,
    ) -> Result<()> {
        let (mut keys, mut distinct) =
            (self.pieces.array::<K>(stream)?, Distinct::<K>::new(stream, &self.pieces)?);
        for &piece in &self.pieces.list {
            let mut keys = keys.slice_mut(..piece.products as usize)?;
            self.expand(stream, piece, keys.reborrow(), None)?;
            DeviceRadixSort::keys_in_place(stream, keys.reborrow(), sort_options(piece))?;
            DeviceSelect::unique(stream, &keys, &mut distinct.keys, &mut distinct.count)?;
            // SAFETY: `counts` has an item for every row of the result, and `rows` are distinct.
            unsafe {
                stream
                    .enqueue(|call| distinct.find_rows(call, piece, rows, Some(counts.reborrow())))
            }?;
        }
        Ok(())
    }

    fn fill_with<K: Index>(
        &self,
        stream: &Stream,
        rows: Slice<u64>,
        result: &mut Csr<T, O, I>,
        pattern: Pattern,
    ) -> Result<()> {
        let (mut keys, mut distinct) =
            (self.pieces.array::<K>(stream)?, Distinct::<K>::new(stream, &self.pieces)?);
        let (mut terms, mut sums) =
            (self.pieces.array::<T>(stream)?, self.pieces.array::<T>(stream)?);
        for &piece in &self.pieces.list {
            let len = piece.products as usize;
            let (mut keys, mut terms) = (keys.slice_mut(..len)?, terms.slice_mut(..len)?);
            self.expand(stream, piece, keys.reborrow(), Some(terms.reborrow()))?;
            DeviceRadixSort::pairs_in_place(
                stream,
                keys.reborrow(),
                terms.reborrow(),
                sort_options(piece),
            )?;
            let runs = terms.items().by_key(&keys).aggregate(Sum);
            runs.write_counted(stream, &mut distinct.keys, &mut sums, &mut distinct.count)?;
            // SAFETY: each key names a row of the piece and has a sum, `rows` are distinct rows of the
            // result, and the kernel keeps within each of them.
            unsafe {
                stream.enqueue(|call| {
                    let found = distinct.find_rows(call, piece, rows, None)?;
                    let kernel = PlaceSums {
                        found,
                        sums: call.read("scratch", &sums)?,
                        target: result.target(call, pattern)?,
                    };
                    call.launch(
                        T::Table::default(),
                        &kernel,
                        thread_grid(piece.products.max(piece.rows)),
                    )
                })?;
            }
        }
        Ok(())
    }

    /// Lists the keys of the terms of `piece`, and perhaps their values.
    fn expand<K: Index>(
        &self,
        stream: &Stream,
        piece: Piece,
        keys: SliceMut<K>,
        terms: Option<SliceMut<T>>,
    ) -> Result<()> {
        // SAFETY: the starts are those of these matrices, and the outputs have an item for each term.
        unsafe {
            stream.enqueue(|call| {
                let kernel = ExpandProducts {
                    a: self.a.bind(call)?.matrix,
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
