//! cuSPARSE's ways to multiply a CSR matrix and a vector.

use anyhow::Result;
use warpfold::{Buffer, Index};
use warpfold_sparse::{Csr, Value};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::Item;

/// Adds the peers of `y = a * x`, with cuSPARSE's own plans if ours is `planned`. The matrix and
/// the vectors must outlive the case.
pub fn add<T: Item + Value, I: Index>(
    case: &mut Case,
    bench: &Bench,
    a: &Csr<T, I, I>,
    (x, y): (&Buffer<T>, &Buffer<T>),
    planned: bool,
) -> Result<()> {
    let arguments = [
        a.rows() as u64,
        a.cols() as u64,
        a.nnz() as u64,
        bench.address(a.offsets())?,
        bench.address(a.indices())?,
        bench.address(a.values().expect("the matrix is no pattern"))?,
        size_of::<I>() as u64,
        size_of::<T>() as u64,
        bench.address(x)?,
        case.output("y", y)?,
    ];
    for algorithm in ["spmv_default", "spmv_alg1", "spmv_alg2"] {
        // SAFETY: those are the peer's arguments.
        unsafe { case.peer("cusparse_spmv", algorithm, &arguments) }?;
    }
    for algorithm in ["planned_alg1", "planned_alg2"].into_iter().filter(|_| planned) {
        // SAFETY: the same.
        unsafe { case.peer_if_it_applies("cusparse_spmv_op", algorithm, &arguments) };
    }
    Ok(())
}
