//! Assembly and transposes past 32 bits, on a GPU.

use warpfold::{DeviceTransform, Index, Stream};
use warpfold_sparse::{Csr, IndexBase};
use warpfold_tests::*;

use super::entries::wide_row;

fn wide_row_sums_to_100<I: Index>(stream: &Stream, cols: usize) {
    let (a, mut x) = (wide_row::<I>(stream, cols), stream.zeroed::<f64>(cols).unwrap());
    stream.copy_from_host(&[42.0], x.slice_mut(..1).unwrap()).unwrap();
    stream.copy_from_host(&[58.0], x.slice_mut(cols - 1..).unwrap()).unwrap();
    let mut y = stream.zeroed(1).unwrap();
    a.spmv(stream, &x, &mut y).unwrap();
    assert_eq!(stream.download(&y).unwrap(), [100.0]);
    a.as_transpose().spmv_atomic(stream, 1.0, &y, 1.0, &mut x).unwrap();
    assert_eq!([0, 1, cols - 1].map(|col| stream.read(&x, col).unwrap()), [142.0, 0.0, 158.0]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_row_of_over_four_billion_columns_is_built_entry_by_entry() {
    let (_turn, stream) = large_stream();
    wide_row_sums_to_100::<u32>(&stream, 4_294_967_294);
    wide_row_sums_to_100::<i64>(&stream, (1 << 32) + 5);
}

/// A full matrix of 256 columns, whose entry `k` has the bits of `k`.
#[test]
#[ignore = "needs a GPU"]
fn a_matrix_past_two_to_the_31_entries_transposes() {
    let ((_turn, stream), nnz) = (large_stream(), (1 << 31) + (1 << 20));
    let (stream, rows) = (&stream, nnz as u64 / 256);
    let (mut bytes, mut offsets) =
        (stream.allocate::<u8>(nnz).unwrap(), stream.allocate(nnz / 256 + 1).unwrap());
    let (mut indices, mut values) =
        (stream.allocate(nnz).unwrap(), stream.allocate::<u32>(nnz).unwrap());
    DeviceTransform::sequence(stream, &mut offsets, 0, 256).unwrap();
    DeviceTransform::sequence(stream, &mut bytes, 0, 1).unwrap();
    DeviceTransform::convert(stream, &bytes, &mut indices).unwrap();
    DeviceTransform::sequence(stream, &mut values, 0, 1).unwrap();
    let a = Csr::<f32>::from_parts(
        stream,
        (nnz / 256, 256),
        offsets,
        indices,
        values.cast(),
        IndexBase::Zero,
    );
    let (offsets, indices, values) = a.unwrap().transpose(stream).unwrap().into_parts();
    expect_every_item(&offsets, |col| col * rows);
    expect_every_item(&indices, |entry| (entry % rows) as u32);
    expect_every_item(&values.unwrap().cast(), |entry| (entry % rows * 256 + entry / rows) as u32);
}
