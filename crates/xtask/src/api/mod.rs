//! Holds today's crates to what was released.

mod facts;
mod programs;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::shell::{cargo, command, output, root, run, step, target};
use crate::{mpi, tools};

/// The commit that was released last, and its version.
const RELEASE: &str = "e434f3e";
const RELEASE_VERSION: &str = "0.1.0";

/// The libraries of the workspace whose interface is stable.
const LIBRARIES: [&str; 6] = [
    "warpfold",
    "warpfold-build",
    "warpfold-device",
    "warpfold-emulator",
    "warpfold-files",
    "warpfold-sparse",
];

/// The facts about the release's interface, a line each.
const RECORD: &str = ".ci/released-api.txt";

/// Runs both parts, or the one that is named. `record` writes down the release's interface.
pub fn check(arguments: &[String]) -> Result<()> {
    let items = || step("the released items", items_remain);
    let programs = || step("the released programs", || programs::run_all(&unpack()?));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [] if has_release() => items().and_then(|()| programs()),
        [] => {
            eprintln!("SKIPPED: the released programs, since this checkout lacks commit {RELEASE}");
            items()
        }
        ["items"] => items(),
        ["programs"] => programs(),
        ["record"] => {
            let lines = interface(&unpack()?)?.into_iter().map(|fact| fact + "\n");
            Ok(fs::write(root().join(RECORD), String::from_iter(lines))?)
        }
        _ => bail!("usage: cargo xtask check-api [items | programs | record]"),
    }
}

fn has_release() -> bool {
    let found = command("git").args(["cat-file", "-e", RELEASE]).output();
    found.is_ok_and(|found| found.status.success())
}

/// The released tree, under the target folder.
fn unpack() -> Result<PathBuf> {
    let (tree, archive) = (target().join("release"), target().join("release.tar"));
    if tree.exists() {
        fs::remove_dir_all(&tree)?;
    }
    fs::create_dir_all(&tree)?;
    run(command("git").args(["archive", RELEASE, "--output"]).arg(&archive))
        .with_context(|| format!("the clone must have commit {RELEASE}"))?;
    run(command("tar").arg("-xf").arg(archive).arg("-C").arg(&tree))?;
    // At one version, cargo would take the released crates and today's for each other.
    for manifest in [tree.join("Cargo.toml"), tree.join(mpi::FOLDER).join("Cargo.toml")] {
        let text = fs::read_to_string(&manifest)?;
        fs::write(manifest, text.replace(&format!("{RELEASE_VERSION}\""), "0.0.0\""))?;
    }
    Ok(tree)
}

fn items_remain() -> Result<()> {
    let record = fs::read_to_string(root().join(RECORD))?;
    let released = BTreeSet::from_iter(record.lines().map(str::to_owned));
    ensure!(!released.is_empty(), "{RECORD} is empty: run `cargo xtask check-api record`");
    let today = interface(root())?;
    let lost = String::from_iter(released.difference(&today).map(|fact| format!("\n  {fact}")));
    ensure!(lost.is_empty(), "this held at {RELEASE}, and no longer does:{lost}");
    eprintln!("all {} facts about the released interface still hold", released.len());
    Ok(())
}

/// All that a program may rely on in the tree's libraries, and the features of its packages.
fn interface(tree: &Path) -> Result<BTreeSet<String>> {
    let doc = "doc --quiet --no-deps --all-features";
    let mut workspace = cargo(doc);
    workspace.current_dir(tree).args(LIBRARIES.map(|name| format!("--package={name}")));
    workspace.env("CUDA_LIBRARY_PATH", tools::driver_stub()?);
    let mut found = documented(workspace, &LIBRARIES)?;

    let mut ranks = mpi::cargo(doc)?;
    ranks.current_dir(tree.join(mpi::FOLDER));
    found.extend(documented(ranks, &["warpfold-mpi"])?);

    let metadata = output(cargo("metadata --no-deps --format-version 1").current_dir(tree))?;
    found.extend(facts::of_packages(&serde_json::from_str(&metadata)?));
    Ok(found)
}

/// Runs a `cargo doc` for its JSON, and returns the facts about `libraries`.
fn documented(mut doc: Command, libraries: &[&str]) -> Result<BTreeSet<String>> {
    let folder = target().join("api");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    doc.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", target());
    run(doc.env("RUSTDOC", root().join(".ci/rustdoc-json")))?;
    let mut found = BTreeSet::new();
    for library in libraries {
        let file = folder.join(format!("doc/{}.json", library.replace('-', "_")));
        let json: Value = serde_json::from_slice(&fs::read(&file)?)?;
        let facts = facts::of_library(&json);
        ensure!(facts.len() > 1, "{} is in a format that is not understood", file.display());
        found.extend(facts);
    }
    Ok(found)
}
