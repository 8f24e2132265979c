//! Draws the README's chart from the table that the benchmarks write.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::root;

const DATA: &str = "docs/speed.tsv";
const PICTURE: &str = "docs/speed.svg";

/// A bar's row in the benchmarks' table, and its label.
type Bar = (&'static str, &'static str);

/// The bars under each heading: the main case of each family, and some of the worst.
const GROUPS: [(&str, &[Bar]); 2] = [
    (
        "CUB",
        &[
            ("scan/i32/2^30", "scan, 2³⁰ i32"),
            ("scan/u8/2^30", "scan, 2³⁰ u8"),
            ("scan/i32/2^16", "scan, 2¹⁶ i32"),
            ("reduce/i32/2^30", "reduce, 2³⁰ i32"),
            ("segmented-reduce/length-2^20", "segmented reduce, lengths of 2²⁰"),
            ("segmented-reduce/power-law", "segmented reduce, power law"),
            ("by-key/scan", "scan by key"),
            ("by-key/reduce", "reduce by key"),
            ("select/predicate", "select"),
            ("sort/keys/2^28", "sort, 2²⁸ u32 keys"),
        ],
    ),
    (
        "cuSPARSE",
        &[
            ("to-csr/row-major/10%", "dense to CSR, row-major"),
            ("to-csr/col-major/10%", "dense to CSR, column-major"),
            ("spmv/stencil/f64", "SpMV, stencil"),
            ("spmv/power-law/f64", "SpMV, power law"),
            ("spmv/communities/f64", "SpMV, communities"),
            ("spmv-plan/stencil/f64", "SpMV with a plan, stencil"),
            ("spmv-plan/power-law/f64", "SpMV with a plan, power law"),
        ],
    ),
];

/// The greatest ratio on the axis. A longer bar ends in an arrow.
const AXIS_END: u32 = 3;
// In pixels.
const WIDTH: u32 = 720;
const LABELS: u32 = 250;
const UNIT: u32 = 135;
const LINE: u32 = 20;

/// It has a background of its own, since a page's theme need not be the one that the system prefers.
const STYLE: &str = "\
text{font-family:sans-serif;font-size:13px;fill:#1f2328} .heading{font-weight:bold}
.paper{fill:#fff;stroke:#d1d9e0} .rule{stroke:#d1d9e0} .peer{stroke:#1f2328;stroke-dasharray:3}
.ahead{fill:#3b8eea} .behind{fill:#e8873a}
@media(prefers-color-scheme:dark){
text{fill:#e6edf3} .paper{fill:#0d1117;stroke:#3d444d} .rule{stroke:#3d444d} .peer{stroke:#e6edf3}
}";

/// Draws the chart from a `table.tsv`, and keeps a copy of that as its data.
pub fn update(arguments: &[String]) -> Result<()> {
    let [file] = arguments else { bail!("usage: cargo xtask chart TABLE.TSV") };
    let table = fs::read_to_string(file).with_context(|| file.clone())?;
    let picture = draw(&Ratios::parse(&table).with_context(|| file.clone())?)?;
    fs::write(root().join(DATA), table)?;
    fs::write(root().join(PICTURE), picture)?;
    eprintln!("wrote {PICTURE} and {DATA}");
    Ok(())
}

/// The peer's time over ours, by row.
struct Ratios<'a> {
    card: &'a str,
    by_row: HashMap<&'a str, f64>,
}

impl<'a> Ratios<'a> {
    /// Runs add to a table, so a row's last line counts.
    fn parse(table: &'a str) -> Result<Self> {
        let mut lines = table.lines().map(|line| Vec::from_iter(line.split('\t')));
        let heading = lines.next().unwrap_or_default();
        let column = |name| {
            let found = heading.iter().position(|own| *own == name);
            found.with_context(|| format!("no column is called {name:?}"))
        };
        let (row, ratio, device) = (column("row")?, column("ratio")?, column("device")?);
        let (mut cards, mut by_row) = (BTreeSet::new(), HashMap::new());
        for (number, cells) in (2..).zip(lines) {
            let (found, wanted) = (cells.len(), heading.len());
            ensure!(found == wanted, "line {number} has {found} cells, not {wanted}");
            let (_, card) = cells[device]
                .split_once(", ")
                .with_context(|| format!("line {number} was not measured on a GPU"))?;
            cards.insert(card);
            if cells[ratio] != "-" {
                let value =
                    cells[ratio].parse().ok().filter(|ratio| (0.0..f64::MAX).contains(ratio));
                by_row
                    .insert(cells[row], value.with_context(|| format!("line {number}: no ratio"))?);
            }
        }
        match Vec::from_iter(cards)[..] {
            [card] => Ok(Self { card, by_row }),
            ref cards => bail!("a chart is of one card, but the table has {cards:?}"),
        }
    }
}

fn draw(ratios: &Ratios) -> Result<String> {
    let (mut bars, mut y) = (String::new(), 2 * LINE);
    for (peer, group) in GROUPS {
        y += LINE + LINE / 4;
        text(&mut bars, (16, y), r#"class="heading""#, &format!("Beside {peer}"))?;
        for (row, label) in group {
            y += LINE;
            let ratio = ratios.by_row.get(row).with_context(|| format!("no ratio for {row}"))?;
            text(&mut bars, (LABELS - 8, y), r#"text-anchor="end""#, label)?;
            bar(&mut bars, y, *ratio)?;
        }
    }
    let (bottom, height) = (y + LINE / 2, y + 2 * LINE);
    let card = ratios.card.replace('&', "&amp;").replace('<', "&lt;");
    let title = format!("warpfold on {card}");
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img">
<title>{title}</title>
<style>
{STYLE}
</style>
<rect class="paper" width="100%" height="100%" rx="6"/>
"#
    );
    text(&mut svg, (16, 24), r#"class="heading""#, &title)?;
    text(
        &mut svg,
        (16, 42),
        "",
        "The peer's time over ours: past the dashed line, ours is faster",
    )?;
    let rule = |class: &str, ratio: u32| {
        format!(r#"<path class="{class}" d="M{} {}V{bottom}"/>"#, LABELS + ratio * UNIT, 3 * LINE)
    };
    for ratio in 0..=AXIS_END {
        writeln!(svg, "{}", rule("rule", ratio))?;
        let place = (LABELS + ratio * UNIT, bottom + 16);
        text(&mut svg, place, r#"text-anchor="middle""#, &format!("{ratio}×"))?;
    }
    Ok(format!("{svg}{bars}{}\n</svg>\n", rule("peer", 1)))
}

/// A bar and its figure, on the line of text at `y`.
fn bar(svg: &mut String, y: u32, ratio: f64) -> Result<()> {
    let length = (ratio.min(AXIS_END.into()) * f64::from(UNIT)).round() as u32;
    let tip = if ratio > AXIS_END.into() { 10 } else { 0 };
    let class = if ratio < 1.0 { "behind" } else { "ahead" };
    let outline = format!("M{LABELS} {}h{length}l{tip} 7l-{tip} 7H{LABELS}z", y - 12);
    writeln!(svg, r#"<path class="{class}" d="{outline}"/>"#)?;
    let places = if ratio < 10.0 { 2 } else { 0 };
    text(svg, (LABELS + length.max(UNIT) + tip + 6, y), "", &format!("{ratio:.places$}×"))
}

fn text(svg: &mut String, (x, y): (u32, u32), attributes: &str, words: &str) -> Result<()> {
    Ok(writeln!(svg, r#"<text x="{x}" y="{y}" {attributes}>{words}</text>"#)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A table in which every bar has the ratio 1.5, and then `more`.
    fn chart(more: &str) -> Result<String> {
        let bars = GROUPS.iter().flat_map(|(_, bars)| *bars);
        let lines = String::from_iter(bars.map(|(row, _)| format!("{row}\t1.5\tgpu:0, X\n")));
        draw(&Ratios::parse(&format!("row\tratio\tdevice\n{lines}{more}"))?)
    }

    #[test]
    fn a_bar_is_as_long_as_its_rows_last_ratio_up_to_the_end_of_the_axis() {
        let svg = chart("by-key/scan\t0.8\tgpu:1, X\nscan/u8/2^30\t55.2\tgpu:0, X\n").unwrap();
        let after = |label| svg.split_once(label).unwrap().1.split_once("×").unwrap().0;
        let (short, long) = (after(">scan by key<"), after(">scan, 2³⁰ u8<"));
        assert!(["behind", "h108l0 ", ">0.80"].iter().all(|part| short.contains(part)), "{short}");
        assert!(["ahead", "h405l10 ", ">55"].iter().all(|part| long.contains(part)), "{long}");
    }

    #[test]
    fn a_table_that_is_not_one_cards_whole_run_is_refused() {
        for (line, problem) in [
            ("a\t1\temulator\n", "not measured on a GPU"),
            ("a\t1\tgpu:0, Y\n", "one card"),
            ("a\tNaN\tgpu:0, X\n", "no ratio"),
            ("a\t1\n", "has 2 cells, not 3"),
        ] {
            assert!(chart(line).unwrap_err().to_string().contains(problem), "{line}");
        }
        let partial = Ratios::parse("row\tratio\tdevice\na\t1\tgpu:0, X\n").unwrap();
        assert_eq!(draw(&partial).unwrap_err().to_string(), "no ratio for scan/i32/2^30");
    }

    #[test]
    fn the_committed_chart_is_drawn_from_the_committed_data() {
        let read = |file| fs::read_to_string(root().join(file)).expect("run `cargo xtask chart`");
        let drawn = draw(&Ratios::parse(&read(DATA)).unwrap()).unwrap();
        assert!(drawn == read(PICTURE), "run `cargo xtask chart {DATA}`");
    }
}
