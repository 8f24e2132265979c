//! Sparse `.npz` files. Those that SciPy writes are read in `scipy.rs`.

use crate::support::*;
use warpfold_files::npz::{self, Compression};
use warpfold_files::{CompressedRef, Error, Indices, Matrix, SparseFormat, Values};

fn read_with(format: &str, name: &str, bytes: Vec<u8>) -> Result<Matrix, Error> {
    let mut members = sparse_members(format);
    members.iter_mut().find(|member| member.0 == name).unwrap().1 = bytes;
    read_bytes("a.npz", zip(&members))
}

#[test]
fn a_broken_structure_is_refused_with_its_member_and_cause() {
    for (format, name, items, expected) in [
        ("csr", "indptr", &[0, 3][..], "indptr has 2 items, but 2 rows need 3"),
        ("csc", "indptr", &[0, 1, 3], "indptr has 3 items, but 3 columns need 4"),
        ("csr", "indptr", &[1, 1, 3], "indptr[0] is 1, but the index base is 0"),
        ("csr", "indptr", &[0, 3, 2], "indptr[1] is 3, but the entries end at 2"),
        ("csr", "indptr", &[0, 1, 4], "indptr[2], the last, is 4, but the entries end at 3"),
        ("csr", "indices", &[2, 3, 1], "indices[1] is 3, but the matrix has 3 columns"),
        ("csr", "indices", &[1 << 32, 0, 1], "indices[0] is 4294967296, but"),
        ("csr", "indices", &[2, 0, -1], "indices[2] is negative: -1"),
        ("csr", "data", &[7, 8], "data has 2 items, but indices has 3"),
        ("csr", "shape", &[1, 2, 3], "the array has 3 dimensions"),
        ("coo", "row", &[0, 2, 1], "row[1] is 2, but the matrix has 2 rows"),
        ("coo", "col", &[0], "col has 1 items, but row has 3"),
    ] {
        assert_refused(read_with(format, name, npy_i64(items)), &format!("{name}.npy: {expected}"));
    }
}

#[test]
fn spare_room_after_the_last_entry_is_dropped() {
    let matrix = read_with("csr", "indptr", npy_i64(&[0, 1, 2])).unwrap();
    let Matrix::Compressed(matrix) = matrix else { panic!("{matrix:?}") };
    assert_eq!(
        (matrix.indices, matrix.values),
        (Indices::U32(vec![2, 0]), Values::I64(vec![7, 8]))
    );
}

#[test]
fn other_archives_and_damaged_ones_are_named() {
    let read = |bytes: &[u8]| read_bytes("a.npz", bytes);
    assert_refused(read(&zip(&sparse_members("lil"))), "format.npy: the format is `lil`");
    assert_refused(read(&zip(&vec![("arr_0", npy_i64(&[1]))])), "no format.npy inside");
    assert_refused(read(&npy_i64(&[1])), "not a .npz file: it is a .npy file");
    let mut bytes = zip(&sparse_members("csr"));
    assert_refused(read(&bytes[..500]), "the zip archive is cut short");
    let value = bytes.windows(9).position(|window| window == [7, 0, 0, 0, 0, 0, 0, 0, 8]).unwrap();
    bytes[value] = 6;
    assert_refused(read(&bytes), "data.npy: Invalid checksum");
}

#[test]
fn an_invalid_matrix_is_not_written() {
    let scratch = Scratch::new();
    let write = |offsets: &[u32], indices: &[u64]| {
        let (format, values) = (SparseFormat::Csc, &[1.0][..]);
        let matrix = CompressedRef { format, shape: [3, 1], offsets, indices, values };
        npz::write(scratch.path("a.npz"), matrix, Compression::Stored)
    };
    assert_refused(write(&[0, 1], &[3]), "indices[0] is 3, but the matrix has 3 rows");
    assert_refused(write(&[0, 2], &[0]), "offsets[1], the last, is 2, but the entries end at 1");
    assert_refused(write(&[], &[0]), "offsets has 0 items, but 1 columns need 2");
    assert_refused(write(&[0, 0], &[]), "values has 1 items, but indices has 0");
    assert!(scratch.names().is_empty());
}

#[test]
fn blocks_and_diagonals_that_contradict_the_shape_are_refused() {
    let read = |format, shape: &str, items: usize| {
        let mut members = sparse_members(format);
        members.push(("offsets", npy_i64(&[i64::MIN, i64::MAX])));
        members.push(("data", npy("|u1", shape, &vec![1; items])));
        read_bytes("a.npz", zip(&members))
    };
    assert_refused(read("bsr", "3, 2, 2", 12), "data.npy: blocks of 2 x 2 do not tile 2 x 3");
    assert_refused(read("bsr", "3, 0, 1", 0), "data.npy: blocks of 0 x 1 do not tile");
    assert_refused(read("bsr", "2, 1, 1", 2), "data.npy: data has 2 items, but indices has 3");
    assert_refused(read("dia", "3, 3", 9), "data.npy: data has 3 items, but offsets has 2");
    assert!(triplets(read("dia", "2, 3", 6).unwrap()).values.is_empty());
}
