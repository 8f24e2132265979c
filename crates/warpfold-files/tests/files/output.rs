//! An output appears whole or not at all.

use crate::support::*;
use std::fs;
use warpfold_files::Order::RowMajor;
use warpfold_files::npy::{self, Reader, Writer};
use warpfold_files::{Sorted, SparseFormat, write_sorted};

#[test]
fn an_unfinished_write_leaves_the_old_file_and_nothing_else() {
    let scratch = Scratch::new();
    let path = scratch.file("a.npy", "old");
    let start = || {
        let mut writer = Writer::create(&path, &[100_001], RowMajor).unwrap();
        writer.append(&[1u8; 100_000]).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        writer
    };
    drop(start());
    assert_refused(start().finish(), "100000 items were given, but the shape holds 100001");
    let mut writer = start();
    assert_refused(writer.append(&[1, 2]), "100002 items were given");
    assert_refused(writer.append(&[1]), "an earlier write to this file failed");
    assert_refused(writer.finish(), "an earlier write to this file failed");
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(scratch.names(), ["a.npy"]);
}

#[test]
fn a_folder_or_a_missing_one_is_refused_before_any_work() {
    let scratch = Scratch::new();
    for path in [scratch.0.clone(), scratch.path("missing/a.npy")] {
        assert_eq!(Writer::<u8>::create(&path, &[1], RowMajor).unwrap_err().path(), path);
    }
    assert!(scratch.names().is_empty());
}

#[test]
fn entries_out_of_order_outside_the_shape_or_miscounted_are_not_written() {
    let scratch = Scratch::new();
    let matrix = Sorted::new(SparseFormat::Csc, [2, 3], 2);
    for name in ["a.npy", "a.npz", "a.mtx"] {
        let write = |places: &[(u64, u64)]| {
            write_sorted(scratch.path(name), matrix, || {
                places.iter().map(|&(row, col)| (row, col, 1.0))
            })
        };
        assert_refused(write(&[(0, 1), (1, 0)]), "entry 1, at (1, 0), is out of order");
        assert_refused(write(&[(0, 1), (0, 1)]), "entry 1, at (0, 1), is out of order");
        assert_refused(write(&[(2, 0)]), "entry 0, at (2, 0), is out of order or outside 2 x 3");
        assert_refused(write(&[(0, 0)]), "nnz is 2, but 1 entries were given");
    }
    assert!(scratch.names().is_empty());
}

#[cfg(unix)]
#[test]
fn replacing_a_file_keeps_its_permissions_and_links_to_it() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new();
    let (path, link) = (scratch.file("a.npy", "old"), scratch.path("link.npy"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("a.npy", &link).unwrap();
    npy::write(&link, &[1], RowMajor, &[5u8]).unwrap();
    assert!(link.is_symlink());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(Reader::open(path).unwrap().read::<u8>().unwrap(), [5]);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_through_and_read_from() {
    let scratch = Scratch::new();
    let (pipe, items) = (scratch.path("pipe"), (0..400_000).collect::<Vec<u32>>());
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::scope(|scope| {
        scope.spawn(|| npy::write(&pipe, &[400_000], RowMajor, &items).unwrap());
        assert!(Reader::open(&pipe).unwrap().read::<u32>().unwrap() == items);
    });
    assert!(!pipe.is_file());
}
