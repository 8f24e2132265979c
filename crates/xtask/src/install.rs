//! What a new user does: depend on warpfold from outside the checkout, and install the command.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::packages::Packages;
use crate::shell::{cargo, command, output, root, run, step, target};
use crate::tools;

const FROM_PACKAGES: &str = concat!("\"", env!("CARGO_PKG_VERSION"), "\"");

/// Runs the README's example from the packages and from git, and installs the command.
pub fn check(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "check-install takes no arguments");
    if command("nvcc").arg("--version").output().is_ok() {
        eprintln!("SKIPPED: showing that no CUDA toolkit is needed, since nvcc is on the path");
    }
    let user = User::new()?;
    let packages = step("packages", || Packages::make(user.home.join("packages")))?;
    step("the README's example, from the packages", || {
        user.run_example(&user.new_crate("from-packages", FROM_PACKAGES, &patch(&packages))?)
    })?;
    step("the README's example, from git", || {
        let source = format!("{{ git = {:?} }}", user.snapshot()?);
        user.run_example(&user.new_crate("from-git", &source, "")?)
    })?;
    step("cargo install, from the packages", || user.install(&packages))?;
    step("a toolkit that is newer than cudarc knows", || user.build_beside_a_new_nvcc())
}

/// Times a clean release build of the README's example on two cores, downloads aside.
pub fn time_build(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "time-build takes no arguments");
    let user = User::new()?;
    let packages = Packages::make(user.home.join("packages"))?;
    let folder = user.new_crate("timed", FROM_PACKAGES, &patch(&packages))?;
    run(&mut user.cargo("fetch", &folder))?;
    let start = Instant::now();
    run(&mut user.cargo("build --release --jobs 2 --timings", &folder))?;
    let seconds = start.elapsed().as_secs_f64();
    run(&mut command(folder.join("target/release/timed")))?;
    println!("a clean release build took {seconds:.0} s with two jobs, and should take under 90 s");
    Ok(())
}

/// Only the crates that `warpfold` needs, since cargo warns of a patch that is not used.
fn patch(packages: &Packages) -> String {
    packages.patch(|name| !["cli", "files", "sparse"].iter().any(|part| name.contains(part)))
}

/// Somebody with stable Rust, an empty folder, and none of the project's tools or settings.
struct User {
    home: PathBuf,
    _lock: fs::File,
}

impl User {
    fn new() -> Result<Self> {
        // Always one place, since cargo keeps a clone of every git URL that it meets.
        let (_lock, home) = (tools::lock("user")?, tools::cache()?.canonicalize()?.join("user"));
        ensure!(!home.starts_with(root()), "set WARPFOLD_TOOLS to a folder outside the checkout");
        if home.exists() {
            fs::remove_dir_all(&home)?;
        }
        fs::create_dir_all(home.join("no-toolchain"))?;
        Ok(Self { home, _lock })
    }

    fn cargo(&self, words: &str, folder: &Path) -> Command {
        let mut cargo = cargo(words);
        let ours = ["WARPFOLD_", "CUDA", "RUSTC_", "CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];
        for (name, _) in env::vars_os() {
            if ours.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                cargo.env_remove(name);
            }
        }
        // Any attempt to compile a kernel then fails, whatever components this Rust has.
        cargo.env("WARPFOLD_PTX_TOOLCHAIN", self.home.join("no-toolchain")).current_dir(folder);
        cargo
    }

    /// Cargo that finds other people's macros compiled in the workspace's target folder.
    fn quick_cargo(&self, words: &str, folder: &Path) -> Command {
        let mut cargo = self.cargo(words, folder);
        cargo.env("CARGO_BUILD_BUILD_DIR", target()).env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo.env("CARGO_INCREMENTAL", "0");
        cargo
    }

    /// A crate whose program is the README's example, with `warpfold` from `source`.
    fn new_crate(&self, name: &str, source: &str, patch: &str) -> Result<PathBuf> {
        let (folder, readme) =
            (self.home.join(name), fs::read_to_string(root().join("README.md"))?);
        let example = readme.split_once("```rust\n").and_then(|(_, rest)| rest.split_once("```"));
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("src/main.rs"), example.context("the README has no example")?.0)?;
        let manifest = format!(
            "[package]\nname = {name:?}\nedition = \"2024\"\n\n\
             [dependencies]\nwarpfold = {source}\n\n{patch}"
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        // So that somebody else's release cannot change the result.
        fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(folder)
    }

    fn run_example(&self, folder: &Path) -> Result<()> {
        expect(&mut self.quick_cargo("run", folder), "add up to")
    }

    /// The URL of a repository of the working tree, so that changes count before they are committed.
    fn snapshot(&self) -> Result<String> {
        let repository = self.home.join("warpfold.git");
        let git = |words: &str| {
            let mut git = command("git");
            git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", root());
            git.env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("GIT_INDEX_FILE");
            run(git.args(words.split_whitespace()))
        };
        git("init --quiet --initial-branch main")?;
        git("add --all")?;
        git("-c user.name=xtask -c user.email= commit --quiet --message snapshot")?;
        Ok(format!("file://{}", repository.display()))
    }

    /// Builds `cudarc` as the README's commands do, which needs the checkout's cargo settings.
    fn build_beside_a_new_nvcc(&self) -> Result<()> {
        let nvcc = self.home.join("toolkit/nvcc");
        fs::create_dir(self.home.join("toolkit"))?;
        let version = "nvcc\\n\\n\\nCuda compilation tools, release 99.5, V99.5.0\\n";
        fs::write(&nvcc, format!("#!/bin/sh\nprintf '{version}'\n"))?;
        run(command("chmod").arg("+x").arg(&nvcc))?;
        let path = env::var_os("PATH").unwrap_or_default();
        let path = [self.home.join("toolkit")].into_iter().chain(env::split_paths(&path));
        let mut check = self.cargo("check --quiet --package cudarc --target-dir", root());
        run(check.arg(self.home.join("toolkit/target")).env("PATH", env::join_paths(path)?))
    }

    fn install(&self, packages: &Packages) -> Result<()> {
        let folder = packages.folder("warpfold-cli");
        fs::create_dir(folder.join(".cargo"))?;
        fs::write(
            folder.join(".cargo/config.toml"),
            packages.patch(|name| name != "warpfold-cli"),
        )?;
        // Points the package's lock file at the patches, and keeps its other versions.
        run(&mut self.cargo("update --quiet --workspace", &folder))?;
        run(self.quick_cargo("install --locked --debug --path . --root", &folder).arg(&self.home))?;

        let warpfold = |words: &str| {
            let mut warpfold = command(self.home.join("bin/warpfold"));
            warpfold.args(words.split_whitespace()).current_dir(&self.home);
            warpfold
        };
        let matrix = "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n1 1 5\n3 2 7\n";
        fs::write(self.home.join("a.mtx"), matrix)?;
        expect(&mut warpfold("doctor --json"), r#""ok":true"#)?;
        expect(&mut warpfold("nnz a.mtx --json"), r#""nnz":3"#)
    }
}

/// Runs a program, which must succeed and print `text`.
fn expect(program: &mut Command, text: &str) -> Result<()> {
    let printed = output(program)?;
    eprint!("{printed}");
    ensure!(printed.contains(text), "{program:?} did not print {text:?}");
    Ok(())
}
