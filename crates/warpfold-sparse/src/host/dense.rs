//! A dense matrix that is on the host.

use std::fmt;

use warpfold::Result;

use crate::dense::{check_packed, check_tolerance};
use crate::{Layout, Value};

/// A dense matrix in host memory, such as a mapped file, which need not fit on the device.
///
/// ```
/// use warpfold::{Device, Streaming};
/// use warpfold_sparse::{HostCsr, HostDense, Layout};
///
/// let stream = Device::emulator()?.stream()?;
/// let streaming = Streaming::new(&stream).memory_budget(1 << 20);
/// let dense = HostDense::new(&[1.0, 0.0, 0.0, 3.0, 2.0, 0.0], (2, 3), Layout::ColumnMajor)?;
///
/// let mut counts = [0; 2];
/// assert_eq!(dense.count_per_row(&streaming, &mut counts)?, 3);
/// assert_eq!(counts, [2, 1]);
///
/// let (a, mut y): (HostCsr<f64>, _) = (dense.to_csr(&streaming)?, [0.0; 2]);
/// a.spmv(&streaming, &[1.0, 10.0, 100.0], &mut y)?;
/// assert_eq!(y, [201.0, 30.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct HostDense<'a, T> {
    pub(super) items: Items<'a, T>,
    pub(super) shape: (usize, usize),
    pub(super) layout: Layout,
    pub(super) tolerance: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Items<'a, T> {
    Plain(&'a [T]),
    /// Items of another type, and the function that gives one as `T`. Only a tile is ever converted.
    #[cfg_attr(not(feature = "files"), expect(dead_code, reason = "only files have other types"))]
    Encoded(&'a [u8], fn(&[u8], usize) -> T),
}

impl<'a, T: Value> HostDense<'a, T> {
    /// The matrix of `shape` whose rows, or columns, follow each other in `items`.
    pub fn new(items: &'a [T], shape: (usize, usize), layout: Layout) -> Result<Self> {
        check_packed(items.len(), shape)?;
        Ok(Self { items: Items::Plain(items), shape, layout, tolerance: 0.0 })
    }

    /// As [`new`](Self::new), where `read` gives each of the shape's items from `bytes`.
    #[cfg(feature = "files")]
    pub(crate) fn encoded(
        bytes: &'a [u8],
        read: fn(&[u8], usize) -> T,
        shape: (usize, usize),
        layout: Layout,
    ) -> Self {
        Self { items: Items::Encoded(bytes, read), shape, layout, tolerance: 0.0 }
    }

    /// As [`Dense::drop_tolerance`](crate::Dense::drop_tolerance).
    pub fn drop_tolerance(self, tolerance: f64) -> Result<Self> {
        check_tolerance(tolerance).map(|()| Self { tolerance, ..self })
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The transpose, with no copy. Its CSR has the arrays of this matrix's CSC.
    #[must_use]
    pub fn transpose(self) -> Self {
        Self { shape: (self.shape.1, self.shape.0), layout: self.layout.transposed(), ..self }
    }
}

impl<T> fmt::Debug for HostDense<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, (rows, cols)) = (std::any::type_name::<T>(), self.shape);
        write!(f, "HostDense<{name}>({rows} x {cols}, {:?})", self.layout)
    }
}
