//! Counting the non-zeros of a dense matrix on the host.

use warpfold::streaming::Downloads;
use warpfold::{Result, Streaming};

use super::HostDense;
use super::tiles::{Cost, Tiles};
use crate::checks::expect_len;
use crate::{Layout, Value};

impl<T: Value> HostDense<'_, T> {
    /// This matrix or its transpose, whichever is read in the order of memory.
    fn row_major(self) -> Self {
        if self.layout == Layout::RowMajor { self } else { self.transpose() }
    }

    /// The number of non-zeros.
    pub fn count(&self, streaming: &Streaming) -> Result<u64> {
        let (cost, mut total) = (Cost { item: size_of::<T>() + 1, row: 16, col: 0 }, 0);
        let tiles = Tiles::new(streaming, self.row_major(), cost)?;
        tiles.for_each(streaming, |_, dense| {
            dense.count(streaming.stream()).map(|count| total += count)
        })?;
        Ok(total)
    }

    /// Writes the number of non-zeros in each row to `counts`, and returns their total.
    pub fn count_per_row(&self, streaming: &Streaming, counts: &mut [u64]) -> Result<u64> {
        self.count_per_line(streaming, counts, "the matrix's rows")
    }

    /// As [`count_per_row`](Self::count_per_row), for each column.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (streaming, mut counts) = (warpfold::Streaming::new(&stream), [0; 2]);
    /// let dense = HostDense::new(&[1.0, 0.0, 2.0, 0.0], (2, 2), Layout::RowMajor)?;
    /// assert_eq!(dense.count_per_column(&streaming, &mut counts)?, dense.count(&streaming)?);
    /// assert_eq!(counts, [2, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn count_per_column(&self, streaming: &Streaming, counts: &mut [u64]) -> Result<u64> {
        self.transpose().count_per_line(streaming, counts, "the matrix's columns")
    }

    fn count_per_line(
        self,
        streaming: &Streaming,
        counts: &mut [u64],
        lines: &'static str,
    ) -> Result<u64> {
        expect_len("counts", &*counts, lines, self.shape.0)?;
        let (stream, by_rows) = (streaming.stream(), self.layout == Layout::RowMajor);
        let (row, col) = if by_rows { (16, 0) } else { (0, 16) };
        let tiles =
            Tiles::new(streaming, self.row_major(), Cost { item: size_of::<T>() + 1, row, col })?;
        let mut downloads = Downloads::<u32>::new(
            stream.device(),
            if by_rows { tiles.height } else { tiles.width },
        );
        counts.fill(0);
        let mut add = |first: usize, part: &[u32]| {
            counts[first..]
                .iter_mut()
                .zip(part)
                .for_each(|(count, &more)| *count += u64::from(more));
        };
        let (mut total, mut previous) = (0, 0);
        tiles.for_each(streaming, |tile, dense| {
            let lines = if by_rows { &tile.rows } else { &tile.cols };
            let room = downloads.room(lines.len())?;
            total += if by_rows {
                dense.count_per_row(stream, room)
            } else {
                dense.count_per_column(stream, room)
            }?;
            add(std::mem::replace(&mut previous, lines.start), downloads.fetch(lines.len())?);
            Ok(())
        })?;
        add(previous, downloads.finish()?);
        Ok(total)
    }
}
