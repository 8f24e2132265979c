//! Products of a CSR matrix and a vector, with a plan and without, beside cuSPARSE's.

use std::time::Instant;

use anyhow::Result;
use warpfold::{Buffer, Index};
use warpfold_sparse::{CsrView, PlanOptions, SpmvPlan, Value};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Item, Pattern};
use crate::dice::Dice;
use crate::job::ANY_CASE;
use crate::matrices::Structure;
use crate::message::Message;
use crate::options::Mode;
use crate::product_peers;
use crate::row::{Outcome, Row, ratio};

const MATRICES: [(&str, Structure); 9] = [
    ("stencil", Structure::Stencil(256)),
    ("band", Structure::Band),
    ("random", Structure::Random),
    ("power-law", Structure::PowerLaw),
    ("elasticity", Structure::Elasticity),
    ("communities", Structure::Communities),
    ("circuit", Structure::Circuit),
    ("lp", Structure::LinearProgram),
    ("small", Structure::Stencil(32)),
];

type Body = fn(&Bench, Structure, bool) -> Result<Option<Outcome>>;

const TYPES: [(&str, Body); 3] =
    [("f64", product::<f64, i32>), ("f32", product::<f32, i32>), ("i64", product::<f64, i64>)];

pub fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for (matrix, structure) in MATRICES {
        for (family, planned, goal) in [("spmv", false, 1.2), ("spmv-plan", true, 1.7)] {
            rows.extend(TYPES.map(|(types, body)| {
                let is_regular = ["stencil", "band"].contains(&matrix) && types == "f64";
                let floor = if planned && is_regular { 1.05 } else { 0.9 };
                let (name, targets) =
                    (format!("{family}/{matrix}/{types}"), (ratio(floor), ratio(goal)));
                Row::new(name, targets, move |bench| body(bench, structure, planned))
            }));
        }
    }
    rows
}

pub fn draw(dice: &mut Dice) -> Row {
    let ((matrix, structure), (types, body)) = (Structure::draw(dice, 1 << 26), dice.pick(&TYPES));
    Row::new(format!("spmv/{types}/{matrix}"), ANY_CASE, move |bench| body(bench, structure, false))
}

fn product<T: Item + Value, I: Index>(
    bench: &Bench,
    structure: Structure,
    planned: bool,
) -> Result<Option<Outcome>> {
    let a = structure.matrix::<T, I>(bench)?;
    let x = bench.generate::<T>(a.cols(), Pattern::Whole(-30, 30))?;
    let mut y = bench.stream.allocate::<T>(a.rows())?;
    if bench.options.mode == Mode::Tune {
        return tune(bench, a.view(), (&x, &mut y), planned).map(|()| None);
    }
    let mut case = Case::new(bench, a.bytes() as usize + (x.len() + y.len()) * size_of::<T>());
    product_peers::add(&mut case, bench, &a, (&x, &y), planned)?;
    if !planned {
        return case.run(|stream| a.spmv(stream, &x, &mut y));
    }
    // The first plan loads the kernels.
    drop(SpmvPlan::new(&bench.stream, a.view())?);
    let start = Instant::now();
    let plan = SpmvPlan::new(&bench.stream, a.view())?;
    bench.stream.synchronize()?;
    if bench.options.mode == Mode::Table {
        let (time, share) = (start.elapsed(), 100 * plan.bytes() / a.bytes());
        let format = plan.format();
        Message::Line
            .send(format!("({a:?}: {format:?}, made in {time:.1?}, {share}% more memory)"));
    }
    case.run(|stream| plan.spmv(stream, &x, &mut y))
}

/// Prints microseconds for other `PlanOptions`, unchecked. Without its copies a plan runs the
/// kernel of a product that has none.
fn tune<T: Value, I: Index>(
    bench: &Bench,
    a: CsrView<T, I, I>,
    (x, y): (&Buffer<T>, &mut Buffer<T>),
    planned: bool,
) -> Result<()> {
    const SPANS: [u32; 5] = [512, 1024, 2048, 4096, 8192];
    Message::Line.send(format!("{}, with spans of {SPANS:?}", bench.name));
    let mut options = PlanOptions::default();
    options.narrow_columns = planned;
    let mut line = |options: &mut PlanOptions| -> Result<_> {
        let (mut cells, mut format) = (String::new(), None);
        for span in SPANS {
            options.span = Some(span);
            let plan = SpmvPlan::with_options(&bench.stream, a, options)?;
            let time = bench.median_of(7, &mut || Ok(plan.spmv(&bench.stream, x, &mut *y)?))?;
            (cells, format) = (format!("{cells}{:>8.1}", time * 1e6), Some(plan.format()));
        }
        let format = format.expect("there are spans");
        let threads = options.threads.map_or("-".to_owned(), |threads| threads.to_string());
        Message::Line.send(format!("  threads={threads:<3}{cells}  {format:?}"));
        Ok(format)
    };
    options.copy_matrix = planned;
    let (shipped, mut has_panels) = (options, false);
    for &threads in bench.options.grid.threads.iter().filter(|&&threads| threads <= 256) {
        options.threads = Some(threads);
        has_panels = matches!(line(&mut options)?, warpfold_sparse::PlanFormat::Panels(_));
    }
    for mebibytes in [12, 16, 26, 32].into_iter().filter(|_| has_panels) {
        options = shipped;
        options.panel_bytes = Some(mebibytes << 20);
        line(&mut options)?;
    }
    Ok(())
}
