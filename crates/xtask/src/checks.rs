//! The tests and lints that CI runs.

use std::env;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::shell::{cargo, root, run};
use crate::{bench, dependant, examples, mpi, ptx, scripts, tools};

/// Announces `work`, and says how long it took.
pub fn step<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    eprintln!("== {name}");
    let start = Instant::now();
    let made = work()?;
    eprintln!("== {name}: passed in {:.0} s", start.elapsed().as_secs_f64());
    Ok(made)
}

/// Cargo, with the tools that the workspace's build scripts need.
fn workspace(words: &str) -> Result<Command> {
    let mut cargo = cargo(words);
    cargo.env("WARPFOLD_PTX_TOOLCHAIN", tools::ptx_toolchain()?.sysroot());
    Ok(cargo)
}

/// Runs the workspace's tests in one build, so that each crate is compiled once, then the rest.
pub fn test(arguments: &[String]) -> Result<()> {
    let mut test = workspace("test --workspace --no-fail-fast")?;
    test.args(arguments);
    if env::var_os("WARPFOLD_PYTHON").is_none() {
        test.env("WARPFOLD_PYTHON", scripts::python_tools()?.join("python"));
    }
    let main = step("tests", || run(with_matrices(&mut test)));
    if !arguments.is_empty() {
        eprintln!(
            "SKIPPED: the examples and warpfold-mpi; see `cargo xtask examples` and `test-mpi`"
        );
        return main;
    }
    let (examples, ranks) = (examples::test(&[]), test_mpi(&[]));
    eprintln!(
        "SKIPPED: the tests marked `ignored`, which need a GPU; see `cargo xtask gpu-bundle`"
    );
    main.and(examples).and(ranks)
}

pub fn test_mpi(arguments: &[String]) -> Result<()> {
    step("tests under mpirun", || {
        run(with_matrices(mpi::cargo("test --no-fail-fast")?.args(arguments)))
    })
}

/// Names the folder of public matrices. Without one, the tests that need it say that they are skipped.
fn with_matrices(test: &mut Command) -> &mut Command {
    let named = env::var_os("WARPFOLD_MATRICES").filter(|folder| !folder.is_empty());
    match named.or_else(|| Some(root().join("../shared/matrices").canonicalize().ok()?.into())) {
        Some(folder) => test.env("WARPFOLD_MATRICES", root().join(folder)),
        None => test.env_remove("WARPFOLD_MATRICES"),
    }
}

pub fn lint(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "lint takes no arguments");
    step("rustfmt", || {
        run(&mut cargo("fmt --all --check"))?;
        [dependant::FOLDER, mpi::FOLDER]
            .iter()
            .try_for_each(|folder| run(cargo("fmt --check").current_dir(root().join(folder))))
    })?;
    step("Python and shell", scripts::lint)?;
    step("CUDA C++", bench::lint)?;
    let stub = tools::driver_stub()?;
    let check = |words| {
        run(workspace(words)?.env("CUDA_LIBRARY_PATH", &stub).env("RUSTDOCFLAGS", "-D warnings"))
    };
    step("clippy", || check("clippy --workspace --all-targets -- -D warnings"))?;
    step("clippy with every feature", || {
        check("clippy --workspace --all-targets --all-features -- -D warnings")
    })?;
    step("clippy for NVPTX", ptx::lint)?;
    step("rustfmt and clippy for the examples", examples::lint)?;
    step("rustdoc", || check("doc --workspace --no-deps --all-features"))?;
    step("clippy and rustdoc for warpfold-mpi", || {
        run(&mut mpi::cargo("clippy --all-targets -- -D warnings")?)?;
        run(mpi::cargo("doc --no-deps")?.env("RUSTDOCFLAGS", "-D warnings"))
    })
}
