//! The arrays that a conversion fills for its caller.

use warpfold::{Error, Index, Result, SliceMut};

use crate::Value;

/// The caller's arrays that a conversion fills.
#[derive(Debug)]
pub struct Outputs<'a, T, O, I> {
    pub(crate) offsets: SliceMut<'a, O>,
    pub(crate) indices: SliceMut<'a, I>,
    pub(crate) values: SliceMut<'a, T>,
}

impl<'a, T: Value, O: Index, I: Index> Outputs<'a, T, O, I> {
    /// One offset more than there are lines, and room for at least all the non-zeros.
    pub fn new(
        offsets: impl Into<SliceMut<'a, O>>,
        indices: impl Into<SliceMut<'a, I>>,
        values: impl Into<SliceMut<'a, T>>,
    ) -> Self {
        Self { offsets: offsets.into(), indices: indices.into(), values: values.into() }
    }

    /// Cuts the indices and values to `nnz` items.
    pub(crate) fn cut(self, nnz: usize) -> Result<Self> {
        let room = [
            ("indices", self.indices.as_slice().exact_len("indices")?),
            ("values", self.values.as_slice().exact_len("values")?),
        ];
        if let Some((argument, len)) = room.into_iter().find(|&(_, len)| len < nnz) {
            let other = "the matrix's non-zeros";
            return Err(Error::LengthMismatch { argument, len, other, expected: nnz });
        }
        Ok(Self { indices: self.indices.slice(..nnz)?, values: self.values.slice(..nnz)?, ..self })
    }
}
