//! A CSR matrix whose rows are shared out among the ranks.

use std::fmt;

use warpfold::{Slice, SliceMut, Stream};
use warpfold_sparse::{AnyCsr, Value};

use crate::error::with_capacity;
use crate::ghosts::Ghosts;
use crate::{Distribution, Ranks, Result, block};

/// Rows and columns, and their values.
pub(crate) struct Entries<T> {
    pub places: Vec<[u64; 2]>,
    pub values: Vec<T>,
}

/// A matrix of which each rank holds some rows, made by a [`MatrixBuilder`](crate::MatrixBuilder).
///
/// As in PETSc, a rank keeps two blocks: the entries in the columns whose items of `x` it holds,
/// and the rest, whose items are ghosts from other ranks. The [crate's example](crate) uses one.
pub struct DistributedCsr<'a, T: Value> {
    ranks: &'a Ranks,
    rows: Distribution,
    cols: Distribution,
    diagonal: AnyCsr<T>,
    off_diagonal: AnyCsr<T>,
    ghosts: Ghosts<T>,
}

impl<'a, T: Value> DistributedCsr<'a, T> {
    /// From this rank's entries, which are sorted and distinct.
    pub(crate) fn new(
        ranks: &'a Ranks,
        stream: &Stream,
        (rows, cols): (Distribution, Distribution),
        entries: warpfold::Result<Entries<T>>,
    ) -> Result<Self> {
        let blocks = entries.and_then(|entries| split(stream, &rows, &cols, &entries));
        let (diagonal, off_diagonal, needed) = ranks.agree(blocks)?;
        let ghosts = Ghosts::new(ranks, stream, &cols, &needed)?;
        Ok(Self { ranks, rows, cols, diagonal, off_diagonal, ghosts })
    }

    /// Who holds which rows, and which items of `y`.
    pub fn rows(&self) -> &Distribution {
        &self.rows
    }

    /// Who holds which items of `x`.
    pub fn cols(&self) -> &Distribution {
        &self.cols
    }

    /// This rank's entries in its own columns, counted from its first row and column.
    pub fn diagonal_block(&self) -> &AnyCsr<T> {
        &self.diagonal
    }

    /// This rank's other entries. It has one column for each ghost, in ascending order.
    pub fn off_diagonal_block(&self) -> &AnyCsr<T> {
        &self.off_diagonal
    }

    /// `y = A x`, given this rank's parts of the two. Waits for the result.
    pub fn spmv<'v>(
        &mut self,
        stream: &Stream,
        x: impl Into<Slice<'v, T>>,
        y: impl Into<SliceMut<'v, T>>,
    ) -> Result<()> {
        self.spmv_scaled(stream, T::ONE, x, T::ZERO, y)
    }

    /// `y = alpha A x + beta y`. If `beta` is zero, `y` is not read. After an error, `y` holds
    /// arbitrary values on every rank.
    pub fn spmv_scaled<'v>(
        &mut self,
        stream: &Stream,
        alpha: T,
        x: impl Into<Slice<'v, T>>,
        beta: T,
        y: impl Into<SliceMut<'v, T>>,
    ) -> Result<()> {
        let (x, mut y) = (x.into(), y.into());
        let started = self.ghosts.pack(stream, x);
        let started =
            started.and_then(|()| self.diagonal.spmv_scaled(stream, alpha, x, beta, y.reborrow()));
        // The device is at work on the diagonal block meanwhile.
        self.ghosts.exchange(self.ranks);
        let finished = started.and_then(|()| {
            if self.off_diagonal.nnz() > 0 {
                let ghosts = self.ghosts.unpack(stream)?;
                self.off_diagonal.spmv_scaled(stream, alpha, ghosts, T::ONE, y.reborrow())?;
            }
            stream.synchronize()
        });
        self.ranks.agree_on("spmv", finished)
    }
}

/// The diagonal block, the off-diagonal block, and the global column of each of the latter's.
fn split<T: Value>(
    stream: &Stream,
    rows: &Distribution,
    cols: &Distribution,
    entries: &Entries<T>,
) -> warpfold::Result<(AnyCsr<T>, AnyCsr<T>, Vec<u64>)> {
    let (first_row, own) = (rows.local().start, cols.local());
    let side = |inside: bool| {
        let own = &own;
        entries
            .places
            .iter()
            .zip(&entries.values)
            .filter(move |([_, col], _)| own.contains(col) == inside)
    };
    let mut needed = with_capacity("the ghost columns", side(false).count())?;
    needed.extend(side(false).map(|(&[_, col], _)| col));
    needed.sort_unstable();
    needed.dedup();

    let upload = |inside, width, local: &dyn Fn(u64) -> u64| {
        let mut values = with_capacity("the values", side(inside).count())?;
        values.extend(side(inside).map(|(_, &value)| value));
        let places = side(inside).map(|(&[row, col], _)| ((row - first_row) as usize, local(col)));
        block::upload(stream, (rows.local_len(), width), places, Some(stream.upload(&values)?))
    };
    let diagonal = upload(true, cols.local_len(), &|col| col - own.start)?;
    let off_diagonal =
        upload(false, needed.len(), &|col| needed.partition_point(|&ghost| ghost < col) as u64)?;
    Ok((diagonal, off_diagonal, needed))
}

impl<T: Value> fmt::Debug for DistributedCsr<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, cols) = (self.rows.global_len(), self.cols.global_len());
        write!(f, "DistributedCsr({rows} x {cols}, of which rows {:?} are here)", self.rows.local())
    }
}
