//! The main diagonal.

use warpfold::{Index, Result, SliceMut, Stream};
use warpfold_sparse_kernels::walks::Bands;
use warpfold_sparse_kernels::{Diagonal, DiagonalStep};

use crate::checks::expect_len;
use crate::launch::{null, thread_grid, warp_grid};
use crate::{Axis, Compressed, Storage, Value};

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// Writes the main diagonal, which is as long as the shorter side, to `output`.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::from_host(&stream, (2, 3), &[0, 2, 3], &[0, 0, 2], &[1.0, 2.0, 3.0])?;
    /// let mut diagonal = stream.allocate(2)?;
    /// a.diagonal(&stream, &mut diagonal)?;
    /// assert_eq!(stream.download(&diagonal)?, [3.0, 0.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn diagonal<'a>(&self, stream: &Stream, output: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let (output, len) = (output.into(), self.rows().min(self.cols()));
        expect_len("output", output.as_slice(), "the diagonal", len)?;
        let (canonical, longest) = (self.facts.canonical, self.facts.longest);
        let has_spans = !canonical && longest >= DiagonalStep::SPAN;
        let count = self.nnz() as u64 / DiagonalStep::SPAN;
        let mut spans = has_spans.then(|| stream.scratch::<T>(count as usize)).transpose()?;
        // SAFETY: the matrix is valid, each span and each item of `output` has one writer, and a
        // row reads only the spans that lie within it.
        unsafe {
            stream.enqueue(|call| {
                let (matrix, output) = (self.bind(call)?.matrix, call.write("output", output)?);
                let spans =
                    spans.as_mut().map_or(Ok(null()), |spans| call.write("scratch", spans))?;
                let len = len as u64;
                let launch = |step, grid| {
                    call.launch(
                        T::Table::default(),
                        &Diagonal { matrix, step, len, output, spans },
                        grid,
                    )
                };
                if canonical {
                    return launch(DiagonalStep::Search, thread_grid(len));
                }
                if has_spans {
                    launch(DiagonalStep::SumSpans, warp_grid(count, 256))?;
                }
                let bands = Bands::new(&matrix.structure, len);
                launch(DiagonalStep::SumRows(bands), warp_grid(bands.count(), 256))
            })
        }
    }
}
