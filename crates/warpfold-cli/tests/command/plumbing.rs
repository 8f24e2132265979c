//! Pipes, links and signals.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::{fs, thread};

use warpfold_files::{Order, npy};

use crate::support::{Expect, Folder};

#[test]
fn two_outputs_that_are_one_file_are_refused() {
    let folder = Folder::new();
    folder.write("in.npy", &[2_u8, 1]);
    fs::create_dir(folder.0.join("below")).unwrap();
    std::os::unix::fs::symlink("o.npy", folder.0.join("link.npy")).unwrap();
    std::os::unix::fs::symlink(".", folder.0.join("here")).unwrap();
    let refused = |name: &str| {
        let error = folder.warpfold(&format!("sort in.npy --out o.npy --indices {name}")).error();
        assert_eq!(error, "o.npy: --out and --indices name the same file");
    };
    ["below/../o.npy", "link.npy", "here/o.npy"].into_iter().for_each(refused);
    folder.write("o.npy", &[9_u8]);
    fs::hard_link(folder.0.join("o.npy"), folder.0.join("hard.npy")).unwrap();
    ["link.npy", "hard.npy"].into_iter().for_each(refused);
}

#[test]
fn every_format_is_read_from_a_pipe() {
    let folder = Folder::new();
    npy::write(folder.0.join("a.npy"), &[2, 2], Order::RowMajor, &[1.0, 0.0, 2.0, 3.0]).unwrap();
    for name in ["a.npy", "a.npz", "a.mtx", "a.mtx.gz"] {
        folder.warpfold(&format!("convert a.npy {name}")).json();
        let (pipe, mut writer) = std::io::pipe().unwrap();
        writer.write_all(&fs::read(folder.0.join(name)).unwrap()).unwrap();
        drop(writer);
        folder.warpfold("spmv /dev/stdin --out y.npy").stdin(pipe).json();
        assert_eq!(folder.read::<f64>("y.npy"), [1.0, 5.0], "{name}");
    }
}

#[test]
fn standard_output_gets_only_the_array_that_is_written_to_it() {
    let folder = Folder::new();
    npy::write(folder.0.join("a.npy"), &[1, 2], Order::RowMajor, &[2.0, 1.0]).unwrap();
    for command in ["scan", "reduce --json", "sort", "nnz", "spmv"] {
        folder.warpfold(&format!("{command} a.npy --out o.npy")).finish();
        let expected = fs::read(folder.0.join("o.npy")).unwrap();
        let mut command = folder.warpfold(&format!("{command} a.npy --out /dev/stdout"));
        assert_eq!(command.output().unwrap().stdout, expected, "{command:?}");

        // Whoever redirects it holds the file, and not its name.
        let held = fs::File::create(folder.0.join("o.npy")).unwrap();
        command.stdout(held.try_clone().unwrap()).output().unwrap();
        assert_eq!(held.metadata().unwrap().len(), expected.len() as u64, "{command:?}");
    }
}

#[test]
fn a_signal_during_a_write_leaves_nothing() {
    let folder = Folder::new();
    folder.write("in.npy", &vec![1_u8; 1 << 24]);
    let files = || fs::read_dir(&folder.0).unwrap().count();
    // A runner in the background passes SIGINT on as ignored, and the command leaves it so.
    // SAFETY: no test handles this signal.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let mut command = folder.warpfold("scan in.npy --out out.npy --memory-budget 3000");
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        while files() == 1 && child.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        // SAFETY: it takes no memory, and the process is this test's child.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!((child.wait().unwrap().signal(), files()), (Some(signal), 1));
    }
}
