//! Sparse algebra beside cuSPARSE's, and the product over a semiring beside our own `spmv`.

use anyhow::{Result, ensure};
use warpfold::closures::Number;
use warpfold::{Slice, Stream};
use warpfold_sparse::{
    AsDense, Csr, DenseMut, Diagonal, IndexBase, Semiring, Triangle, TriangularPlan, Value,
};

use crate::bench::{Bench, Work};
use crate::case::Case;
use crate::data::{Item, Pattern};
use crate::dice::Dice;
use crate::job::ANY_CASE;
use crate::matrices::Structure;
use crate::message::Message;
use crate::options::Mode;
use crate::row::{Outcome, Row, Target, ratio};

const PEERS: &str = "cusparse_algebra";

type Matrix<T = f64> = Csr<T, i32, i32>;
type Body = fn(&Bench, Structure) -> Result<Option<Outcome>>;

pub fn rows() -> Vec<Row> {
    let families: [(&str, _, Body); 10] = [
        ("semiring/f32", (0.8, 0.95), semiring::<f32>),
        ("semiring/f64", (0.8, 0.95), semiring::<f64>),
        ("spmv-integer/i64", (0.8, 0.95), integers),
        ("spmm/4", (0.85, 1.3), |bench, structure| spmm(bench, structure, 4)),
        ("spmm/32", (0.85, 1.3), |bench, structure| spmm(bench, structure, 32)),
        ("spmm/128", (0.85, 1.3), |bench, structure| spmm(bench, structure, 128)),
        ("matmul", (1.0, 4.0), square),
        ("add", (1.0, 1.5), symmetrise),
        ("solve", (0.9, 1.5), |bench, structure| solve(bench, structure, false)),
        ("analyse-and-solve", (0.0, 0.0), |bench, structure| solve(bench, structure, true)),
    ];
    // Each matrix with the families that have a floor on it, and those that are only reported. The
    // squares of the last two would have billions of entries.
    let matrices = [
        ("7-point", Structure::Stencil(128), "semiring spmv spmm matmul add solve", "analyse"),
        ("27-point-64", Structure::FullStencil(64), "matmul add", ""),
        ("27-point-128", Structure::FullStencil(128), "solve", "analyse"),
        ("27-point-160", Structure::FullStencil(160), "", "matmul"),
        ("random-2^19", Structure::SquareRandom(1 << 19), "matmul add", ""),
        ("random-2^21", Structure::SquareRandom(1 << 21), "semiring spmv spmm", ""),
        ("power-law-2^21", Structure::SquarePowerLaw(1 << 21), "semiring spmv spmm matmul add", ""),
        ("elasticity", Structure::Elasticity, "", "semiring spmm matmul add solve"),
        ("communities", Structure::Communities, "", "semiring spmm add solve"),
        ("circuit", Structure::Circuit, "", "semiring spmm add solve"),
    ];
    let mut rows = Vec::new();
    for (matrix, structure, held, reported) in matrices {
        for (family, (floor, goal), body) in families {
            let is_among =
                |names: &str| names.split_whitespace().any(|name| family.starts_with(name));
            let targets = match (is_among(held), is_among(reported)) {
                (true, _) => (ratio(floor), ratio(goal)),
                (false, true) => (Target::default(), Target::default()),
                (false, false) => continue,
            };
            rows.push(Row::new(format!("algebra/{family}/{matrix}"), targets, move |bench| {
                body(bench, structure)
            }));
        }
    }
    rows
}

/// The matrices are small enough for cuSPARSE to square them.
pub fn draw(dice: &mut Dice) -> Row {
    let ((matrix, structure), cols) = (Structure::draw(dice, 1 << 23), dice.size(2..=256));
    let name = |family: &str| format!("algebra/{family}/{matrix}");
    match dice.pick(&["spmm", "matmul", "add", "solve"]) {
        "spmm" => Row::new(name(&format!("spmm/{cols}")), ANY_CASE, move |bench| {
            spmm(bench, structure, cols)
        }),
        "matmul" => Row::new(name("matmul"), ANY_CASE, move |bench| square(bench, structure)),
        "add" => Row::new(name("add"), ANY_CASE, move |bench| symmetrise(bench, structure)),
        _ => Row::new(name("solve"), ANY_CASE, move |bench| solve(bench, structure, false)),
    }
}

/// A matrix as a peer's arguments.
fn arguments<T: Value>(bench: &Bench, a: &Matrix<T>) -> Result<Vec<u64>> {
    let values = bench.address(a.values().expect("it is no pattern"))?;
    let arrays = [bench.address(a.offsets())?, bench.address(a.indices())?, values];
    Ok([[a.rows(), a.cols(), a.nnz()].map(|len| len as u64), arrays].concat())
}

fn expect_equal<T: Number>(
    stream: &Stream,
    name: &str,
    ours: Slice<T>,
    theirs: Slice<T>,
) -> Result<()> {
    let wrong = ours.items().zip(theirs).position(stream, |(ours, theirs)| ours.ne(theirs))?;
    ensure!(wrong.is_none(), "item {} of the {name} differs", wrong.unwrap_or(0));
    Ok(())
}

/// Times calls that have been checked.
fn timed(
    bench: &Bench,
    bytes: u64,
    ours: Work,
    peer: Option<(&str, Work)>,
) -> Result<Option<Outcome>> {
    if !bench.options.mode.times_peers() {
        return Ok(None);
    }
    let peer = peer.map(|(name, work)| anyhow::Ok((name.to_owned(), bench.sample(name, work)?)));
    Ok(Some(Outcome {
        bytes: bytes as usize,
        ours: bench.sample("warpfold", ours)?,
        peer: peer.transpose()?,
    }))
}

/// Closures that spell the ordinary product.
fn semiring<T: Item + Value>(bench: &Bench, structure: Structure) -> Result<Option<Outcome>> {
    let (stream, a) = (&bench.stream, structure.matrix::<T, i32>(bench)?);
    let (x, semiring) =
        (bench.generate::<T>(a.cols(), Pattern::Whole(-30, 30))?, Semiring::plus_times());
    let (mut ours, mut theirs) = (stream.zeroed(a.rows())?, stream.allocate(a.rows())?);
    a.spmv_over(stream, &semiring, &x, &mut ours)?;
    a.spmv(stream, &x, &mut theirs)?;
    expect_equal(stream, "product", ours.as_slice(), theirs.as_slice())?;
    let bytes = a.bytes() + ((a.rows() + a.cols()) * size_of::<T>()) as u64;
    let peer: Work = &mut || Ok(a.spmv(stream, &x, &mut theirs)?);
    timed(
        bench,
        bytes,
        &mut || Ok(a.spmv_over(stream, &semiring, &x, &mut ours)?),
        Some(("spmv", peer)),
    )
}

fn integers(bench: &Bench, structure: Structure) -> Result<Option<Outcome>> {
    let (stream, floats) = (&bench.stream, structure.matrix::<f64, i32>(bench)?);
    let (a, x) = (
        floats.map(stream, |_, _, value| value.cast::<i64>())?,
        bench.generate::<f64>(floats.cols(), Pattern::Whole(-30, 30))?,
    );
    let whole_x = x.items().cast::<i64>().collect(stream)?;
    let (mut ours, mut theirs) = (stream.zeroed(a.rows())?, stream.allocate(a.rows())?);
    a.spmv(stream, &whole_x, &mut ours)?;
    floats.spmv(stream, &x, &mut theirs)?;
    expect_equal(
        stream,
        "product",
        ours.items().cast::<f64>().collect(stream)?.as_slice(),
        theirs.as_slice(),
    )?;
    let peer: Work = &mut || Ok(floats.spmv(stream, &x, &mut theirs)?);
    let bytes = a.bytes() + 8 * (a.rows() + a.cols()) as u64;
    timed(bench, bytes, &mut || Ok(a.spmv(stream, &whole_x, &mut ours)?), Some(("spmv", peer)))
}

fn spmm(bench: &Bench, structure: Structure, cols: usize) -> Result<Option<Outcome>> {
    let a = structure.matrix::<f32, i32>(bench)?;
    let b = bench.generate::<f32>(a.cols() * cols, Pattern::Whole(-30, 30))?;
    let mut c = bench.stream.allocate::<f32>(a.rows() * cols)?;
    let (mut case, mut arguments) =
        (Case::new(bench, a.bytes() as usize + 4 * (b.len() + c.len())), arguments(bench, &a)?);
    arguments.extend([cols as u64, bench.address(&b)?, case.output("c", &c)?]);
    // SAFETY: those are the peers' arguments.
    unsafe {
        case.peer(PEERS, "spmm_alg2", &arguments)?;
        case.peer_if_it_applies(PEERS, "spmm_alg1", &arguments);
        case.peer_if_it_applies(PEERS, "spmm_alg3", &arguments);
    }
    case.run(|stream| {
        a.spmm(stream, b.row_major(a.cols(), cols)?, DenseMut::row_major(&mut c, a.rows(), cols)?)
    })
}

fn square(bench: &Bench, structure: Structure) -> Result<Option<Outcome>> {
    let a = structure.matrix(bench)?;
    combine(bench, [&a, &a], "multiply", &|| a.matmul(&bench.stream, &a))
}

fn symmetrise(bench: &Bench, structure: Structure) -> Result<Option<Outcome>> {
    let a = structure.matrix(bench)?;
    let b = a.transpose(&bench.stream)?;
    combine(bench, [&a, &b], "add", &|| a.add(&bench.stream, &b))
}

/// Our time includes allocating the result. The peer has its arrays beforehand.
fn combine(
    bench: &Bench,
    [a, b]: [&Matrix; 2],
    peer: &str,
    ours: &dyn Fn() -> warpfold::Result<Matrix>,
) -> Result<Option<Outcome>> {
    let stream = &bench.stream;
    stream.release_scratch();
    let (c, scratch) = (ours()?, stream.scratch_bytes());
    let (bytes, ours) = (a.bytes() + b.bytes() + c.bytes(), &mut || Ok(ours().map(drop)?));
    if bench.options.smoke || !bench.options.mode.times_peers() {
        return timed(bench, bytes, ours, None);
    }
    let (offsets, indices) = (stream.zeroed::<i32>(c.rows() + 1)?, stream.zeroed::<i32>(c.nnz())?);
    let (values, mut all) =
        (stream.zeroed::<f64>(c.nnz())?, [arguments(bench, a)?, arguments(bench, b)?].concat());
    all.extend([c.rows(), c.cols(), c.nnz()].map(|len| len as u64));
    all.extend([bench.address(&offsets)?, bench.address(&indices)?, bench.address(&values)?]);
    let function = bench.function(PEERS, peer)?;
    // SAFETY: those are the peer's arguments.
    let theirs: Work = &mut || unsafe { function.call(&all) };
    let outcome = match theirs() {
        Ok(()) => expect_equal(stream, "offsets", c.offsets(), offsets.as_slice())
            .and_then(|()| expect_equal(stream, "indices", c.indices(), indices.as_slice()))
            .and_then(|()| {
                expect_equal(
                    stream,
                    "values",
                    c.values().expect("it is no pattern"),
                    values.as_slice(),
                )
            })
            .and_then(|()| timed(bench, bytes, ours, Some((&function.name, theirs)))),
        Err(error) => {
            Message::Line.send(format!("({}: unchecked, since {error:#})", bench.name));
            timed(bench, bytes, ours, None)
        }
    };
    // SAFETY: the function takes no arguments.
    let theirs = unsafe { bench.function(PEERS, "free_scratch")?.call_with((0, 0), &[]) }? as u64;
    let [result, ours, theirs] = [c.bytes(), scratch, theirs].map(|bytes| bytes / 1_000_000);
    if bench.options.mode == Mode::Table {
        Message::Line.send(format!(
            "({c:?}: {result} MB, with {ours} MB of our scratch, or {theirs} MB of the peer's)"
        ));
    }
    outcome
}

/// A lower triangle whose entries are so small beside its diagonal that the solution stays near `b`.
fn solve(bench: &Bench, structure: Structure, analyses: bool) -> Result<Option<Outcome>> {
    let (stream, whole) = (&bench.stream, structure.matrix::<f64, i32>(bench)?);
    let (len, below) = (whole.rows(), whole.filter(stream, |row, column, _| column.lt(row))?);
    let counting = |len: usize| stream.upload(&Vec::from_iter(0..len as i32));
    let identity = Matrix::from_pattern(
        stream,
        whole.shape(),
        counting(len + 1)?,
        counting(len)?,
        IndexBase::Zero,
    )?;
    let a = below.add_scaled(stream, 1e-5, 0.75, &identity)?;
    let (b, mut x) = (bench.generate::<f64>(len, Pattern::Uniform)?, stream.allocate::<f64>(len)?);
    let (mut case, mut arguments) =
        (Case::new(bench, a.bytes() as usize + 16 * len), arguments(bench, &a)?);
    case.tolerance = 1e-12;
    arguments.extend([bench.address(&b)?, case.output("x", &x)?]);
    // SAFETY: those are the peer's arguments.
    unsafe { case.peer(PEERS, if analyses { "analyse_and_solve" } else { "solve" }, &arguments) }?;
    let analyse = || TriangularPlan::new(stream, a.view(), Triangle::Lower, Diagonal::Stored);
    let plan = analyse()?;
    if bench.options.mode == Mode::Table && !analyses {
        Message::Line.send(format!("({plan:?})"));
    }
    case.run(|stream| {
        if analyses { analyse()?.solve(stream, &b, &mut x) } else { plan.solve(stream, &b, &mut x) }
    })
}
