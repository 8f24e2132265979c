//! Makes the README's chart and the manual's tables from the table that the benchmarks write.

mod picture;
mod ratios;
mod run;
mod tables;

use std::fs;

use anyhow::{Context, Result, bail};

use crate::shell::root;
use run::Run;

const DATA: &str = "docs/speed.tsv";
const PICTURE: &str = "docs/speed.svg";
const PAGES: [&str; 4] =
    ["README.md", "docs/performance.md", "docs/performance-order.md", "docs/performance-sparse.md"];

/// Writes them from a `table.tsv`, and keeps a copy of that as their data.
pub fn update(arguments: &[String]) -> Result<()> {
    let [file] = arguments else { bail!("usage: cargo xtask chart TABLE.TSV") };
    let table = fs::read_to_string(file).with_context(|| file.clone())?;
    for (name, text) in files(&table).with_context(|| file.clone())? {
        fs::write(root().join(name), text)?;
        eprintln!("wrote {name}");
    }
    Ok(())
}

/// Each file that follows from `table`, and its text.
fn files(table: &str) -> Result<Vec<(&'static str, String)>> {
    let run = Run::parse(table)?;
    let mut files = vec![(DATA, table.to_owned()), (PICTURE, picture::draw(&run)?)];
    for page in PAGES {
        let text = fs::read_to_string(root().join(page)).context(page)?;
        let filled = tables::fill(&text, &run).and_then(|text| ratios::fill(&text, &run));
        files.push((page, filled.context(page)?));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_chart_and_tables_follow_from_the_committed_data() {
        let read = |file| fs::read_to_string(root().join(file)).unwrap();
        for (file, text) in files(&read(DATA)).unwrap() {
            assert!(text == read(file), "{file} differs: run `cargo xtask chart {DATA}`");
        }
    }
}
