//! The host's memory follows a matrix's entries: not its shape, nor a wider type.

use std::fs;
use std::process::{Command, Stdio};

use warpfold_files::{Order, npy};

use crate::support::{Expect, Folder};

#[test]
fn a_huge_shape_with_two_entries_is_counted_and_listed() {
    let (folder, side) = (Folder::new(), 1_u64 << 60);
    for (field, rows, cols) in
        [("real", side, side), ("integer", side, 3), ("real", 1 << 31, 1 << 31)]
    {
        let text = format!("%%MatrixMarket matrix coordinate {field} general\n{rows} {cols} 3\n");
        fs::write(folder.0.join("a.mtx"), text + &format!("{rows} 1 1\n1 2 5\n{rows} 1 2\n"))
            .unwrap();
        for words in
            ["nnz a.mtx", "nnz a.mtx --by column --memory-budget 9kB", "convert a.mtx b.mtx"]
        {
            let report = folder.warpfold(words).json();
            assert!(report["nnz"] == 2 && report["peak_device_bytes"].as_u64() < Some(1 << 22));
        }
        let listed = fs::read_to_string(folder.0.join("b.mtx")).unwrap().replace(".0", "");
        assert!(listed.ends_with(&format!("\n1 2 5\n{rows} 1 3\n")), "{listed}");
    }
}

/// The most memory that a successful run held, in bytes, its mapped input included.
#[expect(clippy::zombie_processes, reason = "`wait4` waits for it")]
fn peak_bytes(mut command: Command) -> u64 {
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // SAFETY: zeros are a valid `rusage`, and the call fills in the two places that it is given.
    unsafe {
        let (mut status, mut usage) = (-1, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        assert_eq!(status, 0, "{command:?}");
        usage.ru_maxrss as u64 * 1024
    }
}

#[test]
fn a_dense_file_under_a_budget_is_not_widened() {
    const SIDE: u64 = 4096;
    let folder = Folder::new();
    for (name, rows) in [("small.npy", 64), ("large.npy", SIDE)] {
        let mut file =
            npy::Writer::create(folder.0.join(name), &[rows, SIDE], Order::RowMajor).unwrap();
        (0..rows).for_each(|_| file.append(&[1_u8; SIDE as usize]).unwrap());
        file.finish().unwrap();
    }
    std::os::unix::fs::symlink("/dev/null", folder.0.join("null.npz")).unwrap();
    for (command, out) in [("nnz", ""), ("convert", "null.npz")] {
        let [small, large] = ["small.npy", "large.npy"].map(|name| {
            peak_bytes(folder.warpfold(&format!("{command} {name} {out} --memory-budget 1MB")))
        });
        assert!(large < small + 2 * SIDE * SIDE, "{command}: {small} and {large} bytes");
    }
}
