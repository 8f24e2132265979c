//! `warpfold solve`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use warpfold::Index;
use warpfold_files::{Dense, Order, npy};
use warpfold_sparse::{Diagonal, FloatValue, MatrixFile, Triangle, TriangularPlan, file_values};

use crate::columns;
use crate::matrices::{self, Computed, FloatJob, Needs, in_file};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    /// A square matrix: .mtx, .mtx.gz, a dense .npy or a sparse .npz
    #[arg(value_name = "A")]
    matrix: PathBuf,
    /// The right-hand side: a vector, or one in each column
    #[arg(long, value_name = "B.npy")]
    b: PathBuf,
    /// Where the solution goes
    #[arg(long, value_name = "X.npy")]
    out: PathBuf,
    /// The part of the matrix that counts
    #[arg(long)]
    triangle: Side,
    /// Takes the diagonal as ones, whatever the matrix has there
    #[arg(long)]
    unit_diagonal: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Side {
    Lower,
    Upper,
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<()> {
    let (a, name) = (matrices::open(&arguments.matrix)?, arguments.matrix.display());
    let (rows, cols) = a.shape();
    ensure!(rows == cols, "{name}: header: the shape is {rows} x {cols}, which is not square");
    let b = npy::Reader::open(&arguments.b)?.read_dense()?;
    let sides = columns::count(&arguments.b, &b, rows)?;
    let needs = Needs::of(&a).and_items([b.values.item_type()]);
    needs.dispatch_floats(Solve { session, arguments, a, b, sides })
}

struct Solve<'a> {
    session: &'a Session<'a>,
    arguments: &'a Arguments,
    a: MatrixFile,
    b: Dense,
    /// The columns of `b`.
    sides: usize,
}

impl FloatJob for Solve<'_> {
    fn run_in_floats<T: Computed + FloatValue, I: Index>(self) -> Result<()> {
        let Self { session, arguments, a, b, sides } = self;
        let triangle = match arguments.triangle {
            Side::Lower => Triangle::Lower,
            Side::Upper => Triangle::Upper,
        };
        let diagonal = if arguments.unit_diagonal { Diagonal::Unit } else { Diagonal::Stored };
        let (stream, rows) = (&session.stream, a.shape().0);
        let plan = TriangularPlan::new(stream, a.into_csr::<T, I>(stream)?, triangle, diagonal)?;
        let (mut items, mut column) = (file_values::<T>(b.values)?, stream.allocate(rows)?);
        let (between_sides, between_rows) =
            if b.order == Order::RowMajor { (1, sides) } else { (rows, 1) };
        for side in (0..sides).take_while(|_| rows > 0) {
            let places = (0..rows).map(|row| side * between_sides + row * between_rows);
            stream
                .copy_from_host(&Vec::from_iter(places.clone().map(|at| items[at])), &mut column)?;
            plan.solve_in_place(stream, &mut column)?;
            places
                .zip(in_file(&arguments.matrix, stream.download(&column))?)
                .for_each(|(at, item)| items[at] = item);
        }
        columns::write(session, &arguments.out, (&b.shape, b.order), &items)
    }
}
