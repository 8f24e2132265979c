//! What is refused, and how that reads.

use std::fmt::Debug;

use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::products::with_long_rows;
use super::solves::tridiagonal;
use super::support::*;
use crate::sparse::host::Host;

/// The error of a call, or else of the next wait. The stream stays usable.
#[track_caller]
fn refusal<R: Debug>(stream: &Stream, result: Result<R>) -> String {
    let error = result.and_then(|_| stream.synchronize()).unwrap_err();
    stream.synchronize().unwrap();
    error.to_string()
}

fn upload(stream: &Stream, host: &Host<f32>) -> Csr<f32> {
    host.upload(stream, IndexBase::Zero)
}

#[test]
fn shapes_that_do_not_fit_are_named() -> Result<()> {
    let stream = &stream();
    let (mut wide, square) =
        (upload(stream, &from_rows(3, [[(0, 1.0)]; 2])), upload(stream, &tridiagonal(3)));
    let (three, mut two, mut six) =
        (stream.zeroed::<f32>(3)?, stream.zeroed::<f32>(2)?, stream.zeroed::<f32>(6)?);
    let said = |result: Result<()>| refusal(stream, result);
    assert_eq!(
        said(wide.add(stream, &square).map(drop)),
        "b is 3 x 3, but the matrix that it is added to is 2 x 3"
    );
    assert_eq!(
        said(square.matmul(stream, &wide).map(drop)),
        "b has 2 rows, but the matrix before it has 3 columns"
    );
    assert_eq!(
        said(wide.spmm(stream, three.row_major(3, 1)?, DenseMut::row_major(&mut six, 2, 3)?)),
        "c is 2 x 3, but the product is 2 x 1"
    );
    assert_eq!(
        said(wide.update_product(stream, &square, &square)),
        "the product is 3 x 3, but the matrix that is to take it is 2 x 3"
    );
    assert_eq!(
        said(wide.update_sum(stream, 1.0, &square, 1.0, &square)),
        "a is 3 x 3, but the matrix that is to take the sum is 2 x 3"
    );
    assert_eq!(
        said(wide.spmv_over(stream, &Semiring::or_and(), &six, &mut two)),
        "x has 6 items, but needs 3 to match the matrix's columns"
    );
    assert_eq!(
        said(wide.scale_rows(stream, &three)),
        "factors has 3 items, but needs 2 to match the matrix's rows"
    );
    assert_eq!(
        said(wide.select_rows(stream, &stream.upload(&[1_u64, 2])?).map(drop)),
        "rows[1] is 2, but the matrix has 2 rows"
    );
    assert_eq!(said(wide.ilu0(stream).map(drop)), "the matrix is 2 x 3, but must be square");
    let plan = TriangularPlan::new(stream, square, Triangle::Upper, Diagonal::Unit)?;
    assert_eq!(
        said(plan.solve(stream, &three, &mut two)),
        "x has 2 items, but needs 3 to match the matrix's columns"
    );
    Ok(())
}

#[test]
fn an_update_names_the_row_whose_pattern_differs() -> Result<()> {
    let stream = &stream();
    let [left, right] = with_long_rows::<f32>(5000);
    let (a, b) = (upload(stream, &left), upload(stream, &right));
    let full = super::products::product(&left, &right);
    let other = upload(stream, &full);
    // Row 0 is merged, row 1 sorted, and row 6 sorted and empty. Each gains, loses or moves an entry.
    for (wrong, drops, adds) in
        [(0, 0, 1), (0, 1, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0), (1, 1, 1), (6, 0, 1)]
    {
        let rows = (0..7).map(|row| {
            let (drops, adds) = if row == wrong { (drops, adds) } else { (0, 0) };
            full.entries(row).skip(drops).chain(vec![(4999, 1.0); adds])
        });
        let mut c = upload(stream, &from_rows(5000, rows));
        let expected = format!(
            "row {wrong} of the result has another pattern than the matrix that is to take it"
        );
        assert_eq!(refusal(stream, c.update_product(stream, &a, &b)), expected);
        assert_eq!(refusal(stream, c.update_sum(stream, 1.0, &other, 1.0, &other)), expected);
    }
    Ok(())
}

#[test]
fn a_budget_too_small_for_one_row_says_what_that_needs() {
    let stream = &stream();
    let a = upload(stream, &from_rows(1, [[(0, 1.0)]]));
    let b = upload(stream, &from_rows(600, [(0..600).map(|col| (col, 1.0))]));
    let said = refusal(stream, a.matmul_within(stream, &b, 1000));
    assert_eq!(said, "memory_budget is 1000, but a row of 600 terms needs 14400 bytes");
    assert_eq!(a.matmul_within(stream, &b, 14400).unwrap().nnz(), 600);
}

#[test]
fn a_product_too_large_for_the_card_is_out_of_memory() {
    let stream = &emulator(|options| options.emulator_memory = 500_000);
    let column = upload(stream, &from_rows(1, [[(0, 1.0)]; 300]));
    let row = upload(stream, &from_rows(300, [(0..300).map(|col| (col, 1.0))]));
    assert!(matches!(
        column.matmul(stream, &row),
        Err(Error::OutOfMemory { needed: 360_000.., .. })
    ));
}

#[test]
fn the_first_bad_pivot_is_named() -> Result<()> {
    let stream = &stream();
    let diagonal = |row| match row {
        70 => vec![],
        40 | 90 => vec![(row, 2.0), (row, -2.0)],
        20 => vec![(row, -4.0)],
        _ => vec![(row, 4.0)],
    };
    let a = upload(
        stream,
        &from_rows(
            100,
            (0..100_usize)
                .map(|row| [vec![(row / 2, 0.0); (row > 0).into()], diagonal(row)].concat()),
        ),
    );
    assert_eq!(refusal(stream, a.ilu0(stream)), "the pivot of row 40 is zero or missing");
    assert_eq!(
        refusal(stream, a.ic0(stream)),
        "the pivot of row 20 is not positive, or is missing"
    );
    let (plan, mut x) =
        (TriangularPlan::new(stream, a, Triangle::Lower, Diagonal::Stored)?, stream.zeroed(100)?);
    plan.solve_in_place(stream, &mut x)?;
    let Err(Error::Fault(fault)) = stream.synchronize() else { panic!("there is no fault") };
    assert_eq!((fault.kind, fault.position), (FaultKind::Pivot, 40));
    Ok(())
}

#[test]
fn a_sum_is_refused_if_its_base_leaves_no_room_for_the_last_index() -> Result<()> {
    let stream = &stream();
    let operands = |cols: usize| {
        let (offsets, indices) = (stream.upload(&[1, 1])?, stream.allocate(0)?);
        let values = stream.allocate(0)?;
        let empty = Csr::from_parts(stream, (1, cols), offsets, indices, values, IndexBase::One)?;
        let last = Csr::<f32>::from_host(stream, (1, cols), &[0, 1], &[(cols - 1) as u32], &[1.0])?;
        Result::<[Csr<f32>; 2]>::Ok([empty, last])
    };
    let [from_one, from_zero] = operands(1 << 32)?;
    assert_eq!(
        refusal(stream, from_one.add(stream, &from_zero)),
        "indices must hold 4294967296, but u32 holds at most 4294967295"
    );
    assert_eq!(stream.download(from_zero.add(stream, &from_one)?.indices())?, [u32::MAX]);
    let [from_one, from_zero] = operands(u32::MAX as usize)?;
    assert_eq!(stream.download(from_one.add(stream, &from_zero)?.indices())?, [u32::MAX]);
    Ok(())
}
