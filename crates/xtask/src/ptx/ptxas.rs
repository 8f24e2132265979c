//! Assembles PTX, to see that it is valid and stays in registers.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use warpfold_build::Tier;

use crate::shell::{command, in_parallel, output};
use crate::tools;

/// The stack frames that are known, by the start of the kernels' names. Spills are never allowed.
const KNOWN_FRAMES: &[(&str, u32)] = &[
    // With a 4-byte accumulator, the carry passes through the stack once a block, after the loop.
    ("segmented_reduce_", 16),
    ("filled_segmented_reduce_gathered_sum", 16),
    ("filled_segmented_reduce_sum", 16),
    ("assembly_add_duplicates_f32", 16),
    ("assembly_add_duplicates_i32", 16),
    // The padding between a narrow item and its index does, once a block, where warps join totals.
    ("few_reduce_arg_extreme_u8", 8),
    ("few_reduce_arg_extreme_u16", 8),
];

/// PTX as the driver gets it.
pub struct Module {
    /// The kernel's name. No two modules of one tier share it.
    pub name: String,
    pub tier: Tier,
    pub ptx: String,
}

/// Fails if `ptxas` rejects a module, or gives it spills or a stack that is not known.
///
/// Each module and its report are left in `target/ptx/modules`.
pub fn check(modules: &[Module]) -> Result<()> {
    let (ptxas, folder) = (Ptxas::new()?, super::build().join("modules"));
    fs::create_dir_all(&folder)?;
    let problems = in_parallel(modules, |module| {
        let file = folder.join(format!("{}.{}.ptx", module.name, module.tier.architecture()));
        fs::write(&file, &module.ptx)?;
        let report = match ptxas.report(module, &file) {
            Ok(report) => report,
            Err(error) => return Ok(Some(format!("{}:\n{error:#}", file.display()))),
        };
        fs::write(file.with_extension("txt"), &report)?;
        let in_registers = stays_in_registers(&module.name, &report);
        Ok((!in_registers).then(|| format!("{}:\n{report}", file.display())))
    })?;
    let problems: Vec<_> = problems.into_iter().flatten().collect();
    if let Some(first) = problems.first() {
        bail!(
            "ptxas rejects {} kernels, or gives them a stack. The first is {first}",
            problems.len()
        );
    }
    Ok(())
}

struct Ptxas {
    program: PathBuf,
    version: String,
    /// Holds the report of each module that was accepted, under a hash of all that led to it.
    cache: PathBuf,
}

impl Ptxas {
    fn new() -> Result<Self> {
        let (program, cache) = (tools::cuda()?.join("bin/ptxas"), tools::cache()?.join("ptxas"));
        fs::create_dir_all(&cache)?;
        Ok(Self { version: output(command(&program).arg("--version"))?, program, cache })
    }

    /// What `ptxas` says of the module, which is in `file`.
    fn report(&self, module: &Module, file: &Path) -> Result<String> {
        let options = ["-v", "-arch", module.tier.architecture(), "-o", "/dev/null"];
        let mut hasher = DefaultHasher::new();
        (&self.version, options, &module.ptx).hash(&mut hasher);
        let kept = self.cache.join(format!("{:016x}.txt", hasher.finish()));
        if let Ok(report) = fs::read_to_string(&kept) {
            return Ok(report);
        }
        let output = command(&self.program).args(options).arg(file).output()?;
        let report = String::from_utf8_lossy(&output.stderr).into_owned();
        ensure!(output.status.success(), "{report}");
        // Under another name at first, so that nobody reads half of it.
        let partial = kept.with_extension(format!("{}.{}", std::process::id(), module.name));
        fs::write(&partial, &report)?;
        fs::rename(partial, kept)?;
        Ok(report)
    }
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
