//! Awkward inputs beside our own time for an ordinary one, for each byte that must be moved.
//!
//! Nothing here has a peer, so the results are left to the tests.

use anyhow::{Result, ensure};
use warpfold::{
    DeviceRadixSort, DeviceSegmentedReduce, DeviceTransform, Error, Segments, SortOptions, Sum,
};
use warpfold_sparse::{AsDense, Csr, CsrView, DenseMut, IndexBase, Outputs};

use crate::bench::{Bench, Work};
use crate::data::Pattern;
use crate::options::Mode;
use crate::row::{Outcome, Row, ratio};

/// The seconds of a call, and the bytes that it must move.
type Timed = Result<(f64, usize)>;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Awkward,
    Ordinary,
}

type Matrix = Csr<f32, u32, u32>;

pub fn rows() -> Vec<Row> {
    let row = |name: &str, time: fn(&Bench, Side) -> Timed| {
        Row::new(format!("neighbours/{name}"), (ratio(0.25), ratio(0.5)), move |bench| {
            let (ours, bytes) = time(bench, Side::Awkward)?;
            let (theirs, their_bytes) = time(bench, Side::Ordinary)?;
            let peer = Some(("neighbour".to_owned(), theirs * bytes as f64 / their_bytes as f64));
            Ok((bench.options.mode == Mode::Table).then_some(Outcome { bytes, ours, peer }))
        })
    };
    vec![
        row("diagonal/unsorted", |bench, side| diagonal(bench, &one_row(bench, side)?)),
        row("to-dense/unsorted", |bench, side| to_dense(bench, &one_row(bench, side)?)),
        row("to-dense/tall", |bench, side| to_dense(bench, &one_column(bench, side)?)),
        row("to-csr/1-column", |bench, side| to_csr(bench, side, 1)),
        row("to-csr/2-columns", |bench, side| to_csr(bench, side, 2)),
        row("to-csr/33-columns", |bench, side| to_csr(bench, side, 33)),
        row("overlapping-ranges", |bench, side| overlapping_ranges(bench, side, 14)),
        row("few-overlapping-ranges", |bench, side| overlapping_ranges(bench, side, 13)),
        row("transposed-atomic/tall", |bench, side| atomic(bench, &one_column(bench, side)?)),
        row("capacity/fill", fill_prefix),
        row("capacity/sort", sort_prefix),
        row("bad-offsets", bad_offsets),
    ]
}

/// The median of 11 warm calls, or of fewer where the first shows them to take seconds.
fn timed(bench: &Bench, bytes: usize, work: Work) -> Timed {
    let (first, is_smoke) = (bench.time(work)?, bench.options.smoke);
    let seconds = if first > 1.0 || is_smoke { first } else { bench.median_of(11, work)? };
    Ok((seconds, bytes))
}

/// The side of a square of `2^(2 * power)` items.
fn side_of_square(bench: &Bench, power: u32) -> usize {
    if bench.options.smoke { 64 } else { 1 << power }
}

/// A full matrix, whose columns ascend in each row, or else descend.
fn full(bench: &Bench, (rows, cols): (usize, usize), ascends: bool) -> Result<Matrix> {
    let column = |entry| if ascends { entry % cols } else { cols - 1 - entry % cols } as u32;
    let columns = bench.stream.upload(&Vec::from_iter((0..rows * cols).map(column)))?;
    let offsets = bench.generate(rows + 1, Pattern::Ramp { run: 1, step: cols as i64 })?;
    let values = bench.random(rows * cols)?;
    Ok(Csr::from_parts(&bench.stream, (rows, cols), offsets, columns, values, IndexBase::Zero)?)
}

/// Unsorted, beside sorted.
fn one_row(bench: &Bench, side: Side) -> Result<Matrix> {
    full(bench, (1, side_of_square(bench, 12).pow(2)), side == Side::Ordinary)
}

/// Beside a square.
fn one_column(bench: &Bench, side: Side) -> Result<Matrix> {
    let n = side_of_square(bench, 12);
    full(bench, if side == Side::Awkward { (n * n, 1) } else { (n, n) }, true)
}

/// Both sides count every column as moved, though a search of a sorted row reads only a few.
fn diagonal(bench: &Bench, a: &Matrix) -> Timed {
    let mut output = bench.stream.allocate::<f32>(1)?;
    timed(bench, 4 * a.nnz(), &mut || Ok(a.diagonal(&bench.stream, &mut output)?))
}

fn to_dense(bench: &Bench, a: &Matrix) -> Timed {
    let mut items = bench.stream.allocate::<f32>(a.nnz())?;
    timed(bench, a.bytes() as usize + 4 * a.nnz(), &mut || {
        Ok(a.to_dense(&bench.stream, DenseMut::row_major(&mut items, a.rows(), a.cols())?)?)
    })
}

fn atomic(bench: &Bench, a: &Matrix) -> Timed {
    let (x, mut y) = (bench.random::<f32>(a.rows())?, bench.stream.allocate::<f32>(a.cols())?);
    timed(bench, a.bytes() as usize + 4 * (a.rows() + a.cols()), &mut || {
        Ok(a.as_transpose().spmv_atomic(&bench.stream, 1.0, &x, 0.0, &mut y)?)
    })
}

fn to_csr(bench: &Bench, side: Side, cols: usize) -> Timed {
    let (stream, n) = (&bench.stream, side_of_square(bench, 13));
    let (rows, cols) = if side == Side::Awkward { (n * n / cols, cols) } else { (n, n) };
    let items = bench.generate::<f32>(rows * cols, Pattern::Chance { percent: 50 })?;
    let dense = items.row_major(rows, cols)?;
    let nnz = dense.count(stream)? as usize;
    let (mut offsets, mut indices) =
        (stream.allocate::<u32>(rows + 1)?, stream.allocate::<u32>(nnz)?);
    let mut values = stream.allocate::<f32>(nnz)?;
    timed(bench, 4 * (items.len() + rows + 2 * nnz), &mut || {
        let outputs = Outputs::new(&mut offsets, &mut indices, &mut values);
        Ok(CsrView::from_dense_into(stream, dense, outputs, IndexBase::Zero).map(drop)?)
    })
}

/// Ranges that all cover the same items, beside disjoint ones. An item counts each time it is read.
fn overlapping_ranges(bench: &Bench, side: Side, power: u32) -> Timed {
    let (stream, n) = (&bench.stream, side_of_square(bench, power));
    let step = if side == Side::Awkward { 0 } else { n };
    let bounds = |first| stream.upload(&Vec::from_iter((0..n).map(|k| (first + k * step) as u32)));
    let (input, begins, ends) = (bench.random::<f32>(n + (n - 1) * step)?, bounds(0)?, bounds(n)?);
    let (ranges, mut sums) = (Segments::ranges(&begins, &ends), stream.allocate::<f32>(n)?);
    timed(bench, 4 * n * n, &mut || {
        Ok(DeviceSegmentedReduce::reduce(stream, &input, ranges, &mut sums, Sum, None)?)
    })
}

/// A count on the device, in a large capacity, beside one that it fills.
const FEW: usize = 1000;

fn capacity(bench: &Bench, side: Side) -> usize {
    if side == Side::Awkward { bench.scaled(1 << 30) } else { FEW }
}

fn fill_prefix(bench: &Bench, side: Side) -> Timed {
    let stream = &bench.stream;
    let (mut items, count) = (stream.allocate(capacity(bench, side))?, stream.scalar(FEW as u64)?);
    timed(bench, 4 * FEW, &mut || {
        Ok(DeviceTransform::fill(stream, items.prefix_mut(&count), 7_u32)?)
    })
}

fn sort_prefix(bench: &Bench, side: Side) -> Timed {
    let (stream, keys) = (&bench.stream, bench.random::<u32>(capacity(bench, side))?);
    let (mut sorted, count) = (stream.allocate(keys.len())?, stream.scalar(FEW as u64)?);
    timed(bench, 8 * FEW, &mut || {
        let (keys, sorted) = (keys.prefix(&count), sorted.prefix_mut(&count));
        Ok(DeviceRadixSort::keys(stream, keys, sorted, SortOptions::ascending())?)
    })
}

/// Random offsets up to their error, beside valid ones.
fn bad_offsets(bench: &Bench, side: Side) -> Timed {
    let (stream, input) = (&bench.stream, bench.random::<f32>(bench.scaled(1 << 28))?);
    let pattern =
        if side == Side::Awkward { Pattern::Bits } else { Pattern::Ramp { run: 1, step: 4 } };
    let offsets = bench.generate::<u32>(input.len() / 4 + 1, pattern)?;
    let mut sums = stream.allocate::<f32>(input.len() / 4)?;
    timed(bench, 4 * (input.len() + 2 * sums.len()), &mut || {
        let segments = Segments::offsets(&offsets);
        DeviceSegmentedReduce::reduce(stream, &input, segments, &mut sums, Sum, None)?;
        match stream.synchronize() {
            Err(Error::Fault(_)) if side == Side::Awkward => {}
            outcome => {
                outcome?;
                ensure!(side == Side::Ordinary, "the offsets were taken for valid");
            }
        }
        Ok(())
    })
}
