//! The packages that users get: made, unpacked and inspected.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use warpfold_build::{Tier, archive, source_hash};

use crate::mpi;
use crate::shell::{cargo, command, root, run, target};

/// The published crates of the workspace. `warpfold-mpi` is published from its own.
const NAMES: [&str; 10] = [
    "warpfold",
    "warpfold-build",
    "warpfold-cli",
    "warpfold-device",
    "warpfold-emulator",
    "warpfold-files",
    "warpfold-kernels",
    "warpfold-sort-kernels",
    "warpfold-sparse",
    "warpfold-sparse-kernels",
];
const MPI: &str = "warpfold-mpi";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The most that crates.io takes.
const SIZE_LIMIT: u64 = 10_000_000;

/// Every package, unpacked in one folder.
pub struct Packages(PathBuf);

impl Packages {
    /// Packages the working tree, and unpacks it in `folder`.
    pub fn make(folder: PathBuf) -> Result<Self> {
        let package = "package --quiet --allow-dirty --no-verify";
        run(cargo(package).args(NAMES.map(|name| format!("--package={name}"))))?;
        // A lock file would need this version of the other crates to be published already.
        let mut mpi = cargo(&format!("{package} --exclude-lockfile"));
        run(mpi.current_dir(root().join(mpi::FOLDER)).env("CARGO_TARGET_DIR", target()))?;

        fs::create_dir_all(&folder)?;
        let packages = Self(folder);
        for name in NAMES.into_iter().chain([MPI]) {
            let file = target().join(format!("package/{name}-{VERSION}.crate"));
            let bytes = fs::metadata(&file).with_context(|| file.display().to_string())?.len();
            eprintln!("{bytes:>9} bytes in {name}");
            ensure!(bytes < SIZE_LIMIT, "{name} must take less than {SIZE_LIMIT} bytes");
            // Packed files all have one old date, by which cargo would take changed ones for built.
            run(command("tar").arg("-xmzf").arg(file).arg("-C").arg(&packages.0))?;
            packages.inspect(name).with_context(|| format!("the package {name}"))?;
        }
        Ok(packages)
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}-{VERSION}"))
    }

    /// The part of a manifest that has cargo take these packages for those of crates.io.
    pub fn patch(&self, names: impl Fn(&str) -> bool) -> String {
        let line = |name| format!("{name}.path = {:?}\n", self.folder(name));
        let lines = NAMES.into_iter().filter(|name| names(name)).map(line);
        format!("[patch.crates-io]\n{}", String::from_iter(lines))
    }

    fn inspect(&self, name: &str) -> Result<()> {
        let folder = self.folder(name);
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            let whole = fs::read(folder.join(file)).ok() == Some(fs::read(root().join(file))?);
            ensure!(whole, "it lacks the project's {file}");
        }
        ensure!(!folder.join("tests").exists(), "it holds tests");
        if name.ends_with("-kernels") {
            has_fresh_ptx(&folder, &self.folder("warpfold-device"))?;
        }
        Ok(())
    }
}

/// Without it a crate still builds and runs on the emulator, and fails only on a GPU.
fn has_fresh_ptx(kernels: &Path, device: &Path) -> Result<()> {
    let heading = format!("{}{}\n", archive::HASH_LINE, source_hash(&[device, kernels])?);
    for file in Tier::ALL.map(Tier::file_name) {
        let archive = fs::read(kernels.join("ptx").join(&file)).unwrap_or_default();
        let first = archive::members(&archive).first().and_then(|member| member.ptx());
        let fresh = first.is_some_and(|ptx| ptx.starts_with(&heading));
        ensure!(fresh, "ptx/{file} is missing, or was not made from the packaged sources");
    }
    Ok(())
}
