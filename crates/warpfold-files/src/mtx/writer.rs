//! Writing a Matrix Market file.

use super::scanner::MANTISSA_MASK;
use super::symmetry::{check_array, check_entries};
use super::{Field, Header, Storage, Symmetry};
use crate::error::{Outcome, fault, in_file};
use crate::item::sealed::Number;
use crate::matrix::{check_indices, check_same_len};
use crate::output::Output;
use crate::{Index, Item, ItemType, Order, Result, Sorted};
use flate2::write::GzEncoder;
use std::io::{self, Write};
use std::path::Path;
use warpfold_csr::Rule;

/// Writes zero-based triplets as a `coordinate` file, with gzip if the name ends in `.gz`.
///
/// Give the whole matrix whatever the `symmetry`: it is checked, and then only the lower triangle
/// is written. The [module's example](super) shows its use.
pub fn write_coordinate<I: Index, T: Item>(
    path: impl AsRef<Path>,
    shape: [u64; 2],
    row_indices: &[I],
    col_indices: &[I],
    values: &[T],
    symmetry: Symmetry,
) -> Result<()> {
    in_file(path.as_ref(), || {
        check_same_len(("values", values.len()), ("row_indices", row_indices.len()))?;
        let header =
            header(Storage::Coordinate, field_of(values.iter().copied()), symmetry, shape)?;
        write_entries(path.as_ref(), header, row_indices, col_indices, &|at| values[at].widen())
    })
}

/// As [`write_coordinate`], for a `pattern` file: positions without values.
pub fn write_pattern<I: Index>(
    path: impl AsRef<Path>,
    shape: [u64; 2],
    row_indices: &[I],
    col_indices: &[I],
    symmetry: Symmetry,
) -> Result<()> {
    in_file(path.as_ref(), || {
        let header = header(Storage::Coordinate, Field::Pattern, symmetry, shape)?;
        write_entries(path.as_ref(), header, row_indices, col_indices, &|_| Number::Integer(1))
    })
}

/// As [`write_coordinate`], for an `array` file: a dense matrix whose `values` lie in `order`.
pub fn write_array<T: Item>(
    path: impl AsRef<Path>,
    shape: [u64; 2],
    order: Order,
    values: &[T],
    symmetry: Symmetry,
) -> Result<()> {
    in_file(path.as_ref(), || {
        let ([rows, cols], len) = (shape, values.len());
        if rows.checked_mul(cols) != Some(len as u64) {
            return Err(fault!(
                InvalidInput,
                "values has {len} items, but the shape is {rows} x {cols}"
            ));
        }
        let header = header(Storage::Array, field_of(values.iter().copied()), symmetry, shape)?;
        let at = |row, col| match order {
            Order::RowMajor => values[(row * cols + col) as usize].widen(),
            Order::ColumnMajor => values[(col * rows + row) as usize].widen(),
        };
        check_array(rows, at, symmetry)?;
        let mut lines = Lines::create(path.as_ref(), &header)?;
        // With no rows, the number of columns is not bounded by the data.
        for col in 0..cols.min(len as u64) {
            for row in symmetry.first_stored_row(col)..rows {
                lines.number(at(row, col));
                lines.end_line()?;
            }
        }
        Ok(lines.commit()?)
    })
}

pub(crate) fn write_sorted<T: Item, E: Iterator<Item = (u64, u64, T)>>(
    path: &Path,
    matrix: Sorted,
    entries: impl Fn() -> E,
) -> Outcome<()> {
    let field = field_of(entries().map(|(_, _, value)| value));
    let header = header(Storage::Coordinate, field, Symmetry::General, matrix.shape)?;
    let mut lines = Lines::create(path, &Header { stored_entries: matrix.nnz, ..header })?;
    matrix.visit(entries(), |place, value| Ok(lines.entry(place, Some(value.widen()))?))?;
    Ok(lines.commit()?)
}

fn field_of<T: Item>(mut values: impl Iterator<Item = T>) -> Field {
    let past_i64 = |value: T| matches!(value.widen(), Number::Integer(n) if n > i64::MAX.into());
    match T::zeroed().widen() {
        Number::Integer(_) if T::TYPE == ItemType::U64 && values.any(past_i64) => {
            Field::UnsignedInteger
        }
        Number::Integer(_) => Field::Integer,
        Number::Real(_) => Field::Real,
        Number::Complex(..) => Field::Complex,
    }
}

fn header(storage: Storage, field: Field, symmetry: Symmetry, shape: [u64; 2]) -> Outcome<Header> {
    let [rows, cols] = shape;
    if symmetry != Symmetry::General && rows != cols {
        return Err(fault!(
            InvalidInput,
            "a {symmetry} matrix must be square, not {rows} x {cols}"
        ));
    }
    // The format allows `hermitian` for complex values only; for the others it means `symmetric`.
    let plain = symmetry == Symmetry::Hermitian && field != Field::Complex;
    let symmetry = if plain { Symmetry::Symmetric } else { symmetry };
    Ok(Header { storage, field, symmetry, shape, stored_entries: 0 })
}

fn write_entries<I: Index>(
    path: &Path,
    mut header: Header,
    rows: &[I],
    cols: &[I],
    value: &dyn Fn(usize) -> Number,
) -> Outcome<()> {
    check_same_len(("col_indices", cols.len()), ("row_indices", rows.len()))?;
    let (rows, cols) = (rows.iter().map(|&row| row.into()), cols.iter().map(|&col| col.into()));
    check_indices("row_indices", rows.clone(), (Rule::Row, header.shape[0]))
        .and_then(|()| check_indices("col_indices", cols.clone(), (Rule::Column, header.shape[1])))
        .map_err(|cause| fault!(InvalidInput, "{cause}"))?;
    let (entries, symmetry) = (rows.zip(cols).enumerate(), header.symmetry);
    check_entries(entries.clone().map(|(at, (row, col))| (row, col, value(at))), symmetry)?;
    let stored = entries.filter(|&(_, (row, col))| row >= symmetry.first_stored_row(col));
    header.stored_entries = stored.clone().count() as u64;
    let mut lines = Lines::create(path, &header)?;
    for (at, (row, col)) in stored {
        lines.entry([row, col], (header.field != Field::Pattern).then(|| value(at)))?;
    }
    Ok(lines.commit()?)
}

/// Collects lines, and passes them on in large pieces.
struct Lines {
    text: Vec<u8>,
    sink: Sink,
}

enum Sink {
    Plain(Output),
    Gzip(Box<GzEncoder<Output>>),
}

impl Lines {
    fn create(path: &Path, header: &Header) -> io::Result<Self> {
        let output = Output::create(path)?;
        let sink = if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
            Sink::Gzip(Box::new(GzEncoder::new(output, flate2::Compression::default())))
        } else {
            Sink::Plain(output)
        };
        Ok(Self { text: format!("{header}\n").into_bytes(), sink })
    }

    fn entry(&mut self, place: [u64; 2], value: Option<Number>) -> io::Result<()> {
        place.iter().for_each(|index| self.word(itoa::Buffer::new().format(index + 1)));
        value.into_iter().for_each(|value| self.number(value));
        self.end_line()
    }

    fn word(&mut self, word: &str) {
        self.text.extend_from_slice(word.as_bytes());
        self.text.push(b' ');
    }

    fn number(&mut self, number: Number) {
        match number {
            Number::Integer(value) => self.word(itoa::Buffer::new().format(value)),
            Number::Real(value) => self.real(value),
            Number::Complex(re, im) => {
                self.real(re);
                self.real(im);
            }
        }
    }

    /// The shortest text that reads back to the same bits. A NaN keeps its payload in C's syntax.
    fn real(&mut self, value: f64) {
        if !value.is_nan() {
            return self.word(zmij::Buffer::new().format(value));
        }
        let sign = if value.is_sign_negative() { "-" } else { "" };
        match value.to_bits() & MANTISSA_MASK {
            usual if usual == 1 << 51 => self.word(&format!("{sign}nan")),
            payload => self.word(&format!("{sign}nan({payload:#x})")),
        }
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.text.pop();
        self.text.push(b'\n');
        if self.text.len() >= 1 << 16 { self.pass_on() } else { Ok(()) }
    }

    fn pass_on(&mut self) -> io::Result<()> {
        match &mut self.sink {
            Sink::Plain(output) => output.write_all(&self.text)?,
            Sink::Gzip(encoder) => encoder.write_all(&self.text)?,
        }
        self.text.clear();
        Ok(())
    }

    fn commit(mut self) -> io::Result<()> {
        self.pass_on()?;
        match self.sink {
            Sink::Plain(output) => output.commit(),
            Sink::Gzip(encoder) => encoder.finish()?.commit(),
        }
    }
}
