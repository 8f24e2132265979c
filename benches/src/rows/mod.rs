//! The rows, a file for each family.

mod algebra;
mod assembly;
mod axes;
mod by_key;
mod closures;
mod dense;
pub mod first_call;
mod histogram;
mod merge;
mod neighbours;
mod reduce;
mod scan;
mod segmented;
mod select;
mod sort;
mod spmv;
mod streaming;
mod top_k;
mod transform;

use crate::dice::Dice;
use crate::row::Row;

/// The families of the sweep, which are drawn equally often.
const DRAWS: &[fn(&mut Dice) -> Row] = &[
    scan::draw,
    reduce::draw,
    segmented::draw_reduce,
    segmented::draw_scan,
    by_key::draw,
    select::draw,
    sort::draw,
    top_k::draw,
    merge::draw,
    histogram::draw,
    transform::draw,
    axes::draw,
    draw_sparse,
];

fn draw_sparse(dice: &mut Dice) -> Row {
    dice.pick(&[spmv::draw, algebra::draw, algebra::draw])(dice)
}

/// More cases than any sweep takes, so that a narrow filter still finds its share.
const DRAWN: usize = 100_000;

/// The cases of the sweep.
pub fn drawn(seed: u64) -> impl Iterator<Item = Row> {
    let mut dice = Dice::new(seed);
    (0..DRAWN).map(move |_| dice.pick(DRAWS)(&mut dice))
}

pub fn all() -> Vec<Row> {
    let mut rows = Vec::new();
    rows.extend(scan::rows());
    rows.extend(reduce::rows());
    rows.extend(segmented::rows());
    rows.extend(axes::rows());
    rows.extend(by_key::rows());
    rows.extend(select::rows());
    rows.extend(sort::rows());
    rows.extend(top_k::rows());
    rows.extend(merge::rows());
    rows.extend(histogram::rows());
    rows.extend(transform::rows());
    rows.extend(streaming::rows());
    rows.extend(dense::rows());
    rows.extend(spmv::rows());
    rows.extend(assembly::rows());
    rows.extend(algebra::rows());
    rows.extend(neighbours::rows());
    rows.extend(closures::rows());
    rows.extend(first_call::rows());
    rows
}
