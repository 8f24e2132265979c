//! The `warpfold` command.

mod axes;
mod closed_form;
mod columns;
mod commands;
mod fold_file;
mod folds;
mod generated;
mod matrices;
mod number;
mod ordered;
mod session;
#[cfg(unix)]
mod signals;
mod vectors;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use commands::{
    add, convert, demo, doctor, histogram, matmul, nnz, reduce, scan, solve, sort, spmv, topk,
};
use session::{Session, Settings};

/// Parallel primitives and sparse matrices on NVIDIA GPUs.
#[derive(Parser)]
#[command(name = "warpfold", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Lists the cards, tests the chosen device, and says what to do about each failure
    Doctor,
    /// Runs the main job and checks its results
    Demo,
    /// Running sums, minima or maxima
    Scan(scan::Arguments),
    /// The sum, minimum or maximum, or where it is
    Reduce(reduce::Arguments),
    /// A stable sort, and the indices that give it
    Sort(sort::Arguments),
    /// The largest or smallest keys, and their indices
    Topk(topk::Arguments),
    /// Counts the items in each bin
    Histogram(histogram::Arguments),
    /// Counts a matrix's non-zeros, in all and by row or column
    Nnz(nnz::Arguments),
    /// Converts a matrix between .mtx, dense .npy and sparse .npz
    Convert(convert::Arguments),
    /// Multiplies a sparse matrix by a vector
    Spmv(spmv::Arguments),
    /// Multiplies a sparse matrix by a dense or a sparse one
    Matmul(matmul::Arguments),
    /// Adds two sparse matrices
    Add(add::Arguments),
    /// Solves with a triangle of a sparse matrix
    Solve(solve::Arguments),
}

fn run(Arguments { command, settings }: Arguments) -> anyhow::Result<()> {
    #[cfg(unix)]
    signals::clean_up_on_ending()?;
    let open = || Session::open(&settings);
    match command {
        Command::Doctor => doctor::run(&settings),
        Command::Demo => demo::run(&open()?),
        Command::Scan(arguments) => scan::run(&open()?, &arguments),
        Command::Reduce(arguments) => reduce::run(&open()?, &arguments),
        Command::Sort(arguments) => sort::run(&open()?, &arguments),
        Command::Topk(arguments) => topk::run(&open()?, &arguments),
        Command::Histogram(arguments) => histogram::run(&open()?, &arguments),
        Command::Nnz(arguments) => nnz::run(&open()?, &arguments),
        Command::Convert(arguments) => convert::run(&open()?, &arguments),
        Command::Spmv(arguments) => spmv::run(&open()?, &arguments),
        Command::Matmul(arguments) => matmul::run(&open()?, &arguments),
        Command::Add(arguments) => add::run(&open()?, &arguments),
        Command::Solve(arguments) => solve::run(&open()?, &arguments),
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            session::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
