//! Finds the tools that development needs, and installs those that are missing.

use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;
use std::{env, fs};

use anyhow::{Context, Result};
use warpfold_build::Toolchain;

use crate::shell::{command, output, run};

const RUST: &str = "rust=1.95.0 rust-src=1.95.0 rust-std-x86_64-unknown-linux-gnu=1.95.0";
const CUDA: &str = "cuda-version=13.0 cuda-nvcc-tools=13.0.88 cuda-nvcc-impl cuda-cudart-dev cuda-cccl \
                    libcusparse-dev cuda-driver-dev cuda-driver-dev_linux-64";

/// Where tools are installed: `WARPFOLD_TOOLS`, else `warpfold` in the user's cache.
pub fn cache() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let user = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    variable("WARPFOLD_TOOLS")
        .or(user.map(|cache| cache.join("warpfold")))
        .context("set WARPFOLD_TOOLS to a folder")
}

/// Keeps every other task away from `name` in the [`cache`], until the result is dropped.
pub fn lock(name: &str) -> Result<File> {
    fs::create_dir_all(cache()?)?;
    let file = File::create(cache()?.join(format!("{name}.lock")))?;
    file.lock()?;
    Ok(file)
}

/// A conda-forge environment called `name` that holds `packages`.
pub fn conda(name: &str, packages: &str) -> Result<PathBuf> {
    // One lock for all environments, since they share the installer's downloads.
    let (_lock, prefix) = (lock("conda")?, cache()?.join(name));
    let (stamp, packages) =
        (prefix.join("packages.txt"), Vec::from_iter(packages.split_whitespace()));
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == packages.join(" ")) {
        return Ok(prefix);
    }
    let works = |program: &&str| command(program).arg("--version").output().is_ok();
    let installer = ["micromamba", "mamba", "conda"].into_iter().find(works).with_context(|| {
        format!("{name} comes from conda-forge: install micromamba, mamba or conda, and run this again")
    })?;
    eprintln!("Installing {} from conda-forge into {}", packages.join(" "), prefix.display());
    let verb = if prefix.join("conda-meta").exists() { "install" } else { "create" };
    let options =
        [verb, "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"];
    run(command(installer).args(options).arg(&prefix).args(&packages))?;
    fs::write(stamp, packages.join(" "))?;
    Ok(prefix)
}

/// A Rust toolchain that can compile kernels: by rustup where that works, else from conda-forge.
pub fn ptx_toolchain() -> Result<Toolchain> {
    if Toolchain::is_chosen() {
        return Ok(Toolchain::find()?);
    }
    let fallback = cache()?.join("rust-1.95.0");
    if let Ok(toolchain) = Toolchain::find().or_else(|_| Toolchain::at(&fallback)) {
        return Ok(toolchain);
    }
    let components = ["rust-src", "llvm-tools", "llvm-bitcode-linker"];
    eprintln!("Installing {} with rustup", components.join(", "));
    let mut rustup = command("rustup");
    rustup.args(["component", "add"]).args(components).env("RUSTUP_MAX_RETRIES", "0");
    if run(rustup.env("RUSTUP_DOWNLOAD_TIMEOUT", "30").stderr(Stdio::null())).is_ok() {
        return Ok(Toolchain::find()?);
    }
    eprintln!("rustup could not install them");
    let advice = || format!("run `rustup component add {}`; or else", components.join(" "));
    Ok(Toolchain::at(&conda("rust-1.95.0", RUST).with_context(advice)?)?)
}

/// The CUDA compilers, headers and driver stub, none of which needs a GPU.
pub fn cuda() -> Result<PathBuf> {
    conda("cuda-13.0", CUDA)
}

/// A folder for `CUDA_LIBRARY_PATH` that lets `cust` link, and whose `lib64` lets it start, with
/// the driver's stub.
pub fn driver_stub() -> Result<PathBuf> {
    let (stub, folder) = (cuda()?.join("lib/stubs/libcuda.so"), cache()?.join("driver-stub"));
    let _lock = lock("driver-stub")?;
    fs::create_dir_all(folder.join("lib64"))?;
    for name in ["lib64/libcuda.so", "lib64/libcuda.so.1"] {
        if !folder.join(name).exists() {
            output(command("cp").arg(&stub).arg(folder.join(name)))?;
        }
    }
    Ok(folder)
}
