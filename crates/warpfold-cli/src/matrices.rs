//! Matrix files, and the types that the device holds them in.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use warpfold::Index;
use warpfold_files::{FileFormat, Item, ItemType};
use warpfold_sparse::{
    Complex32, Complex64, Csr, FloatValue, MatrixFile, Semiring, Value, file_values,
};

use crate::session::Session;

pub fn open(path: &Path) -> Result<MatrixFile> {
    // SAFETY: like any program that maps its input, the command needs it to stay as it is.
    Ok(unsafe { MatrixFile::map(path) }?)
}

/// Fails unless the name says how a sparse matrix is to be written.
pub fn check_name(out: &Path) -> Result<()> {
    let (name, is_known) = (out.display(), FileFormat::from_path(out).is_some());
    ensure!(is_known, "{name}: the name must end in .mtx, .mtx.gz, .npy or .npz");
    Ok(())
}

/// Writes a sparse result, and reports it.
pub fn write<T: Computed, I: Index>(
    session: &Session,
    matrix: &Csr<T, u64, I>,
    out: &Path,
) -> Result<()> {
    let ((rows, cols), nnz) = (matrix.shape(), matrix.nnz());
    matrix.write(&session.stream, session.output(out))?;
    session.report(
        format_args!("wrote {rows} x {cols} with {nnz} {} entries to {}", T::TYPE, out.display()),
        json!({ "rows": rows, "cols": cols, "nnz": nnz, "type": T::TYPE.to_string() }),
    )
}

/// A type that the command computes in.
pub trait Computed: Value + Item {
    /// Min-plus and max-times, if the values have an order.
    fn ordered_semirings() -> Option<[Semiring<'static, Self>; 2]> {
        None
    }

    /// A factor from the command line.
    fn factor(value: f64) -> warpfold::Result<Self> {
        Ok(file_values(vec![value].into())?[0])
    }
}

macro_rules! ordered {
    ($($type:ty),*) => {$(
        impl Computed for $type {
            fn ordered_semirings() -> Option<[Semiring<'static, Self>; 2]> {
                Some([Semiring::min_plus(), Semiring::max_times()])
            }
        }
    )*};
}

ordered!(f32, f64, i64);
impl Computed for Complex32 {}
impl Computed for Complex64 {}

/// Work on matrices with values of type `T` and indices of type `I`.
pub trait Job {
    fn run<T: Computed, I: Index>(self) -> Result<()>;
}

/// Such work that divides.
pub trait FloatJob {
    fn run_in_floats<T: Computed + FloatValue, I: Index>(self) -> Result<()>;
}

impl<J: Job> FloatJob for J {
    fn run_in_floats<T: Computed + FloatValue, I: Index>(self) -> Result<()> {
        self.run::<T, I>()
    }
}

/// What the inputs of a job need of its types.
pub struct Needs {
    types: Vec<ItemType>,
    /// The longest side of a sparse matrix.
    side: u64,
    has_fractions: bool,
}

impl Needs {
    pub fn of(file: &MatrixFile) -> Self {
        let (rows, cols) = file.shape();
        Self { types: vec![file.item_type()], side: rows.max(cols) as u64, has_fractions: false }
    }

    pub fn and_items(mut self, types: impl IntoIterator<Item = ItemType>) -> Self {
        self.types.extend(types);
        self
    }

    pub fn and_side(self, side: u64) -> Self {
        Self { side: self.side.max(side), ..self }
    }

    pub fn and_factors(self, factors: [f64; 2]) -> Self {
        Self { has_fractions: factors.into_iter().any(|it| i64::factor(it).is_err()), ..self }
    }

    /// Does `job` exactly if all inputs are integers, and else in floats.
    pub fn dispatch(self, job: impl Job) -> Result<()> {
        use ItemType::{Bool, I8, I16, I32, I64, U8, U16, U32, U64};
        let is_integer =
            |item: &_| matches!(item, Bool | U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64);
        match (self.has_fractions || !self.types.iter().all(is_integer), self.is_narrow()) {
            (true, _) => self.dispatch_floats(job),
            (false, true) => job.run::<i64, u32>(),
            (false, false) => job.run::<i64, u64>(),
        }
    }

    /// Does `job` in the narrowest floats that hold the inputs.
    pub fn dispatch_floats(self, job: impl FloatJob) -> Result<()> {
        use ItemType::{ComplexF32, ComplexF64, F16, F32};
        let is_complex = self.types.iter().any(|item| matches!(item, ComplexF32 | ComplexF64));
        let is_single = self.types.iter().all(|item| matches!(item, F16 | F32 | ComplexF32));
        match (is_complex, is_single) {
            (false, true) => self.dispatch_as::<f32>(job),
            (false, false) => self.dispatch_as::<f64>(job),
            (true, true) => self.dispatch_as::<Complex32>(job),
            (true, false) => self.dispatch_as::<Complex64>(job),
        }
    }

    fn dispatch_as<T: Computed + FloatValue>(self, job: impl FloatJob) -> Result<()> {
        if self.is_narrow() { job.run_in_floats::<T, u32>() } else { job.run_in_floats::<T, u64>() }
    }

    fn is_narrow(&self) -> bool {
        u32::try_from(self.side).is_ok()
    }
}

/// Puts the name of a file before an error.
pub fn in_file<T>(path: &Path, result: Result<T, impl Into<anyhow::Error>>) -> Result<T> {
    result.map_err(Into::into).with_context(|| path.display().to_string())
}
