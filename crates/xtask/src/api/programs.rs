//! Runs the release's examples, doctests, manual and command tests against today's crates.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::LIBRARIES;
use crate::shell::{cargo, root, run, target};
use crate::tools;

/// The released pages whose snippets are whole programs.
const PAGES: [&str; 6] =
    ["README", "docs/assembly", "docs/files", "docs/scale", "docs/sort", "docs/sparse"];

/// They all join the released examples' workspace, whose paths are turned to today's crates.
pub fn run_all(release: &Path) -> Result<()> {
    let (workspace, today) = (release.join("examples"), root().to_string_lossy());
    let to_today = |manifest: String| manifest.replace("TODAY", &today);
    let manifest = fs::read_to_string(workspace.join("Cargo.toml"))?;
    let manifest = manifest.replacen("members = [", "members = [\"released\", ", 1);
    let manifest = manifest.replace("../crates", "TODAY/crates");
    fs::write(workspace.join("Cargo.toml"), to_today(manifest))?;
    fs::copy(root().join("Cargo.lock"), workspace.join("Cargo.lock"))?;
    fs::create_dir_all(workspace.join("released/src"))?;
    let manifest = fs::read_to_string(root().join(".ci/released.toml"))?;
    fs::write(workspace.join("released/Cargo.toml"), to_today(manifest))?;
    fs::write(workspace.join("released/src/lib.rs"), doctests(release)?)?;

    // As the tests build it, so that nothing is compiled again.
    run(&mut cargo("test --quiet --workspace --no-run"))?;
    let stub = tools::driver_stub()?;
    let cargo = |words| {
        let mut cargo = cargo(words);
        cargo.current_dir(&workspace).env("CARGO_BUILD_BUILD_DIR", target());
        cargo.env("CARGO_TARGET_DIR", workspace.join("target"));
        cargo.env("CARGO_BIN_EXE_warpfold", target().join("debug/warpfold"));
        cargo.env("WARPFOLD_DEVICE", "emulator").env("WARPFOLD_PTX", "skip");
        cargo.env("CUDA_LIBRARY_PATH", &stub);
        run(&mut cargo)
    };
    // It compiles kernels, as today's copy of it does.
    fs::remove_file(workspace.join("programs/tests/build_script.rs"))?;
    cargo("test --quiet --no-fail-fast --package released --package example")?;
    cargo("check --quiet --package with-cust")
}

/// A library that has nothing but the released doc comments that hold an example, and the pages.
fn doctests(release: &Path) -> Result<String> {
    let mut docs = Vec::new();
    for page in PAGES {
        docs.push((page.to_owned(), fs::read_to_string(release.join(page).with_extension("md"))?));
    }
    let mut paths = LIBRARIES.map(|name| release.join("crates").join(name).join("src")).to_vec();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(&path)? {
                paths.push(entry?.path());
            }
            continue;
        }
        let source = fs::read_to_string(&path)?;
        let comments = source.lines().map(str::trim_start).map(|line| {
            let doc = line.strip_prefix("///").or(line.strip_prefix("//!")).unwrap_or("");
            doc.strip_prefix(' ').unwrap_or(doc)
        });
        let name = path.strip_prefix(release)?.with_extension("").display().to_string();
        docs.push((name, Vec::from_iter(comments).join("\n")));
    }
    docs.retain(|(_, doc)| doc.contains("```"));
    ensure!(docs.len() > PAGES.len(), "the released doctests were not found");
    docs.sort();
    let module = |(name, doc): &(String, String)| {
        format!("#[doc = {doc:?}]\npub mod {} {{}}\n", name.to_lowercase().replace(['/', '-'], "_"))
    };
    Ok(docs.iter().map(module).collect())
}
