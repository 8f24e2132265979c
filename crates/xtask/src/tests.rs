//! Runs the tests. Those that need more than Rust and a C compiler are left out, by name, if that
//! cannot be had.

use std::env;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{cargo, root, run, step};
use crate::{examples, mpi, scripts, tools};

/// Runs all the tests that can run here, or with arguments only the workspace's.
pub fn test(arguments: &[String]) -> Result<()> {
    let mut skipped = Skipped::default();
    let outcome = run_available(arguments, &mut skipped);
    skipped.0.iter().for_each(|part| eprintln!("SKIPPED: {part}"));
    eprintln!("IGNORED: the tests that need a GPU. `cargo xtask gpu-bundle` packs them for one");
    outcome
}

/// Runs every test that needs no GPU, and fails if one cannot run.
pub fn test_all() -> Result<()> {
    let mut skipped = Skipped::default();
    run_available(&[], &mut skipped)?;
    ensure!(skipped.0.is_empty(), "CI may skip nothing, but skipped:\n{}", skipped.0.join("\n"));
    Ok(())
}

/// Each part that was left out, and how to get it.
#[derive(Default)]
struct Skipped(Vec<String>);

impl Skipped {
    /// What `part` needs, if that could be had.
    fn unless<T>(&mut self, part: &str, needed: Result<T>) -> Option<T> {
        needed.inspect_err(|why| self.0.push(format!("{part}: {why:#}"))).ok()
    }
}

fn run_available(arguments: &[String], skipped: &mut Skipped) -> Result<()> {
    // In one build, so that each crate is compiled once.
    let mut workspace = cargo("test --workspace --no-fail-fast");
    if env::var_os("WARPFOLD_PYTHON").is_none()
        && let Some(tools) = skipped.unless("the exchange with SciPy", scripts::python_tools())
    {
        workspace.env("WARPFOLD_PYTHON", tools.join("python"));
    }
    skipped.unless("the public matrices", with_matrices(&mut workspace));
    let mut outcomes = vec![step("tests", || run(workspace.args(arguments)))];
    if !arguments.is_empty() {
        let advice = "run `cargo xtask examples` and `cargo xtask test-mpi`";
        skipped.0.push(format!("the examples and MPI, since there are arguments: {advice}"));
        return outcomes.remove(0);
    }

    let toolchain = skipped.unless("compiling the examples' kernels", tools::ptx_toolchain());
    outcomes.push(examples::test_programs(toolchain.as_ref()));
    if skipped.unless("`cust`", tools::driver_stub()).is_some() {
        outcomes.push(examples::test_cust(toolchain.as_ref()));
    }
    if skipped.unless("MPI", mpi::prefix()).is_some() {
        outcomes.push(test_mpi(&[]));
    }
    outcomes.into_iter().collect()
}

pub fn test_mpi(arguments: &[String]) -> Result<()> {
    let mut test = mpi::cargo("test --no-fail-fast")?;
    // Without them, the one test that needs them says so.
    _ = with_matrices(&mut test);
    step("tests under mpirun", || run(test.args(arguments)))
}

/// Names the folder of public matrices to `test`, in a way that holds in every crate's folder.
fn with_matrices(test: &mut Command) -> Result<()> {
    test.env_remove("WARPFOLD_MATRICES");
    let Some(folder) = env::var_os("WARPFOLD_MATRICES").filter(|folder| !folder.is_empty()) else {
        bail!("set WARPFOLD_MATRICES to their folder, which docs/files.md describes");
    };
    let found = root().join(&folder).canonicalize();
    test.env(
        "WARPFOLD_MATRICES",
        found.with_context(|| format!("WARPFOLD_MATRICES is {folder:?}"))?,
    );
    Ok(())
}
