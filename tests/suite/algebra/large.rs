//! Sizes past 2^32, and long chains.

use warpfold::closures::Items;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::solves::{solve_and_compare, tridiagonal};
use super::support::*;
use crate::sparse::host::Host;

/// A column of `rows` numbers and a row of `cols`, whose product has `row % 5 + 1` times `col % 7 + 1`.
fn outer_factors(rows: usize, cols: usize) -> [Host<f32>; 2] {
    let column = from_rows(1, (0..rows).map(|row| [(0, (row % 5 + 1) as f32)]));
    [column, from_rows(cols, [(0..cols).map(|col| (col, (col % 7 + 1) as f32))])]
}

#[test]
#[ignore = "needs a GPU"]
fn a_product_has_more_than_2_to_the_32_entries() -> Result<()> {
    let (_alone, stream) = large_stream();
    // Rows that are sorted, and rows that are merged.
    for (rows, cols) in [(65_600, 65_601), (8_600_000, 500)] {
        let (hosts, nnz) = (outer_factors(rows, cols), (rows * cols) as u64);
        let [a, b] = hosts.each_ref().map(|host| host.upload::<i32, i64>(&stream, IndexBase::Zero));
        let refused = a.matmul(&stream, &b);
        assert!(matches!(refused, Err(Error::TooNarrow { needed, .. }) if needed == nnz));
        let [a, b] = hosts.each_ref().map(|host| host.upload::<u64, u32>(&stream, IndexBase::Zero));
        let (c, cols) = (a.matmul(&stream, &b)?, cols as u64);
        assert!(nnz > 1 << 32 && c.nnz() as u64 == nnz);
        assert!(
            c.offsets().items().enumerate().all(&stream, |(row, offset)| offset.eq(row * cols))?
        );
        let is_right = c.indices().items().zip(c.values().unwrap()).enumerate().all(
            &stream,
            |(at, (col, value))| {
                col.cast::<u64>().eq(at % cols)
                    & value.eq(((at / cols % 5 + 1) * (at % cols % 7 + 1)).cast::<f32>())
            },
        );
        assert!(is_right?);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_sum_and_a_semiring_reach_past_2_to_the_32_entries() -> Result<()> {
    let ((_alone, stream), (rows, cols)) = (large_stream(), (4_400_000, 1000));
    let offsets = Items::indices(rows + 1).map(|row| row * cols).collect(&stream)?;
    let columns = Items::indices(rows * cols as usize)
        .map(|at| (at % cols).cast::<u32>())
        .collect(&stream)?;
    let a = Csr::<f32>::from_pattern(
        &stream,
        (rows, cols as usize),
        offsets,
        columns,
        IndexBase::Zero,
    )?;
    let c = a.add_scaled(&stream, 2.0, 1.0, &a)?;
    assert!(c.indices().items().zip(a.indices()).all(&stream, |(own, theirs)| own.eq(theirs))?);
    let (x, mut y) = (stream.filled(cols as usize, 1.0)?, stream.allocate(rows)?);
    c.spmv_over(&stream, &Semiring::plus_times(), &x, &mut y)?;
    expect_every_item(&y, |_| 3000.0);
    c.spmm_scaled(
        &stream,
        2.0,
        x.row_major(cols as usize, 1)?,
        1.0,
        DenseMut::row_major(&mut y, rows, 1)?,
    )?;
    expect_every_item(&y, |_| 9000.0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn dense_matrices_have_more_than_2_to_the_32_items() -> Result<()> {
    let ((_alone, stream), (rows, cols)) = (large_stream(), (1100, 4_000_000));
    // Each row takes the one opposite it, but the first is long enough to need panels of spans.
    let row = |row| vec![(rows - 1 - row, 1.0); if row == 0 { 600 } else { 1 }];
    let a: Csr<f32> = from_rows(rows, (0..rows).map(row)).upload(&stream, IndexBase::Zero);
    let b = Items::indices(rows * cols).map(|at| (at % 1009).cast::<f32>()).collect(&stream)?;
    let mut c = stream.allocate(rows * cols)?;
    a.spmm(&stream, b.row_major(rows, cols)?, DenseMut::row_major(&mut c, rows, cols)?)?;
    let (last, cols) = (rows as u64 - 1, cols as u64);
    let is_right = c.items().enumerate().all(&stream, |(at, item)| {
        let taken = ((last - at / cols) * cols + at % cols) % 1009;
        let expected: closures::Value<u64> = at.lt(cols).select(taken * 600, taken);
        item.eq(expected.cast::<f32>())
    });
    assert!(is_right?);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_chain_of_a_million_rows_is_solved() {
    let (_alone, stream) = large_stream();
    let form = (Triangle::Lower, Diagonal::Stored);
    solve_and_compare::<f32, u64, u32>(&stream, &tridiagonal(1_000_000), IndexBase::Zero, form);
}

#[test]
#[ignore = "needs a GPU"]
fn many_warps_factorise_a_matrix_to_the_same_bits() -> Result<()> {
    let (_alone, stream) = large_stream();
    let host = super::factors::dominant(&mut fastrand::Rng::with_seed(1), &[3; 40_000], true);
    let a = host.upload(&stream, IndexBase::Zero);
    for factorise in [Csr::ilu0, Csr::ic0] {
        let [lower, _] = super::factors::expect_factors(&stream, &host, &factorise(&a, &stream)?);
        for _ in 0..10 {
            expect_matrix(&stream, factorise(&a, &stream)?.lower().matrix(), &lower);
        }
    }
    Ok(())
}
