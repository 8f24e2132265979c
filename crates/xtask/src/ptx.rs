//! Makes and checks the PTX of the workspace's kernel crates.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use warpfold_build::{Job, Tier, archive, compile, source_hash};

use crate::shell::{command, in_parallel, root, run, target};
use crate::{portability, tools};

/// The folder and library name of each crate whose PTX is committed.
const KERNEL_CRATES: &[(&str, &str)] = &[
    ("gpu-kernels/primitives", "warpfold_kernels"),
    ("gpu-kernels/sparse", "warpfold_sparse_kernels"),
    ("gpu-kernels/sort", "warpfold_sort_kernels"),
    ("tests/kernels", "warpfold_test_kernels"),
    ("benches/kernels", "warpfold_bench_kernels"),
];

/// The stack frames that are known, by the start of the kernels' names. Spills are never allowed.
const KNOWN_FRAMES: &[(&str, u32)] = &[
    // With a 4-byte accumulator, the carry passes through the stack once a block, after the loop.
    ("segmented_reduce_", 16),
    ("assembly_add_duplicates_f32", 16),
];

const SIZE_LIMIT: u64 = 5_000_000;

struct KernelCrate {
    root: PathBuf,
    library: &'static str,
    hash: String,
}

impl KernelCrate {
    /// The crates whose folder's name contains one of `filters`, or all if there are none.
    fn matching(filters: &[String]) -> Result<Vec<Self>> {
        let wanted = |folder: &str| {
            filters.is_empty() || filters.iter().any(|filter| folder.contains(filter))
        };
        let load = |&(folder, library)| {
            let hash = source_hash(&[
                &root().join("crates/warpfold-device"),
                &root().join::<&str>(folder),
            ])?;
            Ok(Self { root: root().join(folder), library, hash })
        };
        let crates = KERNEL_CRATES.iter().filter(|(folder, _)| wanted(folder)).map(load);
        let crates: Vec<_> = crates.collect::<Result<_>>()?;
        ensure!(!crates.is_empty(), "no kernel crate's folder matches {filters:?}");
        Ok(crates)
    }

    fn archive(&self, tier: Tier) -> PathBuf {
        self.root.join("ptx").join(tier.file_name())
    }
}

/// Regenerates the PTX.
pub fn generate(filters: &[String]) -> Result<()> {
    let toolchain = tools::ptx_toolchain()?;
    if let Some(caution) = toolchain.caution() {
        eprintln!("warning: {caution}");
    }
    let only = std::env::var("WARPFOLD_ONLY_KERNELS").unwrap_or_default();
    for kernels in KernelCrate::matching(filters)? {
        eprintln!("Compiling {} to PTX", kernels.library);
        fs::create_dir_all(kernels.root.join("ptx"))?;
        in_parallel(&Tier::ALL, |&tier| {
            let build = target().join("ptx");
            let job = Job {
                root: &kernels.root,
                features: None,
                build: &build,
                source_hash: &kernels.hash,
                only: &only,
            };
            let archive = compile(&toolchain, tier, &job)?.archive;
            // Rewriting an unchanged file would make cargo rebuild all that depends on it.
            if fs::read(kernels.archive(tier)).ok().as_ref() != Some(&archive) {
                fs::write(kernels.archive(tier), archive)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// The archives that hold no PTX of today's sources.
pub fn stale() -> Result<Vec<PathBuf>> {
    let mut stale = Vec::new();
    for kernels in KernelCrate::matching(&[])? {
        let heading = format!("{}{}\n", archive::HASH_LINE, kernels.hash);
        stale.extend(Tier::ALL.map(|tier| kernels.archive(tier)).into_iter().filter(|path| {
            let archive = fs::read(path).unwrap_or_default();
            let first = archive::members(&archive).first().and_then(|member| member.ptx());
            first.is_none_or(|ptx| !ptx.starts_with(&heading))
        }));
    }
    Ok(stale)
}

/// Runs clippy on the kernel crates and the device crate as they are compiled for a GPU.
pub fn lint() -> Result<()> {
    let toolchain = tools::ptx_toolchain()?;
    for kernels in KernelCrate::matching(&[])? {
        let mut clippy =
            Tier::Tuned.cargo(&toolchain, "clippy", &kernels.root, &target().join("ptx"));
        run(clippy.args(["--quiet", "--", "-D", "warnings"]))?;
    }
    Ok(())
}

/// Fails if the PTX is stale, too large or not portable, if `ptxas` rejects it, or if a kernel spills.
pub fn check(filters: &[String]) -> Result<()> {
    portability::check_sources(KERNEL_CRATES.iter().map(|(folder, _)| *folder))?;
    let (mut modules, mut bytes) = (Vec::new(), 0);
    for kernels in KernelCrate::matching(filters)? {
        for tier in Tier::ALL {
            let path = kernels.archive(tier);
            let archive = fs::read(&path)
                .with_context(|| format!("{}: run `cargo xtask ptx`", path.display()))?;
            bytes += archive.len() as u64;
            let before = modules.len();
            for member in archive::members(&archive) {
                let ptx = member.ptx().with_context(|| format!("{} is damaged", path.display()))?;
                let fresh = ptx.starts_with(&format!("{}{}\n", archive::HASH_LINE, kernels.hash));
                ensure!(fresh, "{} is stale: run `cargo xtask ptx`", path.display());
                if let Some(problem) = portability::ptx_problem(&ptx) {
                    bail!("{} for {}: {problem}", member.name, tier.architecture());
                }
                modules.push((tier, member.name.to_owned(), ptx));
            }
            ensure!(modules.len() > before, "{} holds no kernel", path.display());
        }
    }
    ensure!(bytes <= SIZE_LIMIT, "the PTX takes {bytes} bytes, and may take {SIZE_LIMIT}");
    let ptxas = tools::cuda()?.join("bin/ptxas");
    let folder = target().join("ptx/modules");
    fs::create_dir_all(&folder)?;
    let problems = in_parallel(&modules, |(tier, name, ptx)| {
        let file = folder.join(format!("{name}.{}.ptx", tier.architecture()));
        fs::write(&file, ptx)?;
        let mut assemble = command(&ptxas);
        assemble.args(["-v", "-arch", tier.architecture(), "-o"]).arg(file.with_extension("cubin"));
        let output = assemble.arg(&file).output()?;
        let report = String::from_utf8_lossy(&output.stderr).into_owned();
        fs::write(file.with_extension("txt"), &report)?;
        let in_registers = stays_in_registers(name, &report);
        Ok((!output.status.success() || !in_registers)
            .then(|| format!("{}:\n{report}", file.display())))
    })?;
    let problems: Vec<_> = problems.into_iter().flatten().collect();
    if let Some(first) = problems.first() {
        bail!(
            "ptxas rejects {} kernels, or gives them a stack. The first is {first}",
            problems.len()
        );
    }
    eprintln!("{} modules ({bytes} bytes) are fresh, assemble and do not spill", modules.len());
    Ok(())
}

/// Whether `ptxas` reports no spill, and no stack frame beyond a known one.
fn stays_in_registers(kernel: &str, report: &str) -> bool {
    let known = KNOWN_FRAMES.iter().find(|(start, _)| kernel.starts_with(start));
    let mut frames =
        report.lines().filter_map(|line| line.split_once(" bytes stack frame, ")).peekable();
    frames.peek().is_some()
        && frames.all(|(bytes, spills)| {
            bytes.trim().parse().is_ok_and(|bytes: u32| bytes <= known.map_or(0, |known| known.1))
                && spills.starts_with("0 bytes spill stores, 0 bytes spill loads")
        })
}
