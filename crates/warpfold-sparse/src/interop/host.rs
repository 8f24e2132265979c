//! What the conversions share: arrays on the host, in other types.

use warpfold::{Error, Index, Result, Slice, Stream};

use crate::checks::Limit;
use crate::host_memory::reserve;
use crate::{Axis, Compressed, Storage, Value};

/// A matrix's arrays on the host. They count from zero, and a pattern has ones.
pub(super) struct HostArrays<T, O, I> {
    pub offsets: Vec<O>,
    pub indices: Vec<I>,
    pub values: Vec<T>,
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    pub(super) fn download<P: TryFrom<u64>, J: TryFrom<u64>>(
        &self,
        stream: &Stream,
    ) -> Result<HostArrays<T, P, J>> {
        let base = self.base() as u64;
        Ok(HostArrays {
            offsets: download_positions(stream, "offsets", self.offsets(), base)?,
            indices: download_positions(stream, "indices", self.indices(), base)?,
            values: match self.values() {
                Some(values) => stream.download(values)?,
                None => collect("values", (0..self.nnz()).map(|_| Ok(T::ONE)))?,
            },
        })
    }
}

fn download_positions<I: Index, J: TryFrom<u64>>(
    stream: &Stream,
    name: &'static str,
    positions: Slice<I>,
    base: u64,
) -> Result<Vec<J>> {
    let convert = |stored: I| {
        let position = stored.try_into().unwrap_or(u64::MAX) - base;
        let wanted = std::any::type_name::<J>();
        J::try_from(position).map_err(|_| {
            Error::invalid(name, format!("reach {position}, which {wanted} cannot hold"))
        })
    };
    collect(name, stream.download(positions)?.into_iter().map(convert))
}

/// Offsets or indices in the type that the device will have.
pub(super) fn narrowed<I: Index>(
    name: &'static str,
    positions: impl ExactSizeIterator<Item = u64>,
) -> Result<Vec<I>> {
    let Limit { dtype, most } = Limit::of::<I>();
    let narrow = |needed| {
        I::try_from(needed).map_err(|_| Error::TooNarrow { argument: name, dtype, needed, most })
    };
    collect(name, positions.map(narrow))
}

/// As `Iterator::collect`, but running out of memory is an error.
pub(super) fn collect<T>(
    name: &'static str,
    items: impl ExactSizeIterator<Item = Result<T>>,
) -> Result<Vec<T>> {
    let mut collected = Vec::new();
    reserve(name, &mut collected, items.len())?;
    for item in items {
        collected.push(item?);
    }
    Ok(collected)
}
