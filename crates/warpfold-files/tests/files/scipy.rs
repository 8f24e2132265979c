//! Files exchanged with NumPy and SciPy, through `scipy_peer.py` and `WARPFOLD_PYTHON`.

use crate::support::*;
use half::f16;
use num_complex::Complex;
use std::process::Command;
use warpfold_files::mtx::{self, Symmetry};
use warpfold_files::npz::{self, Compression};
use warpfold_files::{CompressedRef, Indices, Item, Matrix, Order, SparseFormat, Values, npy};

#[test]
fn we_read_what_scipy_writes_and_it_reads_what_we_write() {
    let Some(python) = variable_or_skip("WARPFOLD_PYTHON", "the exchange with SciPy") else {
        return;
    };
    let (theirs, ours) = (&Scratch::new(), &Scratch::new());
    let peer = |step: &str, folder: &Scratch| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scipy_peer.py");
        let output = Command::new(&python).args([script, step]).arg(&folder.0).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    peer("write", theirs);
    exchange_npy::<u8>("u1", theirs, ours);
    exchange_npy::<u16>("u2", theirs, ours);
    exchange_npy::<u32>("u4", theirs, ours);
    exchange_npy::<u64>("u8", theirs, ours);
    exchange_npy::<i8>("i1", theirs, ours);
    exchange_npy::<i16>("i2", theirs, ours);
    exchange_npy::<i32>("i4", theirs, ours);
    exchange_npy::<i64>("i8", theirs, ours);
    exchange_npy::<f16>("f2", theirs, ours);
    exchange_npy::<f32>("f4", theirs, ours);
    exchange_npy::<f64>("f8", theirs, ours);
    exchange_npy::<Complex<f32>>("c8", theirs, ours);
    exchange_npy::<Complex<f64>>("c16", theirs, ours);
    for version in 1..=3 {
        let reader = npy::Reader::open(theirs.path(&format!("bool-{version}.npy"))).unwrap();
        assert_eq!(reader.read::<u8>().unwrap(), [1, 0, 1]);
    }
    exchange_npz(theirs, ours);
    read_other_forms(theirs);
    exchange_mtx(theirs, ours);
    peer("check", ours);
}

fn exchange_npy<T: Item>(code: &str, theirs: &Scratch, ours: &Scratch) {
    let bytes: Vec<u8> = (0..24 * size_of::<T>()).map(|at| (at * 7 % 61) as u8).collect();
    for (letter, order) in [("C", Order::RowMajor), ("F", Order::ColumnMajor)] {
        for byte_order in ["little", "big"] {
            let path = theirs.path(&format!("{code}-{letter}-{byte_order}.npy"));
            let array = dense(warpfold_files::read(&path).unwrap());
            assert_eq!((array.shape, array.order), (vec![2, 3, 4], order), "{path:?}");
            assert_eq!((array.values.item_type(), array.values.as_bytes()), (T::TYPE, &bytes[..]));
        }
        let items: Vec<T> = bytemuck::pod_collect_to_vec(&bytes);
        npy::write(ours.path(&format!("{code}-{letter}.npy")), &[2, 3, 4], order, &items).unwrap();
    }
}

fn exchange_npz(theirs: &Scratch, ours: &Scratch) {
    let values = [1.5f32, -2.0, 0.1];
    for len in [5u64, 1 << 31, 1 << 40] {
        let (offsets, indices) = ([0u32, 1, 3], [len - 1, 0, 2]);
        let at_width = |wide: &[u64]| match u32::try_from(len) {
            Ok(_) => Indices::U32(wide.iter().map(|&index| index as u32).collect()),
            Err(_) => Indices::U64(wide.into()),
        };
        for (how, compression) in
            [("stored", Compression::Stored), ("deflated", Compression::Deflated)]
        {
            for (name, format, shape) in
                [("csr", SparseFormat::Csr, [2, len]), ("csc", SparseFormat::Csc, [len, 2])]
            {
                let name = format!("{name}-{len}-{how}.npz");
                let Matrix::Compressed(m) = npz::read(theirs.path(&name)).unwrap() else {
                    panic!("{name}")
                };
                assert_eq!(
                    (m.format, m.shape, m.offsets),
                    (format, shape, Indices::U32(offsets.into()))
                );
                assert_eq!((m.indices, m.values), (at_width(&indices), Values::F32(values.into())));
                let matrix = CompressedRef {
                    format,
                    shape,
                    offsets: &offsets,
                    indices: &indices,
                    values: &values,
                };
                npz::write(ours.path(&name), matrix, compression).unwrap();
            }
            let m = triplets(npz::read(theirs.path(&format!("coo-{len}-{how}.npz"))).unwrap());
            assert_eq!((m.row_indices, m.col_indices), (at_width(&[0, 1, 1]), at_width(&indices)));
            assert_eq!((m.shape, m.values), ([2, len], Values::F32(values.into())));
        }
    }
}

/// DIA, BSR, `coords`, one dimension and duplicates, against SciPy's `toarray`.
fn read_other_forms(theirs: &Scratch) {
    let paths = std::fs::read_dir(theirs.path("forms")).unwrap().map(|entry| entry.unwrap().path());
    let paths = Vec::from_iter(paths.filter(|path| path.extension().unwrap() == "npz"));
    assert_eq!(paths.len(), 13 * 8 + 5);
    for path in paths {
        let (shape, rows, cols, values): (_, Vec<_>, _, _) = match npz::read(&path).unwrap() {
            Matrix::Compressed(m) => (m.shape, vec![0; m.indices.len()], m.indices, m.values),
            other => {
                let m = triplets(other);
                (m.shape, m.row_indices.iter().collect(), m.col_indices, m.values)
            }
        };
        // The Matrix Market writer and reader bring every type to one.
        macro_rules! written {
            ($($variant:ident),*) => {
                match &values {
                    $(Values::$variant(values) => {
                        let cols = Vec::from_iter(cols.iter());
                        mtx::write_coordinate(theirs.path("form.mtx"), shape, &rows, &cols, values, Symmetry::General)
                    })*
                    other => panic!("{other:?}"),
                }
            };
        }
        written!(U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, ComplexF32, ComplexF64).unwrap();
        let mut found = vec![Complex::from(0.0); (shape[0] * shape[1]) as usize];
        for (row, col, value) in entries(&theirs.path("form.mtx")).1 {
            found[(row * shape[1] + col) as usize] += value;
        }
        let expected = dense(warpfold_files::read(path.with_extension("npy")).unwrap());
        assert_eq!((shape.to_vec(), found.into()), (expected.shape, expected.values), "{path:?}");
    }
}

fn exchange_mtx(theirs: &Scratch, ours: &Scratch) {
    let positions = || (0..3u32).flat_map(|row| (0..3u32).map(move |col| (row, col)));
    let (rows, cols): (Vec<u32>, Vec<u32>) = positions().unzip();
    let base =
        |row: u32, col: u32| Complex::new(1.0 / f64::from(3 * row + col + 1), f64::from(row));
    for symmetry in
        [Symmetry::General, Symmetry::Symmetric, Symmetry::SkewSymmetric, Symmetry::Hermitian]
    {
        let value = |(row, col)| match symmetry {
            Symmetry::General => base(row, col),
            Symmetry::Symmetric => base(row, col) + base(col, row),
            Symmetry::SkewSymmetric => base(row, col) - base(col, row),
            Symmetry::Hermitian => base(row, col) + base(col, row).conj(),
        };
        let complex: Vec<Complex<f64>> = positions().map(value).collect();
        let real: Vec<f64> = complex.iter().map(|value| value.re).collect();
        let integer: Vec<i64> = real.iter().map(|value| (value * 1000.0) as i64).collect();
        let exchange = |field: &str, expected: Vec<Complex<f64>>| {
            ["coordinate", "array"].map(|storage| {
                let name = format!("{storage}-{field}-{symmetry}.mtx.gz");
                let mut found = vec![Complex::from(0.0); 9];
                for (row, col, value) in entries(&theirs.path(&name)).1 {
                    found[(3 * row + col) as usize] += value;
                }
                assert_eq!(found, expected, "{name}");
                ours.path(&name)
            })
        };
        let [sparse, array] = exchange("complex", complex.clone());
        mtx::write_coordinate(sparse, [3, 3], &rows, &cols, &complex, symmetry).unwrap();
        mtx::write_array(array, [3, 3], Order::RowMajor, &complex, symmetry).unwrap();
        let [sparse, array] = exchange("real", real.iter().map(Complex::from).collect());
        mtx::write_coordinate(sparse, [3, 3], &rows, &cols, &real, symmetry).unwrap();
        mtx::write_array(array, [3, 3], Order::RowMajor, &real, symmetry).unwrap();
        let [sparse, array] =
            exchange("integer", integer.iter().map(|&n| (n as f64).into()).collect());
        mtx::write_coordinate(sparse, [3, 3], &rows, &cols, &integer, symmetry).unwrap();
        mtx::write_array(array, [3, 3], Order::RowMajor, &integer, symmetry).unwrap();
    }
    mtx::write_pattern(ours.path("pattern.mtx"), [2, 2], &[0u32, 1], &[1, 0], Symmetry::Symmetric)
        .unwrap();
    let edges = [-0.0, 5e-324, f64::MAX, f64::NEG_INFINITY, f64::NAN, f64::from_bits(u64::MAX)];
    mtx::write_array(ours.path("edges.mtx"), [6, 1], Order::RowMajor, &edges, Symmetry::General)
        .unwrap();
    mtx::write_array(ours.path("u64.mtx"), [1, 1], Order::RowMajor, &[u64::MAX], Symmetry::General)
        .unwrap();
}
