//! The closures' templates in a form that `ptxas` takes.

use std::fs;

use anyhow::{Result, ensure};
use warpfold_build::Tier;

use super::ptxas::Module;
use crate::shell::{cargo, run};

pub const TEMPLATES: &str = "gpu-kernels/closures";
pub const SIZE_LIMIT: u64 = 1_500_000;

/// Replaces the templates and routines among `modules` by those that `tests/fillings` makes of
/// them. Fails if it leaves one out.
pub fn in_place_of_templates(mut modules: Vec<Module>) -> Result<Vec<Module>> {
    let templates = Vec::from_iter(modules.extract_if(.., |module| module.ptx.contains("%hole")));
    if templates.is_empty() {
        return Ok(modules);
    }
    let folder = super::build().join("fillings");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    run(cargo("run --quiet --package warpfold-tests --bin fillings").arg(&folder))?;
    for entry in fs::read_dir(&folder)? {
        let (path, mut tiers) = (entry?.path(), Tier::ALL.into_iter());
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        modules.extend(tiers.find_map(|tier| {
            let name = file.strip_suffix(&format!(".{}.ptx", tier.architecture()))?.to_owned();
            Some(Module {
                name: format!("filled_{name}"),
                tier,
                ptx: fs::read_to_string(&path).ok()?,
            })
        }));
    }
    for Module { name, tier, .. } in &templates {
        let forms = [format!(".entry {name}("), format!("// {name}\n")];
        let holds = |module: &Module| {
            module.tier == *tier && forms.iter().any(|it| module.ptx.contains(it))
        };
        ensure!(modules.iter().any(holds), "no chain of tests/fillings uses {name}");
    }
    Ok(modules)
}
