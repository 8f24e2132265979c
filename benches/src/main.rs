//! Times warpfold beside its peers. `README.md` has the method, and says how to add a row.

mod bench;
mod case;
mod data;
mod dice;
mod job;
mod library;
mod matrices;
mod message;
mod options;
mod output;
mod product_peers;
mod row;
mod rows;
mod segments;
mod summary;
mod supervisor;
mod table;
mod torch;
mod tune;
mod worker;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use options::{Mode, Options};
use row::Row;

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run() -> Result<()> {
    let options = Options::parse();
    if options.mode == Mode::FirstCall {
        return rows::first_call::child(&options);
    }
    let is_wanted = |row: &Row| {
        options.rows.is_empty() || options.rows.iter().any(|filter| row.matches(filter))
    };
    let rows: Vec<_> = match options.seed {
        Some(seed) => rows::drawn(seed).filter(is_wanted).take(options.cases).collect(),
        None => rows::all().into_iter().filter(is_wanted).collect(),
    };
    match (options.mode, options.worker) {
        (Mode::List, _) => rows.iter().for_each(|row| println!("{}", row.name)),
        (Mode::Once, _) => worker::once(&options, &rows)?,
        (_, Some(first)) => worker::run(&options, &rows[first..])?,
        (_, None) => supervisor::run(&options, &rows)?,
    }
    for filter in &options.rows {
        ensure!(
            rows.iter().any(|row| row.matches(filter)),
            "no row matches {filter:?}: see `list`"
        );
    }
    Ok(())
}
