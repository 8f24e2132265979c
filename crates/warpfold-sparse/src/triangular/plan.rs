//! Solves with a triangle of a matrix.

use std::fmt;

use warpfold::launch::Check;
use warpfold::{FaultKind, Index, Result, Slice, SliceMut, Stream};
use warpfold_sparse_kernels::triangular::Substitution;

use super::order::{Board, Order};
use crate::checks::expect_len;
use crate::{Compressed, FloatValue, Owned, Rows, Storage, Triangle};

pub(super) static ZERO_PIVOT: Check =
    Check::new(FaultKind::Pivot, "the matrix", "the pivot of row {position} is zero or missing");

/// What a triangular matrix has on its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diagonal {
    /// Its entries there.
    Stored,
    /// Ones, whatever entries it has there.
    Unit,
}

/// A square CSR matrix or a view of one, with the order in which to solve with one of its triangles.
///
/// Entries in the other triangle are passed over. Rows need not be sorted, and duplicates add up.
/// The order depends only on the pattern, so the values may change between solves.
///
/// ```
/// # use warpfold_sparse::{Csr, Diagonal, Triangle, TriangularPlan};
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 1, 3], &[0, 0, 1], &[2.0, 1.0, 4.0])?;
/// let plan = TriangularPlan::new(&stream, a, Triangle::Lower, Diagonal::Stored)?;
/// let (b, mut x) = (stream.upload(&[6.0, 11.0])?, stream.allocate(2)?);
/// plan.solve(&stream, &b, &mut x)?;
/// assert_eq!(stream.download(&x)?, [3.0, 2.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub struct TriangularPlan<S: Storage, T: FloatValue, O: Index = u64, I: Index = u32> {
    pub(super) matrix: Compressed<Rows, S, T, O, I>,
    pub(super) order: Order<I>,
    pub(super) diagonal: Diagonal,
}

impl<S: Storage, T: FloatValue, O: Index, I: Index> TriangularPlan<S, T, O, I> {
    /// Analyses the pattern of a `triangle` of `matrix`, and waits for that.
    pub fn new(
        stream: &Stream,
        matrix: Compressed<Rows, S, T, O, I>,
        triangle: Triangle,
        diagonal: Diagonal,
    ) -> Result<Self> {
        Ok(Self { order: Order::new(stream, matrix.view(), triangle)?, matrix, diagonal })
    }

    /// Solves `A x = b`. It does not wait, can be captured, and gives the same bits on every run.
    ///
    /// The first row whose pivot is zero or missing is a [`Fault`](warpfold::Fault).
    pub fn solve<'a>(
        &self,
        stream: &Stream,
        b: impl Into<Slice<'a, T>>,
        x: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let b = b.into();
        expect_len("b", b, "the matrix's rows", self.matrix.rows())?;
        self.substitute(stream, Some(b), x.into())
    }

    /// As [`solve`](Self::solve), where `x` holds `b` at first.
    ///
    /// ```
    /// # use warpfold_sparse::{Csr, Diagonal, Triangle, TriangularPlan};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 1, 1], &[1], &[3.0])?;
    /// let mut x = stream.upload(&[7.0, 2.0])?;
    /// TriangularPlan::new(&stream, a, Triangle::Upper, Diagonal::Unit)?.solve_in_place(&stream, &mut x)?;
    /// assert_eq!(stream.download(&x)?, [1.0, 2.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn solve_in_place<'a>(&self, stream: &Stream, x: impl Into<SliceMut<'a, T>>) -> Result<()> {
        self.substitute(stream, None, x.into())
    }

    fn substitute(&self, stream: &Stream, b: Option<Slice<T>>, x: SliceMut<T>) -> Result<()> {
        expect_len("x", x.as_slice(), "the matrix's columns", self.matrix.cols())?;
        let mut board = Board::new::<T>(stream, self.matrix.rows())?;
        // SAFETY: the order is this matrix's own, so a row waits only for rows with earlier tickets.
        // The board is zero, and only a row's own team touches its items of the vectors.
        unsafe {
            stream.enqueue(|call| {
                let (matrix, x) = (self.matrix.bind(call)?.matrix, call.write("x", x)?);
                let substitution = Substitution {
                    values: matrix.values,
                    has_unit_diagonal: self.diagonal == Diagonal::Unit,
                    b: b.map_or(Ok(x), |b| call.read("b", b))?,
                    x,
                    zero_pivot: call.faults(&ZERO_PIVOT),
                };
                let sweep = self.order.sweep(call, matrix.structure, &mut board, substitution)?;
                call.launch(
                    T::Table::default(),
                    &sweep,
                    self.order.grid(stream, sweep.teams.count()),
                )
            })
        }
    }

    /// The matrix.
    pub fn matrix(&self) -> &Compressed<Rows, S, T, O, I> {
        &self.matrix
    }

    /// The rows in the longest chain in which each needs the one before. A solve's time grows with it.
    pub fn levels(&self) -> u64 {
        self.order.levels
    }

    /// The device memory that the plan takes beyond its matrix: two indices for each row.
    pub fn bytes(&self) -> u64 {
        self.order.bytes()
    }
}

impl<T: FloatValue, O: Index, I: Index> TriangularPlan<Owned, T, O, I> {
    /// The matrix's values, to be changed, unless it is a pattern. Later solves and replays see them.
    pub fn values_mut(&mut self) -> Option<SliceMut<'_, T>> {
        self.matrix.values_mut()
    }
}

impl<S: Storage, T: FloatValue, O: Index, I: Index> fmt::Debug for TriangularPlan<S, T, O, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TriangularPlan({:?}, {} levels)", self.matrix, self.levels())
    }
}
