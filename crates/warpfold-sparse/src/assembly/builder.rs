//! Collecting entries on the host.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use warpfold::{Error, Index, Result, Stream};

use super::Coo;
use crate::Value;
use crate::checks::{Limit, check_shape};
use crate::host_memory::{no_room, reserve};

/// What errors call the builder's arrays.
const ENTRIES: &str = "the entries";

/// A row and a column, in a type that can be hashed.
type Place = [Option<u64>; 2];

/// Collects a matrix's entries on the host, in any order. Its memory follows the entries alone.
///
/// Rows and columns count from zero. A call that fails or panics changes nothing.
///
/// ```
/// # use warpfold_sparse::CooBuilder;
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let mut builder = CooBuilder::<f64>::new((1, 4_000_000_000))?;
/// builder.add(0, 3_999_999_999, 1.0)?;
/// builder.insert(0, 3_999_999_999, 5.0)?;
/// builder.add_all([(0, 3_999_999_999, 2.0), (0, 0, 1.0)])?;
/// let a = builder.to_coo(&stream)?.to_csr(&stream)?;
/// assert_eq!(stream.download(a.values().unwrap())?, [1.0, 7.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CooBuilder<T: Value, I: Index = u32> {
    shape: (usize, usize),
    rows: Vec<I>,
    cols: Vec<I>,
    values: Vec<T>,
    /// The entries, in rising order, that replace what came before them.
    inserts: Vec<usize>,
}

impl<T: Value, I: Index> CooBuilder<T, I> {
    /// A matrix of `shape` with no entries. `I` must be able to name every row and column.
    pub fn new(shape: (usize, usize)) -> Result<Self> {
        check_shape(shape)?;
        Limit::of::<I>().check("indices", shape.0.max(shape.1).saturating_sub(1) as u64)?;
        Ok(Self {
            shape,
            rows: Vec::new(),
            cols: Vec::new(),
            values: Vec::new(),
            inserts: Vec::new(),
        })
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// Adds `value` to what is at `row` and `col`.
    pub fn add(&mut self, row: usize, col: usize, value: T) -> Result<()> {
        let within = |index: usize, len| I::try_from(index as u64).ok().filter(|_| index < len);
        let (rows, cols) = self.shape;
        let Some((row, col)) = within(row, rows).zip(within(col, cols)) else {
            let reason = format!("at ({row}, {col}) is outside a matrix of {rows} x {cols}");
            return Err(Error::invalid("an entry", reason));
        };
        reserve(ENTRIES, &mut self.rows, 1)?;
        reserve(ENTRIES, &mut self.cols, 1)?;
        reserve(ENTRIES, &mut self.values, 1)?;
        self.rows.push(row);
        self.cols.push(col);
        self.values.push(value);
        Ok(())
    }

    /// Replaces what is at `row` and `col` with `value`. Slower than [`add`](Self::add): what it
    /// replaces is found on the host.
    pub fn insert(&mut self, row: usize, col: usize, value: T) -> Result<()> {
        reserve(ENTRIES, &mut self.inserts, 1)?;
        self.add(row, col, value)?;
        self.inserts.push(self.values.len() - 1);
        Ok(())
    }

    /// Calls [`add`](Self::add) with each row, column and value.
    pub fn add_all(&mut self, entries: impl IntoIterator<Item = (usize, usize, T)>) -> Result<()> {
        self.all_or_none(entries, Self::add)
    }

    /// Calls [`insert`](Self::insert) with each row, column and value.
    pub fn insert_all(
        &mut self,
        entries: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<()> {
        self.all_or_none(entries, Self::insert)
    }

    /// Uploads the entries so far. More can be given afterwards.
    pub fn to_coo(&mut self, stream: &Stream) -> Result<Coo<T, I>> {
        self.drop_replaced()?;
        Coo::from_host(stream, self.shape, &self.rows, &self.cols, &self.values)
    }

    fn all_or_none(
        &mut self,
        entries: impl IntoIterator<Item = (usize, usize, T)>,
        put: fn(&mut Self, usize, usize, T) -> Result<()>,
    ) -> Result<()> {
        let (len, inserts) = (self.values.len(), self.inserts.len());
        let result = catch_unwind(AssertUnwindSafe(|| {
            entries.into_iter().try_for_each(|(row, col, value)| put(self, row, col, value))
        }));
        if !matches!(result, Ok(Ok(()))) {
            self.rows.truncate(len);
            self.cols.truncate(len);
            self.values.truncate(len);
            self.inserts.truncate(inserts);
        }
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Walks back from the last entry, and drops those whose place a later insert has taken.
    fn drop_replaced(&mut self) -> Result<()> {
        if self.inserts.is_empty() {
            return Ok(());
        }
        let (mut taken, mut first_kept) = (HashSet::new(), self.values.len());
        let inserts = self.inserts.len();
        taken.try_reserve(inserts).map_err(|_| no_room::<Place>(ENTRIES, inserts))?;
        for entry in (0..self.values.len()).rev() {
            let (row, col) = (self.rows[entry], self.cols[entry]);
            let place: Place = [row.try_into().ok(), col.try_into().ok()];
            let is_insert = self.inserts.pop_if(|last| *last == entry).is_some();
            let is_kept = if is_insert { taken.insert(place) } else { !taken.contains(&place) };
            if is_kept {
                first_kept -= 1;
                (self.rows[first_kept], self.cols[first_kept]) = (row, col);
                self.values[first_kept] = self.values[entry];
            }
        }
        self.rows.drain(..first_kept);
        self.cols.drain(..first_kept);
        self.values.drain(..first_kept);
        Ok(())
    }
}
