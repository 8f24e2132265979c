//! From one sparse format to another.

use fastrand::Rng;
use warpfold::{Error, Index};
use warpfold_sparse::*;
use warpfold_tests::*;

use super::entries::{flipped, positions, random_entries, stored, summed, unsorted_csr, upload};
use crate::sparse::host::{Whole, bases, for_each_matrix_type};

fn conversions_match_a_loop<T: Whole, O: Index, I: Index>() {
    let inputs = (lengths(3000), 1..700_usize, 1..1500_usize, bases());
    check(8, inputs, |setup, (len, rows, cols, base)| {
        let stream = &setup.stream();
        let mut entries = random_entries::<T>(setup.seed, (rows, cols), len);
        let (coo, sums) = (upload::<T, I>(stream, (rows, cols), &entries, base), summed(&entries));
        let csr = Csr::<T, O, I>::from_coo(stream, &coo).unwrap();
        assert!(stored(stream, &csr) == sums && csr.is_canonical() && csr.shape() == (rows, cols));
        let mut offsets = Guarded::<O>::output(stream, 1, cols + 1);
        let (mut indices, mut values) =
            (Guarded::output(stream, 3, len), Guarded::output(stream, 1, len));
        let outputs = Outputs::new(offsets.slice_mut(), indices.slice_mut(), values.slice_mut());
        let csc = CscView::from_coo_into(stream, &coo, outputs).unwrap();
        assert!(stored(stream, &csc) == summed(&flipped(&entries)) && csc.shape() == (rows, cols));
        assert_eq!(stored(stream, &csc.to_csr(stream).unwrap()), sums);
        _ = (offsets.items(stream), indices.items(stream), values.items(stream));

        let a = unsorted_csr::<T, O, I>(stream, (rows, cols), &mut entries, base);
        let back = a.to_coo(stream).unwrap();
        assert!(
            positions(stream, back.row_indices(), base)
                .iter()
                .eq(entries.iter().map(|entry| &entry.0))
        );
        assert!(
            positions(stream, back.col_indices(), base)
                .iter()
                .eq(entries.iter().map(|entry| &entry.1))
        );
        assert_eq!(stored(stream, &a.to_canonical(stream).unwrap()), sums);
        entries.sort_by_key(|entry| (entry.0, entry.1));
        assert_eq!(stored(stream, &a.to_sorted(stream).unwrap()), entries);
        entries.sort_by_key(|entry| entry.1);
        let transpose = a.transpose(stream).unwrap();
        assert_eq!(transpose.is_canonical(), sums.len() == len);
        assert!(
            stored(stream, &transpose) == flipped(&entries) && transpose.shape() == (cols, rows)
        );
    });
}
for_each_matrix_type!(conversions_match_a_loop);

#[test]
fn small_patterns_stay_patterns_unless_duplicates_add_up() {
    let stream = &stream();
    let pattern = |indices: &[u32]| {
        let (offsets, indices) =
            (stream.upload(&[0, 2, 3]).unwrap(), stream.upload(indices).unwrap());
        Csr::<f64>::from_pattern(stream, (2, 3), offsets, indices, IndexBase::Zero).unwrap()
    };
    let (plain, repeating) = (pattern(&[2, 0, 2]), pattern(&[2, 2, 1]));
    let (transpose, sorted) =
        (plain.transpose(stream).unwrap(), plain.to_canonical(stream).unwrap());
    assert!(transpose.values().is_none() && sorted.values().is_none());
    assert_eq!(stored(stream, &transpose), [(0, 0, 1.0), (2, 0, 1.0), (2, 1, 1.0)]);
    assert_eq!(
        stored(stream, &repeating.to_canonical(stream).unwrap()),
        [(0, 2, 2.0), (1, 1, 1.0)]
    );
    assert_eq!(stream.download(plain.to_coo(stream).unwrap().values()).unwrap(), [1.0; 3]);
    let (x, mut y) = (stream.upload(&[1.0, 10.0]).unwrap(), stream.upload(&[f64::NAN; 3]).unwrap());
    repeating.as_transpose().spmv_atomic(stream, 1.0, &x, 0.0, &mut y).unwrap();
    assert_eq!(stream.download(&y).unwrap(), [0.0, 10.0, 2.0]);
}

#[test]
fn small_matrices_with_no_rows_columns_or_entries_convert() {
    let stream = &stream();
    for shape in [(0, 0), (0, 5), (5, 0), (3, 4)] {
        let a =
            CooBuilder::<f64>::new(shape).unwrap().to_coo(stream).unwrap().to_csr(stream).unwrap();
        assert_eq!(stream.download(a.offsets()).unwrap(), vec![0; shape.0 + 1]);
        assert_eq!(
            stream.download(a.to_csc(stream).unwrap().offsets()).unwrap(),
            vec![0; shape.1 + 1]
        );
    }
}

#[test]
fn sums_of_duplicates_have_the_same_bits_under_any_schedule() {
    let random = &mut Rng::with_seed(1);
    let entries =
        Vec::from_iter((0..6000).map(|_| (random.usize(..3), random.usize(..2), random.f64())));
    let sums = |seed| {
        let stream = &emulator(|options| options.schedule.seed = seed);
        stored(
            stream,
            &upload::<f64, u32>(stream, (3, 2), &entries, IndexBase::Zero).to_csr(stream).unwrap(),
        )
    };
    assert_eq!(sums(1), sums(2));
}

#[test]
fn bad_entries_and_arrays_are_named() {
    let stream = &stream();
    let coo = |rows: &[i32], cols: &[i32]| Coo::from_host(stream, (2, 3), rows, cols, &[1.0, 2.0]);
    let message = |rows, cols| coo(rows, cols).unwrap_err().to_string();
    assert_eq!(message(&[0, 2], &[0, 0]), "rows[1] is 2, but the matrix has 2 rows");
    assert_eq!(message(&[0, 1], &[-1, 3]), "cols[0] is -1, but the matrix has 3 columns");
    assert_eq!(message(&[0, 1], &[0]), "cols has 1 items, but needs 2 to match rows");
    let too_wide = CooBuilder::<f64>::new((1, (1 << 32) + 5));
    assert!(matches!(too_wide, Err(Error::TooNarrow { needed, .. }) if needed == (1 << 32) + 4));

    let a = upload::<f64, u32>(stream, (2, 3), &[(0, 0, 1.0), (1, 2, 1.0)], IndexBase::Zero)
        .to_csr(stream)
        .unwrap();
    let (mut offsets, mut indices) = (stream.zeroed(4).unwrap(), stream.zeroed(1).unwrap());
    let mut values = stream.zeroed(2).unwrap();
    let short = a.transpose_into(stream, Outputs::new(&mut offsets, &mut indices, &mut values));
    assert!(matches!(short, Err(Error::LengthMismatch { argument: "indices", expected: 2, .. })));
}
