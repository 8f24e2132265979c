//! From a kernel crate to a PTX module for each kernel.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value;

use crate::sources::FAMILIES;
use crate::{Error, Tier, Toolchain, split};

/// What the entry point of a line that is not wanted calls, in place of its kernel.
const LEFT_OUT: &str = "warpfold_left_out";

/// One kernel crate to compile.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// The crate's folder.
    pub root: &'a Path,
    /// Its features, with commas between, or `None` for the default ones.
    pub features: Option<&'a str>,
    /// Where the compiler works.
    pub build: &'a Path,
    /// Keeps only the kernels of this family, unless it is empty.
    pub family: &'a str,
    /// Keeps only the kernels whose name has one of these parts, with commas between.
    pub only: &'a str,
}

/// What compiling a crate for one tier gives.
#[derive(Debug)]
pub struct Made {
    /// The module of each kernel that was kept, by name.
    pub modules: BTreeMap<String, String>,
    /// The names of the table's other lines.
    pub left_out: Vec<String>,
    /// The files of this crate and of its path dependencies that the compiler read.
    pub sources: Vec<PathBuf>,
}

impl Made {
    /// The archive of the modules.
    pub fn archive(&self) -> Vec<u8> {
        warpfold_archive::pack(self.modules.iter().map(|(name, ptx)| (&**name, &**ptx)))
    }
}

/// Compiles a kernel crate. The compiler's messages go to standard error.
pub fn compile(toolchain: &Toolchain, tier: Tier, job: &Job) -> Result<Made, Error> {
    let folder = tier.folder(toolchain, job.build);
    // Cargo's own lock ends before its output is read, which another build could then replace.
    let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("output.lock")));
    let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(Error::at(&folder))?;

    let mut cargo = tier.cargo(toolchain, "rustc", job.root, job.build);
    cargo.args(["--quiet", "--crate-type", "cdylib", "--message-format=json-render-diagnostics"]);
    let family = (!job.family.is_empty()).then(|| format!("::{FAMILIES}::{}::", job.family));
    let only = (!job.only.is_empty()).then(|| job.only.to_owned());
    // These leave kernels out, so they must never be inherited.
    for (variable, parts) in [("WARPFOLD_ONLY_MODULES", family), ("WARPFOLD_ONLY_KERNELS", only)] {
        match parts {
            Some(parts) => cargo.env(variable, parts),
            None => cargo.env_remove(variable),
        };
    }
    if let Some(features) = job.features {
        cargo.args(["--no-default-features", "--features", features]);
    }
    let output = cargo.stderr(Stdio::inherit()).output().map_err(Error::at(toolchain.sysroot()))?;
    let Some(ptx) = ptx_file(&output.stdout).filter(|_| output.status.success()) else {
        let (root, architecture) = (job.root.display(), tier.architecture());
        return Err(Error(format!("the kernels in {root} do not compile for {architecture}")));
    };

    let read = |path: &Path| fs::read_to_string(path).map_err(Error::at(path));
    let mut modules = split::modules(&read(&ptx)?);
    let left_out = modules.extract_if(.., |_, module| module.contains(LEFT_OUT));
    let left_out = left_out.map(|(name, _)| name).collect();
    let mut sources = prerequisites(&read(&ptx.with_extension("d"))?);
    sources.retain(|source| !source.starts_with(job.build));
    Ok(Made { modules, left_out, sources })
}

/// The last PTX file that cargo's messages name.
fn ptx_file(messages: &[u8]) -> Option<PathBuf> {
    let messages = messages.split(|&byte| byte == b'\n').rev();
    messages.filter_map(|line| serde_json::from_slice::<Value>(line).ok()).find_map(|message| {
        let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str);
        files.find(|file| file.ends_with(".ptx")).map(PathBuf::from)
    })
}

/// The files after the colon in a dependency file of cargo's.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let files = rule.lines().next().and_then(|line| line.split_once(": "));
    let files = files.map_or("", |(_, files)| files).replace("\\ ", "\0");
    files.split_whitespace().map(|file| file.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_may_have_a_space_in_its_path() {
        let sources = prerequisites("/my\\ crate/k.ptx: /my\\ crate/lib.rs /dep/lib.rs\n");
        assert_eq!(sources, [Path::new("/my crate/lib.rs"), Path::new("/dep/lib.rs")]);
    }

    #[test]
    fn the_ptx_is_found_whatever_its_path_holds() {
        let messages = br#"{"reason":"compiler-artifact","filenames":["/a \"b\"\\k.ptx"]}
            {"reason":"build-finished","success":true}"#;
        assert_eq!(ptx_file(messages).unwrap(), Path::new(r#"/a "b"\k.ptx"#));
    }
}
