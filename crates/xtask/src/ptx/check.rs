//! What CI asks of the committed PTX.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, bail, ensure};
use warpfold_build::{Tier, Toolchain, archive};

use super::ptxas::{self, Module};
use super::{KERNEL_CRATES, KernelCrate, fillings, portability};
use crate::tools;

const SIZE_LIMIT: u64 = 8_000_000;

/// The crate that is compiled again, to see that its committed PTX is what the compiler makes.
const REPRODUCED: &str = "benches/kernels";

/// Fails if the PTX is stale, incomplete, not reproduced, too large or not portable, if `ptxas`
/// rejects it, or if a kernel spills.
pub fn check(filters: &[String]) -> Result<()> {
    portability::check_sources(KERNEL_CRATES.iter().copied())?;
    let (toolchain, crates) = (tools::ptx_toolchain()?, KernelCrate::matching(filters)?);
    crates.iter().try_for_each(|kernels| is_fresh(kernels, &toolchain))?;
    let (mut all, mut bytes) = (Vec::new(), 0);
    for kernels in &crates {
        let (modules, size) = read_modules(kernels)?;
        has_every_line(kernels, &modules, &toolchain)?;
        if kernels.folder == REPRODUCED {
            is_reproduced(kernels, &toolchain)?;
        }
        let is_small = kernels.folder != fillings::TEMPLATES || size <= fillings::SIZE_LIMIT;
        ensure!(is_small, "the templates take {size} bytes, and may take {}", fillings::SIZE_LIMIT);
        all.extend(modules);
        bytes += size;
    }
    ensure!(bytes <= SIZE_LIMIT, "the PTX takes {bytes} bytes, and may take {SIZE_LIMIT}");
    for module in &all {
        if let Some(problem) = portability::ptx_problem(&module.ptx) {
            bail!("{} for {}: {problem}", module.name, module.tier.architecture());
        }
    }
    let all = fillings::in_place_of_templates(all)?;
    ptxas::check(&all)?;
    eprintln!("{} modules ({bytes} bytes) are fresh, assemble and do not spill", all.len());
    Ok(())
}

fn is_fresh(kernels: &KernelCrate, toolchain: &Toolchain) -> Result<()> {
    let compiler = kernels.compiler(toolchain)?;
    for family in &kernels.families {
        if let Some(why) = kernels.staleness(family, &compiler) {
            bail!(
                "the PTX of {} is stale, since {why}: run `cargo xtask ptx`",
                kernels.label(family)
            );
        }
    }
    let strays = kernels.prebuilt.strays(&kernels.families);
    ensure!(strays.is_empty(), "no family has the archives {strays:?}: run `cargo xtask ptx`");
    Ok(())
}

/// The crate's modules, and the size of their archives.
fn read_modules(kernels: &KernelCrate) -> Result<(Vec<Module>, u64)> {
    let (mut modules, mut bytes) = (Vec::new(), 0);
    for family in &kernels.families {
        for tier in Tier::ALL {
            let path = kernels.prebuilt.archive(&family.name, tier);
            let archive = fs::read(&path).with_context(|| path.display().to_string())?;
            bytes += archive.len() as u64;
            for member in archive::members(&archive) {
                let ptx = member.ptx().with_context(|| format!("{} is damaged", path.display()))?;
                modules.push(Module { name: member.name, tier, ptx });
            }
        }
    }
    Ok((modules, bytes))
}

/// Has the compiler list the table's lines, by leaving them all out, and compares each tier with that.
fn has_every_line(kernels: &KernelCrate, modules: &[Module], toolchain: &Toolchain) -> Result<()> {
    let lines = kernels.compile(toolchain, Tier::Tuned, "", "no name has spaces")?.left_out;
    let lines = BTreeSet::from_iter(&lines);
    ensure!(!lines.is_empty(), "{} has no table", kernels.folder);
    for tier in Tier::ALL {
        let names = modules.iter().filter(|module| module.tier == tier).map(|module| &module.name);
        let (names, place) = (BTreeSet::from_iter(names), (kernels.folder, tier.architecture()));
        let missing = Vec::from_iter(lines.difference(&names));
        ensure!(missing.is_empty(), "{place:?}: these lines have no module: {missing:?}");
        let extra = Vec::from_iter(names.difference(&lines));
        ensure!(extra.is_empty(), "{place:?}: these modules have no line: {extra:?}");
    }
    Ok(())
}

fn is_reproduced(kernels: &KernelCrate, toolchain: &Toolchain) -> Result<()> {
    for family in &kernels.families {
        for tier in Tier::ALL {
            let path = kernels.prebuilt.archive(&family.name, tier);
            ensure!(
                kernels.compile(toolchain, tier, &family.name, "")?.archive() == fs::read(&path)?,
                "{} is not what the compiler makes today, though its stamp holds: something that \
                 stamps do not cover has changed. Run `cargo xtask ptx --force`",
                path.display()
            );
        }
    }
    Ok(())
}
