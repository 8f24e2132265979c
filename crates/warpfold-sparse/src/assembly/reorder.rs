//! Transposes, and sorting within lines. Each of these waits for its result.

use warpfold::{Buffer, Index, Result, Stream};

use super::entries::{Outline, Room, write_offsets};
use crate::{Axis, Borrowed, Columns, Compressed, Csc, Csr, Outputs, Owned, Rows, Storage, Value};

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// The transpose, in the same format and in new arrays. Its lines are sorted, and duplicates
    /// are kept. `I` must be able to name this matrix's lines.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 2, 0], &[1.0, 2.0, 3.0])?;
    /// let transpose = a.transpose(&stream)?;
    /// assert_eq!(stream.download(transpose.offsets())?, [0, 2, 2, 3]);
    /// assert_eq!(stream.download(transpose.values().unwrap())?, [1.0, 3.0, 2.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn transpose(&self, stream: &Stream) -> Result<Compressed<A, Owned, T, O, I>> {
        self.transposed_outline()?.compress(stream, |room| self.sort_across(stream, room))
    }

    /// As [`transpose`](Self::transpose), in the caller's arrays. A pattern leaves `values` alone.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 2, 0], &[1.0, 2.0, 3.0])?;
    /// let (mut offsets, mut indices) = (stream.allocate::<u64>(4)?, stream.allocate::<u32>(3)?);
    /// let mut values = stream.allocate(3)?;
    /// let outputs = Outputs::new(&mut offsets, &mut indices, &mut values);
    /// a.transpose_into(&stream, outputs)?;
    /// assert_eq!(stream.download(&values)?, [1.0, 3.0, 2.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn transpose_into<'a>(
        &self,
        stream: &Stream,
        outputs: Outputs<'a, T, O, I>,
    ) -> Result<Compressed<A, Borrowed<'a>, T, O, I>> {
        let outline = self.transposed_outline()?;
        let mut outputs = outline.fit::<A, T, O, I>(outputs)?;
        let lines =
            self.sort_across(stream, (outputs.indices.reborrow(), outputs.values.reborrow()))?;
        outline.finish_view(stream, lines.as_slice(), outputs)
    }

    fn transposed_outline(&self) -> Result<Outline> {
        let shape = (self.facts.width, self.facts.lines);
        self.check_lines_fit().map(|()| Outline { shape, ..self.outline() })
    }

    /// A copy in which each line's indices are in order. Duplicates are kept, in their order.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (1, 9), &[0, 3], &[8, 2, 8], &[1.0, 2.0, 3.0])?;
    /// assert_eq!(stream.download(a.to_sorted(&stream)?.indices())?, [2, 8, 8]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn to_sorted(&self, stream: &Stream) -> Result<Compressed<A, Owned, T, O, I>> {
        self.with_entries(stream, |entries| {
            self.outline().compress(stream, |room| entries.sort(stream, room))
        })
    }

    /// A copy in which each line's indices are in order, and duplicates are added up. A pattern
    /// that has duplicates gains values.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (1, 9), &[0, 3], &[8, 2, 8], &[1.0, 2.0, 3.0])?;
    /// let merged = a.to_canonical(&stream)?;
    /// assert_eq!(stream.download(merged.values().unwrap())?, [2.0, 4.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn to_canonical(&self, stream: &Stream) -> Result<Compressed<A, Owned, T, O, I>> {
        self.with_entries(stream, |entries| entries.assemble(stream))
    }
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// The same matrix by columns: the arrays of its [`transpose`](Self::transpose).
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 2, 0], &[1.0, 2.0, 3.0])?;
    /// assert_eq!(stream.download(a.to_csc(&stream)?.offsets())?, [0, 2, 2, 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn to_csc(&self, stream: &Stream) -> Result<Csc<T, O, I>> {
        self.transpose(stream).map(Compressed::into_transpose)
    }
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Columns, S, T, O, I> {
    /// The same matrix by rows: the arrays of its [`transpose`](Self::transpose).
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csc::<f64>::from_host(&stream, (2, 2), &[0, 1, 2], &[1, 0], &[2.0, 3.0])?;
    /// assert_eq!(stream.download(a.to_csr(&stream)?.values().unwrap())?, [3.0, 2.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn to_csr(&self, stream: &Stream) -> Result<Csr<T, O, I>> {
        self.transpose(stream).map(Compressed::into_transpose)
    }
}

impl Outline {
    /// The matrix of all these entries, in the order that `sort` gives them with their lines.
    fn compress<A: Axis, T: Value, O: Index, I: Index>(
        self,
        stream: &Stream,
        sort: impl FnOnce(Room<T, I>) -> Result<Buffer<I>>,
    ) -> Result<Compressed<A, Owned, T, O, I>> {
        let mut offsets = stream.allocate(self.shape.0 + 1)?;
        let mut places = stream.allocate(self.nnz)?;
        let mut values = stream.allocate(if self.has_values { self.nnz } else { 0 })?;
        let lines = sort((places.as_mut_slice(), values.as_mut_slice()))?;
        write_offsets(stream, lines.as_slice(), self.base, offsets.as_mut_slice())?;
        self.matrix(stream, offsets, places, self.has_values.then_some(values))
    }
}
