//! Times one call under a grid of tunings.

use anyhow::{Result, ensure};
use warpfold::launch::Tuning;

use crate::bench::{Bench, Work};
use crate::message::Message;
use crate::options::Grid;
use crate::output::Wrong;

pub const TSV_HEADING: &str = "row\ttier\tthreads\tshared_kib\tmin_tiles\tmax_items\tgroup_tiles\tprefetch_bytes\tus\tgb_per_s";

/// Prints a matrix of microseconds: a column for each size of shared memory.
pub fn run(
    bench: &Bench,
    bytes: usize,
    ours: Work,
    check: &dyn Fn(Work) -> Result<()>,
) -> Result<()> {
    let (grid, tier) = (&bench.options.grid, bench.stream.device().info().tier);
    let describe =
        |time: f64| format!("{:.1} us, {:.0} GB/s", time * 1e6, bytes as f64 / time / 1e9);
    check(ours)?;
    // About 4 ms of calls for each cell.
    let calls = ((4e-3 / bench.median_of(3, ours)?) as usize).clamp(5, 201);
    let shipped = describe(bench.median_of(calls, ours)?);
    Message::Line.send(format!("{} ({tier:?}), as shipped: {shipped}", bench.name));
    let lines = lines(grid);
    let width = lines.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let columns: String = grid.shared_kib.iter().map(|kib| format!("{kib:>7}K")).collect();
    Message::Line.send(format!("  {:width$}{columns}", ""));

    let (mut best, mut wrong) = ((f64::INFINITY, String::new()), 0);
    for (label, mut tuning) in lines {
        let mut cells = String::new();
        for &kib in &grid.shared_kib {
            tuning.shared_bytes = kib.saturating_mul(1024);
            bench.stream.set_tuning(Some(tuning));
            match check(ours).and_then(|()| bench.median_of(calls, ours)) {
                Ok(time) => {
                    let Tuning { threads, min_tiles, max_items_per_thread, group_tiles, .. } =
                        tuning;
                    let fields = [
                        threads,
                        kib,
                        min_tiles,
                        max_items_per_thread,
                        group_tiles,
                        tuning.prefetch_bytes,
                    ];
                    let fields = fields.map(|field| field.to_string()).join("\t");
                    let (us, rate) = (time * 1e6, bytes as f64 / time / 1e9);
                    Message::Record
                        .send(format!("{}\t{tier:?}\t{fields}\t{us:.2}\t{rate:.0}", bench.name));
                    cells += &format!("{us:>8.1}");
                    if time < best.0 {
                        best = (time, format!("{label} {kib}K"));
                    }
                }
                Err(error) if error.is::<Wrong>() => {
                    wrong += 1;
                    cells += "   WRONG";
                }
                Err(error) => {
                    // A launch that was refused leaves the stream usable, and a crash does not.
                    let crashed = bench.stream.synchronize().is_err();
                    ensure!(!crashed, "{label} {kib}K: {error:#}");
                    cells += " refused";
                }
            }
        }
        Message::Line.send(format!("  {label:width$}{cells}"));
    }
    ensure!(wrong == 0, "{wrong} tunings gave a wrong result");
    ensure!(best.0.is_finite(), "every tuning was refused");
    Message::Line.send(format!("  best: {}, {}", best.1, describe(best.0)));
    Ok(())
}

/// Each combination of the fields other than shared memory, with its label.
fn lines(grid: &Grid) -> Vec<(String, Tuning)> {
    type Field = fn(&mut Tuning) -> &mut u32;
    let axes: [(&str, &[u32], Field); 5] = [
        ("threads", &grid.threads, |tuning| &mut tuning.threads),
        ("tiles", &grid.min_tiles, |tuning| &mut tuning.min_tiles),
        ("items", &grid.max_items, |tuning| &mut tuning.max_items_per_thread),
        ("prefetch", &grid.prefetch_bytes, |tuning| &mut tuning.prefetch_bytes),
        ("group", &grid.group_tiles, |tuning| &mut tuning.group_tiles),
    ];
    let mut lines = vec![(String::new(), Tuning::new(256, 0))];
    for (name, values, field) in axes.into_iter().filter(|(_, values, _)| !values.is_empty()) {
        for (label, mut tuning) in std::mem::take(&mut lines) {
            for &value in values {
                *field(&mut tuning) = value;
                lines.push((format!("{label} {name}={value}").trim_start().to_owned(), tuning));
            }
        }
    }
    lines
}
