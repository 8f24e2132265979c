//! Solves a Poisson problem on a square by conjugate gradients with Jacobi's preconditioner, and
//! then with IC(0).
//!
//! Every scalar stays on the device, so an iteration is one graph replay.
//!
//! ```sh
//! cargo run -p warpfold-sparse --example poisson -- 1000    # points along a side
//! ```

use std::error::Error;

use warpfold::{Buffer, Device, DeviceOptions, DeviceReduce, DeviceTransform, Scalar, Stream};
use warpfold_sparse::{Csr, IncompleteFactors, Owned, SpmvPlan};

const TOLERANCE: f64 = 1e-10;
/// The host waits for the residual only after this many iterations.
const BATCH: usize = 10;

/// The 5-point Laplacian on `side` by `side` points, with zeros on the boundary around them.
fn laplacian(stream: &Stream, side: u32) -> warpfold::Result<Csr<f64>> {
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for point in 0..side * side {
        let (x, y) = (point % side, point / side);
        let neighbours = [
            (y > 0).then(|| point - side),
            (x > 0).then(|| point - 1),
            Some(point),
            (x + 1 < side).then(|| point + 1),
            (y + 1 < side).then(|| point + side),
        ];
        for column in neighbours.into_iter().flatten() {
            columns.push(column);
            values.push(if column == point { 4.0 } else { -1.0 });
        }
        offsets.push(columns.len() as u64);
    }
    let points = offsets.len() - 1;
    Csr::from_host(stream, (points, points), &offsets, &columns, &values)
}

/// What stands in for the matrix, and is easier to solve with.
enum Preconditioner {
    Jacobi(Buffer<f64>),
    Cholesky(Box<IncompleteFactors<f64>>),
}

impl Preconditioner {
    fn jacobi(stream: &Stream, a: &Csr<f64>) -> warpfold::Result<Self> {
        let mut diagonal = stream.allocate(a.rows())?;
        a.diagonal(stream, &mut diagonal).map(|()| Self::Jacobi(diagonal))
    }

    fn cholesky(stream: &Stream, a: &Csr<f64>) -> warpfold::Result<Self> {
        a.ic0(stream).map(Box::new).map(Self::Cholesky)
    }

    fn solve(&self, stream: &Stream, r: &Buffer<f64>, z: &mut Buffer<f64>) -> warpfold::Result<()> {
        match self {
            Self::Jacobi(diagonal) => DeviceTransform::divide(stream, r, diagonal, z),
            Self::Cholesky(factors) => factors.solve(stream, r, z),
        }
    }
}

type Precondition = fn(&Stream, &Csr<f64>) -> warpfold::Result<Preconditioner>;

/// The vectors and scalars of the method, under their usual names.
struct Solver {
    a: SpmvPlan<Owned, f64>,
    m: Preconditioner,
    u: Buffer<f64>,
    r: Buffer<f64>,
    z: Buffer<f64>,
    p: Buffer<f64>,
    q: Buffer<f64>,
    rz: Scalar<f64>,
    divisor: Scalar<f64>,
    factor: Scalar<f64>,
    negated: Scalar<f64>,
}

impl Solver {
    /// Starts on `A u = b` from `u = 0`.
    fn new(
        stream: &Stream,
        a: Csr<f64>,
        b: &[f64],
        precondition: Precondition,
    ) -> warpfold::Result<Self> {
        let (vector, scalar) = (|| stream.zeroed(b.len()), || stream.scalar(1.0));
        Ok(Self {
            m: precondition(stream, &a)?,
            a: SpmvPlan::new(stream, a)?,
            u: vector()?,
            r: stream.upload(b)?,
            z: vector()?,
            p: vector()?,
            q: vector()?,
            rz: scalar()?,
            divisor: scalar()?,
            factor: scalar()?,
            negated: scalar()?,
        })
    }

    fn iterate(&mut self, stream: &Stream) -> warpfold::Result<()> {
        let Self { a, m, u, r, z, p, q, rz, divisor, factor, negated } = self;
        // A guard for a residual that is exactly zero in the middle of a batch.
        let quotient = |rz: &Scalar<f64>, divisor: &mut Scalar<f64>, factor: &mut Scalar<f64>| {
            DeviceTransform::fill(stream, &mut *factor, f64::MIN_POSITIVE)?;
            DeviceTransform::axpby(stream, 1.0, &*factor, 1.0, &mut *divisor)?;
            DeviceTransform::divide(stream, rz, &*divisor, factor)
        };

        // The direction: p = z + beta p.
        m.solve(stream, r, z)?;
        stream.copy(&*rz, &mut *divisor)?;
        DeviceReduce::dot_into(stream, &*r, &*z, &mut *rz)?;
        quotient(rz, divisor, factor)?;
        DeviceTransform::axpby(stream, 1.0, &*z, &*factor, &mut *p)?;

        // The step: u += alpha p, and r -= alpha A p.
        a.spmv(stream, &*p, &mut *q)?;
        DeviceReduce::dot_into(stream, &*p, &*q, &mut *divisor)?;
        quotient(rz, divisor, factor)?;
        DeviceTransform::axpby(stream, &*factor, &*p, 1.0, &mut *u)?;
        DeviceTransform::axpby(stream, -1.0, &*factor, 0.0, &mut *negated)?;
        DeviceTransform::axpby(stream, &*negated, &*q, 1.0, &mut *r)
    }
}

/// Returns the iterations taken, and the greatest error against the known solution.
fn solve(
    device: &Device,
    side: u32,
    precondition: Precondition,
) -> Result<(usize, f64), Box<dyn Error>> {
    // The stencil is exact for u = x (1 - x) y (1 - y), so all the error is the solver's.
    let step = 1.0 / f64::from(side + 1);
    let arch = |at: u32| f64::from(at + 1) * step * (1.0 - f64::from(at + 1) * step);
    let arches = || (0..side * side).map(|point| (arch(point % side), arch(point / side)));
    let b: Vec<_> = arches().map(|(x, y)| 2.0 * (x + y) * step * step).collect();

    let stream = device.stream()?;
    let mut solver = Solver::new(&stream, laplacian(&stream, side)?, &b, precondition)?;
    let residual =
        |solver: &Solver| DeviceReduce::dot(&stream, &solver.r, &solver.r).map(f64::sqrt);
    let goal = TOLERANCE * residual(&solver)?;
    // SAFETY: only this thread uses the solver's buffers.
    let iteration = unsafe { stream.capture(|stream| solver.iterate(stream)) }?;
    for iterations in (BATCH..).step_by(BATCH).take(side as usize) {
        (0..BATCH).try_for_each(|_| stream.replay(&iteration))?;
        if residual(&solver)? <= goal {
            let errors = stream.download(&solver.u)?.into_iter().zip(arches());
            let error = errors.map(|(u, (x, y))| (u - x * y).abs()).fold(0.0, f64::max);
            return Ok((iterations, error));
        }
    }
    Err("the method did not converge".into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let side = std::env::args().nth(1).map_or(Ok(32), |side| side.parse::<u16>());
    let side = side.ok().filter(|&side| side > 0).ok_or("the side is a number from 1 to 65535")?;
    let device = Device::open(&DeviceOptions::from_env()?)?;
    println!("{side} x {side} points on {device}");
    for (name, precondition) in
        [("Jacobi", Preconditioner::jacobi as Precondition), ("IC(0)", Preconditioner::cholesky)]
    {
        let (iterations, error) = solve(&device, side.into(), precondition)?;
        println!("{name}: {iterations} iterations, error {error:.1e}");
    }
    Ok(())
}

#[test]
fn it_finds_the_known_solution_and_sooner_with_ic0() -> Result<(), Box<dyn Error>> {
    let device = Device::open(&DeviceOptions::from_env()?)?;
    for side in [1, 12] {
        let jacobi = solve(&device, side, Preconditioner::jacobi)?;
        let cholesky = solve(&device, side, Preconditioner::cholesky)?;
        assert!(jacobi.0 <= 40 && jacobi.1.max(cholesky.1) < 1e-10, "{jacobi:?}, {cholesky:?}");
        assert!(side == 1 || cholesky.0 < jacobi.0, "{jacobi:?}, {cholesky:?}");
    }
    Ok(())
}
