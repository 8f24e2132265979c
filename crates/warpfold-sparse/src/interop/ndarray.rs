//! To and from the two-dimensional arrays of `ndarray`.

use ndarray::{Array2, ArrayView2, ShapeBuilder};
use warpfold::{Buffer, Error, Index, Result, Stream};

use crate::host_memory::reserve;
use crate::{AsDense, Axis, Compressed, Dense, DenseMut, Layout, Storage, Value};

/// A dense matrix that was uploaded from `ndarray`.
///
/// ```
/// # use warpfold_sparse::{Csr, DenseBuffer};
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let host = ndarray::array![[1.0, 0.0, 2.0], [0.0, 0.0, 3.0]];
/// let dense = DenseBuffer::from_ndarray(&stream, host.t())?;
/// let a = Csr::from_dense(&stream, dense.view()?)?;
/// assert_eq!(a.to_ndarray(&stream)?, host.t());
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Debug)]
pub struct DenseBuffer<T> {
    items: Buffer<T>,
    shape: (usize, usize),
    layout: Layout,
}

impl<T: Value> DenseBuffer<T> {
    /// Uploads `array`. One that is neither in C nor in Fortran order is first packed on the host.
    pub fn from_ndarray(stream: &Stream, array: ArrayView2<T>) -> Result<Self> {
        let (items, layout) = match (array.to_slice(), array.reversed_axes().to_slice()) {
            (Some(items), _) => (stream.upload(items)?, Layout::RowMajor),
            (_, Some(items)) => (stream.upload(items)?, Layout::ColumnMajor),
            _ => {
                let mut items = Vec::new();
                reserve("the array's items", &mut items, array.len())?;
                items.extend(array);
                (stream.upload(&items)?, Layout::RowMajor)
            }
        };
        Ok(Self { items, shape: array.dim(), layout })
    }

    /// The matrix, to be counted or converted.
    pub fn view(&self) -> Result<Dense<'_, T>> {
        let (rows, cols) = self.shape;
        match self.layout {
            Layout::RowMajor => self.items.row_major(rows, cols),
            Layout::ColumnMajor => self.items.col_major(rows, cols),
        }
    }
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// Downloads the matrix as a dense array: in C order from a CSR, in Fortran order from a CSC.
    pub fn to_ndarray(&self, stream: &Stream) -> Result<Array2<T>> {
        let (rows, cols) = self.shape();
        let mut items = stream.allocate(rows.saturating_mul(cols))?;
        let dense = if A::IS_ROWS { DenseMut::row_major } else { DenseMut::col_major };
        self.to_dense(stream, dense(&mut items, rows, cols)?)?;
        Array2::from_shape_vec((rows, cols).set_f(!A::IS_ROWS), stream.download(&items)?)
            .map_err(|error| Error::invalid("the matrix", format!("does not fit ndarray: {error}")))
    }
}
