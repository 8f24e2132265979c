//! The packages that users get: made, unpacked and inspected.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, command, root, run, target};
use crate::{candle, mpi, ptx};

/// The published crates of the workspace.
const NAMES: &[&str] = &[
    "warpfold",
    "warpfold-archive",
    "warpfold-build",
    "warpfold-cli",
    "warpfold-closure-kernels",
    "warpfold-csr",
    "warpfold-device",
    "warpfold-emulator",
    "warpfold-files",
    "warpfold-kernels",
    "warpfold-sort-kernels",
    "warpfold-sparse",
    "warpfold-sparse-kernels",
];
/// Those that are workspaces of their own, with their folders.
const APART: [(&str, &str); 2] =
    [("warpfold-candle", candle::FOLDER), ("warpfold-mpi", mpi::FOLDER)];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The most that crates.io takes.
const SIZE_LIMIT: u64 = 10_000_000;

/// Every package, unpacked in one folder.
pub struct Packages(PathBuf);

impl Packages {
    /// Packages the working tree, and unpacks it in `folder`.
    pub fn make(folder: PathBuf) -> Result<Self> {
        let package = "package --quiet --allow-dirty --no-verify";
        run(cargo(package).args(NAMES.iter().map(|name| format!("--package={name}"))))?;
        // A lock file would need this version of the other crates to be published already.
        for (_, folder) in APART {
            let mut apart = cargo(&format!("{package} --exclude-lockfile"));
            run(apart.current_dir(root().join(folder)).env("CARGO_TARGET_DIR", target()))?;
        }

        fs::create_dir_all(&folder)?;
        let packages = Self(folder);
        let mut names = NAMES.iter().chain(APART.iter().map(|(name, _)| name));
        for name in names.clone() {
            let file = target().join(format!("package/{name}-{VERSION}.crate"));
            let bytes = fs::metadata(&file).with_context(|| file.display().to_string())?.len();
            eprintln!("{bytes:>9} bytes in {name}");
            ensure!(bytes < SIZE_LIMIT, "{name} must take less than {SIZE_LIMIT} bytes");
            // Packed files all have one old date, by which cargo would take changed ones for built.
            run(command("tar").arg("-xmzf").arg(file).arg("-C").arg(&packages.0))?;
        }
        names.try_for_each(|name| packages.inspect(name).context(format!("the package {name}")))?;
        Ok(packages)
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}-{VERSION}"))
    }

    /// The part of a manifest that has cargo take these packages for those of crates.io.
    pub fn patch(&self, names: impl Fn(&str) -> bool) -> String {
        let line = |name| format!("{name}.path = {:?}\n", self.folder(name));
        let lines = NAMES.iter().copied().filter(|name| names(name)).map(line);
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
            // Without it a crate still builds and runs on the emulator, and fails only on a GPU.
            ptx::ensure_fresh(&folder, &self.folder("warpfold-device"))?;
        }
        Ok(())
    }
}
