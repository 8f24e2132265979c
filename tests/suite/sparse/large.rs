//! The cases past 2^31 and 2^32 entries, at full size. They need a GPU with 80 GB.

use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::spmv::sum_of_the_ends;

const COLS: usize = 11_064;
/// The bits of the least normal `f32`.
const FIRST: u32 = 1 << 23;

/// A full column-major matrix. The bits of an item are `FIRST` plus its place, modulo `2^16 COLS`.
fn full(stream: &Stream, rows: usize) -> Result<Buffer<f32>> {
    let mut items = stream.allocate::<u32>(rows * COLS)?;
    for start in (0..items.len()).step_by(COLS << 16) {
        let end = items.len().min(start + (COLS << 16));
        DeviceTransform::sequence(stream, items.slice_mut(start..end)?, FIRST, 1)?;
    }
    Ok(items.cast())
}

/// The value of `entry` in the CSR of that matrix.
fn value(rows: usize, entry: u64) -> f32 {
    let place = entry % COLS as u64 * rows as u64 + entry / COLS as u64;
    f32::from_bits(FIRST + (place % ((COLS as u64) << 16)) as u32)
}

/// Checks every offset, and the entries around each multiple of 2^30 and at the end.
fn expect_full<O: Index>(stream: &Stream, a: &Csr<f32, O, u32>) -> Result<()> {
    let offsets = stream.download(a.offsets())?.into_iter().map(|at| at.try_into().ok());
    assert!(offsets.eq((0..=a.rows()).map(|row| Some((row * COLS) as u64))));
    for middle in (0..a.nnz()).step_by(1 << 30).chain([a.nnz()]) {
        let entries = middle.saturating_sub(100_000)..a.nnz().min(middle + 100_000);
        let columns: Vec<_> = entries.clone().map(|entry| (entry % COLS) as u32).collect();
        let values: Vec<_> = entries.clone().map(|entry| value(a.rows(), entry as u64)).collect();
        assert_same(&stream.download(a.indices().slice(entries.clone())?)?, &columns);
        assert_same(&stream.download(a.values().unwrap().slice(entries)?)?, &values);
    }
    Ok(())
}

#[track_caller]
fn expect_too_narrow<O: Index>(stream: &Stream, dense: Dense<f32>, message: &str) {
    let made = Csr::<f32, O, u32>::from_dense_as(stream, dense, IndexBase::Zero);
    assert_eq!(made.unwrap_err().to_string(), message);
}

#[test]
#[ignore = "needs a GPU"]
fn a_full_matrix_past_2_to_the_31_is_counted_and_converted() -> Result<()> {
    let ((_alone, stream), rows) = (large_stream(), 262_162);
    let (items, mut counts) = (full(&stream, rows)?, stream.allocate::<i32>(rows)?);
    let dense = items.col_major(rows, COLS)?;
    let estimate = dense.estimate(&stream)?;
    assert!(estimate.nnz == 2_900_560_368 && estimate.csr_bytes > estimate.dense_bytes);
    assert_eq!(dense.count_per_row(&stream, &mut counts)?, 2_900_560_368);
    expect_every_item(&counts, |_| 11_064);

    let message = "offsets must hold 2900560368, but i32 holds at most 2147483647";
    expect_too_narrow::<i32>(&stream, dense, message);
    expect_full(&stream, &Csr::from_dense(&stream, dense)?)?;
    let AnyCsr::Narrow(a) = AnyCsr::from_dense(&stream, dense)? else { panic!("u32 would do") };
    assert_eq!(a.bytes(), estimate.csr_bytes);
    assert!(stream.scratch_bytes() < estimate.dense_bytes / 25);
    expect_full(&stream, &a)?;
    let (_, columns, values) = a.into_parts();
    expect_every_item(&columns, |entry| (entry % COLS as u64) as u32);
    expect_every_item(&values.unwrap(), |entry| value(rows, entry));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_full_matrix_past_2_to_the_32_is_converted_and_multiplied() -> Result<()> {
    let ((_alone, stream), rows) = (large_stream(), 393_243);
    let mut items = full(&stream, rows)?;
    let dense = items.col_major(rows, COLS)?;
    let message = "offsets must hold 4350840552, but u32 holds at most 4294967295";
    expect_too_narrow::<u32>(&stream, dense, message);
    let AnyCsr::WideOffsets(mut a) = AnyCsr::from_dense(&stream, dense)? else { panic!("u64") };
    expect_full(&stream, &a)?;

    // Ones, and twos from 2^32 on, so that an offset that wraps gives another sum.
    DeviceTransform::fill(&stream, a.values_mut().unwrap(), 1.0)?;
    DeviceTransform::fill(&stream, a.values_mut().unwrap().slice(1 << 32..)?, 2.0)?;
    let x: Vec<_> = (0..COLS).map(|col| (col % 7) as f32).collect();
    let tails: Vec<f32> = (0..=COLS).map(|col| x[col..].iter().sum()).collect();
    let expected =
        |row| tails[0] + tails[(1_usize << 32).saturating_sub(row as usize * COLS).min(COLS)];
    let (x, mut y) = (stream.upload(&x)?, stream.zeroed(rows)?);
    a.spmv(&stream, &x, &mut y)?;
    expect_every_item(&y, expected);
    let plan = SpmvPlan::new(&stream, a.view())?;
    assert_eq!(plan.format(), PlanFormat::Columns16);
    plan.spmv_scaled(&stream, 2.0, &x, 1.0, &mut y)?;
    expect_every_item(&y, |row| 3.0 * expected(row));
    drop(plan);

    // Back, and in the other layout forth again.
    a.to_dense(&stream, DenseMut::row_major(&mut items, rows, COLS)?)?;
    drop(a);
    let a = Csr::from_dense(&stream, items.row_major(rows, COLS)?)?;
    a.spmv(&stream, &x, &mut y)?;
    expect_every_item(&y, expected);

    // The same entries as one row between two empty ones, times the first unit vector.
    let offsets = stream.upload(&[0, 0, a.nnz() as u64, a.nnz() as u64])?;
    let (indices, values) = (a.indices(), a.values().unwrap());
    let row = CsrView::from_parts(&stream, (3, COLS), &offsets, indices, values, IndexBase::Zero)?;
    let unit = stream.upload(&(0..COLS).map(|col| f32::from(col == 0)).collect::<Vec<_>>())?;
    row.spmv(&stream, &unit, y.slice_mut(..3)?)?;
    let sum = 2 * rows - (1_usize << 32).div_ceil(COLS);
    assert_eq!(stream.download(y.slice(..3)?)?, [0.0, sum as f32, 0.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_row_of_four_billion_columns_reaches_its_last() -> Result<()> {
    let (_alone, stream) = large_stream();
    assert_eq!(sum_of_the_ends::<u32>(&stream, 4_294_967_294)?, 100.0);
    assert_eq!(sum_of_the_ends::<u64>(&stream, (1 << 32) + 5)?, 100.0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn long_unsorted_rows_are_written_past_2_to_the_32_items() -> Result<()> {
    let ((_alone, stream), cols, each) = (large_stream(), (1 << 31) + 5, 40_000);
    // Each row has 20,000 falling columns, twice over.
    let column = |entry: u32| cols as u32 - 1 - entry % 20_000 * 100_003;
    let (offsets, columns) =
        ([0, each, 2 * each, 3 * each], Vec::from_iter((0..3 * each).map(column)));
    let values = Vec::from_iter((0..3 * each).map(|entry| (1 + entry / each) as f32));
    let a = Csr::from_host(&stream, (3, cols), &offsets, &columns, &values)?;
    let mut items = stream.allocate::<f32>(3 * cols)?;
    a.to_dense(&stream, DenseMut::row_major(&mut items, 3, cols)?)?;
    let b = Csr::from_dense(&stream, items.row_major(3, cols)?)?;
    let sorted = Vec::from_iter((0..60_000).rev().map(column));
    assert_same(&stream.download(b.indices())?, &sorted);
    let sums = [2.0, 4.0, 6.0].map(|sum| vec![sum; 20_000]).concat();
    assert_same(&stream.download(b.values().unwrap())?, &sums);
    Ok(())
}
