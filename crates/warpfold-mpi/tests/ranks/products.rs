//! Assembly and SpMV.

use std::io::Write;
use std::path::PathBuf;

use warpfold::{DeviceTransform, Stream, Sum};
use warpfold_files::{Matrix, Values};
use warpfold_mpi::{Distribution, MatrixBuilder, Ranks};
use warpfold_sparse::{AnyCsr, Complex64, Value};

use crate::{ONE_TO_FOUR, noise, on_ranks, part};

/// This rank's part of `2 A x - y`, where each rank gives some entries of rows that are not its own.
pub fn product<T: Value + From<f64>>(
    (ranks, stream): (&Ranks, &Stream),
    (rows, cols): (&Distribution, &Distribution),
    entries: &[(u64, u64, T)],
    (x, y): (&[T], &[T]),
) -> Vec<T> {
    let mut builder = MatrixBuilder::new(ranks, rows, cols);
    for &(row, col, value) in entries.iter().skip(ranks.rank()).step_by(ranks.size()) {
        builder.add(row, col, value);
    }
    let (x, mut y) = (stream.upload(part(x, cols)).unwrap(), stream.upload(part(y, rows)).unwrap());
    builder
        .assemble(stream)
        .unwrap()
        .spmv_scaled(stream, 2.0.into(), &x, (-1.0).into(), &mut y)
        .unwrap();
    stream.download(&y).unwrap()
}

/// Checks a matrix of whole numbers, with duplicates, whose product is exact in any order.
pub fn check_random_matrix(
    ranks: &Ranks,
    stream: &Stream,
    rows: &Distribution,
    cols: &Distribution,
) {
    let small = |index| (noise(index) % 19) as f64 - 9.0;
    let place = |index| {
        (
            noise(index) % rows.global_len(),
            noise(index + 9000) % cols.global_len(),
            small(index + 5),
        )
    };
    let entries = Vec::from_iter((0..2000).map(place));
    let (x, y) = (
        Vec::from_iter((0..cols.global_len()).map(small)),
        Vec::from_iter((0..rows.global_len()).map(small)),
    );
    let mut expected = Vec::from_iter(y.iter().map(|item| -item));
    entries
        .iter()
        .for_each(|&(row, col, value)| expected[row as usize] += 2.0 * value * x[col as usize]);
    assert_eq!(product((ranks, stream), (rows, cols), &entries, (&x, &y)), part(&expected, rows));
}

#[test]
fn products_are_exact_with_duplicates_and_empty_ranks() {
    on_ranks(ONE_TO_FOUR, |ranks, stream| {
        let of =
            |lens: [usize; 4]| Distribution::from_local_len(ranks, lens[ranks.rank()]).unwrap();
        check_random_matrix(
            ranks,
            stream,
            &Distribution::even(ranks, 101),
            &Distribution::even(ranks, 57),
        );
        check_random_matrix(ranks, stream, &of([40, 0, 0, 9]), &of([3, 50, 0, 0]));
        check_random_matrix(
            ranks,
            stream,
            &Distribution::even(ranks, 1),
            &Distribution::even(ranks, 2),
        );
    });
}

#[test]
fn entries_take_effect_by_rank_and_then_by_call() {
    on_ranks(&[3], |ranks, stream| {
        let one = Distribution::even(ranks, 1);
        let mut builder = MatrixBuilder::new(ranks, &one, &one);
        builder.add(0, 0, 1000.0);
        if ranks.rank() == 1 {
            builder.insert(0, 0, 7.0);
            builder.add(0, 0, 20.0);
        }
        let (x, mut y) = (
            stream.filled(one.local_len(), 1.0).unwrap(),
            stream.filled(one.local_len(), f64::NAN).unwrap(),
        );
        builder.assemble(stream).unwrap().spmv(stream, &x, &mut y).unwrap();
        assert_eq!(ranks.reduce(stream, &y, Sum), Ok(1027.0));
    });
}

#[test]
fn public_matrices_give_a_loops_product() {
    let Some(folder) = std::env::var_os("WARPFOLD_MATRICES").map(PathBuf::from) else {
        return writeln!(
            std::io::stderr(),
            "SKIPPED: the public matrices over ranks, as WARPFOLD_MATRICES is not set"
        )
        .unwrap();
    };
    on_ranks(ONE_TO_FOUR, |ranks, stream| {
        let mut files = Vec::from_iter(
            folder.join("real").read_dir().unwrap().map(|file| file.unwrap().path()),
        );
        files.sort();
        assert!(!files.is_empty());
        for file in files {
            let matrix =
                warpfold_files::mtx::Reader::open(&file).unwrap().integers_as_f64().read().unwrap();
            let Matrix::Triplets(matrix) = matrix else { panic!("{} is dense", file.display()) };
            let values = match matrix.values {
                Values::ComplexF64(values) => values,
                real => real.into_vec::<f64>().unwrap().into_iter().map(Complex64::from).collect(),
            };
            let places = matrix.row_indices.iter().zip(matrix.col_indices.iter());
            let entries =
                Vec::from_iter(places.zip(values).map(|((row, col), value)| (row, col, value)));
            let [rows, cols] = matrix.shape.map(|len| Distribution::even(ranks, len));
            let x = Vec::from_iter(
                (0..cols.global_len()).map(|col| Complex64::from((1 + col % 7) as f64)),
            );
            let zeros = vec![Complex64::ZERO; rows.global_len() as usize];
            let (mut expected, mut bounds) = (zeros.clone(), vec![0.0; zeros.len()]);
            for &(row, col, value) in &entries {
                expected[row as usize] += 2.0 * value * x[col as usize];
                bounds[row as usize] += 1e-13 * (2.0 * value * x[col as usize]).l1_norm();
            }
            let found = product((ranks, stream), (&rows, &cols), &entries, (&x, &zeros));
            for (row, found) in rows.local().map(|row| row as usize).zip(found) {
                assert!(
                    (found - expected[row]).l1_norm() <= bounds[row],
                    "row {row} of {}",
                    file.display()
                );
            }
        }
    });
}

/// One row with 1 in its first and last column, times 42 first and 58 last.
fn check_one_wide_row(ranks: &Ranks, stream: &Stream, width: u64) {
    let (rows, cols) = (Distribution::even(ranks, 1), Distribution::even(ranks, width));
    let mut builder = MatrixBuilder::new(ranks, &rows, &cols);
    if ranks.rank() + 1 == ranks.size() {
        builder.insert(0, 0, 1.0);
        builder.insert(0, width - 1, 1.0);
    }
    let mut a = builder.assemble(stream).unwrap();
    assert_eq!(matches!(a.diagonal_block(), AnyCsr::Narrow(_)), cols.local_len() <= 1 << 32);
    assert!(matches!(a.off_diagonal_block(), AnyCsr::Narrow(_)));
    // The emulator's host never gives memory to items that nothing touches.
    let on_gpu = stream.device().info().ordinal.is_some();
    let mut x =
        if on_gpu { stream.zeroed(cols.local_len()) } else { stream.allocate(cols.local_len()) }
            .unwrap();
    for (col, value) in
        [(0, 42.0), (width - 1, 58.0)].into_iter().filter(|(col, _)| cols.local().contains(col))
    {
        let at = (col - cols.local().start) as usize;
        DeviceTransform::fill(stream, x.slice_mut(at..=at).unwrap(), value).unwrap();
    }
    let mut y = stream.allocate(rows.local_len()).unwrap();
    a.spmv(stream, &x, &mut y).unwrap();
    assert_eq!(ranks.reduce(stream, &y, Sum), Ok(100.0));
}

#[test]
fn global_columns_pass_32_bits_while_local_ones_stay_narrow() {
    on_ranks(&[4], |ranks, _| {
        let mut options = warpfold::DeviceOptions::new(warpfold::Runtime::Emulator);
        options.emulator_checks = false;
        let stream = warpfold::Device::open(&options).unwrap().stream().unwrap();
        check_one_wide_row(ranks, &stream, 4_294_967_294);
        check_one_wide_row(ranks, &stream, (1 << 32) + 5);
    });
}

#[test]
#[ignore = "needs a GPU with 36 GB"]
fn large_row_of_four_billion_columns_on_ranks_that_share_a_card() {
    on_ranks(&[1, 2], |ranks, stream| {
        assert!(stream.device().info().ordinal.is_some(), "this test needs a GPU");
        check_one_wide_row(ranks, stream, 4_294_967_294);
        check_one_wide_row(ranks, stream, (1 << 32) + 5);
    });
}
