//! From a dense matrix on the host to a CSR matrix on the host.

use warpfold::streaming::Downloads;
use warpfold::{Error, Index, Result, Streaming};

use super::tiles::{Cost, Tile, Tiles};
use super::{HostCsr, HostDense};
use crate::checks::Limit;
use crate::host_memory::{reserve, zeroed};
use crate::{CsrView, IndexBase, Outputs, Value};

impl<T: Value> HostDense<'_, T> {
    /// The non-zeros, sorted and counted from zero, in one pass over the matrix.
    ///
    /// A type that is too narrow gives [`Error::TooNarrow`].
    pub fn to_csr<O: Index, I: Index>(
        &self,
        streaming: &Streaming,
    ) -> Result<HostCsr<'static, T, O, I>> {
        Limit::of::<I>().check("indices", (self.shape.1 as u64).saturating_sub(1))?;
        let mut csr = Assembly::new(self.shape.0)?;
        self.compress(streaming, &mut |tile, offsets, indices, values| {
            csr.append(tile, offsets, indices, values)
        })
        .or_else(|error| match error {
            Error::TooNarrow { .. } => Limit::of::<O>().check("offsets", self.count(streaming)?),
            other => Err(other),
        })?;
        Ok(HostCsr::of_valid(self.shape, csr.offsets.into(), csr.indices.into(), csr.values.into()))
    }

    /// Hands `sink` the CSR of each tile in turn.
    fn compress(&self, streaming: &Streaming, sink: &mut TileSink<T>) -> Result<()> {
        let (stream, device) = (streaming.stream(), streaming.stream().device());
        let tiles =
            Tiles::new(streaming, *self, Cost { item: 2 * size_of::<T>() + 5, row: 20, col: 0 })?;
        let mut offsets = Downloads::<u32>::new(device, tiles.height + 1);
        let mut indices = Downloads::<u32>::new(device, tiles.height * tiles.width);
        let mut values = Downloads::<T>::new(device, tiles.height * tiles.width);
        let mut previous = None;
        tiles.for_each(streaming, |tile, dense| {
            let (lines, most) = (tile.rows.len() + 1, tile.rows.len() * tile.cols.len());
            let outputs =
                Outputs::new(offsets.room(lines)?, indices.room(most)?, values.room(most)?);
            let nnz = CsrView::from_dense_into(stream, dense, outputs, IndexBase::Zero)?.nnz();
            let arrays = (offsets.fetch(lines)?, indices.fetch(nnz)?, values.fetch(nnz)?);
            previous
                .replace(tile.clone())
                .map_or(Ok(()), |tile| sink(&tile, arrays.0, arrays.1, arrays.2))
        })?;
        previous.map_or(Ok(()), |tile| {
            sink(&tile, offsets.finish()?, indices.finish()?, values.finish()?)
        })
    }
}

/// Takes a tile, and its offsets, indices and values.
type TileSink<'a, T> = dyn FnMut(&Tile, &[u32], &[u32], &[T]) -> Result<()> + 'a;

/// A CSR that grows by tiles.
struct Assembly<T, O, I> {
    offsets: Vec<O>,
    indices: Vec<I>,
    values: Vec<T>,
}

impl<T: Value, O: Index, I: Index> Assembly<T, O, I> {
    fn new(rows: usize) -> Result<Self> {
        Ok(Self { offsets: zeroed("offsets", rows + 1)?, indices: Vec::new(), values: Vec::new() })
    }

    fn append(
        &mut self,
        tile: &Tile,
        offsets: &[u32],
        indices: &[u32],
        values: &[T],
    ) -> Result<()> {
        /// For a sum that is known to fit.
        fn shifted<N: Index>(local: u32, start: usize) -> N {
            N::try_from(start as u64 + u64::from(local)).unwrap_or(N::zeroed())
        }
        let before = self.values.len();
        Limit::of::<O>().check("offsets", (before + values.len()) as u64)?;
        reserve("indices", &mut self.indices, indices.len())?;
        reserve("values", &mut self.values, values.len())?;
        for (end, &local) in self.offsets[tile.rows.start + 1..].iter_mut().zip(&offsets[1..]) {
            *end = shifted(local, before);
        }
        self.indices.extend(indices.iter().map(|&local| shifted::<I>(local, tile.cols.start)));
        self.values.extend_from_slice(values);
        Ok(())
    }
}
