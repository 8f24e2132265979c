//! The lints that CI runs.

use anyhow::{Result, ensure};

use crate::shell::{cargo, root, run, step};
use crate::{candle, dependant, examples, mpi, peers, ptx, scripts, tools};

pub fn lint(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "lint takes no arguments");
    step("rustfmt", || {
        run(&mut cargo("fmt --all --check"))?;
        [candle::FOLDER, dependant::FOLDER, mpi::FOLDER]
            .iter()
            .try_for_each(|folder| run(cargo("fmt --check").current_dir(root().join(folder))))
    })?;
    step("Python and shell", scripts::lint)?;
    step("CUDA C++", peers::lint)?;
    let stub = tools::driver_stub()?;
    let check = |words| {
        run(cargo(words).env("CUDA_LIBRARY_PATH", &stub).env("RUSTDOCFLAGS", "-D warnings"))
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
