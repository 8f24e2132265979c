//! The crate that needs candle, whose own kernels take too long to compile for CI.

use std::env;

use anyhow::{Result, ensure};

use crate::shell::{cargo, root, run, step, target};
use crate::tools;

/// A workspace of its own.
pub const FOLDER: &str = "crates/warpfold-candle";

/// Checks the crate and its example, with no GPU. `NVCC` and `CUDA_COMPUTE_CAP` go to candle's build.
pub fn check(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "candle takes no arguments");
    let nvcc = env::var_os("NVCC").unwrap_or(tools::cuda()?.join("bin/nvcc").into());
    let card = env::var_os("CUDA_COMPUTE_CAP").unwrap_or("90".into());
    let check = |words| {
        let mut cargo = cargo(words);
        cargo.current_dir(root().join(FOLDER)).env("CARGO_TARGET_DIR", target());
        run(cargo
            .env("NVCC", &nvcc)
            .env("CUDA_COMPUTE_CAP", &card)
            .env("RUSTDOCFLAGS", "-D warnings"))
    };
    step("clippy for warpfold-candle", || check("clippy --all-targets -- -D warnings"))?;
    step("rustdoc for warpfold-candle", || check("doc --no-deps"))
}
