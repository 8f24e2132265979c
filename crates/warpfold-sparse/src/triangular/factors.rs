//! ILU(0) and IC(0).

use std::fmt;

use warpfold::launch::Check;
use warpfold::{FaultKind, Index, Result, Slice, SliceMut, Stream};
use warpfold_sparse_kernels::triangular::{Factorise, Method};

use super::order::{Board, Order};
use super::plan::ZERO_PIVOT;
use crate::assembly::conjugate;
use crate::{
    Compressed, Csr, Diagonal, FloatValue, Owned, Rows, Storage, Triangle, TriangularPlan,
};

static PIVOT_NOT_POSITIVE: Check = Check::new(
    FaultKind::Pivot,
    "the matrix",
    "the pivot of row {position} is not positive, or is missing",
);

/// Triangular matrices `L` and `U` whose product equals a matrix wherever that has entries, and which
/// have no others themselves: a preconditioner.
///
/// ```
/// # use warpfold_sparse::Csr;
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 2, 4], &[0, 1, 0, 1], &[4.0, 2.0, 2.0, 10.0])?;
/// let (r, mut z) = (stream.upload(&[6.0, 12.0])?, stream.allocate(2)?);
/// for factors in [a.ilu0(&stream)?, a.ic0(&stream)?] {
///     factors.solve(&stream, &r, &mut z)?;
///     assert_eq!(stream.download(&z)?, [1.0, 1.0]);
/// }
/// # Ok::<(), warpfold::Error>(())
/// ```
pub struct IncompleteFactors<T: FloatValue, O: Index = u64, I: Index = u32> {
    lower: TriangularPlan<Owned, T, O, I>,
    upper: TriangularPlan<Owned, T, O, I>,
}

impl<T: FloatValue, O: Index, I: Index> IncompleteFactors<T, O, I> {
    /// Solves `L U x = b`. It does not wait, and can be captured.
    pub fn solve<'a>(
        &self,
        stream: &Stream,
        b: impl Into<Slice<'a, T>>,
        x: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let mut x = x.into();
        self.lower.solve(stream, b.into(), x.reborrow())?;
        self.upper.solve_in_place(stream, x)
    }

    /// `L`, whose diagonal is stored. After [`ilu0`](Compressed::ilu0) that is ones.
    pub fn lower(&self) -> &TriangularPlan<Owned, T, O, I> {
        &self.lower
    }

    /// `U`. After [`ic0`](Compressed::ic0) it is the conjugate transpose of `L`.
    pub fn upper(&self) -> &TriangularPlan<Owned, T, O, I> {
        &self.upper
    }

    /// `order` is that of `lower`.
    fn new(
        stream: &Stream,
        lower: Csr<T, O, I>,
        order: Order<I>,
        upper: Csr<T, O, I>,
    ) -> Result<Self> {
        let lower = TriangularPlan { matrix: lower, order, diagonal: Diagonal::Stored };
        Ok(Self {
            lower,
            upper: TriangularPlan::new(stream, upper, Triangle::Upper, Diagonal::Stored)?,
        })
    }
}

impl<S: Storage, T: FloatValue, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// The incomplete LU factors of a square matrix, with no fill and no exchange of rows. Waits for
    /// them. The first row whose pivot is zero or missing is a [`Fault`](warpfold::Fault).
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 2, 4], &[0, 1, 0, 1], &[1.0, 2.0, 2.0, 4.0])?;
    /// assert_eq!(a.ilu0(&stream).unwrap_err().to_string(), "the pivot of row 1 is zero or missing");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn ilu0(&self, stream: &Stream) -> Result<IncompleteFactors<T, O, I>> {
        let mut both = self.in_canonical_form(stream, |a| a.map(stream, |_, _, value| value))?;
        let order = factorise(stream, &mut both, Method::Lu, &ZERO_PIVOT)?;
        let lower = both.triangle(stream, Triangle::Lower)?;
        let lower =
            lower.map::<T>(stream, |row, column, value| row.eq(column).select(T::ONE, value))?;
        IncompleteFactors::new(stream, lower, order, both.triangle(stream, Triangle::Upper)?)
    }

    /// The incomplete Cholesky factors of a Hermitian matrix, of which only the lower triangle is
    /// read. Waits for them.
    ///
    /// The first row whose pivot is missing or not positive is a [`Fault`](warpfold::Fault). That can
    /// happen even to a positive definite matrix, which adding to its diagonal mends.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 1, 3], &[0, 0, 1], &[4.0, 2.0, 10.0])?;
    /// let factors = a.ic0(&stream)?;
    /// assert_eq!(stream.download(factors.lower().matrix().values().unwrap())?, [2.0, 1.0, 3.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn ic0(&self, stream: &Stream) -> Result<IncompleteFactors<T, O, I>> {
        let mut lower = self.in_canonical_form(stream, |a| a.triangle(stream, Triangle::Lower))?;
        let order = factorise(stream, &mut lower, Method::Cholesky, &PIVOT_NOT_POSITIVE)?;
        let mut upper = lower.transpose(stream)?;
        upper.values_mut().map_or(Ok(()), |values| conjugate(stream, values))?;
        IncompleteFactors::new(stream, lower, order, upper)
    }
}

/// Overwrites a canonical matrix, waits, and returns the order of its lower triangle.
fn factorise<T: FloatValue, O: Index, I: Index>(
    stream: &Stream,
    matrix: &mut Csr<T, O, I>,
    method: Method,
    bad_pivot: &'static Check,
) -> Result<Order<I>> {
    let order = Order::new(stream, matrix.view(), Triangle::Lower)?;
    let (pattern, values) = matrix.pattern_and_values(stream)?;
    let mut board = Board::new::<u64>(stream, pattern.rows())?;
    // SAFETY: the order is this matrix's own, so a row waits only for rows with earlier tickets. It
    // writes only its own values, and reads those of others once they are complete.
    unsafe {
        stream.enqueue(|call| {
            let (tickets, board) = board.bind(call)?;
            let kernel = Factorise {
                structure: pattern.bind(call)?.matrix.structure,
                values: call.write("values", values)?,
                method,
                order: order.rows(call)?,
                tickets,
                board,
                bad_pivot: call.faults(bad_pivot),
            };
            call.launch(T::Table::default(), &kernel, order.grid(stream, 1))
        })?;
    }
    stream.synchronize().map(|()| order)
}

impl<T: FloatValue, O: Index, I: Index> fmt::Debug for IncompleteFactors<T, O, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IncompleteFactors")
            .field("lower", &self.lower)
            .field("upper", &self.upper)
            .finish()
    }
}
