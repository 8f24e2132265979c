//! To and from `sprs` and `ndarray`.

use warpfold_sparse::*;
use warpfold_tests::*;

use super::entries::{random_entries, unsorted_csr};

#[test]
fn matrices_pass_through_sprs_and_ndarray() {
    let (stream, mut triplets) = (&stream(), sprs::TriMat::new((40, 30)));
    let mut entries = random_entries::<f64>(2, (40, 30), 500);
    entries.iter().for_each(|&(row, col, value)| triplets.add_triplet(row, col, value));
    let host: sprs::CsMat<f64> = triplets.to_csr();
    let assembled = Coo::<f64>::from_sprs(stream, triplets.view()).unwrap().to_csr(stream).unwrap();
    let unsorted = unsorted_csr::<f64, u64, u32>(stream, (40, 30), &mut entries, IndexBase::One);
    assert!(
        assembled.to_sprs(stream).unwrap() == host && unsorted.to_sprs(stream).unwrap() == host
    );
    let rows = host.slice_outer(5..25);
    let by_columns = Csc::<f64>::from_sprs(stream, rows).unwrap();
    assert_eq!(by_columns.to_sprs(stream).unwrap(), rows.to_other_storage());

    let array = ndarray::Array2::from_shape_fn((9, 8), |(row, col)| (row * col % 3) as f64);
    for view in [array.view(), array.t(), array.slice(ndarray::s![1..;2, ..;-1])] {
        let dense = DenseBuffer::from_ndarray(stream, view).unwrap();
        let a = Csr::from_dense(stream, dense.view().unwrap()).unwrap();
        assert_eq!(a.to_ndarray(stream).unwrap(), view);
        assert_eq!(a.as_transpose().to_ndarray(stream).unwrap(), view.t());
    }
}
