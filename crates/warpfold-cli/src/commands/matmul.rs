//! `warpfold matmul`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use warpfold::Index;
use warpfold_files::{FileFormat, Matrix, Order};
use warpfold_sparse::{AsDense, Csr, DenseMut, IndexBase, MatrixFile, file_values};

use crate::columns;
use crate::matrices::{self, Computed, Job, Needs, in_file};
use crate::number::parse_bytes;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    /// The sparse matrix: .mtx, .mtx.gz, a dense .npy or a sparse .npz
    a: PathBuf,
    /// A dense vector or matrix, for a dense result; or a sparse matrix, for a sparse one
    b: PathBuf,
    /// Where A B goes, in the format that this name stands for
    #[arg(long, value_name = "C")]
    out: PathBuf,
    /// The most device memory for the terms of a sparse product's long rows, such as 2GiB
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes)]
    memory_budget: Option<u64>,
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<()> {
    let (a, b) = (matrices::open(&arguments.a)?, warpfold_files::read(&arguments.b)?);
    let check_sparse = |shape: [u64; 2]| {
        let (name, rows, cols) = (arguments.b.display(), shape[0], a.shape().1 as u64);
        ensure!(
            rows == cols,
            "{name}: header: there are {rows} rows, but the matrix has {cols} columns"
        );
        matrices::check_name(&arguments.out).map(|()| shape[1])
    };
    let (cols, values) = match &b {
        Matrix::Dense(file) => {
            (columns::count(&arguments.b, file, a.shape().1)? as u64, &file.values)
        }
        Matrix::Triplets(file) => (check_sparse(file.shape)?, &file.values),
        Matrix::Compressed(file) => (check_sparse(file.shape)?, &file.values),
    };
    let needs = Needs::of(&a).and_items([values.item_type()]).and_side(cols);
    needs.dispatch(Product { session, arguments, a, b, cols: cols as usize })
}

struct Product<'a> {
    session: &'a Session<'a>,
    arguments: &'a Arguments,
    a: MatrixFile,
    b: Matrix,
    cols: usize,
}

impl Job for Product<'_> {
    fn run<T: Computed, I: Index>(self) -> Result<()> {
        let Self {
            session, arguments: Arguments { b: name, out, memory_budget, .. }, cols, ..
        } = self;
        let (stream, a) = (&session.stream, self.a.into_csr::<T, I>(&session.stream)?);
        let Matrix::Dense(mut file) = self.b else {
            let b = in_file(name, Csr::<T, u64, I>::from_file(stream, self.b))?;
            let product = memory_budget
                .map_or_else(|| a.matmul(stream, &b), |bytes| a.matmul_within(stream, &b, bytes))?;
            return matrices::write(session, &product, out);
        };
        let items = stream.upload(&in_file(name, file_values::<T>(file.values))?)?;
        let b = match file.order {
            Order::RowMajor => items.row_major(a.cols(), cols),
            Order::ColumnMajor => items.col_major(a.cols(), cols),
        }?;
        let mut c = stream.allocate(a.rows().saturating_mul(cols))?;
        a.spmm(stream, b, DenseMut::row_major(&mut c, a.rows(), cols)?)?;
        if matches!(FileFormat::from_path(out), None | Some(FileFormat::Npy)) {
            file.shape[0] = a.rows() as u64;
            return columns::write(
                session,
                out,
                (&file.shape, Order::RowMajor),
                &stream.download(&c)?,
            );
        }
        let listed =
            Csr::<T, u64, I>::from_dense_as(stream, c.row_major(a.rows(), cols)?, IndexBase::Zero)?;
        matrices::write(session, &listed, out)
    }
}
