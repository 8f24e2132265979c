//! Development tasks.

mod api;
mod bench;
mod bundle;
mod candle;
mod chart;
mod ci;
mod dependant;
mod examples;
mod install;
mod lint;
mod mpi;
mod packages;
mod peers;
mod ptx;
mod scripts;
mod shell;
mod tests;
mod tools;

use std::process::ExitCode;

use anyhow::{Result, bail};

/// A task's usage, which starts with its name; what it does; and the task.
type Task = (&'static str, &'static str, fn(&[String]) -> Result<()>);

const TASKS: &[Task] = &[
    ("test [CARGO-TEST-ARGUMENTS]", "runs the tests, and names those that it skips", tests::test),
    (
        "test-mpi [CARGO-TEST-ARGUMENTS]",
        "the same for warpfold-mpi alone, under mpirun",
        tests::test_mpi,
    ),
    ("examples", "runs only the examples, which `test` also does", examples::test),
    ("lint", "checks formatting, lints, types and docs, in every language", lint::lint),
    ("ptx [NAME]... [--force] [--list]", "compiles the stale kernels to PTX", ptx::generate),
    (
        "check-ptx [FOLDER]",
        "fails if the PTX is stale, incomplete, too large, rejected or spills",
        ptx::check,
    ),
    (
        "check-dependant",
        "builds and runs an outside crate that links CUDA itself",
        dependant::check,
    ),
    ("check-api [PART]", "fails if the last release's programs would break", api::check),
    ("check-install", "uses the packages, a git URL and `cargo install`", install::check),
    ("ci", "runs `test`, `lint` and every `check-`", ci::run_all),
    ("candle", "lints and documents warpfold-candle, which `ci` does not", candle::check),
    ("time-build", "times a user's clean release build", install::time_build),
    ("chart TABLE.TSV", "makes the manual's chart and tables from a run", chart::update),
    ("bench [ROW]", "times the benchmarks beside their peers, on a GPU", |rows| {
        bench::measure("table", rows)
    }),
    ("sweep --seed N [ROW]", "times cases drawn from a seed, and prints the worst first", |rows| {
        bench::measure("sweep", rows)
    }),
    ("tune ROW", "times a benchmark with other tunings, on a GPU", |rows| {
        bench::measure("tune", rows)
    }),
    (
        "gpu-bundle [PART]",
        "packs tests, benchmarks and the command for a GPU machine",
        bundle::build,
    ),
    ("help", "prints this", help),
];

fn help(_: &[String]) -> Result<()> {
    println!("Usage: cargo xtask TASK\n");
    let width = TASKS.iter().map(|(usage, ..)| usage.len()).max().unwrap_or(0);
    for (usage, what, _) in TASKS {
        println!("  {usage:width$}  {what}");
    }
    println!(
        "\nTools are installed in {}; set WARPFOLD_TOOLS to move them.",
        tools::cache()?.display()
    );
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((name, rest)) = arguments.split_first().filter(|(name, _)| !name.starts_with('-'))
    else {
        return help(&[]);
    };
    match TASKS.iter().find(|(usage, ..)| usage.split(' ').next() == Some(name)) {
        Some((.., task)) => task(rest),
        None => bail!("there is no task {name:?}: see `cargo xtask help`"),
    }
}
