//! Unsorted, tall and narrow matrices, which take paths of their own.

use fastrand::Rng;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::dense::Padded;

/// Rows of these lengths, in random columns. Their offsets, columns and values.
fn unsorted(
    lengths: &[usize],
    cols: u32,
    value: fn(&mut Rng) -> f32,
) -> (Vec<u32>, Vec<u32>, Vec<f32>) {
    let (random, mut offsets) = (&mut Rng::with_seed(cols.into()), vec![0]);
    lengths.iter().for_each(|&len| offsets.push(offsets[offsets.len() - 1] + len as u32));
    let nnz = offsets[lengths.len()];
    let columns = Vec::from_iter((0..nnz).map(|_| random.u32(..cols)));
    (offsets, columns, Vec::from_iter((0..nnz).map(|_| value(random))))
}

/// The matrix on the device, and its items by a plain loop.
fn with_items(
    stream: &Stream,
    lengths: &[usize],
    cols: usize,
    value: fn(&mut Rng) -> f32,
) -> (Csr<f32, u32, u32>, Vec<f32>) {
    let (offsets, columns, values) = unsorted(lengths, cols as u32, value);
    let mut items = vec![0.0; lengths.len() * cols];
    for (row, ends) in offsets.windows(2).enumerate() {
        for entry in ends[0] as usize..ends[1] as usize {
            items[row * cols + columns[entry] as usize] += values[entry];
        }
    }
    (Csr::from_host(stream, (lengths.len(), cols), &offsets, &columns, &values).unwrap(), items)
}

fn whole(random: &mut Rng) -> f32 {
    random.i8(..).into()
}

/// Short rows, rows for a warp, and rows of several spans that start and end anywhere.
fn mixtures() -> [Vec<usize>; 4] {
    let short = Vec::from_iter((0..200).map(|row| row % 19));
    [short, vec![0, 700, 33, 3, 17], vec![2048, 4096, 5, 0, 9000, 2047, 1], vec![0; 3]]
}

#[test]
fn small_unsorted_rows_of_any_length_have_their_diagonal() -> Result<()> {
    let stream = stream();
    for (lengths, cols) in mixtures().iter().flat_map(|lengths| [(lengths, 5), (lengths, 300)]) {
        let ((a, items), len) =
            (with_items(&stream, lengths, cols, whole), lengths.len().min(cols));
        let mut diagonal = Guarded::output(&stream, 1, len);
        a.diagonal(&stream, diagonal.slice_mut())?;
        diagonal.expect(&stream, &Vec::from_iter((0..len).map(|at| items[at * cols + at])));
    }
    Ok(())
}

#[test]
fn ragged_rows_are_multiplied_in_even_shares_whole_or_split() -> Result<()> {
    let (stream, x) = (stream(), [1.0, -2.0, 3.0]);
    for (rows, longest) in [(5000, 900), (9000, 900), (9000, 3000)] {
        let length = |row| if row % 2500 == 7 { longest } else { row % 3 };
        let (a, items) = with_items(&stream, &Vec::from_iter((0..rows).map(length)), 3, whole);
        let mut y = Guarded::output(&stream, 1, rows);
        a.spmv(&stream, &stream.upload(&x)?, y.slice_mut())?;
        let product = |row: &[f32]| row.iter().zip(x).fold(0.0, |sum, (a, x)| sum + a * x);
        y.expect(&stream, &Vec::from_iter(items.chunks(3).map(product)));
    }
    Ok(())
}

#[test]
fn small_duplicates_are_added_in_their_order_in_rows_of_any_length() -> Result<()> {
    let stream = stream();
    for (lengths, cols) in mixtures().iter().flat_map(|lengths| [(lengths, 5), (lengths, 300)]) {
        let (a, items) = with_items(&stream, lengths, cols, |random| random.f32() * 1e3 - 500.0);
        let mut dense = Guarded::output(&stream, 1, items.len());
        a.to_dense(&stream, DenseMut::row_major(dense.slice_mut(), lengths.len(), cols)?)?;
        dense.expect(&stream, &items);
    }
    Ok(())
}

#[test]
fn small_narrow_matrices_convert_both_ways() -> Result<()> {
    let (stream, random) = (stream(), &mut Rng::with_seed(3));
    for layout in [(Layout::RowMajor, 0), (Layout::RowMajor, 3), (Layout::ColumnMajor, 1)] {
        for shape in
            [(2048, 1), (1100, 2), (700, 3), (64, 16), (70, 33), (43, 95), (32, 96), (9, 97)]
        {
            let dense = Padded::new(shape, layout, |_, _| f32::from(random.u8(..4)));
            dense.round_trip::<u32, u32>(&stream, IndexBase::One)?;
        }
    }
    Ok(())
}

#[test]
fn small_atomic_products_into_few_items_add_every_term() -> Result<()> {
    let (stream, rows) = (stream(), 13_000);
    for cols in [1, 3] {
        let (a, items) = with_items(&stream, &vec![2; rows], cols, whole);
        let x = Vec::from_iter((0..rows).map(|row| (row % 3) as f32));
        let mut y = Guarded::new(&stream, 1, &vec![5.0; cols]);
        a.as_transpose().spmv_atomic(&stream, 2.0, &stream.upload(&x)?, -1.0, y.slice_mut())?;
        let product = |col| (0..rows).map(|row| items[row * cols + col] * x[row]).sum::<f32>();
        y.expect(&stream, &Vec::from_iter((0..cols).map(|col| 2.0 * product(col) - 5.0)));
    }
    Ok(())
}
