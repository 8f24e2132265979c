//! Builds and runs a user's crate that makes its own choices for `cudarc`, and scans past 2^32 items.

use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::shell::{cargo, root, run, step, target};
use crate::tools;

/// A workspace of its own.
pub const FOLDER: &str = ".ci/dependant";

/// It builds in the workspace's target folder, at the workspace's versions, as the examples do.
pub fn check(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "check-dependant takes no arguments");
    let (folder, stub) = (root().join(FOLDER), tools::driver_stub()?);
    // `cudarc` links NVRTC whenever it links the driver.
    let nvrtc = tools::conda("nvrtc-13.0", "cuda-version=13.0 cuda-nvrtc-dev")?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let mut build = cargo("build --manifest-path");
    build.arg(folder.join("Cargo.toml")).env("CARGO_TARGET_DIR", target());
    // Away from the checkout's `.cargo/config.toml`, whose CUDA version would overrule the crate's.
    build.current_dir(env::temp_dir()).env_remove("CUDARC_CUDA_VERSION");
    build.env("CUDA_HOME", &nvrtc).env("CUDA_LIBRARY_PATH", &stub);
    // Lints the crate as it is built, where `cargo clippy` would check all its dependencies again.
    build.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver");
    step("building the dependant", || run(&mut build))?;
    let mut program = Command::new(target().join("debug/dependant"));
    program.env("LD_LIBRARY_PATH", env::join_paths([stub.join("lib64"), nvrtc.join("lib")])?);
    step("running the dependant", || run(&mut program))
}
