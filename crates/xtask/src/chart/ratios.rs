//! Writes the README's summaries of ratios.

use anyhow::{Context, Result, ensure};

use super::run::Run;

const MARKER: &str = "<!-- ratio:";

/// `page`, with new figures in each table cell that starts `<!-- ratio: PREFIX PART... -->`.
///
/// They sum up the rows whose names start with `PREFIX` and have each `PART`, or lack it after a `!`.
pub fn fill(page: &str, run: &Run) -> Result<String> {
    let mut pieces = page.split(MARKER);
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (choice, rest) = piece.split_once("-->").context("a marker has no end")?;
        let (_, rest) = rest.split_once('|').context("a marker is in no table")?;
        filled += &format!("{MARKER}{choice}--> {} |{rest}", summary(choice, run)?);
    }
    Ok(filled)
}

fn summary(choice: &str, run: &Run) -> Result<String> {
    let mut words = choice.split_whitespace();
    let prefix = words.next().context("a marker names no rows")?;
    let is_chosen = |name: &str| {
        let fits = |part: &str| match part.strip_prefix('!') {
            Some(part) => !name.contains(part),
            None => name.contains(part),
        };
        name.starts_with(prefix) && words.clone().all(fits)
    };
    let rows = run.rows.iter().filter(|row| is_chosen(row.name));
    let mut ratios = Vec::from_iter(rows.filter_map(|row| row.ratio));
    ensure!(!ratios.is_empty(), "no row with a ratio fits {:?}", choice.trim());
    ratios.sort_by(f64::total_cmp);
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let times = |ratio: f64| format!("{ratio:.0$}x", if ratio < 10.0 { 2 } else { 0 });
    Ok(match ratios[..] {
        [least, .., most] => format!("{} ({} to {})", times(mean), times(least), times(most)),
        _ => times(ratios[0]),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chart::run::tests::table;

    #[test]
    fn a_marked_cell_gets_the_geometric_mean_and_the_range_of_the_rows_that_it_names() {
        let rows =
            [("a/1/x", "32"), ("a/2/x", "0.5"), ("a/3/x", "7"), ("a/4/x", "-"), ("a/y", "3")];
        let table = table(&rows);
        let run = Run::parse(&table).unwrap();
        let page = |many: &str, one: &str| {
            format!(
                "| A | <!-- ratio: a/ x !3 --> {many} | kept |\n| <!-- ratio: a/y --> {one} |\n"
            )
        };
        let filled = fill(&page("old", ""), &run).unwrap();
        assert_eq!(filled, page("4.00x (0.50x to 32x)", "3.00x"));
        let refusal = fill("| <!-- ratio: a/4 --> |", &run).unwrap_err();
        assert_eq!(refusal.to_string(), "no row with a ratio fits \"a/4\"");
    }
}
