//! Open MPI, and the crate that needs it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::shell::{self, command, output, root, run, target};
use crate::tools;

/// A workspace of its own.
pub const FOLDER: &str = "crates/warpfold-mpi";

/// The `mpi` crate generates its bindings with libclang.
pub fn prefix() -> Result<PathBuf> {
    tools::conda("openmpi-5", "openmpi=5 libclang")
}

/// Cargo in [`FOLDER`], able to build against Open MPI and to run what it builds.
pub fn cargo(words: &str) -> Result<Command> {
    let (prefix, path) = (prefix()?, env::var_os("PATH").unwrap_or_default());
    let headers = output(command("cc").arg("-print-file-name=include"))?;
    // Only the programs that are run see these libraries: the compilers have their own.
    let libraries =
        [prefix.join("lib")].into_iter().chain(env::var_os("LD_LIBRARY_PATH").map(PathBuf::from));
    let libraries = Vec::from_iter(libraries.map(|folder| folder.display().to_string())).join(":");
    let runner =
        format!("target.'cfg(unix)'.runner=['env', {:?}]", format!("LD_LIBRARY_PATH={libraries}"));

    let mut cargo = shell::cargo("--config");
    cargo.arg(runner).args(words.split_whitespace());
    cargo.current_dir(root().join(FOLDER)).env("CARGO_TARGET_DIR", target());
    cargo.env(
        "PATH",
        env::join_paths([prefix.join("bin")].into_iter().chain(env::split_paths(&path)))?,
    );
    cargo.env("MPICC", prefix.join("bin/mpicc")).env("OMPI_CC", "cc");
    cargo.env("LIBCLANG_PATH", prefix.join("lib"));
    cargo.env("BINDGEN_EXTRA_CLANG_ARGS", format!("-I'{}'", headers.trim()));
    Ok(cargo)
}

/// Writes an archive of what `mpirun` and a rank need from Open MPI, and returns its size.
pub fn pack(archive: &Path) -> Result<u64> {
    let (prefix, staging) = (prefix()?.canonicalize()?, target().join("openmpi"));
    let mut files = BTreeSet::from(
        ["bin/mpirun", "bin/prterun", "bin/prted", "lib/libmpi.so.40"].map(PathBuf::from),
    );
    let needs = output(command("ldd").current_dir(&prefix).args(&files))?;
    for library in needs.split_whitespace().map(Path::new).filter(|word| word.is_absolute()) {
        if library.canonicalize().is_ok_and(|library| library.starts_with(&prefix)) {
            files.insert(
                Path::new("lib").join(library.file_name().context("a library has a name")?),
            );
        }
    }
    if staging.exists() {
        fs::remove_dir_all(&staging)?;
    }
    for folder in ["bin", "lib"] {
        fs::create_dir_all(staging.join(folder))?;
    }
    for file in &files {
        run(command("strip").arg(prefix.join(file)).arg("-o").arg(staging.join(file)))?;
    }
    let mut tar = command("tar");
    tar.arg("-czf").arg(archive).arg("-C").arg(&staging).args(["bin", "lib"]);
    run(tar.arg("-C").arg(&prefix).args([
        "share/openmpi",
        "share/pmix",
        "share/prte",
        "lib/pmix",
    ]))?;
    Ok(fs::metadata(archive)?.len())
}
