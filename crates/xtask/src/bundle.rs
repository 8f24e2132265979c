//! Packs the tests, the benchmarks and the command for a GPU machine that has no Rust.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{cargo, command, output, root, run};
use crate::{mpi, peers, ptx, tools};

const USAGE: &str = "usage: cargo xtask gpu-bundle [tests] [cust] [bench] [cli] [mpi] \
                     [--ptx FOLDER-FILTER]... [--no-ptx] [--release]";
const PARTS: [&str; 5] = ["tests", "cust", "bench", "cli", "mpi"];
const SMALL_BYTES: u64 = 30_000_000;

/// Makes `gpu-bundle/` anew, with the parts named in `arguments`, or else all of them.
pub fn build(arguments: &[String]) -> Result<()> {
    let (mut parts, mut kernel_crates) = (Vec::new(), Vec::new());
    let (mut regenerate, mut profile) = (true, "dev");
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--ptx" => kernel_crates.push(arguments.next().context(USAGE)?.clone()),
            "--no-ptx" => regenerate = false,
            "--release" => profile = "release",
            part if PARTS.contains(&part) => parts.push(part),
            other => bail!("unknown argument {other:?}\n{USAGE}"),
        }
    }
    let wanted = |part| parts.is_empty() || parts.contains(&part);
    let cargo = |words: &str| cargo(&format!("{words} --profile {profile}"));

    // First, so that a failed build leaves no old programs to be run by mistake.
    let bundle = root().join("gpu-bundle");
    if bundle.exists() {
        fs::remove_dir_all(&bundle)?;
    }
    if regenerate {
        ptx::generate(&kernel_crates)?;
    }
    let mut bytes = 0;
    let tests = "test --no-run --package warpfold-tests --test *";
    if wanted("tests") {
        bytes += pack(&programs(&mut cargo(tests))?, &bundle.join("cudarc"))?;
    }
    if wanted("cust") {
        let mut cargo = cargo(tests);
        cargo.args(["--features", "cust"]).env("CUDA_LIBRARY_PATH", tools::driver_stub()?);
        bytes += pack(&programs(&mut cargo)?, &bundle.join("cust"))?;
    }
    if wanted("bench") {
        bytes += pack(&programs(&mut cargo("build --package warpfold-benches"))?, &bundle)?;
        bytes += pack(&peers::build()?, &bundle.join("peers"))?;
    }
    if wanted("cli") {
        bytes += pack(&programs(&mut cargo("build --package warpfold-cli"))?, &bundle)?;
    }
    if wanted("mpi") {
        let mut tests = mpi::cargo(&format!("test --no-run --test ranks --profile {profile}"))?;
        bytes += pack(&programs(&mut tests)?, &bundle.join("mpi"))?;
        bytes += mpi::pack(&bundle.join("mpi/openmpi.tar.gz"))?;
    }
    fs::copy(root().join("crates/xtask/run.sh"), bundle.join("run.sh"))?;
    for family in ptx::stale()? {
        eprintln!("warning: the PTX of {family} is stale, so its kernels will not run");
    }
    eprintln!("gpu-bundle/ takes {:.1} MB. On the GPU's machine: run.sh all", bytes as f64 / 1e6);
    if bytes > SMALL_BYTES {
        eprintln!("warning: that is over {} MB; naming parts makes less", SMALL_BYTES / 1_000_000);
    }
    Ok(())
}

/// Runs cargo, and returns the programs that it built: if there are tests, only those.
fn programs(cargo: &mut Command) -> Result<Vec<PathBuf>> {
    let messages = output(cargo.arg("--message-format=json-render-diagnostics"))?;
    let (mut tests, mut others) = (Vec::new(), Vec::new());
    for message in serde_json::Deserializer::from_str(&messages).into_iter::<serde_json::Value>() {
        let message = message?;
        let paths = if message["profile"]["test"] == true { &mut tests } else { &mut others };
        paths.extend(message["executable"].as_str().map(PathBuf::from));
    }
    let paths = if tests.is_empty() { others } else { tests };
    ensure!(!paths.is_empty(), "built no program: {cargo:?}");
    Ok(paths)
}

/// Puts stripped copies of `files` in `folder`, and returns their size.
fn pack(files: &[PathBuf], folder: &Path) -> Result<u64> {
    fs::create_dir_all(folder)?;
    let copy = |file: &PathBuf| {
        let name = file.file_name().context("a program has a name")?.to_string_lossy();
        let hashed =
            name.rsplit_once('-').filter(|(_, hash)| u64::from_str_radix(hash, 16).is_ok());
        let copy = folder.join(hashed.map_or(&*name, |(name, _)| name));
        run(command("strip").arg(file).arg("-o").arg(&copy))?;
        Ok(fs::metadata(copy)?.len())
    };
    files.iter().map(copy).sum()
}
