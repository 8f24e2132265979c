//! A local CSR matrix, in the narrowest types that hold it.

use warpfold::{Buffer, Index, Result, Stream};
use warpfold_sparse::{AnyCsr, Csr, IndexBase, Value};

use crate::error::{with_capacity, zeros};

/// The matrix of `shape` with `entries` at (row, column), which are in order of rows. With no
/// `values` it is a pattern, whose entries are ones.
pub fn upload<T: Value>(
    stream: &Stream,
    shape: (usize, usize),
    entries: impl Iterator<Item = (usize, u64)> + Clone,
    values: Option<Buffer<T>>,
) -> Result<AnyCsr<T>> {
    match (entries.clone().count() > u32::MAX as usize, shape.1 > 1 << 32) {
        (false, false) => upload_as(stream, shape, entries, values).map(AnyCsr::Narrow),
        (true, false) => upload_as(stream, shape, entries, values).map(AnyCsr::WideOffsets),
        (false, true) => upload_as(stream, shape, entries, values).map(AnyCsr::WideIndices),
        (true, true) => upload_as(stream, shape, entries, values).map(AnyCsr::Wide),
    }
}

fn upload_as<T: Value, O: Index, I: Index>(
    stream: &Stream,
    shape: (usize, usize),
    entries: impl Iterator<Item = (usize, u64)> + Clone,
    values: Option<Buffer<T>>,
) -> Result<Csr<T, O, I>> {
    fn narrow<N: Index>(value: u64) -> N {
        N::try_from(value).ok().expect("the type was chosen to hold it")
    }
    let mut offsets = zeros::<O>("offsets", shape.0.saturating_add(1))?;
    let mut indices = with_capacity::<I>("indices", entries.clone().count())?;
    let mut entries = entries.peekable();
    for (row, end) in offsets[1..].iter_mut().enumerate() {
        while let Some((_, column)) = entries.next_if(|entry| entry.0 == row) {
            indices.push(narrow(column));
        }
        *end = narrow(indices.len() as u64);
    }
    let (offsets, indices) = (stream.upload(&offsets)?, stream.upload(&indices)?);
    match values {
        Some(values) => Csr::from_parts(stream, shape, offsets, indices, values, IndexBase::Zero),
        None => Csr::from_pattern(stream, shape, offsets, indices, IndexBase::Zero),
    }
}
