//! A dense matrix on the host, cut into tiles that are uploaded in turn.

use std::ops::Range;

use warpfold::streaming::Uploads;
use warpfold::{Result, Streaming};

use super::dense::Items;
use super::{FIXED_BYTES, HostDense, MAX_PIECE};
use crate::{Dense, Layout, Value};

/// The device memory that work on a tile takes, scratch included, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub item: usize,
    pub row: usize,
    pub col: usize,
}

#[derive(Clone)]
pub(super) struct Tile {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

/// Tiles of whole rows, or else of parts of one row. So their items come in row-major order.
pub(super) struct Tiles<'a, T> {
    dense: HostDense<'a, T>,
    pub height: usize,
    pub width: usize,
}

impl<'a, T: Value> Tiles<'a, T> {
    pub fn new(streaming: &Streaming, dense: HostDense<'a, T>, cost: Cost) -> Result<Self> {
        let room =
            streaming.piece_bytes(FIXED_BYTES, cost.item + cost.row + cost.col)?.min(MAX_PIECE);
        let (rows, cols) = dense.shape();
        let width = ((room - cost.row) / (cost.item + cost.col)).min(cols).max(1);
        let height = if width < cols {
            1
        } else {
            (room - width * cost.col) / (width * cost.item + cost.row)
        };
        Ok(Self { dense, height: height.min(rows).max(1), width })
    }

    /// Calls `work` with each tile on the device, while the next one is uploaded.
    pub fn for_each(
        &self,
        streaming: &Streaming,
        mut work: impl FnMut(&Tile, Dense<T>) -> Result<()>,
    ) -> Result<()> {
        let (HostDense { shape: (rows, cols), layout, tolerance, .. }, height, width) =
            (self.dense, self.height, self.width);
        if rows.min(cols) == 0 {
            return Ok(());
        }
        let cut = |len: usize, step| {
            (0..len).step_by(step).map(move |start| start..len.min(start + step))
        };
        let tiles = cut(rows, height)
            .flat_map(|rows| cut(cols, width).map(move |cols| Tile { rows: rows.clone(), cols }));
        let mut tiles = tiles.peekable();
        let mut uploads = Uploads::new(streaming.stream().device(), height * width);
        tiles.peek().map_or(Ok(()), |first| self.send(first, &mut uploads))?;
        while let Some(tile) = tiles.next() {
            tiles.peek().map_or(Ok(()), |next| self.send(next, &mut uploads))?;
            let shape = (tile.rows.len(), tile.cols.len());
            let run = if layout == Layout::RowMajor { shape.1 } else { shape.0 };
            work(
                &tile,
                Dense::new(uploads.receive()?, shape, layout, run)?.drop_tolerance(tolerance)?,
            )?;
            streaming
                .report(((tile.rows.end - 1) * cols + tile.cols.end) as u64, (rows * cols) as u64);
        }
        Ok(())
    }

    /// Uploads the tile's items in the matrix's layout, with no gaps.
    fn send(&self, tile: &Tile, uploads: &mut Uploads<'a, T>) -> Result<()> {
        let HostDense { items, shape: (rows, cols), layout, .. } = self.dense;
        let (runs, part, stride) = match layout {
            Layout::RowMajor => (tile.rows.clone(), tile.cols.clone(), cols),
            Layout::ColumnMajor => (tile.cols.clone(), tile.rows.clone(), rows),
        };
        let len = runs.len() * part.len();
        if let Items::Plain(items) = items
            && (runs.len() == 1 || part.len() == stride)
        {
            return uploads.send(&items[runs.start * stride + part.start..][..len]);
        }
        uploads.send_with(len, |packed| {
            for (run, packed) in runs.zip(packed.chunks_exact_mut(part.len())) {
                let first = run * stride + part.start;
                match items {
                    Items::Plain(items) => packed.copy_from_slice(&items[first..][..part.len()]),
                    Items::Encoded(bytes, read) => {
                        (first..).zip(packed).for_each(|(at, item)| *item = read(bytes, at));
                    }
                }
            }
        })
    }
}
