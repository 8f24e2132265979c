//! Transposes, COO to CSR and transposed products in `f64`, beside cuSPARSE's.

use anyhow::Result;
use warpfold::{Buffer, DeviceRadixSort, DeviceTransform, Element, Slice, SortOptions};
use warpfold_sparse::{Coo, Csr, CsrView, IndexBase, Outputs, TransposePlan};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::Pattern;
use crate::matrices::Structure;
use crate::product_peers;
use crate::row::{Outcome, Row, Target, ratio};

const PEERS: &str = "cusparse_assembly";

const MATRICES: [(&str, Structure); 4] = [
    ("stencil", Structure::Stencil(256)),
    ("band", Structure::Band),
    ("random", Structure::Random),
    ("power-law", Structure::PowerLaw),
];

type Matrix = Csr<f64, i32, i32>;
type Body = fn(&Bench, &Matrix) -> Result<Option<Outcome>>;

pub fn rows() -> Vec<Row> {
    let families: [(&str, _, Body); 4] = [
        ("transpose", (ratio(1.0), ratio(1.0)), transpose),
        ("coo-to-csr", (ratio(1.0), ratio(1.0)), assemble),
        ("transposed-plan", (ratio(0.9), ratio(1.5)), planned_product),
        ("transposed-atomic", (Target::default(), Target::default()), atomic_product),
    ];
    let of_matrix = |(matrix, structure): (&str, Structure)| {
        families.map(|(family, targets, body)| {
            let body = move |bench: &Bench| body(bench, &structure.matrix(bench)?);
            Row::new(format!("{family}/{matrix}"), targets, body)
        })
    };
    MATRICES.into_iter().flat_map(of_matrix).collect()
}

/// The arguments that every peer starts with.
fn input(
    bench: &Bench,
    shape: (usize, usize),
    arrays: [Slice<i32>; 2],
    values: Slice<f64>,
) -> Result<Vec<u64>> {
    let mut arguments = Vec::from([shape.0, shape.1, values.len()].map(|len| len as u64));
    arguments.extend([
        bench.address(arrays[0])?,
        bench.address(arrays[1])?,
        bench.address(values)?,
    ]);
    Ok(arguments)
}

fn csr_input(bench: &Bench, a: &Matrix) -> Result<Vec<u64>> {
    input(bench, a.shape(), [a.offsets(), a.indices()], a.values().expect("it is no pattern"))
}

/// Room for a result.
struct Arrays(Buffer<i32>, Buffer<i32>, Buffer<f64>);

impl Arrays {
    fn new(bench: &Bench, lines: usize, nnz: usize) -> Result<Self> {
        let stream = &bench.stream;
        Ok(Self(stream.allocate(lines + 1)?, stream.allocate(nnz)?, stream.allocate(nnz)?))
    }

    fn checked_by(&self, case: &mut Case) -> Result<[u64; 3]> {
        let (offsets, indices) =
            (case.output("offsets", &self.0)?, case.output("indices", &self.1)?);
        Ok([offsets, indices, case.output("values", &self.2)?])
    }

    fn outputs(&mut self) -> Outputs<'_, f64, i32, i32> {
        Outputs::new(&mut self.0, &mut self.1, &mut self.2)
    }
}

fn transpose(bench: &Bench, a: &Matrix) -> Result<Option<Outcome>> {
    let mut result = Arrays::new(bench, a.cols(), a.nnz())?;
    let (mut case, mut arguments) =
        (Case::new(bench, 2 * a.bytes() as usize), csr_input(bench, a)?);
    arguments.extend(result.checked_by(&mut case)?);
    // SAFETY: those are the peer's arguments.
    unsafe { case.peer(PEERS, "transpose", &arguments) }?;
    case.run(|stream| a.transpose_into(stream, result.outputs()).map(drop))
}

fn assemble(bench: &Bench, a: &Matrix) -> Result<Option<Outcome>> {
    let (coo, mut result) = (shuffled(bench, a)?, Arrays::new(bench, a.rows(), a.nnz())?);
    let (rows, order) =
        (bench.stream.allocate::<i32>(a.nnz())?, bench.stream.allocate::<i32>(a.nnz())?);
    let mut case = Case::new(bench, 16 * a.nnz() + a.bytes() as usize);
    let mut arguments =
        input(bench, a.shape(), [coo.row_indices(), coo.col_indices()], coo.values())?;
    arguments.extend(result.checked_by(&mut case)?);
    arguments.extend([bench.address(&rows)?, bench.address(&order)?]);
    // SAFETY: those are the peer's arguments.
    unsafe { case.peer(PEERS, "coo_to_csr", &arguments) }?;
    case.run(|stream| CsrView::from_coo_into(stream, &coo, result.outputs()).map(drop))
}

/// The entries of `a` in a random order.
fn shuffled(bench: &Bench, a: &Matrix) -> Result<Coo<f64, i32>> {
    fn gathered<T: Element>(
        bench: &Bench,
        items: Slice<T>,
        order: &Buffer<u32>,
    ) -> Result<Buffer<T>> {
        let mut gathered = bench.stream.allocate(items.len())?;
        DeviceTransform::gather(&bench.stream, items, order, &mut gathered)?;
        Ok(gathered)
    }
    let (stream, coo) = (&bench.stream, a.to_coo(&bench.stream)?);
    let (keys, mut order) = (bench.random::<u32>(a.nnz())?, stream.allocate(a.nnz())?);
    DeviceRadixSort::indices(stream, &keys, &mut order, SortOptions::ascending())?;
    let rows = gathered(bench, coo.row_indices(), &order)?;
    let cols = gathered(bench, coo.col_indices(), &order)?;
    let values = gathered(bench, coo.values(), &order)?;
    Ok(Coo::from_parts(stream, a.shape(), rows, cols, values, IndexBase::Zero)?)
}

/// The plan holds a transposed copy, so the peer gets one too.
fn planned_product(bench: &Bench, a: &Matrix) -> Result<Option<Outcome>> {
    let (plan, copy) = (TransposePlan::new(&bench.stream, a.view())?, a.transpose(&bench.stream)?);
    let (mut case, x, mut y) = product(bench, a)?;
    product_peers::add(&mut case, bench, &copy, (&x, &y), true)?;
    case.run(|stream| plan.spmv(stream, &x, &mut y))
}

fn atomic_product(bench: &Bench, a: &Matrix) -> Result<Option<Outcome>> {
    let ((mut case, x, mut y), mut arguments) = (product(bench, a)?, csr_input(bench, a)?);
    arguments.extend([bench.address(&x)?, case.output("y", &y)?]);
    for algorithm in ["transposed_default", "transposed_alg1"] {
        // SAFETY: those are the peer's arguments.
        unsafe { case.peer(PEERS, algorithm, &arguments) }?;
    }
    case.run(|stream| a.as_transpose().spmv_atomic(stream, 1.0, &x, 0.0, &mut y))
}

/// The case of a product with the transpose of `a`, and its `x` and `y`.
fn product<'a>(bench: &'a Bench, a: &Matrix) -> Result<(Case<'a>, Buffer<f64>, Buffer<f64>)> {
    let x = bench.generate::<f64>(a.rows(), Pattern::Whole(-30, 30))?;
    let y = bench.stream.allocate::<f64>(a.cols())?;
    Ok((Case::new(bench, a.bytes() as usize + 8 * (x.len() + y.len())), x, y))
}
