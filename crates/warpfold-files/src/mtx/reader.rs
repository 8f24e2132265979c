//! Reading a Matrix Market file.

use super::entries::{Entries, Signs, Value};
use super::parallel::{BLOCK_BYTES, read_entries};
use super::symmetry::{mirror_entries, unpack_array};
use super::text::Text;
use super::{Field, Header, Storage};
use crate::error::{Outcome, fault, in_file};
use crate::input::Input;
use crate::matrix::fits_u32;
use crate::{Dense, Index, Indices, Item, Matrix, Order, Place, Result, Triplets, Values};
use num_complex::Complex;
use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// Reading the text and joining the results are serial, so more threads would only wait.
const MAX_THREADS: usize = 16;

/// Gives parsed values their final type.
type Wrap<'a, V> = &'a dyn Fn(Vec<V>, Signs) -> Values;

/// Reads a file on every core: triplets from `coordinate`, a column-major array from `array`.
///
/// Mirrored entries follow the listed ones. The [module's example](super) shows its use.
pub fn read(path: impl AsRef<Path>) -> Result<Matrix> {
    Reader::open(path)?.read()
}

/// A file whose header has been read. The [module's example](super) shows its use.
pub struct Reader {
    path: PathBuf,
    text: Text,
    header: Header,
    size_line: u64,
    threads: usize,
    integers_as_f64: bool,
}

impl Reader {
    /// Opens a file or a pipe, plain or gzip, and reads its header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::new(path, in_file(path, || Ok(Input::open(path)?))?)
    }

    pub(crate) fn new(path: &Path, input: Input) -> Result<Self> {
        in_file(path, || {
            let size = input.size;
            let mut text = Text::decode(input)?;
            let (header, size_line) = Header::read(&mut text)?;
            if let Some(size) = size.filter(|_| !text.is_compressed) {
                check_claim(&header, size).map_err(|fault| fault.at(Place::Line(size_line)))?;
            }
            let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
            Ok(Self { path: path.into(), text, header, size_line, threads, integers_as_f64: false })
        })
    }

    /// What the file says about itself.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Parses on at most `threads` threads, the caller's included. The result is the same.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: threads.get(), ..self }
    }

    /// Rounds an integer file's values to `f64`, so that every file gives `f64` or `Complex<f64>`.
    #[must_use]
    pub fn integers_as_f64(self) -> Self {
        Self { integers_as_f64: true, ..self }
    }

    /// Reads the entries, as [`read`] describes.
    pub fn read(self) -> Result<Matrix> {
        let path = self.path.clone();
        let (field, as_f64) = (self.header.field, self.integers_as_f64);
        let unsigned =
            |all: Vec<u64>| if as_f64 { rounded(all, |one| one as f64) } else { all.into() };
        in_file(&path, || match field {
            Field::Real | Field::Pattern => self.read_as::<f64>(&|all, _| all.into()),
            Field::Complex => self.read_as::<Complex<f64>>(&|all, _| all.into()),
            Field::UnsignedInteger => self.read_as(&|all, _| unsigned(all)),
            Field::Integer => self.read_as::<i64>(&|all, signs| match (signs.past_i64, as_f64) {
                (true, _) => unsigned(bytemuck::cast_vec(all)),
                (false, true) => rounded(all, |one| one as f64),
                (false, false) => all.into(),
            }),
        })
    }

    fn read_as<V: Value>(self, wrap: Wrap<V>) -> Outcome<Matrix> {
        let Header { storage, shape, symmetry, .. } = self.header;
        match storage {
            Storage::Coordinate if fits_u32(shape) => self.triplets(Indices::U32, wrap),
            Storage::Coordinate => self.triplets(Indices::U64, wrap),
            Storage::Array => {
                let Entries { values, signs, .. } = self.entries::<u32, V>()?;
                let values = wrap(unpack_array(values, shape[0], symmetry)?, signs);
                let (shape, order) = (shape.to_vec(), Order::ColumnMajor);
                Ok(Matrix::Dense(Dense { shape, order, values, is_bool: false }))
            }
        }
    }

    fn triplets<I: Index, V: Value>(
        self,
        wrap_indices: fn(Vec<I>) -> Indices,
        wrap_values: Wrap<V>,
    ) -> Outcome<Matrix> {
        let Header { shape, symmetry, .. } = self.header;
        let mut entries = self.entries()?;
        mirror_entries(&mut entries, symmetry)?;
        Ok(Matrix::Triplets(Triplets {
            shape,
            row_indices: wrap_indices(entries.rows),
            col_indices: wrap_indices(entries.cols),
            values: wrap_values(entries.values, entries.signs),
            is_bool: false,
        }))
    }

    fn entries<I: Index, V: Value>(self) -> Outcome<Entries<I, V>> {
        const ENTRIES_WORTH_A_THREAD: u64 = 10_000;
        let useful =
            (self.header.stored_entries / ENTRIES_WORTH_A_THREAD).clamp(1, MAX_THREADS as u64);
        read_entries(self.text, &self.header, self.size_line, self.threads.min(useful as usize))
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Reader");
        fields.field("path", &self.path).field("header", &self.header).finish_non_exhaustive()
    }
}

/// Refuses a claim that the file is too short for. A small file is left to the parser, which is as
/// quick and can name the line that is really at fault.
fn check_claim(header: &Header, file_bytes: u64) -> Outcome<()> {
    // Every number takes a digit and a separator.
    let (claimed, most) = (header.stored_entries, file_bytes / (2 * header.numbers_per_entry()));
    if claimed > most && file_bytes > BLOCK_BYTES {
        return Err(fault!(
            Truncated,
            "the size line claims {claimed} entries, but {file_bytes} bytes hold at most {most}"
        ));
    }
    Ok(())
}

/// Converts 64-bit integers in place.
fn rounded<V: Item>(integers: Vec<V>, round: impl Fn(V) -> f64) -> Values {
    let mut reals: Vec<f64> = bytemuck::cast_vec(integers);
    reals.iter_mut().for_each(|slot| *slot = round(bytemuck::cast(*slot)));
    reals.into()
}
