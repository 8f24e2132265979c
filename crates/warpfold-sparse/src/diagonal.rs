//! The main diagonal.

use warpfold::{Index, Result, SliceMut, Stream};
use warpfold_sparse_kernels::Diagonal;

use crate::checks::expect_len;
use crate::launch::thread_grid;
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
        // SAFETY: the matrix is valid, and each thread writes its own items of `output`.
        unsafe {
            stream.enqueue(|call| {
                let kernel = Diagonal {
                    matrix: self.bind(call)?.matrix,
                    canonical: self.facts.canonical,
                    len: len as u64,
                    output: call.write("output", output)?,
                };
                call.launch(T::Table::default(), &kernel, thread_grid(kernel.len))
            })
        }
    }
}
