//! Slices seen as dense matrices.

use warpfold::{Buffer, Error, Result, Slice, SliceMut};
use warpfold_device::Global;
use warpfold_sparse_kernels::dense::Strided;

use crate::checks::check_shape;
use crate::{Axis, Value};

/// The order of a dense matrix's items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each row's items are neighbours, as in C and NumPy.
    RowMajor,
    /// Each column's items are neighbours, as in Fortran and cuBLAS.
    ColumnMajor,
}

impl Layout {
    /// The layout in which the same items are the transpose.
    pub(crate) fn transposed(self) -> Self {
        match self {
            Self::RowMajor => Self::ColumnMajor,
            Self::ColumnMajor => Self::RowMajor,
        }
    }
}

/// Where a matrix's items lie in a slice.
#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    pub shape: (usize, usize),
    pub layout: Layout,
    pub leading_dimension: usize,
}

impl Geometry {
    /// The runs of neighbouring items, and the items in each.
    pub fn runs(&self) -> (usize, usize) {
        let (rows, cols) = self.shape;
        if self.layout == Layout::RowMajor { (rows, cols) } else { (cols, rows) }
    }

    fn checked(self, len: usize) -> Result<Self> {
        check_shape(self.shape)?;
        let ((runs, run), (rows, cols), leading) =
            (self.runs(), self.shape, self.leading_dimension);
        if leading < run {
            let name = if self.layout == Layout::RowMajor { "row" } else { "column" };
            let reason = format!("is {leading}, but a {name} has {run} items");
            return Err(Error::invalid("leading_dimension", reason));
        }
        let needed =
            if runs.min(run) == 0 { 0 } else { (runs - 1) as u128 * leading as u128 + run as u128 };
        if needed > len as u128 {
            let reason = format!(
                "has {len} items, but {rows} x {cols} with a leading dimension of {leading} takes {needed}"
            );
            return Err(Error::invalid("dense", reason));
        }
        Ok(self)
    }

    pub fn transposed(self) -> Self {
        Self { shape: (self.shape.1, self.shape.0), layout: self.layout.transposed(), ..self }
    }

    /// The matrix whose rows are this one's lines along `A`.
    pub fn oriented<A: Axis>(self) -> Self {
        if A::IS_ROWS { self } else { self.transposed() }
    }

    /// This matrix or its transpose, whichever is row-major.
    pub fn row_major(self) -> Self {
        if self.layout == Layout::RowMajor { self } else { self.transposed() }
    }

    pub fn at<T>(&self, items: Global<T>) -> Strided<T> {
        let leading = self.leading_dimension as u64;
        let (row_stride, col_stride) =
            if self.layout == Layout::RowMajor { (leading, 1) } else { (1, leading) };
        let (rows, cols) = (self.shape.0 as u64, self.shape.1 as u64);
        Strided { items, rows, cols, row_stride, col_stride }
    }
}

/// A dense matrix in device memory, to be read. [`AsDense`] makes the common ones.
#[derive(Clone, Copy, Debug)]
pub struct Dense<'a, T> {
    pub(super) items: Slice<'a, T>,
    pub(super) geometry: Geometry,
    pub(super) tolerance: f64,
}

impl<'a, T: Value> Dense<'a, T> {
    /// A matrix of `shape` whose rows, or columns, start `leading_dimension` items apart.
    ///
    /// ```
    /// # use warpfold_sparse::*;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let items = stream.upload(&[1.0, 0.0, 9.0, 2.0, 3.0, 9.0])?;
    /// let first_two_columns = Dense::new(&items, (2, 2), Layout::RowMajor, 3)?;
    /// assert_eq!(first_two_columns.count(&stream)?, 3);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn new(
        items: impl Into<Slice<'a, T>>,
        shape: (usize, usize),
        layout: Layout,
        leading_dimension: usize,
    ) -> Result<Self> {
        let items = items.into();
        let geometry =
            Geometry { shape, layout, leading_dimension }.checked(items.exact_len("dense")?)?;
        Ok(Self { items, geometry, tolerance: 0.0 })
    }

    /// Counts items whose magnitude is at most `tolerance` as zeros. NaN never is one.
    ///
    /// The tolerance is first rounded to the precision of `T`.
    pub fn drop_tolerance(self, tolerance: f64) -> Result<Self> {
        check_tolerance(tolerance).map(|()| Self { tolerance, ..self })
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.geometry.shape
    }

    /// The order of the items.
    pub fn layout(&self) -> Layout {
        self.geometry.layout
    }

    pub(crate) fn oriented<A: Axis>(self) -> Self {
        Self { geometry: self.geometry.oriented::<A>(), ..self }
    }
}

/// A dense matrix in device memory, to be written.
#[derive(Debug)]
pub struct DenseMut<'a, T> {
    pub(super) items: SliceMut<'a, T>,
    pub(super) geometry: Geometry,
}

impl<'a, T: Value> DenseMut<'a, T> {
    /// As [`Dense::new`]. The items between the rows, or columns, are left alone.
    pub fn new(
        items: impl Into<SliceMut<'a, T>>,
        shape: (usize, usize),
        layout: Layout,
        leading_dimension: usize,
    ) -> Result<Self> {
        let items = items.into();
        let geometry = Dense::new(&items, shape, layout, leading_dimension)?.geometry;
        Ok(Self { items, geometry })
    }

    /// As [`AsDense::row_major`].
    pub fn row_major(items: impl Into<SliceMut<'a, T>>, rows: usize, cols: usize) -> Result<Self> {
        let items = items.into();
        let geometry = items.as_slice().row_major(rows, cols)?.geometry;
        Ok(Self { items, geometry })
    }

    /// As [`AsDense::col_major`].
    pub fn col_major(items: impl Into<SliceMut<'a, T>>, rows: usize, cols: usize) -> Result<Self> {
        let items = items.into();
        let geometry = items.as_slice().col_major(rows, cols)?.geometry;
        Ok(Self { items, geometry })
    }
}

/// Sees all the items of a buffer or a slice as a matrix.
pub trait AsDense<'a, T: Value>: Into<Slice<'a, T>> {
    /// The matrix whose rows follow each other.
    fn row_major(self, rows: usize, cols: usize) -> Result<Dense<'a, T>> {
        packed(self.into(), (rows, cols), Layout::RowMajor, cols)
    }

    /// The matrix whose columns follow each other.
    fn col_major(self, rows: usize, cols: usize) -> Result<Dense<'a, T>> {
        packed(self.into(), (rows, cols), Layout::ColumnMajor, rows)
    }
}

impl<'a, T: Value> AsDense<'a, T> for &'a Buffer<T> {}
impl<'a, T: Value> AsDense<'a, T> for Slice<'a, T> {}

fn packed<T: Value>(
    items: Slice<T>,
    (rows, cols): (usize, usize),
    layout: Layout,
    run: usize,
) -> Result<Dense<T>> {
    check_packed(items.len(), (rows, cols))?;
    Dense::new(items, (rows, cols), layout, run)
}

pub(crate) fn check_packed(len: usize, (rows, cols): (usize, usize)) -> Result<()> {
    let needed = rows as u128 * cols as u128;
    if len as u128 != needed {
        let reason = format!("has {len} items, but {rows} x {cols} is {needed}");
        return Err(Error::invalid("dense", reason));
    }
    check_shape((rows, cols))
}

pub(crate) fn check_tolerance(tolerance: f64) -> Result<()> {
    if tolerance >= 0.0 {
        return Ok(());
    }
    Err(Error::invalid("tolerance", format!("is {tolerance}, but must be 0 or more")))
}
