//! `spmv --semiring`, `matmul`, `add` and `solve`.

use std::io::Write;
use std::process::Command;
use std::{env, fs};

use warpfold_files::{Order, npy};

use crate::support::{Expect, Folder, warpfold};

/// `a.mtx` is [[2, 0, 5], [1, 4, 0], [0, 3, 0]] in integers, and `wide.mtx` is [[0, 0.5, 0], [0, 0, 0]].
fn folder() -> Folder {
    let folder = Folder::new();
    let files = [
        ("a.mtx", "integer general\n3 3 5\n1 1 2\n1 3 5\n2 1 1\n2 2 4\n3 2 3\n"),
        ("wide.mtx", "real general\n2 3 1\n1 2 0.5\n"),
    ];
    for (name, entries) in files {
        fs::write(folder.0.join(name), format!("%%MatrixMarket matrix coordinate {entries}"))
            .unwrap();
    }
    folder
}

#[test]
fn spmv_of_integers_is_exact_unless_a_factor_is_no_integer() {
    let folder = Folder::new();
    npy::write(folder.0.join("a.npy"), &[2, 2], Order::RowMajor, &[1_i64 << 53, 1, 3, 4]).unwrap();
    folder.write("x.npy", &[1_i64, 1]);
    for options in ["", "--memory-budget 100000"] {
        folder.warpfold(&format!("spmv a.npy --x x.npy --out y.npy {options}")).json();
        assert_eq!(folder.read::<i64>("y.npy"), [(1 << 53) + 1, 7]);
    }
    folder.warpfold("spmv a.npy --x x.npy --alpha 0.5 --out y.npy").json();
    assert_eq!(folder.read::<f64>("y.npy")[1], 3.5);
}

#[test]
fn spmv_takes_a_semiring() {
    let folder = folder();
    folder.write("x.npy", &[10_i32, 0, -1]);
    for (semiring, expected) in
        [("min-plus", [4, 4, 3]), ("max-times", [20, 10, 0]), ("or-and", [1, 1, 0])]
    {
        folder.warpfold(&format!("spmv a.mtx --x x.npy --semiring {semiring} --out y.npy")).json();
        assert_eq!(folder.read::<i64>("y.npy"), expected);
    }
    folder.warpfold("spmv wide.mtx --semiring min-plus --out y.npy").json();
    assert_eq!(folder.read::<f64>("y.npy"), [1.5, f64::INFINITY]);
}

#[test]
fn matmul_gives_a_result_of_the_kind_of_its_second_matrix() {
    let folder = folder();
    npy::write(folder.0.join("b.npy"), &[3, 2], Order::ColumnMajor, &[1, 10, 100, 0, 0, 1])
        .unwrap();
    assert_eq!(folder.warpfold("matmul a.mtx b.npy --out c.npy").json()["cols"], 2);
    assert_eq!(folder.read::<i64>("c.npy"), [502, 5, 41, 0, 30, 0]);
    assert_eq!(folder.warpfold("matmul a.mtx b.npy --out c.mtx").json()["nnz"], 4);
    assert_eq!(folder.warpfold("matmul wide.mtx a.mtx --out c.npz").json()["nnz"], 2);
    folder.warpfold("convert c.npz c.npy").json();
    assert_eq!(folder.read::<f64>("c.npy"), [0.5, 2.0, 0.0, 0.0, 0.0, 0.0]);
}

#[test]
fn add_scales_and_keeps_sums_that_are_zero() {
    let folder = folder();
    assert_eq!(folder.warpfold("add a.mtx a.mtx --beta -1 --out c.mtx").json()["nnz"], 5);
    folder.warpfold("add a.mtx c.mtx --alpha 0.5 --out c.npy").json();
    assert_eq!(folder.read::<f64>("c.npy"), [1.0, 0.0, 2.5, 0.5, 2.0, 0.0, 0.0, 1.5, 0.0]);
}

#[test]
fn solve_takes_a_triangle_and_several_sides() {
    let folder = folder();
    npy::write(folder.0.join("b.npy"), &[3, 2], Order::RowMajor, &[1, 2, 1, 3, 1, 4]).unwrap();
    folder.warpfold("solve a.mtx --b b.npy --triangle lower --unit-diagonal --out x.npy").json();
    assert_eq!(folder.read::<f64>("x.npy"), [1.0, 2.0, 0.0, 1.0, 1.0, 1.0]);
}

#[test]
fn what_does_not_fit_is_named_and_nothing_is_written() {
    let folder = folder();
    folder.write("x.npy", &[1.0; 3]);
    for (words, error) in [
        ("solve a.mtx --b x.npy --triangle upper", "a.mtx: the pivot of row 2 is zero or missing"),
        (
            "solve wide.mtx --b x.npy --triangle upper",
            "wide.mtx: header: the shape is 2 x 3, which is not square",
        ),
        ("add a.mtx wide.mtx", "wide.mtx: header: the shape is 2 x 3, but that of a.mtx is 3 x 3"),
        (
            "matmul a.mtx wide.mtx",
            "wide.mtx: header: there are 2 rows, but the matrix has 3 columns",
        ),
        (
            "spmv a.mtx --semiring or-and --alpha 2",
            "--alpha, --beta and --memory-budget go only with --semiring plus-times",
        ),
    ] {
        assert_eq!(folder.warpfold(&format!("{words} --out out.npy")).error(), error);
        assert!(!folder.0.join("out.npy").exists());
    }
}

#[test]
fn the_public_matrices_give_scipys_results() {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let Some((python, matrices)) = variable("WARPFOLD_PYTHON").zip(variable("WARPFOLD_MATRICES"))
    else {
        let reason = "WARPFOLD_PYTHON or WARPFOLD_MATRICES is not set";
        _ = writeln!(std::io::stderr(), "SKIPPED sparse algebra beside SciPy: {reason}");
        return;
    };
    let (command, script) = (warpfold(""), include_str!("../scipy_algebra.py"));
    let mut peer = Command::new(python);
    peer.args(["-c", script]).arg(command.get_program()).arg(matrices);
    peer.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let (status, _, stderr) = peer.finish();
    assert_eq!(status, 0, "{stderr}");
}
