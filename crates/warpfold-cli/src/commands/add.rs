//! `warpfold add`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use warpfold::Index;
use warpfold_sparse::MatrixFile;

use crate::matrices::{self, Computed, Job, Needs};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Arguments {
    /// A matrix: .mtx, .mtx.gz, a dense .npy or a sparse .npz
    a: PathBuf,
    /// Another of the same shape
    b: PathBuf,
    /// Where alpha A + beta B goes, in the format that this name stands for
    #[arg(long, value_name = "C")]
    out: PathBuf,
    /// The factor of the first matrix
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true)]
    alpha: f64,
    /// The factor of the second
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true)]
    beta: f64,
}

pub fn run(session: &Session, arguments: &Arguments) -> Result<()> {
    matrices::check_name(&arguments.out)?;
    let (a, b) = (matrices::open(&arguments.a)?, matrices::open(&arguments.b)?);
    let [first, second] = [a.shape(), b.shape()].map(|(rows, cols)| format!("{rows} x {cols}"));
    let [first_name, second_name] = [&arguments.a, &arguments.b].map(|path| path.display());
    ensure!(
        first == second,
        "{second_name}: header: the shape is {second}, but that of {first_name} is {first}"
    );
    let needs =
        Needs::of(&a).and_items([b.item_type()]).and_factors([arguments.alpha, arguments.beta]);
    needs.dispatch(Sum { session, arguments, a, b })
}

struct Sum<'a> {
    session: &'a Session<'a>,
    arguments: &'a Arguments,
    a: MatrixFile,
    b: MatrixFile,
}

impl Job for Sum<'_> {
    fn run<T: Computed, I: Index>(self) -> Result<()> {
        let (stream, Arguments { out, alpha, beta, .. }) = (&self.session.stream, self.arguments);
        let (a, b) = (self.a.into_csr::<T, I>(stream)?, self.b.into_csr::<T, I>(stream)?);
        let sum = a.add_scaled(stream, T::factor(*alpha)?, T::factor(*beta)?, &b)?;
        matrices::write(self.session, &sum, out)
    }
}
