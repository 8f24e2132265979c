//! The launches of one product.

use warpfold::launch::Call;
use warpfold::{Buffer, Index, Operand, Result, Slice, SliceMut};
use warpfold_device::{Compiled, Global, grid};
use warpfold_sparse_kernels::Offsets;
use warpfold_sparse_kernels::spmv::{AddCarries, Columns, InPanel, Pages, Plain, Spmv};

use super::Schedule;
use crate::Value;
use crate::checks::expect_len;
use crate::launch::null;
use crate::matrix::Bound;

/// All that a product takes but the matrix.
pub(super) struct Vectors<'a, T> {
    pub alpha: Operand<'a, T>,
    pub x: Slice<'a, T>,
    pub beta: Operand<'a, T>,
    pub y: SliceMut<'a, T>,
}

/// [`Vectors`], named in a call.
pub(super) struct Product<T: Copy> {
    alpha: grid::Operand<T>,
    x: Global<T>,
    cols: usize,
    beta: grid::Operand<T>,
    y: Global<T>,
    carries: Global<T>,
    /// Keeps the carries from returning to the stream's pool.
    _scratch: Option<Buffer<T>>,
}

#[derive(Clone, Copy)]
pub(super) enum ColumnArray {
    Narrow(Global<u32>),
    Wide(Global<u64>),
    Pages(Pages),
}

/// The arrays that a product streams.
#[derive(Clone, Copy)]
pub(super) struct Entries<T> {
    pub offsets: Offsets,
    pub columns: ColumnArray,
    /// What the columns count from.
    pub base: u64,
    pub values: Global<T>,
}

impl<T> Entries<T> {
    pub fn of<I: Index>(Bound { matrix, indices }: Bound<T, I>) -> Self {
        let columns = match size_of::<I>() {
            4 => ColumnArray::Narrow(indices.cast()),
            _ => ColumnArray::Wide(indices.cast()),
        };
        let structure = matrix.structure;
        Self { offsets: structure.offsets, columns, base: structure.base, values: matrix.values }
    }
}

impl<T: Value> Vectors<'_, T> {
    /// Checks the vectors against `shape`, and makes room for `carries`.
    pub fn bind(
        self,
        call: &Call,
        (rows, cols): (usize, usize),
        carries: Option<usize>,
    ) -> Result<Product<T>> {
        expect_len("x", self.x, "the matrix's columns", cols)?;
        expect_len("y", self.y.as_slice(), "the matrix's rows", rows)?;
        let mut scratch = carries.map(|len| call.stream().scratch(len)).transpose()?;
        Ok(Product {
            alpha: call.operand("alpha", Some(self.alpha))?,
            x: call.read("x", self.x)?,
            cols,
            beta: call.operand("beta", Some(self.beta))?,
            y: call.write("y", self.y)?,
            carries: scratch.as_mut().map_or(Ok(null()), |room| call.write("carries", room))?,
            _scratch: scratch,
        })
    }
}

impl<T: Value> Product<T> {
    /// Multiplies by `entries`, whose `cuts` have been written by `schedule`, in `passes` over them.
    /// A later call adds to the result.
    pub fn add(
        &mut self,
        call: &Call,
        division: (&Schedule, Global<u64>),
        entries: Entries<T>,
        passes: u32,
    ) -> Result<()> {
        match entries.columns {
            ColumnArray::Narrow(columns) if passes > 1 => {
                let (columns, width) = (Plain(columns), (self.cols as u32).div_ceil(passes));
                (0..passes).try_for_each(|pass| {
                    let first = entries.base as u32 + pass * width;
                    self.launch(call, division, entries, InPanel { columns, first, width })
                })
            }
            ColumnArray::Narrow(columns) => self.launch(call, division, entries, Plain(columns)),
            ColumnArray::Wide(columns) => self.launch(call, division, entries, Plain(columns)),
            ColumnArray::Pages(pages) => self.launch(call, division, entries, pages),
        }
    }

    /// One pass over `entries`, whose columns are read as `columns`.
    fn launch<C: Columns>(
        &mut self,
        call: &Call,
        (schedule, cuts): (&Schedule, Global<u64>),
        entries: Entries<T>,
        columns: C,
    ) -> Result<()>
    where
        T::Table: Compiled<Spmv<T, C>>,
    {
        let Self { alpha, x, beta, y, carries, .. } = *self;
        let (table, spans) = (T::Table::default(), schedule.spans(entries.offsets, cuts));
        let kernel = Spmv {
            spans,
            columns,
            values: entries.values,
            x: x.skip(entries.base.wrapping_neg()),
            y,
            alpha,
            beta,
            carries: schedule.carries().map_or(null(), |_| carries),
        };
        call.launch(table, &kernel, schedule.grid())?;
        self.beta = grid::Operand::value(T::ONE);
        if schedule.carries().is_none() {
            return Ok(());
        }
        let kernel = AddCarries { spans, carries, y, alpha };
        call.launch::<AddCarries<T>, _>(table, &kernel, schedule.mending_grid())
    }
}
