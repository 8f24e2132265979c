//! `warpfold spmv`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use warpfold::{Buffer, Index, Stream, Streaming};
use warpfold_files::{Order, Values, npy};
use warpfold_sparse::{MatrixFile, Semiring, Value, file_values};

use crate::matrices::{self, Computed, Job, Needs, in_file};
use crate::session::{Budget, Session};

#[derive(clap::Args)]
pub struct Arguments {
    /// The matrix: .mtx, .mtx.gz, a dense .npy or a sparse .npz
    #[arg(value_name = "A")]
    matrix: PathBuf,
    /// Where alpha A x + beta y goes
    #[arg(long, value_name = "Y.npy")]
    out: PathBuf,
    /// The vector to multiply [default: ones]
    #[arg(long, value_name = "X.npy")]
    x: Option<PathBuf>,
    /// The vector to add
    #[arg(long, value_name = "Y0.npy", requires = "beta")]
    y: Option<PathBuf>,
    /// The factor of y; with 0, its items are not looked at
    #[arg(long, value_name = "B", requires = "y", allow_hyphen_values = true)]
    beta: Option<f64>,
    /// The factor of the product
    #[arg(long, value_name = "A", default_value_t = 1.0, allow_hyphen_values = true)]
    alpha: f64,
    /// Multiplies by the transpose of the matrix, which is not conjugated
    #[arg(long)]
    transpose: bool,
    /// The addition and the multiplication of the product
    #[arg(long, default_value = "plus-times")]
    semiring: Operations,
    #[command(flatten)]
    budget: Budget,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Operations {
    PlusTimes,
    MinPlus,
    MaxTimes,
    OrAnd,
}

impl Operations {
    /// None for ordinary arithmetic, which has a kernel of its own.
    fn semiring<T: Computed>(self) -> Result<Option<Semiring<'static, T>>> {
        let ordered = || {
            T::ordered_semirings().context("--semiring needs an order, which complex values lack")
        };
        match self {
            Self::PlusTimes => Ok(None),
            Self::MinPlus => ordered().map(|[min_plus, _]| Some(min_plus)),
            Self::MaxTimes => ordered().map(|[_, max_times]| Some(max_times)),
            Self::OrAnd => Ok(Some(Semiring::or_and())),
        }
    }
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<()> {
    let Arguments { semiring, alpha, beta, budget, .. } = arguments;
    ensure!(
        *semiring == Operations::PlusTimes
            || *alpha == 1.0 && beta.is_none() && budget.memory_budget.is_none(),
        "--alpha, --beta and --memory-budget go only with --semiring plus-times"
    );
    let file = matrices::open(&arguments.matrix)?;
    let mut sides = [(file.shape().1, "columns"), (file.shape().0, "rows")];
    sides.rotate_left(arguments.transpose.into());
    let x = arguments.x.as_deref().map(|path| read_vector(path, sides[0])).transpose()?;
    let y = arguments.y.as_deref().map(|path| read_vector(path, sides[1])).transpose()?;
    let needs = Needs::of(&file).and_items(x.iter().chain(&y).map(Values::item_type));
    let (needs, has_x) = (needs.and_factors([*alpha, beta.unwrap_or(0.0)]), x.is_some());
    let job = (Product { session, arguments, x, y }, file);
    if has_x { needs.dispatch(job) } else { needs.dispatch_floats(job) }
}

/// One item for each of the matrix's `len` rows or columns, in an array with one long side.
fn read_vector(path: &Path, (len, side): (usize, &str)) -> Result<Values> {
    let (reader, name) = (npy::Reader::open(path)?, path.display());
    let (shape, items) = (&reader.header().shape, reader.header().len());
    let is_flat = shape.iter().filter(|&&len| len != 1).count() <= 1;
    ensure!(is_flat, "{name}: header: the shape is {shape:?}, which is not that of a vector");
    ensure!(
        items == len as u64,
        "{name}: header: there are {items} items, but the matrix has {len} {side}"
    );
    Ok(reader.read_dense()?.values)
}

struct Product<'a> {
    session: &'a Session<'a>,
    arguments: &'a Arguments,
    x: Option<Values>,
    y: Option<Values>,
}

impl Job for (Product<'_>, MatrixFile) {
    fn run<T: Computed, I: Index>(self) -> Result<()> {
        let (product, file) = self;
        let (session, (rows, cols)) = (product.session, file.shape());
        let Arguments { out, budget, transpose, semiring, .. } = product.arguments;
        let semiring = semiring.semiring::<T>()?;
        let vector_bytes = (rows as u128 + cols as u128) * size_of::<T>() as u128;
        let fits = u128::from(file.device_bytes::<T, I>()) + vector_bytes
            <= (session.device().memory()?.free / 10 * 9).into();
        let file = if *transpose { file.transpose() } else { file };
        let (nnz, y) = match budget.memory_budget {
            None if fits || semiring.is_some() => product.multiply::<T, I>(file, semiring),
            _ => {
                budget.stream(&session.stream, |streaming| product.stream::<T, I>(streaming, file))
            }
        }?;
        npy::write(session.output(out), &[y.len() as u64], Order::RowMajor, &y)?;
        session.report(
            format_args!("wrote {} {} items to {}", y.len(), T::TYPE, out.display()),
            json!({ "rows": rows, "cols": cols, "nnz": nnz, "type": T::TYPE.to_string() }),
        )
    }
}

impl Product<'_> {
    /// The number of entries, and the result.
    fn multiply<T: Computed, I: Index>(
        self,
        file: MatrixFile,
        semiring: Option<Semiring<T>>,
    ) -> Result<(usize, Vec<T>)> {
        let (stream, arguments) = (&self.session.stream, self.arguments);
        let a = file.into_csr::<T, I>(stream)?;
        stream.release_scratch();
        let product = || {
            let upload = |values| stream.upload(&file_values::<T>(values)?);
            let x = self.x.map_or_else(|| ones(stream, a.cols()), upload)?;
            let mut y = self.y.map_or_else(|| stream.allocate(a.rows()), upload)?;
            let (alpha, beta) = arguments.factors::<T>()?;
            match semiring {
                Some(semiring) => a.spmv_over(stream, &semiring, &x, &mut y),
                None => a.spmv_scaled(stream, alpha, &x, beta, &mut y),
            }?;
            stream.download(&y)
        };
        Ok((a.nnz(), in_file(&arguments.matrix, product())?))
    }

    /// As [`multiply`](Self::multiply), with everything on the host.
    fn stream<T: Computed, I: Index>(
        self,
        streaming: &Streaming,
        file: MatrixFile,
    ) -> Result<(usize, Vec<T>)> {
        let (a, arguments) = (file.to_host_csr::<T, I>(streaming)?, self.arguments);
        drop(file);
        let vector = |given: Option<Values>, len, item| match given {
            Some(values) => Ok(file_values(values)?),
            None => filled(len, item),
        };
        let product = || {
            let x = vector(self.x, a.shape().1, T::ONE)?;
            let mut y = vector(self.y, a.shape().0, T::ZERO)?;
            let (alpha, beta) = arguments.factors::<T>()?;
            a.spmv_scaled(streaming, alpha, &x, beta, &mut y)?;
            anyhow::Ok(y)
        };
        Ok((a.nnz(), in_file(&arguments.matrix, product())?))
    }
}

/// `len` copies of `item`, or an error where `vec!` would abort.
fn filled<T: Clone>(len: usize, item: T) -> Result<Vec<T>> {
    let (mut items, bytes) = (Vec::new(), len as u128 * size_of::<T>() as u128);
    let reserved = items.try_reserve_exact(len).ok();
    reserved.with_context(|| format!("out of host memory: {bytes} bytes are needed"))?;
    items.resize(len, item);
    Ok(items)
}

impl Arguments {
    fn factors<T: Computed>(&self) -> warpfold::Result<(T, T)> {
        Ok((T::factor(self.alpha)?, T::factor(self.beta.unwrap_or(0.0))?))
    }
}

/// Doubles the ones so far until there are `len`, so that the host holds none of them.
fn ones<T: Value>(stream: &Stream, len: usize) -> warpfold::Result<Buffer<T>> {
    let (mut ones, mut done) = (stream.allocate(len)?, len.min(1));
    stream.copy_from_host(&[T::ONE][..done], ones.slice_mut(..done)?)?;
    while done < len {
        let ((filled, rest), more) = (ones.as_mut_slice().split_at(done)?, done.min(len - done));
        stream.copy(filled.as_slice().slice(..more)?, rest.slice(..more)?)?;
        done += more;
    }
    Ok(ones)
}
