//! Runs the benchmarks.

use anyhow::Result;

use crate::shell::{cargo, run, target};
use crate::{peers, ptx};

/// Runs the benchmarks' command `mode`. `--release` is for cargo, and all else for that command.
pub fn measure(mode: &str, arguments: &[String]) -> Result<()> {
    let (profile, arguments): (Vec<_>, Vec<_>) =
        arguments.iter().partition(|argument| *argument == "--release");
    if !arguments.iter().any(|argument| ["--smoke", "--help"].contains(&argument.as_str())) {
        ptx::generate(&[])?;
        peers::build()?;
    }
    let mut benches = cargo("run --quiet --package warpfold-benches");
    benches.args(profile).args(["--", mode, "--peers"]).arg(target().join("peers"));
    run(benches.arg("--out").arg(target().join("bench")).args(arguments))
}
