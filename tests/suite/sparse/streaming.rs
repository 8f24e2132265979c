//! Counts, conversions and products of host matrices, under a budget.

use warpfold::{Device, DeviceOptions, Error, Stream, Streaming};
use warpfold_sparse::{HostCsr, HostDense, Layout};
use warpfold_tests::{assert_same, random, stream};

/// Runs `work` on a device of its own, and asserts that it kept to `budget`.
#[track_caller]
fn within<R>(budget: u64, work: impl FnOnce(&Streaming) -> warpfold::Result<R>) -> R {
    let stream: Stream =
        Device::open(&DeviceOptions::from_env().unwrap()).unwrap().stream().unwrap();
    let result = work(&Streaming::new(&stream).memory_budget(budget)).unwrap();
    let peak = stream.device().memory().unwrap().peak;
    assert!(peak <= budget, "{peak} bytes were used of {budget}");
    result
}

#[test]
fn every_shape_and_layout_is_counted_and_compressed_within_the_budget() {
    let shapes = [(150, 101), (2, 4001), (4001, 2), (1, 1), (0, 5), (5, 0)];
    for ((rows, cols), layout) in shapes
        .into_iter()
        .flat_map(|shape| [(shape, Layout::RowMajor), (shape, Layout::ColumnMajor)])
    {
        let items = random::<f64>(rows as u64, rows * cols);
        let item = |row, col| {
            items[if layout == Layout::RowMajor { row * cols + col } else { col * rows + row }]
        };
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        let (mut per_row, mut per_col) = (vec![0; rows], vec![0; cols]);
        for (row, count) in per_row.iter_mut().enumerate() {
            for col in (0..cols).filter(|&col| f64::abs(item(row, col)) > 9.0) {
                indices.push(col as i64);
                values.push(item(row, col));
                *count += 1;
                per_col[col] += 1;
            }
            offsets.push(indices.len() as i32);
        }

        let dense =
            HostDense::new(&items, (rows, cols), layout).unwrap().drop_tolerance(9.0).unwrap();
        let (budget, nnz) = (12_000, values.len() as u64);
        assert_eq!(within(budget, |streaming| dense.count(streaming)), nnz);
        let (mut found_rows, mut found_cols) = (vec![7; rows], vec![7; cols]);
        assert_eq!(
            within(budget, |streaming| dense.count_per_row(streaming, &mut found_rows)),
            nnz
        );
        assert_eq!(
            within(budget, |streaming| dense.count_per_column(streaming, &mut found_cols)),
            nnz
        );
        assert_eq!((found_rows, found_cols), (per_row, per_col));
        assert_eq!(
            within(budget, |streaming| dense.to_csr(streaming)).into_parts(),
            (offsets, indices, values)
        );
    }
}

#[test]
fn products_are_those_of_a_loop_whether_or_not_x_fits() {
    // Empty runs longer than a piece, and rows that span several.
    let lens = [&[0; 700][..], &[3; 500], &[2500, 0, 0, 1, 1900], &[0; 300]].concat();
    let offsets = Vec::from_iter([0].iter().chain(&lens).scan(0, |end, len| {
        *end += len;
        Some(*end)
    }));
    let (rows, nnz) = (lens.len(), offsets[lens.len()] as usize);
    for cols in [100, 9000] {
        let indices = Vec::from_iter(random::<u32>(1, nnz).into_iter().map(|index| index % cols));
        let (values, x, old) =
            (random::<f64>(2, nnz), random::<f64>(3, cols as usize), random::<f64>(4, rows));
        let product = |row: usize| {
            let entries = offsets[row] as usize..offsets[row + 1] as usize;
            entries.fold(0.0, |sum, at| sum + values[at] * x[indices[at] as usize])
        };
        let a = HostCsr::<f64>::new((rows, x.len()), &offsets, &indices, &values).unwrap();
        for budget in [9000, 1 << 20] {
            let mut y = vec![f64::NAN; rows];
            within(budget, |streaming| a.spmv_scaled(streaming, 1.0, &x, 0.0, &mut y));
            assert_eq!(y, Vec::from_iter((0..rows).map(product)));
            y.clone_from(&old);
            within(budget, |streaming| a.spmv_scaled(streaming, 2.0, &x, -3.0, &mut y));
            assert_eq!(y, Vec::from_iter((0..rows).map(|row| 2.0 * product(row) - 3.0 * old[row])));
        }
    }
}

#[test]
fn small_matrices_with_no_rows_or_no_entries_have_products() {
    let stream = stream();
    let (streaming, mut y) = (Streaming::new(&stream), [5.0_f64; 2]);
    HostCsr::<f64>::new((0, 1), &[0], &[], &[]).unwrap().spmv(&streaming, &[1.0], &mut []).unwrap();
    HostCsr::<f64>::new((2, 0), &[0; 3], &[], &[]).unwrap().spmv(&streaming, &[], &mut y).unwrap();
    assert_same(&y, &[0.0; 2]);
}

#[test]
fn wrong_arrays_are_named_with_their_place_in_the_whole_matrix() {
    let refusal = |offsets: &[i32], indices: &[i32]| {
        HostCsr::new((2, 3), offsets, indices, &[1.0_f64; 2]).map(drop).unwrap_err().to_string()
    };
    assert_eq!(refusal(&[1, 1, 2], &[0, 1]), "offsets[0] is 1, but the index base is 0");
    assert_eq!(refusal(&[0, 3, 2], &[0, 1]), "offsets[1] is 3, but the entries end at 2");
    assert_eq!(
        refusal(&[0, 1, 1], &[0, 1]),
        "offsets[2], the last, is 1, but the entries end at 2"
    );
    assert_eq!(refusal(&[0, 1, 2], &[0, -1]), "indices[1] is -1, but the matrix has 3 columns");
    assert_eq!(
        refusal(&[0, 2], &[0, 1]),
        "offsets has 2 items, but needs 3 to match the rows plus one"
    );
    assert!(HostDense::new(&[1.0_f64; 5], (2, 3), Layout::RowMajor).is_err());

    let stream = stream();
    let wide = HostDense::<f64>::new(&[], (0, 1 << 33), Layout::RowMajor).unwrap();
    assert!(matches!(
        wide.to_csr::<u64, u32>(&Streaming::new(&stream)),
        Err(Error::TooNarrow { .. })
    ));
}
