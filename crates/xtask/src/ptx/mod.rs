//! Makes and checks the PTX of the workspace's kernel crates.

mod check;
mod fillings;
mod kept;
mod portability;
mod ptxas;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use warpfold_build::{Family, Job, Made, Prebuilt, Sources, Tier, Toolchain, compile};

pub use self::check::check;
use self::kept::Kept;
use crate::shell::{cargo, in_parallel, output, root, run, target};
use crate::tools;

/// The folder of each crate whose PTX is committed.
const KERNEL_CRATES: &[&str] = &[
    "gpu-kernels/primitives",
    "gpu-kernels/sparse",
    "gpu-kernels/sort",
    fillings::TEMPLATES,
    "tests/kernels",
    "benches/kernels",
];

struct KernelCrate {
    folder: &'static str,
    prebuilt: Prebuilt,
    families: Vec<Family>,
}

impl KernelCrate {
    fn read(folder: &'static str) -> Result<Self> {
        let (kernels, device) = (root().join(folder), root().join("crates/warpfold-device"));
        let families = Sources::read(&kernels, &[&device])?.families();
        Ok(Self { folder, prebuilt: Prebuilt(kernels.join("ptx")), families })
    }

    /// The crates whose folder's name contains one of `filters`, or all if there are none.
    fn matching(filters: &[String]) -> Result<Vec<Self>> {
        let wanted = |folder: &&&str| {
            filters.is_empty() || filters.iter().any(|filter| folder.contains(filter))
        };
        let crates: Vec<_> =
            KERNEL_CRATES.iter().filter(wanted).copied().map(Self::read).collect::<Result<_>>()?;
        ensure!(!crates.is_empty(), "no kernel crate's folder matches {filters:?}");
        Ok(crates)
    }

    /// Whether `filter` is a part of the folder's name, or the end of the family's label.
    fn is_named(&self, family: &Family, filter: &str) -> bool {
        self.folder.contains(filter)
            || format!("/{}", self.label(family)).ends_with(&format!("/{filter}"))
    }

    fn root(&self) -> PathBuf {
        root().join(self.folder)
    }

    fn label(&self, family: &Family) -> String {
        format!("{}/{}", self.folder, family.name).trim_end_matches('/').to_owned()
    }

    /// The compiler's version, and those of the crates from a registry that it compiles in.
    fn compiler(&self, toolchain: &Toolchain) -> Result<String> {
        let mut tree =
            cargo("tree --quiet --target nvptx64-nvidia-cuda --edges normal --prefix none");
        let tree = output(tree.current_dir(self.root()))?;
        // Only a crate from a registry has no place in brackets after it.
        let crates = BTreeSet::from_iter(tree.lines().filter(|line| !line.contains('(')));
        Ok(crates.iter().fold(toolchain.version()?, |all, name| format!("{all}, {name}")))
    }

    /// Why the family's PTX is not what `compiler` makes of today's sources, if so.
    fn staleness(&self, family: &Family, compiler: &str) -> Option<String> {
        match self.prebuilt.check(family) {
            Ok(maker) if maker == compiler => None,
            Ok(maker) => Some(format!("it was made with {maker}, and not with {compiler}")),
            Err(why) => Some(why.to_owned()),
        }
    }

    fn compile(&self, toolchain: &Toolchain, tier: Tier, family: &str, only: &str) -> Result<Made> {
        let job = Job { root: &self.root(), features: None, build: &build(), family, only };
        Ok(compile(toolchain, tier, &job)?)
    }
}

fn build() -> PathBuf {
    target().join("ptx")
}

/// Regenerates the PTX of the stale families, or with `--force` of all. `--list` only names them.
pub fn generate(arguments: &[String]) -> Result<()> {
    let has = |option| arguments.iter().any(|argument| argument == option);
    let filters = arguments.iter().filter(|it| !["--force", "--list"].contains(&it.as_str()));
    let (filters, crates) = (Vec::from_iter(filters), KernelCrate::matching(&[])?);
    for filter in &filters {
        let names = |it: &KernelCrate| it.families.iter().any(|family| it.is_named(family, filter));
        ensure!(crates.iter().any(names), "no kernel crate or family is called {filter:?}");
    }
    let toolchain = tools::ptx_toolchain()?;
    if let Some(caution) = toolchain.caution() {
        eprintln!("warning: {caution}");
    }
    let only = std::env::var("WARPFOLD_ONLY_KERNELS").unwrap_or_default();
    for kernels in crates {
        let is_wanted = |family: &&Family| {
            filters.is_empty() || filters.iter().any(|filter| kernels.is_named(family, filter))
        };
        let mut compiler = kernels.compiler(&toolchain)?;
        let whole = compiler.clone();
        if !only.is_empty() {
            compiler += &format!(", WARPFOLD_ONLY_KERNELS={only}");
        }
        for family in kernels.families.iter().filter(is_wanted) {
            let stale = kernels.staleness(family, &whole).and(kernels.staleness(family, &compiler));
            let Some(why) = stale.or(has("--force").then(|| "as asked".to_owned())) else {
                continue;
            };
            eprintln!("{}: {why}", kernels.label(family));
            if !has("--list") {
                let kept = Kept::lock(kernels.folder, family, &compiler)?;
                let archives = match kept.archives().filter(|_| !has("--force")) {
                    Some(archives) => archives,
                    None => in_parallel(&Tier::ALL, |&tier| {
                        Ok(kernels.compile(&toolchain, tier, &family.name, &only)?.archive())
                    })?,
                };
                let is_unchanged = KernelCrate::read(kernels.folder)?.families.contains(family);
                ensure!(
                    is_unchanged,
                    "{} was edited meanwhile: run this again",
                    kernels.label(family)
                );
                kept.store(&archives)?;
                kernels.prebuilt.save(family, &archives, &compiler)?;
            }
        }
        if !has("--list") {
            kernels.prebuilt.keep_only(&kernels.families)?;
        }
    }
    Ok(())
}

/// The families that a build leaves out, so that their kernels do not run on a GPU.
pub fn stale() -> Result<Vec<String>> {
    let mut stale = Vec::new();
    for kernels in KernelCrate::matching(&[])? {
        let families = kernels.families.iter().filter(|it| kernels.prebuilt.check(it).is_err());
        stale.extend(families.map(|family| kernels.label(family)));
    }
    Ok(stale)
}

/// Fails unless a build of the crate at `kernels` takes all its PTX, beside the device crate at `device`.
pub fn ensure_fresh(kernels: &Path, device: &Path) -> Result<()> {
    for family in Sources::read(kernels, &[device])?.families() {
        let checked = Prebuilt(kernels.join("ptx")).check(&family);
        checked.map_err(|why| anyhow::anyhow!("the PTX {:?} is stale: {why}", family.name))?;
    }
    Ok(())
}

/// Runs clippy on the kernel crates and the device crate as they are compiled for a GPU.
pub fn lint() -> Result<()> {
    let toolchain = tools::ptx_toolchain()?;
    for folder in KERNEL_CRATES {
        let mut clippy = Tier::Tuned.cargo(&toolchain, "clippy", &root().join(folder), &build());
        run(clippy.args(["--quiet", "--", "-D", "warnings"]))?;
    }
    Ok(())
}
