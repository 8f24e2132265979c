//! Entries from any rank, on their way to the rank that owns their row.

use std::any::type_name;
use std::fmt;

use warpfold::{Error, Stream};
use warpfold_sparse::Value;

use crate::error::{no_host_memory, with_capacity, zeros};
use crate::matrix::Entries;
use crate::{DistributedCsr, Distribution, Ranks, Result};

/// The bit of a row that marks an entry which replaces those before it.
const REPLACES: u64 = 1 << 63;

/// Collects a matrix's entries, by their global row and column. Any rank may give any entry.
///
/// Entries at one place take effect in the order of the ranks, and on each rank in the order of
/// the calls. A bad entry is reported by [`assemble`](Self::assemble), on every rank.
#[must_use]
pub struct MatrixBuilder<'a, T> {
    ranks: &'a Ranks,
    rows: Distribution,
    cols: Distribution,
    given: Entries<T>,
    failure: Option<Error>,
}

impl<'a, T: Value> MatrixBuilder<'a, T> {
    /// For a matrix whose `y` is distributed as `rows`, and whose `x` as `cols`.
    pub fn new(ranks: &'a Ranks, rows: &Distribution, cols: &Distribution) -> Self {
        let mut failure = rows.check("rows", ranks).and(cols.check("cols", ranks)).err();
        if rows.global_len() > REPLACES {
            failure = Some(Error::invalid(
                "rows",
                format!("are {}, and at most 2^63", rows.global_len()),
            ));
        }
        let given = Entries { places: Vec::new(), values: Vec::new() };
        Self { ranks, rows: rows.clone(), cols: cols.clone(), given, failure }
    }

    /// Adds `value` to the entry at `row` and `col`.
    pub fn add(&mut self, row: u64, col: u64, value: T) {
        self.push(row, col, value, 0);
    }

    /// Replaces what is at `row` and `col` with `value`.
    pub fn insert(&mut self, row: u64, col: u64, value: T) {
        self.push(row, col, value, REPLACES);
    }

    fn push(&mut self, row: u64, col: u64, value: T, mark: u64) {
        let (rows, cols) = (self.rows.global_len(), self.cols.global_len());
        let Entries { places, values } = &mut self.given;
        if self.failure.is_some() {
            return;
        }
        if row >= rows || col >= cols {
            let reason =
                format!("{} is at ({row}, {col}), but the matrix is {rows} x {cols}", values.len());
            self.failure = Some(Error::invalid("entry", reason));
        } else if places.try_reserve(1).and(values.try_reserve(1)).is_err() {
            self.failure = Some(no_host_memory(
                "the entries",
                2 * (size_of_val(&**places) + size_of_val(&**values)) as u128,
            ));
        } else {
            places.push([row | mark, col]);
            values.push(value);
        }
    }

    /// Sends each entry to its row's rank, and builds the matrix on each rank's device.
    pub fn assemble(self, stream: &Stream) -> Result<DistributedCsr<'a, T>> {
        let Self { ranks, rows, cols, given, failure } = self;
        let call = ("assemble", type_name::<T>(), &rows.starts, &cols.starts);
        let (sent, sent_lens) =
            ranks.agree_on(call, failure.map_or_else(|| given.by_owner(&rows), Err))?;
        let lens = ranks.transpose(&sent_lens);
        let mut own = ranks.agree(Entries::zeros(lens.iter().sum()))?;
        ranks.exchange((&sent.places, &sent_lens), (&mut own.places, &lens));
        ranks.exchange((&sent.values, &sent_lens), (&mut own.values, &lens));
        drop(sent);
        DistributedCsr::new(ranks, stream, (rows, cols), own.merged())
    }
}

impl<T: Value> Entries<T> {
    fn zeros(len: usize) -> warpfold::Result<Self> {
        Ok(Self { places: zeros("the entries", len)?, values: zeros("the entries", len)? })
    }

    /// The entries in a run for each rank, keeping their order, and the runs' lengths.
    fn by_owner(self, rows: &Distribution) -> warpfold::Result<(Self, Vec<usize>)> {
        let owner = |place: &[u64; 2]| rows.owner(place[0] & !REPLACES).expect("rows are checked");
        let mut lens = vec![0; rows.starts.len() - 1];
        self.places.iter().for_each(|place| lens[owner(place)] += 1);
        let mut next = Vec::from_iter(
            lens.iter().scan(0, |end, len| Some(std::mem::replace(end, *end + len))),
        );
        let mut grouped = Self::zeros(self.values.len())?;
        for (place, value) in self.places.into_iter().zip(self.values) {
            let at = &mut next[owner(&place)];
            (grouped.places[*at], grouped.values[*at]) = (place, value);
            *at += 1;
        }
        Ok((grouped, lens))
    }

    /// One entry for each place, by row and then by column.
    fn merged(self) -> warpfold::Result<Self> {
        let mut order = with_capacity("the entries", self.values.len())?;
        order.extend(
            self.places.iter().enumerate().map(|(at, &[row, col])| ([row & !REPLACES, col], at)),
        );
        order.sort_unstable();
        let runs = order.chunk_by(|left, right| left.0 == right.0);
        let mut merged = Self::zeros(runs.clone().count())?;
        for (index, run) in runs.enumerate() {
            let apply = |value, &(_, at): &(_, usize)| match self.places[at][0] & REPLACES {
                0 => value + self.values[at],
                _ => self.values[at],
            };
            merged.places[index] = run[0].0;
            merged.values[index] = run[1..].iter().fold(self.values[run[0].1], apply);
        }
        Ok(merged)
    }
}

impl<T> fmt::Debug for MatrixBuilder<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "MatrixBuilder({} entries from rank {})",
            self.given.values.len(),
            self.ranks.rank()
        )
    }
}
