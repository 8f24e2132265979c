//! The product of a CSR matrix on the host and a vector on the host.

use std::ops::Range;

use warpfold::streaming::{Downloads, Uploads};
use warpfold::{Buffer, Index, Result, Streaming};

use super::{FIXED_BYTES, HostCsr, MAX_PIECE, position};
use crate::checks::expect_len;
use crate::{CsrView, IndexBase, Value};

/// Some of the matrix's entries, and the rows that they are in. The last row may go on.
struct Piece {
    rows: Range<usize>,
    entries: Range<usize>,
    splits_a_row: bool,
}

/// The most rows and entries in a piece.
#[derive(Clone, Copy)]
struct Capacity {
    rows: usize,
    entries: usize,
}

/// How `x` reaches the device.
enum Vector<'a, T> {
    /// All of it is there.
    Resident(Buffer<T>),
    /// It does not fit, so each piece brings the item that each of its entries needs.
    Gathered(Box<Uploads<'a, T>>),
}

impl<T: Value, O: Index, I: Index> HostCsr<'_, T, O, I> {
    /// `y = A x`. The same input and budget give the same bits on every run.
    ///
    /// The matrix crosses the link once, and so does `x` if it takes under three quarters of the
    /// budget. Otherwise the host gathers an item of `x` for each entry, which is slower.
    pub fn spmv(&self, streaming: &Streaming, x: &[T], y: &mut [T]) -> Result<()> {
        self.multiply(streaming, x, y, |product, _| product)
    }

    /// `y = alpha A x + beta y`. If `beta` is zero, `y` is not read.
    pub fn spmv_scaled(
        &self,
        streaming: &Streaming,
        alpha: T,
        x: &[T],
        beta: T,
        y: &mut [T],
    ) -> Result<()> {
        let scale = |factor: T, item: T| if factor == T::ONE { item } else { factor.times(item) };
        self.multiply(streaming, x, y, |product, old| match scale(alpha, product) {
            scaled if beta == T::ZERO => scaled,
            scaled => scaled.plus(scale(beta, old)),
        })
    }

    /// Sets each item of `y` to `update` of its row's product and its old value.
    fn multiply(
        &self,
        streaming: &Streaming,
        x: &[T],
        y: &mut [T],
        update: impl Fn(T, T) -> T,
    ) -> Result<()> {
        let ((rows, cols), stream) = (self.shape(), streaming.stream());
        expect_len("x", x, "the matrix's columns", cols)?;
        expect_len("y", &*y, "the matrix's rows", rows)?;
        let (capacity, mut vector) = self.plan(streaming, x)?;
        let mut offsets = Uploads::<u32>::new(stream.device(), capacity.rows + 1);
        let mut indices = Uploads::<I>::new(stream.device(), capacity.entries);
        let mut values = Uploads::<T>::new(stream.device(), capacity.entries);
        let mut products = Downloads::<T>::new(stream.device(), capacity.rows);

        // The part of a split row's product that earlier pieces gave.
        let mut carry = None;
        let mut store = |piece: Option<Piece>, products: &[T]| {
            let Some(piece) = piece else { return };
            for (row, &product) in piece.rows.clone().zip(products) {
                match carry.take().map_or(product, |before: T| before.plus(product)) {
                    part if piece.splits_a_row && row + 1 == piece.rows.end => carry = Some(part),
                    whole => y[row] = update(whole, y[row]),
                }
            }
            streaming
                .report((piece.rows.end + piece.entries.end) as u64, (rows + self.nnz()) as u64);
        };

        // In each turn one piece is uploaded, one multiplied and one downloaded.
        let (mut uploaded, mut multiplied): (Option<Piece>, _) = (None, None);
        for next in self.pieces(capacity).map(Some).chain([None]) {
            if let Some(Piece { rows, entries, .. }) = &next {
                offsets.send_with(rows.len() + 1, |local| {
                    for (local, &offset) in local.iter_mut().zip(&self.offsets()[rows.start..]) {
                        *local = (position(offset).clamp(entries.start, entries.end)
                            - entries.start) as u32;
                    }
                })?;
                values.send(&self.values()[entries.clone()])?;
                vector.send(x, &self.indices()[entries.clone()], &mut indices)?;
            }
            let Some(piece) = std::mem::replace(&mut uploaded, next) else { continue };
            let x = match &mut vector {
                Vector::Resident(x) => x.as_slice(),
                Vector::Gathered(items) => items.receive()?,
            };
            let (shape, base) = ((piece.rows.len(), x.len()), IndexBase::Zero);
            CsrView::from_parts(
                stream,
                shape,
                offsets.receive()?,
                indices.receive()?,
                values.receive()?,
                base,
            )?
            .spmv(stream, x, products.room(shape.0)?)?;
            store(multiplied.replace(piece), products.fetch(shape.0)?);
        }
        store(multiplied, products.finish()?);
        Ok(())
    }

    /// Shares the budget between `x`, a piece's rows and its entries.
    fn plan<'x>(&self, streaming: &Streaming, x: &[T]) -> Result<(Capacity, Vector<'x, T>)> {
        // Each counts a byte of scratch.
        let (row, entry) =
            (size_of::<u32>() + size_of::<T>() + 1, size_of::<I>() + size_of::<T>() + 1);
        let beside_x = streaming.piece_bytes(
            FIXED_BYTES + size_of_val(x) as u64,
            (size_of_val(x) / 8).clamp(256, 1 << 24),
        );
        let (room, entry) = match beside_x {
            Ok(room) => (room, entry),
            Err(_) => (streaming.piece_bytes(FIXED_BYTES, 256)?, entry + size_of::<T>()),
        };
        let (room, rows, nnz) = (room.min(MAX_PIECE), self.shape().0, self.nnz());
        let share = (rows * row) as f64 / (rows * row + nnz * entry + 1) as f64;
        let most_rows =
            ((room as f64 * share.clamp(1.0 / 16.0, 0.75)) as usize / row).min(rows).max(1);
        let capacity = Capacity {
            rows: most_rows,
            entries: ((room - most_rows * row) / entry).min(nnz).max(1),
        };
        let vector = match beside_x {
            Ok(_) => Vector::Resident(streaming.stream().upload(x)?),
            Err(_) => {
                Vector::Gathered(Uploads::new(streaming.stream().device(), capacity.entries).into())
            }
        };
        Ok((capacity, vector))
    }

    fn pieces(&self, capacity: Capacity) -> impl Iterator<Item = Piece> {
        let (offsets, rows) = (self.offsets(), self.shape().0);
        let (mut row, mut entry) = (0, 0);
        std::iter::from_fn(move || {
            let ends = offsets[row + 1..=rows.min(row + capacity.rows)].split_last()?;
            let entries = entry..position(*ends.0).min(entry + capacity.entries);
            let count = 1 + ends.1.partition_point(|&end| position(end) < entry + capacity.entries);
            let splits_a_row = position(offsets[row + count]) > entries.end;
            let piece = Piece { rows: row..row + count, entries, splits_a_row };
            (row, entry) = (piece.rows.end - usize::from(splits_a_row), piece.entries.end);
            Some(piece)
        })
    }
}

impl<T: Value> Vector<'_, T> {
    /// Sends the indices with which the entries in `columns` find their items on the device.
    fn send<'i, I: Index>(
        &mut self,
        x: &[T],
        columns: &'i [I],
        indices: &mut Uploads<'i, I>,
    ) -> Result<()> {
        let Self::Gathered(items) = self else { return indices.send(columns) };
        items.send_with(columns.len(), |items| {
            items.iter_mut().zip(columns).for_each(|(item, &column)| *item = x[position(column)]);
        })?;
        indices.send_with(columns.len(), |indices| {
            (0..)
                .zip(indices)
                .for_each(|(at, index)| *index = I::try_from(at).unwrap_or(I::zeroed()));
        })
    }
}
