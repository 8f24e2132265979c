//! Writes the manual's tables of figures.

use std::fmt::Write;

use anyhow::{Result, ensure};

use super::run::{Row, Run};

const HEADING: &str = "| case | ours, us | peer, us | ratio | of copy |\n|---|--:|--:|--:|--:|";

/// `page`, with a new table under each line `<!-- rows: PREFIX... -->`.
pub fn fill(page: &str, run: &Run) -> Result<String> {
    let (mut filled, mut lines) = (String::new(), page.lines().peekable());
    while let Some(line) = lines.next() {
        writeln!(filled, "{line}")?;
        let marker = line.strip_prefix("<!-- rows:").and_then(|rest| rest.strip_suffix("-->"));
        let Some(prefixes) = marker else { continue };
        while lines.next_if(|old| old.starts_with('|')).is_some() {}
        writeln!(filled, "{HEADING}")?;
        for prefix in prefixes.split_whitespace() {
            let mut rows = run.rows.iter().filter(|row| row.name.starts_with(prefix)).peekable();
            ensure!(rows.peek().is_some(), "no row starts with {prefix:?}");
            rows.try_for_each(|row| writeln!(filled, "{}", cells(row)))?;
        }
    }
    Ok(filled)
}

fn cells(row: &Row) -> String {
    let time = |us: f64| format!("{us:.0$}", usize::from(us < 100.0));
    let ratio = |ratio: f64| match ratio {
        ..0.995 => format!("**{ratio:.2}**"),
        ..10.0 => format!("{ratio:.2}"),
        _ => format!("{ratio:.0}"),
    };
    let share = row.percent_of_copy.map(|percent| format!("{percent:.0}%"));
    let figures = [row.ours.map(time), row.peer.map(time), row.ratio.map(ratio), share];
    format!("| `{}` | {} |", row.name, figures.map(Option::unwrap_or_default).join(" | "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chart::run::tests::table;

    #[test]
    fn only_a_marked_table_is_replaced_by_the_rows_that_it_names() {
        let table = table(&[("a/1", "0.5"), ("b/1", "-"), ("ca/1", "2"), ("a/2", "97.8")]);
        let run = Run::parse(&table).unwrap();
        let page = |table: &str| format!("<!-- rows: b/ a/ -->\n{table}\n\n| kept |\n");
        let rows = "| `b/1` | 8.0 | 742 |  | 96% |\n\
                    | `a/1` | 8.0 | 742 | **0.50** | 96% |\n\
                    | `a/2` | 8.0 | 742 | 98 | 96% |";
        assert_eq!(fill(&page("| old |"), &run).unwrap(), page(&format!("{HEADING}\n{rows}")));
        let refusal = fill("<!-- rows: d -->", &run).unwrap_err();
        assert_eq!(refusal.to_string(), "no row starts with \"d\"");
    }
}
