//! Draws the README's chart.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::run::Run;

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

pub fn draw(run: &Run) -> Result<String> {
    let (mut bars, mut y) = (String::new(), 2 * LINE);
    for (peer, group) in GROUPS {
        y += LINE + LINE / 4;
        text(&mut bars, (16, y), r#"class="heading""#, &format!("Beside {peer}"))?;
        for (row, label) in group {
            y += LINE;
            let ratio = run.rows.iter().find(|own| own.name == *row).and_then(|own| own.ratio);
            let ratio = ratio.with_context(|| format!("no ratio for {row}"))?;
            text(&mut bars, (LABELS - 8, y), r#"text-anchor="end""#, label)?;
            bar(&mut bars, y, ratio)?;
        }
    }
    let (bottom, height) = (y + LINE / 2, y + 2 * LINE);
    let card = run.card.replace('&', "&amp;").replace('<', "&lt;");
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
    use crate::chart::run::tests::table;

    #[test]
    fn a_bar_is_as_long_as_its_rows_last_ratio_up_to_the_end_of_the_axis() {
        let mut rows =
            Vec::from_iter(GROUPS.iter().flat_map(|(_, bars)| *bars).map(|bar| (bar.0, "1.5")));
        rows.extend([("by-key/scan", "0.8"), ("scan/u8/2^30", "55.2")]);
        let svg = draw(&Run::parse(&table(&rows)).unwrap()).unwrap();
        let after = |label| svg.split_once(label).unwrap().1.split_once("×").unwrap().0;
        let (short, long) = (after(">scan by key<"), after(">scan, 2³⁰ u8<"));
        assert!(["behind", "h108l0 ", ">0.80"].iter().all(|part| short.contains(part)), "{short}");
        assert!(["ahead", "h405l10 ", ">55"].iter().all(|part| long.contains(part)), "{long}");
    }

    #[test]
    fn a_run_that_lacks_a_bar_is_refused() {
        let refusal = draw(&Run::parse(&table(&[("a", "1")])).unwrap()).unwrap_err();
        assert_eq!(refusal.to_string(), "no ratio for scan/i32/2^30");
    }
}
