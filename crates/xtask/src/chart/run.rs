//! Reads the table that the benchmarks write.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

/// One card's figures, in the benchmarks' order.
pub struct Run<'a> {
    pub card: &'a str,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub name: &'a str,
    /// In microseconds.
    pub ours: Option<f64>,
    pub peer: Option<f64>,
    pub ratio: Option<f64>,
    pub percent_of_copy: Option<f64>,
}

impl<'a> Run<'a> {
    /// Runs add to a table, so a row's last line counts.
    pub fn parse(table: &'a str) -> Result<Self> {
        let mut lines = table.lines().map(|line| Vec::from_iter(line.split('\t')));
        let heading = lines.next().unwrap_or_default();
        let (mut cards, mut rows) = (BTreeSet::new(), Vec::<Row>::new());
        for (number, cells) in (2..).zip(lines) {
            let (found, wanted) = (cells.len(), heading.len());
            ensure!(found == wanted, "line {number} has {found} cells, not {wanted}");
            let cell = |name: &str| {
                let column = heading.iter().position(|own| *own == name);
                column.map(|at| cells[at]).with_context(|| format!("no column is called {name:?}"))
            };
            let figure = |name: &str| {
                let text = cell(name)?;
                let value = text.parse().ok().filter(|value| (0.0..f64::MAX).contains(value));
                ensure!(value.is_some() || text == "-", "line {number}: no {name}");
                Ok(value)
            };
            let (_, card) = cell("device")?
                .split_once(", ")
                .with_context(|| format!("line {number} was not measured on a GPU"))?;
            cards.insert(card);
            let row = Row {
                name: cell("row")?,
                ours: figure("ours_us")?,
                peer: figure("peer_us")?,
                ratio: figure("ratio")?,
                percent_of_copy: figure("percent_of_copy")?,
            };
            match rows.iter_mut().find(|earlier| earlier.name == row.name) {
                Some(earlier) => *earlier = row,
                None => rows.push(row),
            }
        }
        match Vec::from_iter(cards)[..] {
            [card] => Ok(Self { card, rows }),
            ref cards => bail!("the figures are of one card, but the table has {cards:?}"),
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// A table of rows with these names and ratios.
    pub fn table(rows: &[(&str, &str)]) -> String {
        let line =
            |(name, ratio): &(_, _)| format!("{name}\t8.04\t742.2\t{ratio}\t96.1\tgpu:0, X\n");
        let lines = String::from_iter(rows.iter().map(line));
        format!("row\tours_us\tpeer_us\tratio\tpercent_of_copy\tdevice\n{lines}")
    }

    #[test]
    fn two_gpus_of_one_model_count_as_one_card() {
        let table = table(&[("a", "1")]) + "b\t1\t1\t1\t1\tgpu:1, X\n";
        let run = Run::parse(&table).unwrap();
        assert_eq!((run.card, run.rows.len()), ("X", 2));
    }

    #[test]
    fn a_table_that_is_not_one_cards_run_is_refused() {
        for (line, problem) in [
            ("b\t1\t1\t1\t1\temulator\n", "not measured on a GPU"),
            ("b\t1\t1\t1\t1\tgpu:0, Y\n", "one card"),
            ("b\t1\t1\tNaN\t1\tgpu:0, X\n", "no ratio"),
            ("b\t1\n", "has 2 cells, not 6"),
        ] {
            let refusal = Run::parse(&(table(&[("a", "1")]) + line)).err().unwrap();
            assert!(refusal.to_string().contains(problem), "{refusal}");
        }
    }
}
