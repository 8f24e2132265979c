//! Builds and runs the crates in `examples/`, which are outside the workspace.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use warpfold_build::Toolchain;

use crate::shell::{cargo, root, run, step, target};
use crate::tools;

/// Cargo in `examples/`. It builds in the workspace's target folder, at the workspace's versions, so
/// that other people's crates and the GPU's `core` are compiled only once.
///
/// With no `toolchain`, the kernels run on the emulator alone.
fn examples(words: &str, toolchain: Option<&Toolchain>) -> Result<Command> {
    let (mut cargo, folder) = (cargo(words), root().join("examples"));
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", target());
    match toolchain {
        Some(toolchain) => cargo.env("WARPFOLD_PTX_TOOLCHAIN", toolchain.sysroot()),
        None => cargo.env("WARPFOLD_PTX", "skip").env("WARPFOLD_DEVICE", "emulator"),
    };
    Ok(cargo)
}

/// Runs the examples' tests, on the emulator unless there is a GPU.
pub fn test(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "examples takes no arguments");
    let toolchain = tools::ptx_toolchain()?;
    test_programs(Some(&toolchain)).and(test_cust(Some(&toolchain)))
}

pub fn test_programs(toolchain: Option<&Toolchain>) -> Result<()> {
    let mut test = examples("test --no-fail-fast --package example --package closures", toolchain)?;
    if toolchain.is_none() {
        test.args(["--", "--skip", "can_ship_its_ptx"]);
    }
    step("examples", || run(&mut test))
}

pub fn test_cust(toolchain: Option<&Toolchain>) -> Result<()> {
    let (mut program, stub) =
        (examples("run --package with-cust", toolchain)?, tools::driver_stub()?);
    program.env("CUDA_LIBRARY_PATH", &stub).env("LD_LIBRARY_PATH", stub.join("lib64"));
    step("the cust example, against the driver's stub", || run(&mut program))
}

pub fn lint() -> Result<()> {
    run(&mut examples("fmt --check --all", None)?)?;
    let mut clippy = examples("clippy --workspace --all-targets -- -D warnings", None)?;
    run(clippy.env("CUDA_LIBRARY_PATH", tools::driver_stub()?))
}
